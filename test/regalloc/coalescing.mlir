// Tuples, block arguments and tied operands that must cost no move.
// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(regalloc{file=vector check=true},lower-exec-masks,regalloc{file=scalar check=true},lower-moves))' \
// RUN:   | FileCheck %s --implicit-check-not=v_mov --implicit-check-not=v_swap --implicit-check-not=s_mov_b32

!v = !machine.vreg<1>
!v2 = !machine.vreg<2>
!v4 = !machine.vreg<4>
!id = !machine.vreg<1, 0>
!mask = !machine.mask<2>

// One part of a wide load is replaced, and the rest stay where they are.
// CHECK-LABEL: @update_one_part
// CHECK: gcn.ds_read_b128 {{.*}} : !machine.vreg<4, [[#FIRST:]]>
// CHECK: gcn.v_not_b32 {{.*}} : !machine.vreg<1, [[#FIRST + 2]]>
machine.func @update_one_part() {
  %at = machine.live_in : !id
  %old = gcn.ds_read_b128 %at : !v4
  %a, %b, %c, %d = machine.split %old : !v, !v, !v, !v
  %e = gcn.v_not_b32 %c : !v
  %new = machine.combine %a, %b, %e, %d : !v4
  gcn.ds_write_b128 %at, %new
  machine.return
}

// The parts are still live after the tuple has been used.
// CHECK-LABEL: @parts_outlive_their_tuple
// CHECK: gcn.v_not_b32 {{.*}} : !machine.vreg<1, 2>
// CHECK: gcn.v_bfrev_b32 {{.*}} : !machine.vreg<1, 3>
machine.func @parts_outlive_their_tuple() {
  %at = machine.live_in : !id
  %low = gcn.v_not_b32 %at : !v
  %high = gcn.v_bfrev_b32 %at : !v
  %both = machine.combine %low, %high : !v2
  gcn.ds_write_b64 %at, %both
  gcn.ds_write_b32 %low, %high
  gcn.ds_write_b32 %at, %high
  machine.return
}

// Two pairs are loaded straight into the halves of a wider store.
// CHECK-LABEL: @tuples_of_tuples
// CHECK: gcn.ds_read_b64 {{.*}} : !machine.vreg<2, 4>
// CHECK: gcn.ds_read_b64 {{.*}} : !machine.vreg<2, 2>
machine.func @tuples_of_tuples() {
  %at = machine.live_in : !id
  %high = gcn.ds_read_b64 %at : !v2
  %low = gcn.ds_read_b64 %at {offset = 8} : !v2
  %all = machine.combine %low, %high : !v4
  gcn.ds_write_b128 %at, %all
  machine.return
}

// The undefined half is whatever the next register holds.
// CHECK-LABEL: @undefined_part
// CHECK: machine.combine {{.*}} : !machine.vreg<2, 0>
machine.func @undefined_part() {
  %at = machine.live_in : !id
  %other = gcn.v_not_b32 %at : !v
  %nothing = machine.undef : !v
  %wide = machine.combine %at, %nothing : !v2
  gcn.ds_write_b64 %other, %wide
  machine.return
}

// An accumulator stays in one pair of registers, and the short-lived mask gets vcc.
// CHECK-LABEL: @accumulator
// CHECK: gcn.ds_read_b64 {{.*}} : !machine.vreg<2, [[#SUM:]]>
// CHECK: gcn.v_fma_f64 {{.*}} : !machine.vreg<2, [[#SUM]]>
// CHECK: gcn.v_fmac_f64 {{.*}} : !machine.vreg<2, [[#SUM]]>
// CHECK: gcn.v_cmp_lt_f64 {{.*}} : !machine.mask<2, 106>
machine.func @accumulator() {
  %at = machine.live_in : !id
  %start = gcn.ds_read_b64 %at : !v2
  %x = gcn.ds_read_b64 %at {offset = 8} : !v2
  machine.br ^loop(%start : !v2)
^loop(%sum: !v2):
  %half = gcn.v_fma_f64 %x, %x, %sum : !v2
  %next = gcn.v_fmac_f64 %x, %x, %half : !v2
  %more = gcn.v_cmp_lt_f64 %next, %x : !mask
  machine.divergent_br %more, ^loop(%next : !v2), ^exit : !mask
^exit:
  gcn.ds_write_b64 %at, %next
  machine.return
}

// The step waits for the test of the old count, and then takes its register.
// CHECK-LABEL: @count_tested_after_its_step
// CHECK: gcn.v_cmp_lt_u32
// CHECK-NEXT: gcn.v_add_u32
machine.func @count_tested_after_its_step() {
  %at = machine.live_in : !id
  %start = gcn.v_not_b32 %at : !v
  machine.br ^loop(%start : !v)
^loop(%i: !v):
  %next = gcn.v_add_u32 %i, %at : !v
  %more = gcn.v_cmp_lt_u32 %i, %at : !mask
  machine.divergent_br %more, ^loop(%next : !v), ^exit : !mask
^exit:
  machine.return
}
