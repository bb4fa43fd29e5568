// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(schedule))' | FileCheck %s
// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(schedule{max-vgprs=9}))' \
// RUN:   | FileCheck %s --check-prefix=TIGHT

!v = !machine.vreg<1>
!v4 = !machine.vreg<4>
!s = !machine.sreg<1>

// Loads start together, with what they need, and other work fills the wait.
// CHECK-LABEL: @clusters
// CHECK: global_load_dwordx4
// CHECK: v_add_u32
// CHECK: global_load_dwordx4
// CHECK: v_not_b32
// CHECK: v_max3_u32
// CHECK: v_max3_u32
// Without the registers for both, the second waits until the first has been used.
// TIGHT-LABEL: @clusters
// TIGHT: global_load_dwordx4
// TIGHT: v_max3_u32
// TIGHT: global_load_dwordx4
machine.func @clusters() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %far = machine.imm 8192
  %first = gcn.global_load_dwordx4 %id, %base : !v4
  %a, %b, %c, %d = machine.split %first : !v, !v, !v, !v
  %e = gcn.v_max3_u32 %a, %b, %c : !v
  %f = gcn.v_xor_b32 %e, %d : !v
  %next = gcn.v_add_u32 %far, %id : !v
  %second = gcn.global_load_dwordx4 %next, %base : !v4
  %g, %h, %i, %j = machine.split %second : !v, !v, !v, !v
  %k = gcn.v_max3_u32 %g, %h, %i : !v
  %l = gcn.v_xor_b32 %k, %j : !v
  %other = gcn.v_not_b32 %id : !v
  %sum = gcn.v_add3_u32 %f, %l, %other : !v
  gcn.global_store_dword %id, %sum, %base
  machine.return
}

// Nothing that writes the flag comes between a comparison and its use.
// CHECK-LABEL: @flag
// CHECK: global_load_dword
// CHECK-NEXT: global_load_dword
// CHECK: s_cmp_lt_u32
// CHECK-NEXT: s_cselect_b32
machine.func @flag() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %n = machine.live_in : !machine.sreg<1, 2>
  %id = machine.live_in : !machine.vreg<1, 0>
  %four = machine.imm 4
  %first = gcn.global_load_dword %id, %base : !v
  %used = gcn.v_not_b32 %first : !v
  %less = gcn.s_cmp_lt_u32 %n, %four : !machine.flag
  %least = gcn.s_cselect_b32 %n, %four, %less : !s
  %second = gcn.global_load_dword %id, %base {offset = 4} : !v
  %sum = gcn.v_add3_u32 %used, %second, %least : !v
  gcn.global_store_dword %id, %sum, %base
  machine.return
}
