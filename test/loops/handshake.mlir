// RUN: waveloom run %s --launch %S/Inputs/handshake.launch.json --max-steps 10000
// RUN: waveloom compile %s --remarks -o %t.hsaco 2>&1 | FileCheck %s
// CHECK: unroll-loops: {{.*}} depends on which work-items run together

// Work-item 0 runs one iteration and raises a flag, for which the other waits in the first of its two.
// It would wait for ever if work-item 0 were left to a remainder loop.
kernel.func @k(%flag: memref<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %id = kernel.local_id x
  %trips = arith.addi %id, %c1 : index
  %is_first = arith.cmpi eq, %id, %c0 : index
  %signal = arith.extui %is_first : i1 to i32
  kernel.for %i = %c0 to %trips step %c1 {
    %before = kernel.atomic_update or %signal, %flag[] : memref<i32>
    kernel.while () : () -> () {
      %seen = kernel.atomic_update add %zero, %flag[] : memref<i32>
      %is_clear = arith.cmpi eq, %seen, %zero : i32
      kernel.condition(%is_clear)
    } do {
      kernel.yield
    }
  } {unroll = 2}
  kernel.return
}
