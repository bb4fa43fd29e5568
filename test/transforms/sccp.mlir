// RUN: waveloom opt %s -sccp | FileCheck %s

// The value would change only on a path that never runs.
// CHECK-LABEL: @through_a_cycle
// CHECK:         %[[ONE:.*]] = arith.constant 1 : i32
// CHECK:         return %[[ONE]]
func.func @through_a_cycle(%again: i1, %other: i32) -> i32 {
  %one = arith.constant 1 : i32
  cf.br ^head(%one : i32)
^head(%x: i32):
  %differs = arith.cmpi ne, %x, %one : i32
  cf.cond_br %differs, ^change, ^latch(%x : i32)
^change:
  cf.br ^latch(%other : i32)
^latch(%next: i32):
  cf.cond_br %again, ^head(%next : i32), ^end
^end:
  return %next : i32
}

// CHECK-LABEL: @through_regions
// CHECK:         %[[TWO:.*]] = arith.constant 2 : i32
// CHECK:         scf.for
// CHECK:         return %[[TWO]], %{{[0-9]+(#1)?}} :
func.func @through_regions(%from: index, %n: index) -> (i32, i32) {
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %from to %n step %n iter_args(%same = %one, %sum = %one) -> (i32, i32) {
    %square = arith.muli %same, %same : i32
    %next = arith.addi %sum, %same : i32
    scf.yield %square, %next : i32, i32
  }
  %two = arith.addi %r#0, %r#0 : i32
  return %two, %r#1 : i32, i32
}
