// RUN: waveloom opt %s --rules %S/Inputs/fixed.loom --split-input-file --verify-diagnostics --canonicalize --trace-rewrites 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=TRACE < %t

// CHECK-LABEL: @folds
// CHECK-DAG: %[[A:.*]] = arith.constant 3 : i8
// CHECK-DAG: %[[B:.*]] = arith.constant 7 : i32
// CHECK: return %[[A]], %[[B]]
func.func @folds() -> (i8, i32) {
  %bits = arith.constant 129 : i8
  %a = fx.rotate %bits, 1 : i8
  %seven = arith.constant 7 : i32
  %x = fx.from_int %seven
  // TRACE: loaded-canonicalize.mlir:[[@LINE+1]]:8: rule 'floor_int' rewrites 'fx.floor'
  %b = fx.floor %x
  return %a, %b : i8, i32
}

// -----

// A loaded rule comes before the dialect's own, which still apply.
// CHECK-LABEL: @joins
// CHECK: arith.addi %arg0, %arg0
// CHECK: arith.shli
func.func @joins(%x: i32) -> i32 {
  %two = arith.constant 2 : i32
  %four = arith.constant 4 : i32
  // TRACE-NEXT: rule 'times_two' rewrites 'arith.muli'
  %a = arith.muli %x, %two : i32
  // TRACE-NEXT: rule 'mul_power' rewrites 'arith.muli'
  %b = arith.muli %a, %four : i32
  return %b : i32
}

// -----

func.func @invalid(%x: i8) {
  // expected-error @below {{'fx.rotate' is invalid: the count is from 1 to below the width}}
  %a = fx.rotate %x, 8 : i8
  return
}
