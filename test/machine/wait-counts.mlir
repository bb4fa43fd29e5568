// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(insert-wait-counts))' \
// RUN:   | FileCheck %s --implicit-check-not=s_waitcnt

// The immediate is 0xf70 for vmcnt(0) and 0xc07f for lgkmcnt(0). Their counts start at bits 0 and 8.

!s0 = !machine.sreg<1, 0>
!base = !machine.sreg<2, 2>
!v0 = !machine.vreg<1, 0>
!v1 = !machine.vreg<1, 1>
!v2 = !machine.vreg<1, 2>
!flat = !machine.vreg<2, 4>

// CHECK-LABEL: @stores_count_too
machine.func @stores_count_too() {
  %at = machine.live_in : !v0
  %base = machine.live_in : !base
  %a = gcn.global_load_dword %at, %base : !v1
  gcn.global_store_dword %at, %at, %base
  %b = gcn.global_load_dword %at, %base : !v2
  // CHECK: s_waitcnt {imm16 = [[#0xf70 + 2]]}
  // CHECK-NEXT: v_not_b32
  %c = gcn.v_not_b32 %a : !v1
  // CHECK-NEXT: s_waitcnt {imm16 = [[#0xf70]]}
  // CHECK-NEXT: v_add_u32
  %d = gcn.v_add_u32 %b, %c : !v1
  machine.return
}

// CHECK-LABEL: @only_another_load_may_overwrite_a_load
machine.func @only_another_load_may_overwrite_a_load() {
  %at = machine.live_in : !v0
  %base = machine.live_in : !base
  %a = gcn.global_load_dword %at, %base : !v1
  %b = gcn.global_load_dword %at, %base : !v1
  // CHECK: s_waitcnt {imm16 = [[#0xf70]]}
  // CHECK-NEXT: v_mov_b32
  %c = gcn.v_mov_b32 %at : !v1
  machine.return
}

// CHECK-LABEL: @scalar_loads_finish_in_any_order
machine.func @scalar_loads_finish_in_any_order() {
  %at = machine.live_in : !v0
  %base = machine.live_in : !base
  %off = machine.off
  %a = gcn.ds_read_b32 %at : !v1
  %b = gcn.ds_read_b32 %at : !v2
  // CHECK: s_waitcnt {imm16 = [[#0xc07f + 0x100]]}
  // CHECK-NEXT: v_not_b32
  %c = gcn.v_not_b32 %a : !v1
  %s = gcn.s_load_dword %base, %off : !s0
  // CHECK: s_waitcnt {imm16 = [[#0xc07f]]}
  // CHECK-NEXT: v_not_b32
  %d = gcn.v_not_b32 %b : !v1
  %e = gcn.v_mov_b32 %s : !v1
  machine.return
}

// CHECK-LABEL: @flat_needs_both_counters
machine.func @flat_needs_both_counters() {
  %at = machine.live_in : !flat
  %a = gcn.flat_load_dword %at : !v1
  %b = gcn.flat_load_dword %at : !v2
  // CHECK: s_waitcnt {imm16 = [[#0x70]]}
  %c = gcn.v_not_b32 %a : !v1
  machine.return
}

// CHECK-LABEL: @merges_with_a_fence
machine.func @merges_with_a_fence() {
  %at = machine.live_in : !v0
  %base = machine.live_in : !base
  %a = gcn.global_load_dword %at, %base : !v1
  // CHECK: s_waitcnt {imm16 = [[#0x70]]}
  // CHECK-NEXT: v_not_b32
  gcn.s_waitcnt {imm16 = 0xc07f}
  gcn.s_waitcnt {imm16 = 0xc27f}
  %b = gcn.v_not_b32 %a : !v1
  machine.return
}

// The load of one iteration is used in the next, with one store in between.
// CHECK-LABEL: @around_a_loop
machine.func @around_a_loop() {
  %at = machine.live_in : !v0
  %base = machine.live_in : !base
  %first = machine.undef : !v1
  machine.br ^loop(%first : !v1)
^loop(%old: !v1):
  // CHECK: s_waitcnt {imm16 = [[#0xf70 + 1]]}
  // CHECK-NEXT: v_not_b32
  %a = gcn.v_not_b32 %old : !v2
  %new = gcn.global_load_dword %at, %base : !v1
  gcn.global_store_dword %at, %a, %base
  machine.active_br ^loop(%new : !v1), ^exit
^exit:
  machine.return
}
