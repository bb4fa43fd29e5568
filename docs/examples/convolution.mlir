// A 3 x 3 convolution with no padding, from two channels to one. Each work-item views the window under its pixel.
!image = memref<2x10x10xf32>
!window = memref<2x3x3xf32, strided<[100, 10, 1]>>
!filter = memref<2x3x3xf32, #kernel.constant>

kernel.func @convolution(%image: !image, %filter: !filter, %output: memref<8x8xf32>)
    attributes {group_size = array<i32: 8, 4, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %x = kernel.global_id x
  %y = kernel.global_id y
  %window = kernel.view %image[%c0, %y, %x] : !image to !window

  %sum = kernel.for %channel = %c0 to %c2 step %c1 iter_args(%of_channels = %zero) -> (f32) {
    %with_channel = kernel.for %i = %c0 to %c3 step %c1 iter_args(%of_rows = %of_channels) -> (f32) {
      %with_row = kernel.for %j = %c0 to %c3 step %c1 iter_args(%so_far = %of_rows) -> (f32) {
        %pixel = kernel.load %window[%channel, %i, %j] : !window
        %weight = kernel.load %filter[%channel, %i, %j] : !filter
        %next = math.fma %pixel, %weight, %so_far : f32
        kernel.yield %next : f32
      }
      kernel.yield %with_row : f32
    }
    kernel.yield %with_channel : f32
  }
  kernel.store %sum, %output[%y, %x] : memref<8x8xf32>
  kernel.return
}
