// Only three work-items reach this loop, so it cannot be shared out among the group.
// RUN: waveloom run %s --launch %S/interchange-under-branch.launch.json --on interpreter
// RUN: waveloom run %s --launch %S/interchange-under-branch.launch.json
module attributes {gpu.container_module} {
gpu.module @m {
gpu.func @k(%o: memref<64x16xi32>) kernel {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c16 = arith.constant 16 : index
  %t = gpu.thread_id x
  %in = arith.cmpi ult, %t, %c3 : index
  cf.cond_br %in, ^work, ^done
^work:
  scf.for %j = %c0 to %c16 step %c1 {
    %v = arith.index_cast %t : index to i32
    memref.store %v, %o[%t, %j] : memref<64x16xi32>
  }
  cf.br ^done
^done:
  gpu.return
}
}
}
