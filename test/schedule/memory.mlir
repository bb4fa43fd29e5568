// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(schedule))' | FileCheck %s

// In each function a store waits for a first load, and a second load passes it if it may.

!v = !machine.vreg<1>

// Another address may be the same one.
// CHECK-LABEL: @may_alias(
// CHECK: global_load_sbyte
// CHECK-NOT: gcn.global_load_dword
// CHECK: gcn.global_store_dword
// CHECK: gcn.global_load_dword
machine.func @may_alias() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %other = machine.live_in : !machine.vreg<1, 1>
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.global_store_dword %id, %used, %base
  %second = gcn.global_load_dword %other, %base : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}

// CHECK-LABEL: @overlapping(
// CHECK: global_load_sbyte
// CHECK-NOT: gcn.global_load_ubyte
// CHECK: gcn.global_store_dword
// CHECK: gcn.global_load_ubyte
machine.func @overlapping() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.global_store_dword %id, %used, %base {offset = 4}
  %second = gcn.global_load_ubyte %id, %base {offset = 7} : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}

// CHECK-LABEL: @beside(
// CHECK: global_load_sbyte
// CHECK: gcn.global_load_dword
// CHECK: gcn.global_store_dword
machine.func @beside() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.global_store_dword %id, %used, %base {offset = 4}
  %second = gcn.global_load_dword %id, %base {offset = 8} : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}

// CHECK-LABEL: @other_object(
// CHECK: global_load_sbyte
// CHECK: gcn.global_load_dword
// CHECK: gcn.global_store_dword
machine.func @other_object() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %other = machine.live_in : !machine.vreg<1, 1>
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.global_store_dword %id, %used, %base {object = 1}
  %second = gcn.global_load_dword %other, %base {object = 2} : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}

// CHECK-LABEL: @unknown_object(
// CHECK: global_load_sbyte
// CHECK-NOT: gcn.global_load_dword
// CHECK: gcn.global_store_dword
// CHECK: gcn.global_load_dword
machine.func @unknown_object() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %other = machine.live_in : !machine.vreg<1, 1>
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.global_store_dword %id, %used, %base
  %second = gcn.global_load_dword %other, %base {object = 2} : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}

// CHECK-LABEL: @other_memory(
// CHECK: global_load_sbyte
// CHECK: gcn.global_load_dword
// CHECK: gcn.ds_write_b32
machine.func @other_memory() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %other = machine.live_in : !machine.vreg<1, 1>
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.ds_write_b32 %id, %used
  %second = gcn.global_load_dword %other, %base : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}

// A flat address reaches every memory.
// CHECK-LABEL: @flat(
// CHECK: global_load_sbyte
// CHECK-NOT: gcn.ds_read_b32
// CHECK: gcn.flat_store_dword
// CHECK: gcn.ds_read_b32
machine.func @flat() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %other = machine.live_in : !machine.vreg<1, 1>
  %wide = machine.live_in : !machine.vreg<2, 2>
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.flat_store_dword %wide, %used
  %second = gcn.ds_read_b32 %other : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}

// CHECK-LABEL: @volatile(
// CHECK: global_load_sbyte
// CHECK-NOT: gcn.global_load_dword
// CHECK: gcn.ds_write_b32
// CHECK: gcn.global_load_dword
machine.func @volatile() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %other = machine.live_in : !machine.vreg<1, 1>
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.ds_write_b32 %id, %used {ordered}
  %second = gcn.global_load_dword %other, %base : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}

// CHECK-LABEL: @barrier(
// CHECK: global_load_sbyte
// CHECK-NOT: gcn.global_load_dword
// CHECK: gcn.s_barrier
// CHECK: gcn.global_load_dword
machine.func @barrier() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %other = machine.live_in : !machine.vreg<1, 1>
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.ds_write_b32 %id, %used
  gcn.s_barrier
  %second = gcn.global_load_dword %other, %base : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}

// Another lane may have written the next word.
// CHECK-LABEL: @wave_fence(
// CHECK: global_load_sbyte
// CHECK-NOT: gcn.ds_read_b32
// CHECK: machine.order
// CHECK: gcn.ds_read_b32
machine.func @wave_fence() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.ds_write_b32 %id, %used
  machine.order
  %second = gcn.ds_read_b32 %id {offset = 4} : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}

// CHECK-LABEL: @invariant(
// CHECK: global_load_sbyte
// CHECK: gcn.global_load_dword
// CHECK: gcn.global_store_dword
machine.func @invariant() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %other = machine.live_in : !machine.vreg<1, 1>
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.global_store_dword %id, %used, %base
  %second = gcn.global_load_dword %other, %base {invariant} : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}

// No fence is about private memory.
// CHECK-LABEL: @private(
// CHECK: global_load_sbyte
// CHECK: gcn.scratch_load_dword
// CHECK: gcn.ds_write_b32
machine.func @private() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %other = machine.live_in : !machine.vreg<1, 1>
  %off = machine.off
  %used = gcn.global_load_sbyte %id, %base : !v
  gcn.ds_write_b32 %id, %used
  gcn.s_barrier
  %second = gcn.scratch_load_dword %other, %off : !v
  gcn.ds_write_b8 %id, %second
  machine.return
}
