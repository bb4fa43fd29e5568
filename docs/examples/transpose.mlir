// Transposes a matrix through tiles in shared memory, so that both the loads and the stores go along rows.
!matrix = memref<?x?xi32>
// One spare element in each row puts the elements of a column in different banks.
!tile = memref<8x8xi32, strided<[9, 1]>, #kernel.shared>

kernel.func @transpose(%input: !matrix, %output: !matrix) attributes {group_size = array<i32: 8, 8, 1>} {
  %c8 = arith.constant 8 : index
  %tile = kernel.alloc : !tile
  %x = kernel.local_id x
  %y = kernel.local_id y
  %column = kernel.global_id x
  %row = kernel.global_id y
  %in_input = kernel.call @has(%input, %row, %column) : (!matrix, index, index) -> i1
  kernel.if %in_input {
    %element = kernel.load %input[%row, %column] : !matrix
    kernel.store %element, %tile[%y, %x] : !tile
  }
  kernel.barrier

  %tile_column = kernel.group_id x
  %tile_row = kernel.group_id y
  %top = arith.muli %tile_column, %c8 : index
  %left = arith.muli %tile_row, %c8 : index
  %new_row = arith.addi %top, %y : index
  %new_column = arith.addi %left, %x : index
  %in_output = kernel.call @has(%output, %new_row, %new_column) : (!matrix, index, index) -> i1
  kernel.if %in_output {
    %element = kernel.load %tile[%x, %y] : !tile
    kernel.store %element, %output[%new_row, %new_column] : !matrix
  }
  kernel.return
}

kernel.func @has(%matrix: !matrix, %row: index, %column: index) -> i1 attributes {device} {
  %rows = kernel.dim %matrix, 0 : !matrix
  %columns = kernel.dim %matrix, 1 : !matrix
  %has_row = arith.cmpi ult, %row, %rows : index
  %has_column = arith.cmpi ult, %column, %columns : index
  %has_both = arith.andi %has_row, %has_column : i1
  kernel.return %has_both : i1
}
