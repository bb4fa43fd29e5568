// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(regalloc{file=vector},lower-exec-masks,regalloc{file=scalar max-sgprs=1 check=true}))' \
// RUN:   | FileCheck %s --implicit-check-not=v_writelane --implicit-check-not=v_readlane

!s = !machine.sreg<1>
!id = !machine.vreg<1, 0>

// With vcc there are three registers for four values. The lanes are those of the first free vector register.
// CHECK-LABEL: @scalars
// CHECK-SAME: scalar_spills = 1
// CHECK: gcn.v_writelane_b32 {{.*}} : !machine.vreg<1, 1>
// CHECK: gcn.v_readlane_b32
machine.func @scalars() {
  %x = machine.live_in : !id
  %a = gcn.v_readfirstlane_b32 %x : !s
  %b = gcn.s_brev_b32 %a : !s
  %c = gcn.s_brev_b32 %b : !s
  %d = gcn.s_brev_b32 %c : !s
  %e = gcn.s_mul_i32 %d, %c : !s
  %f = gcn.s_mul_i32 %e, %b : !s
  %g = gcn.s_mul_i32 %f, %a : !s
  machine.return
}
