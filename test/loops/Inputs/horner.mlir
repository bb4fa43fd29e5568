// A polynomial at each point, from coefficients in a private array. Rolled, the array lies in scratch memory.
!coefficients = memref<8xf32, #kernel.private>

kernel.func @horner(%table: memref<8x1024xf32>, %points: memref<1024xf32>) attributes {group_size = array<i32: 256, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0.0 : f32
  %own = kernel.alloc : !coefficients
  %me = kernel.global_id x
  kernel.for %i = %c0 to %c8 step %c1 {
    %coefficient = kernel.load %table[%i, %me] : memref<8x1024xf32>
    kernel.store %coefficient, %own[%i] : !coefficients
  }
  %x = kernel.load %points[%me] : memref<1024xf32>
  %y = kernel.for %i = %c0 to %c8 step %c1 iter_args(%so_far = %zero) -> (f32) {
    %power = arith.subi %c7, %i : index
    %coefficient = kernel.load %own[%power] : !coefficients
    %next = math.fma %so_far, %x, %coefficient : f32
    kernel.yield %next : f32
  }
  kernel.store %y, %points[%me] : memref<1024xf32>
  kernel.return
}
