// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(insert-wait-states))' \
// RUN:   | FileCheck %s --implicit-check-not=s_nop

// `s_nop N` gives N + 1 wait states.

!s0 = !machine.sreg<1, 0>
!base = !machine.sreg<2, 2>
!vcc = !machine.mask<2, 106>
!v0 = !machine.vreg<1, 0>
!v1 = !machine.vreg<1, 1>
!v2 = !machine.vreg<1, 2>
!data = !machine.vreg<4, 4>

// CHECK-LABEL: @masks
machine.func @masks() {
  %x = machine.live_in : !v0
  %mask = gcn.v_cmp_eq_u32 %x, %x : !vcc
  // CHECK: s_nop {imm16 = 1}
  // CHECK-NEXT: v_cndmask_b32
  %a = gcn.v_cndmask_b32 %x, %x, %mask : !v1
  // Three of the four have passed.
  // CHECK-NEXT: s_nop{{$}}
  // CHECK-NEXT: v_div_fmas_f32
  %b = gcn.v_div_fmas_f32 %x, %x, %x, %mask : !v1
  machine.return
}

// CHECK-LABEL: @halves_of_vcc
machine.func @halves_of_vcc() {
  %x = machine.live_in : !v0
  %high = gcn.v_readfirstlane_b32 %x : !machine.sreg<1, 107>
  %low = gcn.v_readfirstlane_b32 %x : !machine.sreg<1, 106>
  // CHECK: s_nop {imm16 = 1}
  // CHECK-NEXT: v_xor_b32
  %a = gcn.v_xor_b32 %high, %x : !v1
  machine.return
}

// CHECK-LABEL: @forwarding
machine.func @forwarding() {
  %x = machine.live_in : !v0
  %a = gcn.v_rcp_f32 %x : !v1
  %b = gcn.v_sqrt_f32 %a : !v1
  // CHECK: s_nop{{$}}
  // CHECK-NEXT: v_add_f32
  %c = gcn.v_add_f32 %b, %x : !v1
  // CHECK-NEXT: s_nop{{$}}
  // CHECK-NEXT: v_readfirstlane_b32
  %lane = gcn.v_readfirstlane_b32 %c : !s0
  // CHECK-NEXT: s_nop {imm16 = 3}
  // CHECK-NEXT: v_readlane_b32
  %d = gcn.v_readlane_b32 %x, %lane : !s0
  machine.return
}

// CHECK-LABEL: @wide_store
machine.func @wide_store() {
  %at = machine.live_in : !v0
  %base = machine.live_in : !base
  %data = machine.live_in : !data
  gcn.global_store_dwordx4 %at, %data, %base
  // CHECK: s_nop {imm16 = 1}
  %a = gcn.v_mov_b32 %at : !machine.vreg<1, 7>
  machine.return
}

// Of the two jumps that end the first block, a wave that takes the first executes only that one.
// CHECK-LABEL: @across_a_branch
machine.func @across_a_branch() {
  %x = machine.live_in : !v0
  %off = machine.off
  %at = gcn.v_readfirstlane_b32 %x : !s0
  machine.active_br ^load, ^exit
^unreachable:
  machine.return
^load:
  // CHECK: s_nop {imm16 = 3}
  // CHECK-NEXT: scratch_load_dword
  %a = gcn.scratch_load_dword %off, %at : !v1
  machine.br ^exit
^exit:
  machine.return
}

// CHECK-LABEL: @clauses
machine.func @clauses() {
  %at = machine.live_in : !v0
  %base = machine.live_in : !base
  // CHECK-COUNT-2: global_load_dword
  %a = gcn.global_load_dword %at, %base : !v1
  %b = gcn.global_load_dword %at, %base : !v2
  // CHECK-NEXT: s_nop{{$}}
  // CHECK-NEXT: global_store_dword
  gcn.global_store_dword %at, %at, %base
  // CHECK-NEXT: s_nop{{$}}
  // CHECK-NEXT: global_load_dword
  %c = gcn.global_load_dword %at, %base : !v0
  machine.return
}
