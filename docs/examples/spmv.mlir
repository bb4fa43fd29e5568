// y = A x, for a sparse A in compressed rows. Four neighbouring lanes share a row, and add up their parts by shuffles.
kernel.func @spmv(%rows: index, %starts: memref<?xi32>, %columns: memref<?xi32>, %entries: memref<?xf32>,
    %x: memref<?xf32>, %y: memref<?xf32>) attributes {group_size = array<i32: 64, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %me = kernel.global_id x
  %row = arith.divui %me, %c4 : index
  %part = arith.remui %me, %c4 : index
  %has_row = arith.cmpi ult, %row, %rows : index
  kernel.if %has_row {
    %next_row = arith.addi %row, %c1 : index
    %start = kernel.call @index_at(%starts, %row) : (memref<?xi32>, index) -> index
    %end = kernel.call @index_at(%starts, %next_row) : (memref<?xi32>, index) -> index
    %first = arith.addi %start, %part : index
    %of_one = kernel.for %k = %first to %end step %c4 iter_args(%so_far = %zero) -> (f32) {
      %column = kernel.call @index_at(%columns, %k) : (memref<?xi32>, index) -> index
      %entry = kernel.load %entries[%k] : memref<?xf32>
      %factor = kernel.load %x[%column] : memref<?xf32>
      %next = math.fma %entry, %factor, %so_far : f32
      kernel.yield %next : f32
    } {trip_count = 2}

    %neighbour = kernel.shuffle xor %of_one, %c1 : f32
    %of_two = arith.addf %of_one, %neighbour : f32
    %other_pair = kernel.shuffle xor %of_two, %c2 : f32
    %of_four = arith.addf %of_two, %other_pair : f32
    %is_first = arith.cmpi eq, %part, %c0 : index
    kernel.if %is_first {
      kernel.store %of_four, %y[%row] : memref<?xf32>
    }
  }
  kernel.return
}

kernel.func @index_at(%indices: memref<?xi32>, %i: index) -> index attributes {device} {
  %narrow = kernel.load %indices[%i] : memref<?xi32>
  %wide = arith.index_castui %narrow : i32 to index
  kernel.return %wide : index
}
