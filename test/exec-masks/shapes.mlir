// The mask code for common shapes.
// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(lower-exec-masks))' -o %t.mlir
// RUN: waveloom opt %t.mlir --pass-pipeline='builtin.module(machine.func(lower-exec-masks))' | diff - %t.mlir
// RUN: FileCheck %s --implicit-check-not=gcn.s_ --implicit-check-not=active_br --implicit-check-not=divergent_br < %t.mlir

!v = !machine.vreg<1, 0>
!s = !machine.sreg<1>
!mask = !machine.mask<2>

// Lanes that only wait to return need no mask.
// CHECK-LABEL: @guard
// CHECK-SAME: wave_form
// CHECK: gcn.s_and_b64 {{.*}} : !machine.mask<2, 126>
// CHECK-NEXT: machine.active_br ^bb1, ^bb2
machine.func @guard() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %x = machine.live_in : !v
  %c = gcn.v_cmp_lt_u32 %x, %x : !mask
  machine.divergent_br %c, ^then, ^exit : !mask
^then:
  gcn.global_store_dword %x, %x, %base
  machine.br ^exit
^exit:
  machine.return
}

// Short arms run without a test. The vector argument becomes its register.
// CHECK-LABEL: @if_else
// CHECK: %[[SAVED:.*]] = gcn.s_andn1_saveexec_b64
// CHECK: gcn.v_not_b32
// CHECK: gcn.s_xor_b64 %[[SAVED]]
// CHECK: gcn.v_add_u32
// CHECK: gcn.s_mov_b64 %[[SAVED]] : !machine.mask<2, 126>
// CHECK: %[[Y:.*]] = machine.reg : !machine.vreg<1, 0>
// CHECK-NEXT: gcn.ds_write_b32 %[[Y]], %[[Y]]
machine.func @if_else() {
  %x = machine.live_in : !v
  %c = gcn.v_cmp_lt_u32 %x, %x : !mask
  machine.divergent_br %c, ^else, ^then : !mask
^then:
  %a = gcn.v_not_b32 %x : !v
  machine.br ^join(%a : !v)
^else:
  %b = gcn.v_add_u32 %x, %x : !v
  machine.br ^join(%b : !v)
^join(%y: !v):
  gcn.ds_write_b32 %y, %y
  machine.return
}

// The uniform branch stays a plain one, and never runs without lanes. `a && b` takes one instruction to merge.
// CHECK-LABEL: @uniform_within
// CHECK: gcn.s_mov_b64
// CHECK: %[[SAVED:.*]] = gcn.s_and_saveexec_b64
// CHECK: machine.active_br
// CHECK: %[[FLAG:.*]] = gcn.s_cmp_lg_u32
// CHECK-NEXT: machine.cond_br %[[FLAG]], ^bb2, ^bb3
// CHECK: %[[B:.*]] = gcn.v_cmp_eq_u32
// CHECK: gcn.s_and_b64 %[[B]]
// CHECK: gcn.s_mov_b64 %[[SAVED]]
machine.func @uniform_within() {
  %x = machine.live_in : !v
  %n = machine.live_in : !machine.sreg<1, 0>
  %zero = machine.imm 0
  %false = gcn.s_mov_b64 %zero : !mask
  %a = gcn.v_cmp_lt_u32 %x, %x : !mask
  machine.divergent_br %a, ^test, ^join(%false : !mask) : !mask
^test:
  %flag = gcn.s_cmp_lg_u32 %n, %zero : !machine.flag
  machine.cond_br %flag, ^store, ^compare
^store:
  gcn.ds_write_b32 %x, %x
  machine.br ^compare
^compare:
  %b = gcn.v_cmp_eq_u32 %x, %x : !mask
  machine.br ^join(%b : !mask)
^join(%both: !mask):
  %y = gcn.v_cndmask_b32 %zero, %x, %both : !v
  machine.return
}

// CHECK-LABEL: @loop
// CHECK: %[[SAVED:.*]] = gcn.s_mov_b64
// CHECK: ^[[LOOP:bb[0-9]+]]:
// CHECK: gcn.s_andn2_b64 {{.*}} : !machine.mask<2, 126>
// CHECK-NEXT: machine.active_br ^[[LOOP]],
// CHECK: gcn.s_mov_b64 %[[SAVED]]
machine.func @loop() {
  %x = machine.live_in : !v
  machine.br ^loop(%x : !v)
^loop(%i: !v):
  %next = gcn.v_add_u32 %i, %i : !v
  %done = gcn.v_cmp_lt_u32 %next, %next : !mask
  machine.divergent_br %done, ^after, ^loop(%next : !v) : !mask
^after:
  gcn.ds_write_b32 %next, %next
  machine.return
}

