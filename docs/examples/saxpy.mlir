// y = a * x + y, with one work-item for each element.
kernel.func @saxpy(%n: index, %a: f32, %x: memref<?xf32>, %y: memref<?xf32>) attributes {max_group_size = 256} {
  %i = kernel.global_id x
  // The last group may reach past the end.
  %inside = arith.cmpi ult, %i, %n : index
  kernel.if %inside {
    %xi = kernel.load %x[%i] : memref<?xf32>
    %yi = kernel.load %y[%i] : memref<?xf32>
    %sum = math.fma %a, %xi, %yi : f32
    kernel.store %sum, %y[%i] : memref<?xf32>
  }
  kernel.return
}
