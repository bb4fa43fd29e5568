// RUN: tile opt %s --tile-plan --convert-tile-to-kernel | FileCheck %s --implicit-check-not=unrealized
// RUN: tile opt %S/layer.mlir --tile-plan | tile opt | FileCheck %s --check-prefix=PLAN
// RUN: tile reference tile convert-tile-to-kernel | FileCheck %s --check-prefix=REFERENCE

// The loop carries the converted type, though the conversion does not name it.
// CHECK: kernel.for {{.*}} -> (f32)
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: kernel.yield %{{.*}} : f32
kernel.func @power(%n: index, %buffer: memref<?xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %first = tile.load %buffer : memref<?xf32> -> !tile.tile<4, 4>
  %last = kernel.for %i = %zero to %n step %one iter_args(%t = %first) -> (!tile.tile<4, 4>) {
    %next = tile.square %t : !tile.tile<4, 4>
    kernel.yield %next : !tile.tile<4, 4>
  }
  tile.store %last, %buffer : !tile.tile<4, 4>, memref<?xf32>
  kernel.return
}

// 8 elements of 3 products and 2 sums, then 8 sums and 8 squares.
// PLAN: group_size = array<i32: 32, 1, 1>, tile.cost = #tile.cost<56{{( : i64)?}}>

// REFERENCE: `matmul(lhs: !tile.tile, rhs: !tile.tile) -> !tile.tile`: The matrix product.
// REFERENCE: transpose_twice: tile.transpose(tile.transpose(t)) => t
// REFERENCE: square: tile.square(t) => tile.mul(t, t)
