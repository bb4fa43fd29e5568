// RUN: waveloom run %s --launch %S/ids.launch.json
// RUN: waveloom run %s --launch %S/ids.launch.json --on interpreter
// RUN: waveloom run %s --launch %S/ids.launch.json --on interpreter --verify-each \
// RUN:   --pass-pipeline 'builtin.module(kernel.func(convert-kernel-to-cfg))'

// Each work-item writes its ids and the launch's sizes as the digits of one number.
kernel.func @ids(%out: memref<2x6x4xindex>) {
  %ten = arith.constant 10 : index
  %digits0 = kernel.global_size y
  %id1 = kernel.group_count z
  %shifted1 = arith.muli %digits0, %ten : index
  %digits1 = arith.addi %shifted1, %id1 : index
  %id2 = kernel.group_size y
  %shifted2 = arith.muli %digits1, %ten : index
  %digits2 = arith.addi %shifted2, %id2 : index
  %id3 = kernel.group_id z
  %shifted3 = arith.muli %digits2, %ten : index
  %digits3 = arith.addi %shifted3, %id3 : index
  %id4 = kernel.group_id y
  %shifted4 = arith.muli %digits3, %ten : index
  %digits4 = arith.addi %shifted4, %id4 : index
  %id5 = kernel.group_id x
  %shifted5 = arith.muli %digits4, %ten : index
  %digits5 = arith.addi %shifted5, %id5 : index
  %id6 = kernel.local_id y
  %shifted6 = arith.muli %digits5, %ten : index
  %digits6 = arith.addi %shifted6, %id6 : index
  %id7 = kernel.local_id x
  %shifted7 = arith.muli %digits6, %ten : index
  %digits7 = arith.addi %shifted7, %id7 : index
  %x = kernel.global_id x
  %y = kernel.global_id y
  %z = kernel.global_id z
  kernel.store %digits7, %out[%z, %y, %x] : memref<2x6x4xindex>
  kernel.return
}
