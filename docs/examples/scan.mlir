// The running sums of a buffer of any length. One group takes it a chunk at a time, and carries the total along.
!numbers = memref<?xi32, strided<[1]>>

kernel.func @scan(%numbers: !numbers) attributes {max_group_size = 256} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %me = kernel.local_id x
  %chunk = kernel.group_size x
  %n = kernel.dim %numbers, 0 : !numbers

  // The bounds are the same for all, since all must reach the scan. Those past the end add 0.
  %total = kernel.for %start = %c0 to %n step %chunk iter_args(%before = %zero) -> (i32) {
    %i = arith.addi %start, %me : index
    %inside = arith.cmpi ult, %i, %n : index
    %own = kernel.if %inside -> (i32) {
      %number = kernel.load %numbers[%i] : !numbers
      kernel.yield %number : i32
    } else {
      kernel.yield %zero : i32
    }
    %in_chunk = kernel.group_scan add %own : i32
    kernel.if %inside {
      %sum = arith.addi %before, %in_chunk : i32
      kernel.store %sum, %numbers[%i] : !numbers
    }
    %of_chunk = kernel.group_reduce add %own : i32
    %after = arith.addi %before, %of_chunk : i32
    kernel.yield %after : i32
  }
  kernel.return
}
