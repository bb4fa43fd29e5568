// RUN: waveloom run %s --launch %S/limits.launch.json && waveloom run %s --launch %S/limits.launch.json --target sm_80
// RUN: waveloom compile %s --emit kernel -o - | waveloom run - --launch %S/limits.launch.json --on interpreter

// An unrolled loop counts right at both ends of its type. Each work-item has its own bounds.
kernel.func @limits(%bounds: memref<?x2xi8>, %counts: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %step = arith.constant 3 : i8
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %me = kernel.local_id x
  %lower = kernel.load %bounds[%me, %c0] : memref<?x2xi8>
  %upper = kernel.load %bounds[%me, %c1] : memref<?x2xi8>
  %count = kernel.for %i = %lower to %upper step %step iter_args(%so_far = %zero) -> (i32) : i8 {
    %next = arith.addi %so_far, %one : i32
    kernel.yield %next : i32
  } {unroll = 4}
  kernel.store %count, %counts[%me] : memref<?xi32>
  kernel.return
}
