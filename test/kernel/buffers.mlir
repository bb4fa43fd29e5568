// DEFINE: %{run} = waveloom run %s --launch %S/buffers.launch.json --verify-each
// RUN: %{run} && %{run} --target gfx906 && %{run} --target sm_80 && %{run} --on interpreter
// RUN: waveloom opt %s -o %t && waveloom opt %t --mlir-print-op-generic | waveloom opt - | diff - %t

cfg.global {sym_name = "primes", space = constant, align = 4, size = 8, constant, data = "\02\00\00\00\03\00\00\00"}

!matrix = memref<?x?xi32>
!any = memref<?x?xi32, strided<[?, ?]>>

kernel.func @at(%buffer: !any, %i: index, %j: index) -> (i32, index) attributes {device} {
  %element = kernel.load %buffer[%i, %j] : !any
  %rows = kernel.dim %buffer, 0 : !any
  kernel.return %element, %rows : i32, index
}

// The matrix is 3 by 4, and holds 0 to 11. There are three work-items.
kernel.func @buffers(%matrix: !matrix, %bytes: memref<?xi8, strided<[1], offset: 0>, #kernel.shared>,
    %out: memref<3x8xi32>, %lock: memref<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %minus_one = arith.constant -1 : index
  %me = kernel.local_id x
  %rows = kernel.dim %matrix, 0 : !matrix
  %columns = kernel.dim %matrix, 1 : !matrix
  %pitch = kernel.stride %matrix, 0 : !matrix

  // Work-item 0 reads the matrix, and the others its transpose.
  %plain = kernel.view %matrix[%c0, %c0] sizes(%rows, %columns) strides(%pitch, %c1) : !matrix to !any
  %transposed = kernel.view %matrix[%c0, %c0] sizes(%columns, %rows) strides(%c1, %pitch) : !matrix to !any
  %is_first = arith.cmpi eq, %me, %c0 : index
  %chosen = arith.select %is_first, %plain, %transposed : !any
  %element, %height = kernel.call @at(%chosen, %c1, %me) : (!any, index, index) -> (i32, index)
  %height_i32 = arith.index_cast %height : index to i32

  // A loop carries a view, which moves along a row.
  %row = kernel.view %matrix[%me, %c0] sizes(%columns) : !matrix to memref<?xi32, strided<[1]>>
  %rest = kernel.for %i = %c0 to %me step %c1 iter_args(%left = %row) -> (memref<?xi32, strided<[1]>>) {
    %length = kernel.dim %left, 0 : memref<?xi32, strided<[1]>>
    %shorter = arith.addi %length, %minus_one : index
    %tail = kernel.view %left[%c1] sizes(%shorter) : memref<?xi32, strided<[1]>> to memref<?xi32, strided<[1]>>
    kernel.yield %tail : memref<?xi32, strided<[1]>>
  }
  %diagonal = kernel.load %rest[%c0] : memref<?xi32, strided<[1]>>

  // The sum of a row goes through the bytes, to the opposite work-item.
  %four = kernel.load_vector %matrix[%me, %c0] {align = 16} : !matrix, vector<4xi32>
  %sum = kernel.vector_reduce add %four : vector<4xi32>
  %words = kernel.view %bytes[%c4] : memref<?xi8, strided<[1]>, #kernel.shared> to memref<3xi32, strided<[2]>, #kernel.shared>
  kernel.store %sum, %words[%me] : memref<3xi32, strided<[2]>, #kernel.shared>
  kernel.barrier
  %after_opposite = arith.subi %rows, %me : index
  %opposite = arith.addi %after_opposite, %minus_one : index
  %other = kernel.load %words[%opposite] : memref<3xi32, strided<[2]>, #kernel.shared>
  %results = kernel.pack %element, %height_i32, %diagonal, %other : vector<4xi32>
  kernel.store_vector %results, %out[%me, %c0] : memref<3x8xi32>, vector<4xi32>

  %primes = kernel.variable @primes : memref<2xi32, #kernel.constant>
  %three = kernel.load %primes[%c1] : memref<2xi32, #kernel.constant>
  %threes = kernel.pack %three : vector<3xi32>
  %own = kernel.extract %four[%me] : vector<4xi32>
  %marked = kernel.insert %own, %threes[%me] : vector<3xi32>
  %c5 = arith.constant 5 : index
  kernel.store_vector %marked, %out[%me, %c5] : memref<3x8xi32>, vector<3xi32>

  %half = arith.constant 0.5 : f32
  %two = arith.constant 2.0 : f32
  %held = kernel.compare_exchange %half, %two, %lock[] : memref<f32>
  kernel.return
}
