// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(insert-wait-states{fill=true}))' | FileCheck %s

!vcc = !machine.mask<2, 106>
!s0 = !machine.sreg<1, 0>
!s1 = !machine.sreg<1, 1>
!v0 = !machine.vreg<1, 0>
!v1 = !machine.vreg<1, 1>
!v2 = !machine.vreg<1, 2>
!v3 = !machine.vreg<1, 3>

// CHECK-LABEL: @filled
// CHECK: v_cmp_eq_u32
// CHECK-NEXT: v_not_b32
// CHECK-NEXT: machine.imm
// CHECK-NEXT: s_mov_b32
// CHECK-NEXT: v_cndmask_b32
machine.func @filled() {
  %x = machine.live_in : !v0
  %mask = gcn.v_cmp_eq_u32 %x, %x : !vcc
  %a = gcn.v_cndmask_b32 %x, %x, %mask : !v1
  %b = gcn.v_not_b32 %x : !v2
  %one = machine.imm 1
  %c = gcn.s_mov_b32 %one : !s0
  machine.return
}

// These read its result, overwrite its source, overwrite its result, write a flag that is in use, and follow a wait.
// CHECK-LABEL: @dependent
// CHECK: v_cmp_eq_u32
// CHECK-NEXT: s_nop {imm16 = 1}
// CHECK-NEXT: v_cndmask_b32
machine.func @dependent() {
  %x = machine.live_in : !v0
  %y = machine.live_in : !v3
  %n = machine.live_in : !s0
  %flag = gcn.s_cmp_eq_u32 %n, %n : !machine.flag
  %mask = gcn.v_cmp_eq_u32 %x, %x : !vcc
  %a = gcn.v_cndmask_b32 %x, %x, %mask : !v1
  %b = gcn.v_readfirstlane_b32 %a : !s1
  %c = gcn.v_not_b32 %y : !v0
  %d = gcn.v_not_b32 %y : !v1
  %e = gcn.s_cselect_b32 %b, %n, %flag : !s1
  %f = gcn.s_not_b32 %n : !machine.sreg<1, 2>
  gcn.s_waitcnt
  %g = gcn.v_not_b32 %y : !v2
  machine.return
}
