// C = A * B, for A of m x 20 and B of 20 x 12, in tiles of 8 x 8 that pass through shared memory.
// No size is a multiple of 8, so the tiles at the edges are padded with zeros.
!tile = memref<8x8xf32, #kernel.shared>

kernel.func @matmul(%m: index, %a: memref<?x20xf32>, %b: memref<20x12xf32>, %c: memref<?x12xf32>)
    attributes {group_size = array<i32: 8, 8, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %columns = arith.constant 12 : index
  %depth = arith.constant 20 : index
  %zero = arith.constant 0.0 : f32
  %a_tile = kernel.alloc : !tile
  %b_tile = kernel.alloc : !tile
  %x = kernel.local_id x
  %y = kernel.local_id y
  %column = kernel.global_id x
  %row = kernel.global_id y
  %has_row = arith.cmpi ult, %row, %m : index
  %has_column = arith.cmpi ult, %column, %columns : index

  %result = kernel.for %start = %c0 to %depth step %c8 iter_args(%so_far = %zero) -> (f32) {
    // Each work-item fetches one element of each tile.
    %a_column = arith.addi %start, %x : index
    %has_a_column = arith.cmpi ult, %a_column, %depth : index
    %in_a = arith.andi %has_row, %has_a_column : i1
    %from_a = kernel.if %in_a -> (f32) {
      %element = kernel.load %a[%row, %a_column] : memref<?x20xf32>
      kernel.yield %element : f32
    } else {
      kernel.yield %zero : f32
    }
    %b_row = arith.addi %start, %y : index
    %has_b_row = arith.cmpi ult, %b_row, %depth : index
    %in_b = arith.andi %has_b_row, %has_column : i1
    %from_b = kernel.if %in_b -> (f32) {
      %element = kernel.load %b[%b_row, %column] : memref<20x12xf32>
      kernel.yield %element : f32
    } else {
      kernel.yield %zero : f32
    }
    kernel.store %from_a, %a_tile[%y, %x] : !tile
    kernel.store %from_b, %b_tile[%y, %x] : !tile
    kernel.barrier

    %with_tile = kernel.for %k = %c0 to %c8 step %c1 iter_args(%sum = %so_far) -> (f32) {
      %left = kernel.load %a_tile[%y, %k] : !tile
      %right = kernel.load %b_tile[%k, %x] : !tile
      %next = math.fma %left, %right, %sum : f32
      kernel.yield %next : f32
    }
    // Nobody may overwrite the tiles while others still read them.
    kernel.barrier
    kernel.yield %with_tile : f32
  }

  %in_c = arith.andi %has_row, %has_column : i1
  kernel.if %in_c {
    kernel.store %result, %c[%row, %column] : memref<?x12xf32>
  }
  kernel.return
}
