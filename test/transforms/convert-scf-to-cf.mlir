// The ops that the generated programs lack. The launch file has the sums worked out beside it here.
// RUN: waveloom opt %s -convert-scf-to-cf -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=scf. < %t.mlir
// RUN: waveloom run %t.mlir --on interpreter --launch %S/Inputs/sums.launch.json

// CHECK-LABEL: @k
// CHECK: arith.cmpi ult
func.func @k(%out: memref<8xi32>) attributes {kernel} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32

  // (1 + 2) * (1 + 2) = 9
  %sum = scf.parallel (%i, %j) = (%c1, %c1) to (%c3, %c3) step (%c1, %c1) init (%zero) -> i32 {
    %product = arith.muli %i, %j : index
    %term = arith.index_cast %product : index to i32
    scf.reduce(%term : i32) {
    ^bb0(%left: i32, %right: i32):
      %both = arith.addi %left, %right : i32
      scf.reduce.return %both : i32
    }
  }
  memref.store %sum, %out[%c0] : memref<8xi32>

  // From 100 below 200 in steps of 25, which as signed bytes would be no steps at all: 4 times 9.
  %from = arith.constant 100 : i8
  %to = arith.constant 200 : i8
  %by = arith.constant 25 : i8
  %times = scf.for unsigned %i = %from to %to step %by iter_args(%so_far = %zero) -> i32 : i8 {
    %next = arith.addi %so_far, %sum : i32
    scf.yield %next : i32
  }
  memref.store %times, %out[%c1] : memref<8xi32>

  // The lesser of the two.
  %least = scf.execute_region -> i32 {
    %less = arith.cmpi slt, %sum, %times : i32
    cf.cond_br %less, ^first, ^second
  ^first:
    scf.yield %sum : i32
  ^second:
    scf.yield %times : i32
  }
  memref.store %least, %out[%c2] : memref<8xi32>

  scf.forall (%i) = (%c3) to (8) step (2) {
    memref.store %times, %out[%i] : memref<8xi32>
  }
  return
}
