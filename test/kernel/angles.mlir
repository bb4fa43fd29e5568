// RUN: waveloom run %s --launch %S/angles.launch.json --verify-each
// RUN: waveloom run %s --launch %S/angles.launch.json --on interpreter

// The expected values are Python's, for angles up to the largest f32.
kernel.func @angles(%angles: memref<8xf32>, %out: memref<8x2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %i = kernel.local_id x
  %angle = kernel.load %angles[%i] : memref<8xf32>
  %sine = math.sin %angle : f32
  %cosine = math.cos %angle : f32
  kernel.store %sine, %out[%i, %c0] : memref<8x2xf32>
  kernel.store %cosine, %out[%i, %c1] : memref<8x2xf32>
  kernel.return
}
