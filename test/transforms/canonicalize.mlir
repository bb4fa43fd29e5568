// RUN: waveloom opt %s -canonicalize='test-convergence' | FileCheck %s
// RUN: waveloom opt %s -canonicalize='region-simplify=disabled' | FileCheck %s --check-prefix KEPT

func.func private @use(i32)

// CHECK-LABEL: @constants
// CHECK-NEXT:    %[[C:.*]] = arith.constant 7 : i32
// CHECK-NEXT:    scf.if
// CHECK-NEXT:      %[[SUM:.*]] = arith.addi %{{.*}}, %[[C]]
// CHECK-NEXT:      call @use(%[[SUM]])
// CHECK-NEXT:    }
// CHECK-NEXT:    return %[[C]]
func.func @constants(%c: i1, %x: i32) -> i32 {
  scf.if %c {
    %a = arith.constant 7 : i32
    %sum = arith.addi %a, %x : i32
    func.call @use(%sum) : (i32) -> ()
  } else {
  }
  %b = arith.constant 7 : i32
  return %b : i32
}

// CHECK-LABEL: @branches
// CHECK-SAME:    %[[X:[a-z0-9]*]]: i32
// CHECK-NEXT:    return %[[X]]
// CHECK-NEXT:  }
// KEPT-LABEL:  @branches
// KEPT:          call @use
func.func @branches(%x: i32, %c: i1) -> i32 {
  %two = arith.constant 2 : i32
  cf.switch %two : i32, [default: ^never, 2: ^taken(%x : i32)]
^never:
  func.call @use(%x) : (i32) -> ()
  cf.br ^end(%two : i32)
^taken(%y: i32):
  cf.cond_br %c, ^hop, ^end(%y : i32)
^hop:
  cf.br ^end(%y : i32)
^end(%result: i32):
  return %result : i32
}

// CHECK-LABEL: @dead_argument
// CHECK-NOT:     arith.muli
// CHECK:       ^bb1:
// CHECK-NOT:     arith.muli
// CHECK:         return
func.func @dead_argument(%x: i32, %c: i1) {
  cf.br ^loop(%x : i32)
^loop(%product: i32):
  %next = arith.muli %product, %x : i32
  func.call @use(%x) : (i32) -> ()
  cf.cond_br %c, ^loop(%next : i32), ^end
^end:
  return
}

// CHECK-LABEL: @known_regions
// CHECK-SAME:    %[[X:[a-z0-9]*]]: i32
// CHECK-NEXT:    call @use(%[[X]])
// CHECK-NEXT:    return %[[X]]
func.func @known_regions(%x: i32) -> i32 {
  %false = arith.constant false
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c1 step %c1 {
    func.call @use(%x) : (i32) -> ()
  }
  %never = scf.for %i = %c1 to %c0 step %c1 iter_args(%y = %x) -> i32 {
    %square = arith.muli %y, %y : i32
    scf.yield %square : i32
  }
  %result = scf.if %false -> i32 {
    func.call @use(%x) : (i32) -> ()
    scf.yield %x : i32
  } else {
    scf.yield %never : i32
  }
  return %result : i32
}

// Of three carried values, one is unused and one never changes.
// CHECK-LABEL: @carried
// CHECK:         %[[SUM:.*]] = scf.for {{.*}} -> (i32) {
// CHECK-NEXT:      arith.addi
// CHECK-NEXT:      scf.yield
// CHECK:         return %[[SUM]]
func.func @carried(%x: i32, %n: index, %f: f32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%dead = %f, %same = %x, %sum = %x) -> (f32, i32, i32) {
    %more = arith.addf %f, %f : f32
    %next = arith.addi %sum, %same : i32
    scf.yield %more, %same, %next : f32, i32, i32
  }
  return %r#2 : i32
}

// CHECK-LABEL: @unused_reads
// CHECK-NEXT:    return
func.func @unused_reads(%m: memref<?xi32>, %n: index) {
  %own = memref.alloc() : memref<4xi32>
  scf.index_switch %n
  default {
    %unused = memref.load %m[%n] : memref<?xi32>
  }
  return
}
