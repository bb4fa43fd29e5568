// RUN: waveloom run %s --launch %S/Inputs/reversed.launch.json --check-each
// RUN: waveloom run %s --launch %S/Inputs/reversed.launch.json --check-each --target sm_80

// A dynamic stride may be negative, in an access and in the start of a further view.
!reversed = memref<3x2xi32, strided<[?, ?], offset: 5>>
!rest = memref<2x2xi32, strided<[?, ?], offset: ?>>

gpu.module @m {
  gpu.func @k(%from: memref<3x2xi32>, %to: memref<2x2xi32>, %step: index) kernel {
    %reversed = memref.subview %from[2, 1] [3, 2] [%step, %step] : memref<3x2xi32> to !reversed
    %rest = memref.subview %reversed[1, 0] [2, 2] [1, 1] : !reversed to !rest
    %column = gpu.thread_id x
    %row = gpu.thread_id y
    %element = memref.load %rest[%row, %column] : !rest
    memref.store %element, %to[%row, %column] : memref<2x2xi32>
    gpu.return
  }
}
