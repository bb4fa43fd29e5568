// What mlir-opt makes of a linalg op, up to an outlined kernel, is read with no op left unregistered.
// REQUIRES: mlir-opt-22
// RUN: mlir-opt-22 %s --convert-linalg-to-parallel-loops --gpu-map-parallel-loops --convert-parallel-loops-to-gpu \
// RUN:   --lower-affine --gpu-kernel-outlining -o %t.mlir
// RUN: waveloom opt %t.mlir -o %t.ours
// RUN: mlir-opt-22 %t.ours | diff - %t.mlir
// RUN: FileCheck %s < %t.ours

// CHECK: gpu.launch_func @product_kernel::@product_kernel blocks in
// CHECK: gpu.func @product_kernel({{.*}}) kernel
// CHECK: gpu.block_id x
// CHECK: scf.for
func.func @product(%a: memref<8x16xf32>, %b: memref<16x?xf32>, %c: memref<8x?xf32>) {
  linalg.matmul ins(%a, %b : memref<8x16xf32>, memref<16x?xf32>) outs(%c : memref<8x?xf32>)
  return
}
