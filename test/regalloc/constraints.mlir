// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(regalloc{file=vector check=true},lower-exec-masks,regalloc{file=scalar check=true},lower-moves))' \
// RUN:   | FileCheck %s --implicit-check-not=v_mov --implicit-check-not=s_mov

!v = !machine.vreg<1>
!id = !machine.vreg<1, 0>
!mask = !machine.mask<2>

// CHECK-LABEL: @tied_operand_lives_on
// CHECK: gcn.v_mov_b32 {{.*}} : !machine.vreg<1, 1>
// CHECK: gcn.v_fmac_f32 {{.*}} : !machine.vreg<1, 1>
machine.func @tied_operand_lives_on() {
  %x = machine.live_in : !id
  %y = gcn.v_fmac_f32 %x, %x, %x : !v
  gcn.ds_write_b32 %x, %y
  machine.return
}

// Only the 32-bit encoding has a literal, so both compares write vcc, and the first mask has to leave it.
// CHECK-LABEL: @literals_need_vcc
// CHECK: gcn.v_cmp_lt_u32 {{.*}} : !machine.mask<2, 106>
// CHECK: gcn.s_mov_b64 {{.*}} : !machine.sreg<2, 0>
// CHECK: gcn.v_cmp_gt_u32 {{.*}} : !machine.mask<2, 106>
machine.func @literals_need_vcc() {
  %x = machine.live_in : !id
  %literal = machine.imm 1000
  %a = gcn.v_cmp_lt_u32 %literal, %x : !mask
  %b = gcn.v_cmp_gt_u32 %literal, %x : !mask
  %y = gcn.v_cndmask_b32 %x, %x, %b : !v
  %z = gcn.v_cndmask_b32 %x, %y, %a : !v
  gcn.ds_write_b32 %x, %z
  machine.return
}

// A scalar load may be replayed, so it spares its address even though that dies.
// CHECK-LABEL: @early_clobber
// CHECK: gcn.s_load_dwordx4 {{.*}} : !machine.sreg<4, 4>
machine.func @early_clobber() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %off = machine.off
  %words = gcn.s_load_dwordx4 %base, %off : !machine.sreg<4>
  machine.return
}
