// The sum of a buffer. Each group adds up its share by a tree in shared memory, then adds that to the total.
kernel.func @reduction(%n: index, %input: memref<?xi32>, %total: memref<i32>)
    attributes {group_size = array<i32: 128, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0 : i32
  %partial = kernel.alloc : memref<128xi32, #kernel.shared>
  %me = kernel.local_id x

  // Each work-item strides through the input, so any grid covers it.
  %first = kernel.global_id x
  %stride = kernel.global_size x
  %own = kernel.for %i = %first to %n step %stride iter_args(%sum = %zero) -> (i32) {
    %element = kernel.load %input[%i] : memref<?xi32>
    %next = arith.addi %sum, %element : i32
    kernel.yield %next : i32
  }
  kernel.store %own, %partial[%me] : memref<128xi32, #kernel.shared>

  // Each round folds the upper half of what is left onto the lower.
  kernel.for %round = %c0 to %c7 step %c1 {
    kernel.barrier
    %half = arith.shrui %c64, %round : index
    %is_lower = arith.cmpi ult, %me, %half : index
    kernel.if %is_lower {
      %other = arith.addi %me, %half : index
      %a = kernel.load %partial[%me] : memref<128xi32, #kernel.shared>
      %b = kernel.load %partial[%other] : memref<128xi32, #kernel.shared>
      %sum = arith.addi %a, %b : i32
      kernel.store %sum, %partial[%me] : memref<128xi32, #kernel.shared>
    }
  }

  %is_first = arith.cmpi eq, %me, %c0 : index
  kernel.if %is_first {
    %sum = kernel.load %partial[%c0] : memref<128xi32, #kernel.shared>
    %before = kernel.atomic_update add %sum, %total[] : memref<i32>
  }
  kernel.return
}
