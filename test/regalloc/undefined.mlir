// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(regalloc{file=scalar check=true}))' | FileCheck %s

// An undefined operand needs registers all the same, and here the first four hold the scratch descriptor.
// CHECK: %[[ANY:.*]] = machine.undef : !machine.sreg<2, 4>
// CHECK: s_not_b64 %[[ANY]]
module attributes {waveloom.target = "gfx906"} {
  machine.func @k() attributes {wave_form, private_size = 16 : i64} {
    %word = machine.undef : !machine.sreg<1>
    %pair = machine.combine %word, %word : !machine.sreg<2>
    %flipped = gcn.s_not_b64 %pair : !machine.sreg<2>
    machine.return
  }
}
