// y = x A, with one work-item for each column. Rolled, each iteration waits for its own loads.
kernel.func @matrix_vector(%rows: index, %a: memref<?x1024xf32>, %x: memref<?xf32>, %y: memref<1024xf32>)
    attributes {group_size = array<i32: 256, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %column = kernel.global_id x
  %sum = kernel.for %i = %c0 to %rows step %c1 iter_args(%so_far = %zero) -> (f32) {
    %element = kernel.load %a[%i, %column] : memref<?x1024xf32>
    %factor = kernel.load %x[%i] : memref<?xf32>
    %next = math.fma %element, %factor, %so_far : f32
    kernel.yield %next : f32
  }
  kernel.store %sum, %y[%column] : memref<1024xf32>
  kernel.return
}
