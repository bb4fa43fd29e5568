// RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(canonicalize))' | FileCheck %s

// CHECK-LABEL: @folds
// CHECK-NEXT: %[[C:.*]] = arith.constant 42 : i32
// CHECK-NEXT: cfg.return %[[C]]
cfg.func @folds() -> i32 {
  %six = arith.constant 6 : i32
  %seven = arith.constant 7 : i32
  %product = arith.muli %six, %seven : i32
  cfg.return %product : i32
}

// CHECK-LABEL: @identities
// CHECK-NEXT: %[[C:.*]] = arith.constant 3 : i8
// CHECK-NEXT: %[[R:.*]] = arith.shrui %arg0, %[[C]]
// CHECK-NEXT: cfg.return %[[R]]
cfg.func @identities(%x: i8) -> i8 {
  %zero = arith.subi %x, %x : i8
  %same = arith.addi %zero, %x : i8
  %eight = arith.constant 8 : i8
  %quotient = arith.divui %same, %eight : i8
  cfg.return %quotient : i8
}

// What is undefined is left to run.
// CHECK-LABEL: @by_zero
// CHECK: arith.divsi
cfg.func @by_zero() -> i32 {
  %zero = arith.constant 0 : i32
  %quotient = arith.divsi %zero, %zero : i32
  cfg.return %quotient : i32
}

// CHECK-LABEL: @vectors
// CHECK-NEXT: arith.constant dense<0> : vector<4xi32>
cfg.func @vectors(%x: vector<4xi32>) -> vector<4xi32> {
  %zero = arith.xori %x, %x : vector<4xi32>
  cfg.return %zero : vector<4xi32>
}
