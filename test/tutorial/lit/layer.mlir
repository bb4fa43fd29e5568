// RUN: tile run %s --launch %S/layer.launch.json | FileCheck %s
// RUN: tile run %s --launch %S/layer.launch.json --on interpreter | FileCheck %s
// RUN: tile run %s --launch %S/layer.launch.json --target sm_80 | FileCheck %s
// CHECK: layer: ok, 24 values match

// out = transpose((x * w + bias)^2), for one x and one w in each work-group.
kernel.func @layer(%xs: memref<?xf32>, %ws: memref<?xf32>, %bias: f32, %out: memref<?xf32>) {
  %x = tile.load %xs : memref<?xf32> -> !tile.tile<2, 3>
  %w = tile.load %ws : memref<?xf32> -> !tile.tile<3, 4>
  %product = tile.matmul %x, %w : (!tile.tile<2, 3>, !tile.tile<3, 4>) -> !tile.tile<2, 4>
  %b = tile.splat %bias : !tile.tile<2, 4>
  %sum = tile.add %product, %b : !tile.tile<2, 4>
  %y = tile.square %sum : !tile.tile<2, 4>
  %t = tile.transpose %y : !tile.tile<2, 4> -> !tile.tile<4, 2>
  tile.store %t, %out : !tile.tile<4, 2>, memref<?xf32>
  kernel.return
}
