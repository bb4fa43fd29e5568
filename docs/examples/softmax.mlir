// The softmax of each row of a matrix whose sizes come with the launch. One group takes one row.
!matrix = memref<?x?xf32>

kernel.func @softmax(%input: !matrix {cfg.noalias}, %output: !matrix {cfg.noalias})
    attributes {group_size = array<i32: 64, 1, 1>} {
  %lowest = arith.constant 0xFF800000 : f32
  %zero = arith.constant 0.0 : f32
  %row = kernel.group_id x
  %me = kernel.local_id x
  %stride = kernel.group_size x
  %columns = kernel.dim %input, 1 : !matrix

  // Subtracting the largest element keeps the exponentials in range.
  %own_largest = kernel.for %j = %me to %columns step %stride iter_args(%so_far = %lowest) -> (f32) {
    %x = kernel.load %input[%row, %j] : !matrix
    %next = arith.maxnumf %so_far, %x : f32
    kernel.yield %next : f32
  }
  %largest = kernel.group_reduce fmax %own_largest : f32

  %own_sum = kernel.for %j = %me to %columns step %stride iter_args(%so_far = %zero) -> (f32) {
    %x = kernel.load %input[%row, %j] : !matrix
    %weight = kernel.call @weight(%x, %largest) : (f32, f32) -> f32
    %next = arith.addf %so_far, %weight : f32
    kernel.yield %next : f32
  }
  %sum = kernel.group_reduce fadd %own_sum : f32

  kernel.for %j = %me to %columns step %stride {
    %x = kernel.load %input[%row, %j] : !matrix
    %weight = kernel.call @weight(%x, %largest) : (f32, f32) -> f32
    %share = arith.divf %weight, %sum : f32
    kernel.store %share, %output[%row, %j] : !matrix
  }
  kernel.return
}

kernel.func @weight(%x: f32, %largest: f32) -> f32 attributes {device} {
  %below = arith.subf %x, %largest : f32
  %weight = math.exp %below : f32
  kernel.return %weight : f32
}
