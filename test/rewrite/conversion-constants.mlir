// A constant keeps its value, not its bits, when its type converts.
// RUN: waveloom opt %s --rules %S/Inputs/widen.loom --widen | FileCheck %s
// RUN: not waveloom opt %s --rules %S/Inputs/widen.loom --widen-blindly 2>&1 | FileCheck %s --check-prefix=BLIND

// CHECK: arith.constant 1.500000e+00 : f64
// CHECK: arith.constant -1 : i64
// BLIND: error: a constant of 'f32' cannot be retyped: write a rule for it
func.func @f() -> (f32, i32) {
  %a = arith.constant 1.5 : f32
  %b = arith.constant -1 : i32
  return %a, %b : f32, i32
}
