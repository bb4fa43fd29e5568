// RUN: waveloom run %s --launch %S/Inputs/idle-barrier.launch.json
// RUN: waveloom run %s --launch %S/Inputs/idle-barrier.launch.json --target sm_80

// The barrier is never reached, so the threads may part ways above it, and the sum must skip those that have left.
gpu.module @m {
  gpu.func @k(%sums: memref<8xindex>, %waits: index) kernel {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %me = gpu.thread_id x
    %rest = arith.remui %me, %c3 : index
    %takes_part = arith.cmpi eq, %rest, %c1 : index
    scf.if %takes_part {
      %own = arith.index_cast %me : index to i32
      %sum = gpu.subgroup_reduce add %own : (i32) -> i32
      %wide = arith.index_cast %sum : i32 to index
      memref.store %wide, %sums[%me] : memref<8xindex>
      %must_wait = arith.cmpi eq, %waits, %c1 : index
      scf.if %must_wait {
        gpu.barrier
      }
    }
    gpu.return
  }
}