// Some lanes return from within the arm, so those that wait at ^join are added to the rest.
// CHECK-LABEL: @early_return
// CHECK: %[[WAITING:.*]] = gcn.s_andn2_b64 {{.*}} : !machine.mask<2>{{$}}
// CHECK-COUNT-2: gcn.s_and{{(n2)?}}_b64 {{.*}} : !machine.mask<2, 126>
// CHECK: gcn.s_or_b64 %[[WAITING]], {{.*}} : !machine.mask<2, 126>
// CHECK-NEXT: machine.active_br
machine.func @early_return() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %x = machine.live_in : !v
  %a = gcn.v_cmp_lt_u32 %x, %x : !mask
  machine.divergent_br %a, ^arm, ^join : !mask
^arm:
  %b = gcn.v_cmp_eq_u32 %x, %x : !mask
  machine.divergent_br %b, ^exit, ^join : !mask
^join:
  gcn.global_store_dword %x, %x, %base
  machine.br ^exit
^exit:
  machine.return
}

// Shared memory answers sooner than a branch is taken.
// CHECK-LABEL: @shared_store
// CHECK: gcn.s_and_b64
machine.func @shared_store() {
  %x = machine.live_in : !v
  %c = gcn.v_cmp_lt_u32 %x, %x : !mask
  machine.divergent_br %c, ^then, ^exit : !mask
^then:
  gcn.ds_write_b32 %x, %x
  machine.br ^exit
^exit:
  machine.return
}

// Loads that share a round trip cost nothing without lanes.
// CHECK-LABEL: @loads_together
// CHECK: gcn.s_and_saveexec_b64
// CHECK: gcn.s_mov_b64
// CHECK: gcn.s_and_b64
machine.func @loads_together() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %x = machine.live_in : !v
  %c = gcn.v_cmp_lt_u32 %x, %x : !mask
  %none = machine.undef : !machine.vreg<1, 1>
  machine.divergent_br %c, ^first, ^between(%none : !machine.vreg<1, 1>) : !mask
^first:
  %a = gcn.global_load_dword %x, %base : !machine.vreg<1, 1>
  machine.br ^between(%a : !machine.vreg<1, 1>)
^between(%loaded: !machine.vreg<1, 1>):
  %d = gcn.v_cmp_eq_u32 %x, %x : !mask
  machine.divergent_br %d, ^second, ^exit : !mask
^second:
  %b = gcn.global_load_dword %x, %base : !machine.vreg<1, 2>
  gcn.ds_write_b32 %loaded, %b
  machine.br ^exit
^exit:
  machine.return
}

// Each of these would cost its own.
// CHECK-LABEL: @loads_apart
// CHECK: gcn.s_and_saveexec_b64
// CHECK: machine.active_br
// CHECK: gcn.s_mov_b64
// CHECK: gcn.s_and_b64
// CHECK: machine.active_br
machine.func @loads_apart() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %x = machine.live_in : !v
  %c = gcn.v_cmp_lt_u32 %x, %x : !mask
  %none = machine.undef : !machine.vreg<1, 1>
  machine.divergent_br %c, ^first, ^between(%none : !machine.vreg<1, 1>) : !mask
^first:
  %a = gcn.global_load_dword %x, %base : !machine.vreg<1, 1>
  machine.br ^between(%a : !machine.vreg<1, 1>)
^between(%loaded: !machine.vreg<1, 1>):
  %d = gcn.v_cmp_eq_u32 %x, %loaded : !mask
  machine.divergent_br %d, ^second, ^exit : !mask
^second:
  %b = gcn.global_load_dword %x, %base : !machine.vreg<1, 2>
  gcn.ds_write_b32 %loaded, %b
  machine.br ^exit
^exit:
  machine.return
}

// The inner test serves the outer branch too.
// CHECK-LABEL: @nested_guards
// CHECK-COUNT-2: gcn.s_and_b64
// CHECK-NEXT: machine.active_br
machine.func @nested_guards() {
  %base = machine.live_in : !machine.sreg<2, 0>
  %x = machine.live_in : !v
  %a = gcn.v_cmp_lt_u32 %x, %x : !mask
  machine.divergent_br %a, ^outer, ^exit : !mask
^outer:
  %b = gcn.v_cmp_eq_u32 %x, %x : !mask
  machine.divergent_br %b, ^inner, ^exit : !mask
^inner:
  gcn.global_store_dword %x, %x, %base
  machine.br ^exit
^exit:
  machine.return
}
