// The reductions go by traits and interfaces, so they serve MLIR's dialects and unregistered ones.

// DEFINE: %{keeping} = waveloom reduce %s -o - --test grep --test-arg

// RUN: %{keeping} 'arith.muli.*nsw' | FileCheck %s --check-prefix=INNER --match-full-lines
// INNER:      module {
// INNER-NEXT:   func.func @main() {{.*}}{
// INNER-NEXT:     %[[ZERO:.*]] = arith.constant 0 : i32
// INNER:          {{.*}} = arith.muli {{.*}} overflow<nsw> : i32
// INNER-NOT:  {{.*(scf|cf|other)\..*}}

// RUN: %{keeping} 'other.inner.*needed' | FileCheck %s --check-prefix=UNKNOWN --implicit-check-not='{{spare|other.outer|arith}}'
// UNKNOWN: "other.inner"({{.*}}) {needed}

// A callee stays for as long as its call, and both lose the arguments that it does not use.
// RUN: %{keeping} 'call @helper' | FileCheck %s --check-prefix=CALL --implicit-check-not='{{@unused|scf}}'
// CALL: func.func @helper() -> i32
// CALL: call @helper() : () -> i32

// A pattern may need locations.
// RUN: %{keeping} 'subi.*marked.cl' | FileCheck %s --check-prefix=LOCATION --implicit-check-not=scf
// LOCATION: arith.subi {{.*}} loc("marked.cl":3:4)

// The result is the same for any number of threads.
// RUN: %{keeping} 'scf.if' -j 1 > one && %{keeping} 'scf.if' -j 5 > five && cmp one five

// RUN: %{keeping} 'arith.muli' --skip functions,regions | FileCheck %s --check-prefix=SKIP
// SKIP: @unused
// SKIP: scf.for

func.func private @unused(i32)

func.func @helper(%a: i32, %b: i32) -> i32 {
  %difference = arith.subi %a, %b : i32 loc("marked.cl":3:4)
  return %difference : i32
}

func.func @main(%x: i32, %n: index, %buffer: memref<?xi32>, %flag: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %x) -> (i32) {
    %next = scf.if %flag -> (i32) {
      scf.yield %sum : i32
    } else {
      %element = memref.load %buffer[%i] : memref<?xi32>
      %product = arith.muli %sum, %element overflow<nsw> : i32
      scf.yield %product : i32
    }
    scf.yield %next : i32
  }
  cf.cond_br %flag, ^call, ^end(%total : i32)
^call:
  %called = call @helper(%total, %x) : (i32, i32) -> i32
  cf.br ^end(%called : i32)
^end(%result: i32):
  "other.outer"() ({
    %thing = "other.make"(%result) : (i32) -> !other.thing
    "other.inner"(%thing) {needed, spare = 3} : (!other.thing) -> ()
    "other.end"() : () -> ()
  }) : () -> ()
  memref.store %result, %buffer[%c0] : memref<?xi32>
  return
}
