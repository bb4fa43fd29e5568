// Where the moves of an edge go.
// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(regalloc{file=vector check=true}))' | FileCheck %s

!v = !machine.vreg<1>
!id = !machine.vreg<1, 0>
!mask = !machine.mask<2>

// The copy harms nothing on the other edge, so it needs no block.
// CHECK-LABEL: @before_the_branch
// CHECK: machine.copy
// CHECK-NEXT: machine.divergent_br
// CHECK-NOT: ^bb3
machine.func @before_the_branch() {
  %id = machine.live_in : !id
  %x = gcn.v_bfrev_b32 %id : !v
  %c = gcn.v_cmp_lt_u32 %x, %x : !mask
  machine.divergent_br %c, ^then, ^join(%x : !v) : !mask
^then:
  %y = gcn.v_not_b32 %x : !v
  machine.br ^join(%y : !v)
^join(%r: !v):
  gcn.ds_write_b32 %x, %r
  machine.return
}

// The lanes that leave need the values unswapped, so the back edge gets a block, just after its source.
// CHECK-LABEL: @swap_on_the_back_edge
// CHECK: machine.divergent_br %{{.*}}, ^bb2, ^bb3
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: %{{.*}}, %{{.*}} = machine.copy
// CHECK-NEXT: machine.br ^bb1(
machine.func @swap_on_the_back_edge() {
  %x = machine.live_in : !id
  %first = gcn.v_not_b32 %x : !v
  %second = gcn.v_bfrev_b32 %x : !v
  machine.br ^loop(%first, %second : !v, !v)
^loop(%a: !v, %b: !v):
  %c = gcn.v_cmp_lt_u32 %a, %b : !mask
  machine.divergent_br %c, ^loop(%b, %a : !v, !v), ^exit : !mask
^exit:
  gcn.ds_write_b32 %a, %b
  machine.return
}
