// RUN: waveloom run %s --launch %S/wave.launch.json
// RUN: waveloom run %s --launch %S/wave.launch.json --on interpreter
// RUN: waveloom run %s --launch %S/wave.launch.json --on interpreter --verify-each \
// RUN:   --pass-pipeline 'builtin.module(kernel.func(convert-kernel-to-cfg))'

// Wave ops see only the lanes that are active: here those that are not multiples of 3.
kernel.func @wave(%out: memref<8x4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c10 = arith.constant 10 : index
  %c65 = arith.constant 65 : index
  %lane = kernel.lane_id
  %rest = arith.remui %lane, %c3 : index
  %is_active = arith.cmpi ne, %rest, %c0 : index
  kernel.if %is_active {
    %is_high = arith.cmpi ugt, %lane, %c3 : index
    %votes = kernel.ballot %is_high
    %mask = arith.index_castui %votes : i64 to index
    %own = arith.muli %lane, %c10 : index
    %first = kernel.first_lane %own : index
    %fifth = kernel.read_lane %own, %c5 : index
    %next = arith.addi %lane, %c65 : index
    %neighbour = kernel.gather_lane %own, %next : index
    kernel.store %mask, %out[%lane, %c0] : memref<8x4xindex>
    kernel.store %first, %out[%lane, %c1] : memref<8x4xindex>
    kernel.store %fifth, %out[%lane, %c2] : memref<8x4xindex>
    kernel.store %neighbour, %out[%lane, %c3] : memref<8x4xindex>
  }
  kernel.return
}
