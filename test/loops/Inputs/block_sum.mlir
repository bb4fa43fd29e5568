// The sum of each work-item's own block, written column by column. Row by row, four loads become one.
!blocks = memref<?x?x16xf32, strided<[1024, 16, 1]>>

kernel.func @block_sum(%blocks: !blocks, %sums: memref<?xf32>) attributes {group_size = array<i32: 64, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0.0 : f32
  %me = kernel.global_id x
  %rows = kernel.dim %blocks, 1 : !blocks
  %sum = kernel.for %column = %c0 to %c16 step %c1 iter_args(%of_columns = %zero) -> (f32) {
    %with_column = kernel.for %row = %c0 to %rows step %c1 iter_args(%so_far = %of_columns) -> (f32) {
      %element = kernel.load %blocks[%me, %row, %column] : !blocks
      %next = arith.addf %so_far, %element fastmath<reassoc> : f32
      kernel.yield %next : f32
    }
    kernel.yield %with_column : f32
  }
  kernel.store %sum, %sums[%me] : memref<?xf32>
  kernel.return
}
