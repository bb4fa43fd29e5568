// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(regalloc{file=vector max-vgprs=6 check=true}))' \
// RUN:   | FileCheck %s --implicit-check-not=scratch_

!v = !machine.vreg<1>
!v4 = !machine.vreg<4>
!id = !machine.vreg<1, 0>
!mask = !machine.mask<2>

// CHECK-LABEL: @wide
// CHECK-SAME: private_size = 16
// CHECK: gcn.scratch_store_dwordx4
// CHECK: gcn.scratch_load_dwordx4
machine.func @wide() {
  %at = machine.live_in : !id
  %other = gcn.v_not_b32 %at : !v
  %first = gcn.ds_read_b128 %at : !v4
  %second = gcn.ds_read_b128 %other : !v4
  gcn.ds_write_b128 %other, %second
  gcn.ds_write_b128 %at, %first
  gcn.ds_write_b32 %at, %other
  machine.return
}

// What a loop defines is stored once it is over, not on every turn.
// CHECK-LABEL: @after_the_loop
// CHECK: ^bb2
// CHECK: gcn.scratch_store_dword
// CHECK: gcn.scratch_load_dword
machine.func @after_the_loop() {
  %at = machine.live_in : !id
  %other = gcn.v_not_b32 %at : !v
  machine.br ^loop(%other : !v)
^loop(%i: !v):
  %next = gcn.ds_read_b32 %i : !v
  %more = gcn.v_cmp_lt_u32 %next, %at : !mask
  machine.divergent_br %more, ^loop(%next : !v), ^exit : !mask
^exit:
  %four = gcn.ds_read_b128 %at : !v4
  gcn.ds_write_b128 %other, %four
  gcn.ds_write_b32 %at, %other
  gcn.ds_write_b32 %at, %next
  machine.return
}

// The reload starts as soon as a register is free, ahead of the work that does not need it.
// CHECK-LABEL: @early_reload
// CHECK: gcn.scratch_store_dword
// CHECK: gcn.ds_write_b128
// CHECK-NOT: gcn.v_
// CHECK: gcn.scratch_load_dword
// CHECK: gcn.v_bfrev_b32
machine.func @early_reload() {
  %at = machine.live_in : !id
  %other = gcn.v_not_b32 %at : !v
  %late = gcn.v_not_b32 %other : !v
  %four = gcn.ds_read_b128 %at : !v4
  gcn.ds_write_b128 %other, %four
  %a = gcn.v_bfrev_b32 %other : !v
  %b = gcn.v_add_u32 %a, %at : !v
  gcn.ds_write_b32 %b, %late
  machine.return
}

// A scalar of the first block is moved across again.
// CHECK-LABEL: @broadcast
// CHECK-NOT: gcn.v_mov_b32
// CHECK: gcn.ds_write_b128
// CHECK: gcn.v_mov_b32
machine.func @broadcast() {
  %at = machine.live_in : !id
  %scalar = gcn.v_readfirstlane_b32 %at : !machine.sreg<1>
  %late = gcn.v_mov_b32 %scalar : !v
  %other = gcn.v_not_b32 %at : !v
  %four = gcn.ds_read_b128 %at : !v4
  gcn.ds_write_b128 %other, %four
  gcn.ds_write_b32 %at, %other
  gcn.ds_write_b32 %at, %late
  machine.return
}

// The two pass through a loop that changes both alike, and the third never changes.
// CHECK-LABEL: @agreeing_arguments
// CHECK: ^bb1(%{{[a-z0-9]+}}: !machine.vreg<1, {{[0-9]}}>):
// CHECK: ^bb3(%{{[a-z0-9]+}}: !machine.vreg<1, {{[0-9]}}>):
machine.func @agreeing_arguments() {
  %at = machine.live_in : !id
  %start = gcn.v_not_b32 %at : !v
  machine.br ^loop(%start, %start, %start : !v, !v, !v)
^loop(%a: !v, %b: !v, %same: !v):
  %c = gcn.v_cmp_lt_u32 %a, %same : !mask
  machine.divergent_br %c, ^then, ^latch(%a, %b, %same : !v, !v, !v) : !mask
^then:
  %new = gcn.ds_read_b32 %b : !v
  machine.br ^latch(%new, %new, %same : !v, !v, !v)
^latch(%d: !v, %e: !v, %still: !v):
  %more = gcn.v_cmp_lt_u32 %d, %at : !mask
  machine.divergent_br %more, ^loop(%d, %e, %still : !v, !v, !v), ^exit : !mask
^exit:
  gcn.ds_write_b32 %d, %e
  machine.return
}
