// Which NaN one of AMDGPU's own ops gives is open, as it is for any arithmetic. The operand is a signalling NaN with a payload.
// RUN: echo '{"kernel": "k", "grid": [1, 1, 1], "block": [1, 1, 1], "args": [{"type": "u32", "value": 4289724417}, {"type": "u32", "count": 4}]}' > %t
// RUN: waveloom run %s --launch %t --check-each 2>&1 | FileCheck %s --implicit-check-not=warning
// CHECK: checked {{.*}} on all 4 values

kernel.func @k(%bits: i32, %out: memref<4xf32>) {
  %nan = arith.bitcast %bits : i32 to f32
  %one = arith.constant 1.0 : f32
  %zero = arith.constant 0 : i32
  %dot = amdgpu.dot_f16 %zero, %zero, %nan
  %fixed = amdgpu.div_fixup %one, %nan, %one : f32
  %halves = amdgpu.pack_f16_toward_zero %nan, %one
  %packed = arith.bitcast %halves : i32 to f32
  %c0 = arith.constant 0 : index
  kernel.store %dot, %out[%c0] : memref<4xf32>
  %c1 = arith.constant 1 : index
  kernel.store %fixed, %out[%c1] : memref<4xf32>
  %c2 = arith.constant 2 : index
  kernel.store %packed, %out[%c2] : memref<4xf32>
  %c3 = arith.constant 3 : index
  kernel.store %nan, %out[%c3] : memref<4xf32>
  kernel.return
}
