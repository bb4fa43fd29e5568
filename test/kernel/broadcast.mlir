// RUN: waveloom run %s --launch %S/broadcast.launch.json
// RUN: waveloom run %s --launch %S/broadcast.launch.json --on interpreter
// RUN: waveloom run %s --launch %S/broadcast.launch.json --on interpreter --verify-each \
// RUN:   --pass-pipeline 'builtin.module(kernel.func(convert-kernel-to-cfg),cfg.func(promote-allocas))'

// One work-item writes a shared cell and all read it, so it must stay memory although its address goes nowhere.
kernel.func @broadcast(%out: memref<4xindex>) {
  %c2 = arith.constant 2 : index
  %me = kernel.local_id x
  %cell = kernel.alloc : memref<index, #kernel.shared>
  %is_writer = arith.cmpi eq, %me, %c2 : index
  kernel.if %is_writer {
    %square = arith.muli %me, %me : index
    kernel.store %square, %cell[] : memref<index, #kernel.shared>
  }
  kernel.barrier
  %value = kernel.load %cell[] : memref<index, #kernel.shared>
  kernel.store %value, %out[%me] : memref<4xindex>
  kernel.return
}
