// RUN: waveloom run %s --rules %S/Inputs/complex.loom --lower-with convert-cx-to-arith --launch %S/Inputs/complex.launch.json | FileCheck %s
// CHECK: k: ok, 12 values match

// For z = 1 + i + 2j: the parts of z^5, and the norm of z.
kernel.func @k(%out: memref<?x3xf32>) {
  %i = kernel.global_id x
  %n = arith.index_cast %i : index to i32
  %f = arith.sitofp %n : i32 to f32
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %sum = arith.addf %f, %one : f32
  %z = cx.make %sum, %two
  %power = cx.pow %z, 5
  %re = cx.re %power
  %im = cx.im %power
  %norm = cx.norm %z
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  kernel.store %re, %out[%i, %c0] : memref<?x3xf32>
  kernel.store %im, %out[%i, %c1] : memref<?x3xf32>
  kernel.store %norm, %out[%i, %c2] : memref<?x3xf32>
  kernel.return
}
