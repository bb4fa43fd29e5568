// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(regalloc{file=vector max-vgprs=3 check=true}))' \
// RUN:   | FileCheck %s --implicit-check-not=scratch_

!v = !machine.vreg<1>
!id = !machine.vreg<1, 0>
!mask = !machine.mask<2>

// What only passes through the loop is the one to go. Its slot follows the private variables, beyond an offset's reach.
// CHECK-LABEL: @around_the_loop
// CHECK-SAME: private_size = 5004
// CHECK-SAME: vector_spills = 1
// CHECK: machine.imm 4096
// CHECK: gcn.scratch_store_dword {{.*}}offset = 904
// CHECK: ^bb1
// CHECK: ^bb2
// CHECK: gcn.scratch_load_dword {{.*}}offset = 904
machine.func @around_the_loop() attributes {private_size = 4998} {
  %x = machine.live_in : !id
  %later = gcn.v_not_b32 %x : !v
  %start = gcn.v_bfrev_b32 %x : !v
  machine.br ^loop(%start : !v)
^loop(%i: !v):
  %step = gcn.ds_read_b32 %i : !v
  %next = gcn.v_add_u32 %i, %step : !v
  %more = gcn.v_cmp_lt_u32 %next, %x : !mask
  machine.divergent_br %more, ^loop(%next : !v), ^exit : !mask
^exit:
  gcn.ds_write_b32 %later, %next
  machine.return
}

// A constant is made again, not saved.
// CHECK-LABEL: @constant
// CHECK-NOT: v_mov_b32
// CHECK: gcn.v_add3_u32
// CHECK: %[[BITS:.*]] = machine.imm 77
// CHECK-NEXT: machine.copy %[[BITS]]
machine.func @constant() {
  %x = machine.live_in : !id
  %bits = machine.imm 77
  %constant = gcn.v_mov_b32 %bits : !v
  %a = gcn.v_not_b32 %x : !v
  %b = gcn.v_bfrev_b32 %x : !v
  %sum = gcn.v_add3_u32 %x, %a, %b : !v
  gcn.ds_write_b32 %sum, %constant
  machine.return
}
