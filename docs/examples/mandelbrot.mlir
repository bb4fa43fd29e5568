// For each pixel c, the number of steps z = z * z + c that it takes to leave the disc of radius 2.
// Neighbours leave after different numbers of steps, so the loop diverges.
kernel.func @mandelbrot(%left: f32, %top: f32, %spacing: f32, %limit: i32, %image: memref<16x32xi32>)
    attributes {group_size = array<i32: 16, 8, 1>} {
  %none = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zero = arith.constant 0.0 : f32
  %four = arith.constant 4.0 : f32
  %column = kernel.global_id x
  %row = kernel.global_id y
  %column_i32 = arith.index_cast %column : index to i32
  %row_i32 = arith.index_cast %row : index to i32
  %column_f32 = arith.sitofp %column_i32 : i32 to f32
  %row_f32 = arith.sitofp %row_i32 : i32 to f32
  %cx = math.fma %column_f32, %spacing, %left : f32
  %cy = math.fma %row_f32, %spacing, %top : f32

  %last:3 = kernel.while (%steps = %none, %x = %zero, %y = %zero) : (i32, f32, f32) -> (i32, f32, f32) {
    %xx = arith.mulf %x, %x : f32
    %yy = arith.mulf %y, %y : f32
    %norm = arith.addf %xx, %yy : f32
    %inside = arith.cmpf ole, %norm, %four : f32
    %has_time = arith.cmpi slt, %steps, %limit : i32
    %goes_on = arith.andi %inside, %has_time : i1
    %real = arith.subf %xx, %yy : f32
    %xy = arith.mulf %x, %y : f32
    kernel.condition(%goes_on) %steps, %real, %xy : i32, f32, f32
  } do {
  ^bb0(%steps: i32, %real: f32, %xy: f32):
    %imaginary = arith.addf %xy, %xy : f32
    %x = arith.addf %real, %cx : f32
    %y = arith.addf %imaginary, %cy : f32
    %next = arith.addi %steps, %one : i32
    kernel.yield %next, %x, %y : i32, f32, f32
  }
  kernel.store %last#0, %image[%row, %column] : memref<16x32xi32>
  kernel.return
}
