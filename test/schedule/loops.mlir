// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(schedule))' | FileCheck %s --check-prefix=ROOMY
// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(schedule{max-vgprs=5}))' \
// RUN:   | FileCheck %s --check-prefix=TIGHT

!v = !machine.vreg<1>
!s = !machine.sreg<1>
!m = !machine.mask<2>

// What reads exec, or looks at other lanes, stays in the loop. Equal instructions are hoisted as one.
// ROOMY-LABEL: @hoists
// ROOMY: v_mov_b32
// ROOMY-NOT: v_mov_b32
// ROOMY: v_cmp_eq_u32
// ROOMY: ^bb1(
// ROOMY-NOT: v_mov_b32
// ROOMY-DAG: s_and_b64
// ROOMY-DAG: v_readfirstlane_b32
// ROOMY-NOT: v_mov_b32
// ROOMY: machine.divergent_br
// TIGHT-LABEL: @hoists
// TIGHT: ^bb1(
// TIGHT: v_mov_b32
machine.func @hoists() {
  %n = machine.live_in : !machine.sreg<1, 0>
  %id = machine.live_in : !machine.vreg<1, 0>
  %exec = machine.reg : !machine.mask<2, 126>
  %start = machine.copy %id : !v
  machine.br ^loop(%start : !v)
^loop(%x: !v):
  %copy = gcn.v_mov_b32 %n : !v
  %again = gcn.v_mov_b32 %n : !v
  %equal = gcn.v_cmp_eq_u32 %n, %id : !m
  %ballot = gcn.s_and_b64 %equal, %exec : !machine.sreg<2>
  %count = gcn.s_bcnt1_i32_b64 %ballot : !s
  %lead = gcn.v_readfirstlane_b32 %id : !s
  %y = gcn.v_add3_u32 %x, %copy, %count : !v
  %z = gcn.v_add3_u32 %y, %again, %lead : !v
  %more = gcn.v_cmp_lt_u32 %z, %id : !m
  machine.divergent_br %more, ^loop(%z : !v), ^exit : !m
^exit:
  machine.return
}

// Short of registers, the addresses are made after the loop and not kept through it.
// ROOMY-LABEL: @remakes
// ROOMY: v_lshlrev_b32
// ROOMY: ^bb1(
// TIGHT-LABEL: @remakes
// TIGHT-NOT: v_lshlrev_b32
// TIGHT: ^bb2(
// TIGHT-COUNT-3: v_lshlrev_b32
machine.func @remakes() {
  %id = machine.live_in : !machine.vreg<1, 0>
  %two = machine.imm 2
  %three = machine.imm 3
  %four = machine.imm 4
  %a = gcn.v_lshlrev_b32 %two, %id : !v
  %b = gcn.v_lshlrev_b32 %three, %id : !v
  %c = gcn.v_lshlrev_b32 %four, %id : !v
  %start = gcn.v_mov_b32 %two : !v
  machine.br ^loop(%start : !v)
^loop(%x: !v):
  %y = gcn.v_mul_lo_u32 %x, %x : !v
  %z = gcn.v_add_u32 %x, %y : !v
  %more = gcn.v_cmp_lt_u32 %z, %id : !m
  machine.divergent_br %more, ^loop(%z : !v), ^exit(%z : !v) : !m
^exit(%last: !v):
  gcn.ds_write_b32 %a, %last
  gcn.ds_write_b32 %b, %last
  gcn.ds_write_b32 %c, %last
  machine.return
}
