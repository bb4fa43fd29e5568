// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(schedule))' | FileCheck %s

!v = !machine.vreg<1>
!m = !machine.mask<2>

// A load sinks unless a store follows it. What looks at other lanes stays, and so does what both sides use.
// CHECK: global_load_ubyte
// CHECK: global_store_short
// CHECK-DAG: v_readfirstlane_b32
// CHECK-DAG: v_bfrev_b32
// CHECK: ^bb1:
// CHECK-NEXT: global_load_dword
// CHECK: v_not_b32
machine.func @sinks() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %before = gcn.global_load_ubyte %id, %base : !v
  gcn.global_store_short %id, %id, %base
  %after = gcn.global_load_dword %id, %base : !v
  %flipped = gcn.v_not_b32 %after : !v
  %lead = gcn.v_readfirstlane_b32 %id : !machine.sreg<1>
  %both = gcn.v_bfrev_b32 %id : !v
  %some = gcn.v_cmp_lt_u32 %id, %id : !m
  machine.divergent_br %some, ^arm, ^exit : !m
^arm:
  %sum = gcn.v_add3_u32 %before, %flipped, %lead : !v
  gcn.ds_write_b32 %both, %sum
  machine.br ^exit
^exit:
  gcn.ds_write_b32 %both, %id
  machine.return
}
