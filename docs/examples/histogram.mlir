// Counts bytes in 16 bins. Each group counts in shared memory first, so that few atomics reach global memory.
!bins = memref<16xi32, #kernel.shared>

kernel.func @histogram(%n: index, %bytes: memref<?xi8>, %counts: memref<16xi32>)
    attributes {group_size = array<i32: 128, 1, 1>} {
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %bins = kernel.alloc : !bins
  %me = kernel.local_id x
  %has_bin = arith.cmpi ult, %me, %c16 : index
  kernel.if %has_bin {
    kernel.store %zero, %bins[%me] : !bins
  }
  kernel.barrier

  %first = kernel.global_id x
  %stride = kernel.global_size x
  kernel.for %i = %first to %n step %stride {
    %byte = kernel.load %bytes[%i] : memref<?xi8>
    %level = arith.index_castui %byte : i8 to index
    %bin = arith.shrui %level, %c4 : index
    %before = kernel.atomic_update add %one, %bins[%bin] : !bins
  }
  kernel.barrier

  kernel.if %has_bin {
    %count = kernel.load %bins[%me] : !bins
    %before = kernel.atomic_update add %count, %counts[%me] : memref<16xi32>
  }
  kernel.return
}
