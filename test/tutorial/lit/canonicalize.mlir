// RUN: tile opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @twice
// CHECK-NEXT: return %arg0
func.func @twice(%a: !tile.tile<2, 3>) -> !tile.tile<2, 3> {
  %b = tile.transpose %a : !tile.tile<2, 3> -> !tile.tile<3, 2>
  %c = tile.transpose %b : !tile.tile<3, 2> -> !tile.tile<2, 3>
  return %c : !tile.tile<2, 3>
}

// CHECK-LABEL: @ones
// CHECK-NEXT: return %arg0
func.func @ones(%a: !tile.tile<2, 3>) -> !tile.tile<2, 3> {
  %one = arith.constant 1.0 : f32
  %ones = tile.splat %one : !tile.tile<3, 2>
  %b = tile.transpose %ones : !tile.tile<3, 2> -> !tile.tile<2, 3>
  %c = tile.mul %b, %a : !tile.tile<2, 3>
  return %c : !tile.tile<2, 3>
}
