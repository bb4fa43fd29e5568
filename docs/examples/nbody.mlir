// The acceleration of each body under the gravity of all. A body is x, y, z and a mass, and their number is a multiple
// of 16. Each group brings them through shared memory, 16 at a time.
!body = vector<4xf32>
!three = vector<3xf32>
!tile = memref<16x!body, #kernel.shared>

kernel.func @nbody(%bodies: memref<?x!body>, %accelerations: memref<?x!three>)
    attributes {group_size = array<i32: 16, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %at_rest = arith.constant dense<0.0> : !three
  %tile = kernel.alloc : !tile
  %me = kernel.local_id x
  %i = kernel.global_id x
  %n = kernel.global_size x
  %own = kernel.load %bodies[%i] : memref<?x!body>

  %total = kernel.for %start = %c0 to %n step %c16 iter_args(%of_tiles = %at_rest) -> (!three) {
    %fetched = arith.addi %start, %me : index
    %body = kernel.load %bodies[%fetched] : memref<?x!body>
    kernel.store %body, %tile[%me] : !tile
    kernel.barrier
    %with_tile = kernel.for %j = %c0 to %c16 step %c1 iter_args(%so_far = %of_tiles) -> (!three) {
      %other = kernel.load %tile[%j] : !tile
      %pull = kernel.call @pull(%own, %other) : (!body, !body) -> !three
      %next = arith.addf %so_far, %pull : !three
      kernel.yield %next : !three
    }
    kernel.barrier
    kernel.yield %with_tile : !three
  }
  kernel.store %total, %accelerations[%i] : memref<?x!three>
  kernel.return
}

// Softening the distance keeps a body's pull on itself at 0.
kernel.func @pull(%on: !body, %by: !body) -> !three attributes {device} {
  %c3 = arith.constant 3 : index
  %softening = arith.constant 0.25 : f32
  %difference = arith.subf %by, %on : !body
  %way = cfg.shuffle %difference, %difference {mask = array<i32: 0, 1, 2>} : !body to !three
  %squares = arith.mulf %way, %way : !three
  %squared = kernel.vector_reduce fadd %squares : !three
  %softened = arith.addf %squared, %softening : f32
  %inverse = math.rsqrt %softened : f32
  %inverse_squared = arith.mulf %inverse, %inverse : f32
  %inverse_cubed = arith.mulf %inverse_squared, %inverse : f32
  %mass = kernel.extract %by[%c3] : !body
  %strength = arith.mulf %mass, %inverse_cubed : f32
  %strengths = kernel.pack %strength : !three
  %pull = arith.mulf %way, %strengths : !three
  kernel.return %pull : !three
}
