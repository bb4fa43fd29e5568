// RUN: waveloom opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(machine.func(insert-wait-counts,insert-wait-states))'

machine.func @not_allocated() {
  %x = machine.live_in : !machine.vreg<1, 0>
  // expected-error @+1 {{neither allocated nor a constant}}
  %y = gcn.v_not_b32 %x : !machine.vreg<1>
  machine.return
}

// -----

machine.func @a_copy_is_left() {
  %x = machine.live_in : !machine.vreg<1, 0>
  %same = machine.copy %x : !machine.vreg<1, 0>
  // expected-error @+1 {{'machine.copy' still moves registers}}
  %other = machine.copy %x : !machine.vreg<1, 1>
  machine.return
}

// -----

machine.func @an_edge_moves() {
  %u = machine.undef : !machine.vreg<1>
  machine.br ^first(%u : !machine.vreg<1>)
^first(%x: !machine.vreg<1>):
  // expected-error @+1 {{a branch still moves registers}}
  machine.br ^next(%x : !machine.vreg<1>)
^next(%y: !machine.vreg<1>):
  machine.return
}

// -----

machine.func @lane_form() {
  %mask = machine.live_in : !machine.mask<2, 0>
  // expected-error @+1 {{'machine.divergent_br' has not been lowered}}
  machine.divergent_br %mask, ^exit, ^exit : !machine.mask<2, 0>
^exit:
  machine.return
}
