// This loop turns 200 times, which as an i8 is negative.
// RUN: waveloom run %s --launch %S/narrow-loop-with-barrier.launch.json --on interpreter
// RUN: waveloom run %s --launch %S/narrow-loop-with-barrier.launch.json
module attributes {gpu.container_module} {
gpu.module @m {
gpu.func @k(%o: memref<1xi32>, %m: i8) kernel {
  %c0 = arith.constant 0 : index
  %z = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %l = arith.constant 0 : i8
  %s = arith.constant 1 : i8
  %lo = arith.subi %l, %m : i8
  %r = scf.for %i = %lo to %m step %s iter_args(%x = %z) -> (i32) : i8 {
    gpu.barrier
    %y = arith.addi %x, %one : i32
    scf.yield %y : i32
  }
  memref.store %r, %o[%c0] : memref<1xi32>
  gpu.return
}
}
}
