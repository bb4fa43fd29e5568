// RUN: tile opt %s --tile-reassociate | FileCheck %s

// CHECK-LABEL: @vector_last
// CHECK-NEXT: %[[RIGHT:.*]] = tile.matmul %arg0, %arg1 : {{.*}} -> !tile.tile<4, 1>
// CHECK-NEXT: tile.matmul %arg0, %[[RIGHT]]
func.func @vector_last(%a: !tile.tile<4, 4>, %v: !tile.tile<4, 1>) -> !tile.tile<4, 1> {
  %b = tile.matmul %a, %a : (!tile.tile<4, 4>, !tile.tile<4, 4>) -> !tile.tile<4, 4>
  %c = tile.matmul %b, %v : (!tile.tile<4, 4>, !tile.tile<4, 1>) -> !tile.tile<4, 1>
  return %c : !tile.tile<4, 1>
}

// CHECK-LABEL: @vector_first
// CHECK-NEXT: %[[LEFT:.*]] = tile.matmul %arg1, %arg0
// CHECK-NEXT: tile.matmul %[[LEFT]], %arg0
func.func @vector_first(%a: !tile.tile<4, 4>, %v: !tile.tile<1, 4>) -> !tile.tile<1, 4> {
  %b = tile.matmul %v, %a : (!tile.tile<1, 4>, !tile.tile<4, 4>) -> !tile.tile<1, 4>
  %c = tile.matmul %b, %a : (!tile.tile<1, 4>, !tile.tile<4, 4>) -> !tile.tile<1, 4>
  return %c : !tile.tile<1, 4>
}
