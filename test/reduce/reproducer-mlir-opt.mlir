// A reproducer that mlir-opt wrote runs here.
// REQUIRES: mlir-opt-22

// RUN: mlir-opt-22 %s --pass-pipeline='builtin.module(cse)' --mlir-generate-reproducer=theirs.mlir -o /dev/null
// RUN: waveloom opt --run-reproducer theirs.mlir | FileCheck %s

// CHECK:     arith.shrsi
// CHECK-NOT: arith.shrsi
func.func @f(%x: i32) -> (i32, i32) {
  %a = arith.shrsi %x, %x : i32
  %b = arith.shrsi %x, %x : i32
  return %a, %b : i32, i32
}
