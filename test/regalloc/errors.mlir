// RUN: waveloom opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(machine.func(regalloc{file=vector max-vgprs=3}))'

machine.func @too_wide() {
  %at = machine.live_in : !machine.vreg<1, 0>
  // expected-error @+1 {{a budget of 3 vector registers is too small for 'gcn.ds_read_b128'}}
  %all = gcn.ds_read_b128 %at : !machine.vreg<4>
  machine.return
}

// -----

machine.func @input_out_of_reach() {
  // expected-error @+1 {{this input arrives beyond the budget of 3 registers}}
  %at = machine.live_in : !machine.vreg<1, 3>
  machine.return
}

// -----

machine.func @input_named_twice() {
  %a = machine.live_in : !machine.vreg<2, 0>
  // expected-error @+1 {{name registers of its own}}
  %b = machine.live_in : !machine.vreg<1, 1>
  machine.return
}

// -----

machine.func @names_an_allocated_register() {
  // expected-error @+1 {{'machine.reg' names a register that is being allocated}}
  %a = machine.reg : !machine.vreg<1, 0>
  machine.return
}

// -----

machine.func @tied_and_placed() {
  %a = machine.live_in : !machine.vreg<1, 0>
  // expected-error @+1 {{this instruction decides where its result is}}
  %b = gcn.v_fmac_f32 %a, %a, %a : !machine.vreg<1, 2>
  machine.return
}

// -----

machine.func @misaligned() {
  // expected-error @+1 {{these registers must start at a multiple of 2}}
  %a = machine.live_in : !machine.vreg<2, 1>
  machine.return
}

// -----

machine.func @unreachable() {
  machine.return
^nowhere:
  // expected-error @+1 {{needs each block to follow a predecessor}}
  machine.return
}

// -----

// expected-error @+1 {{vector registers are allocated before 'lower-exec-masks'}}
machine.func @too_late() attributes {wave_form} {
  machine.return
}
