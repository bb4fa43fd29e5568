// RUN: waveloom opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(machine.func(lower-exec-masks))'

machine.func @not_allocated() {
  %x = machine.undef : !machine.vreg<1>
  machine.br ^next(%x : !machine.vreg<1>)
^next(%y: !machine.vreg<1>):
  // expected-error @+1 {{a vector value has no registers yet}}
  gcn.ds_write_b32 %y, %y
  machine.return
}

// -----

machine.func @narrow_condition() {
  %c = machine.undef : !machine.sreg<1>
  // expected-error @+1 {{must have a scalar bit for each lane}}
  machine.divergent_br %c, ^then, ^exit : !machine.sreg<1>
^then:
  machine.br ^exit
^exit:
  machine.return
}

// -----

machine.func @two_latches() {
  %c = machine.undef : !machine.mask<2>
  machine.br ^loop
^loop:
  // expected-error @+1 {{only the last block of a cycle may branch backward}}
  machine.divergent_br %c, ^loop, ^latch : !machine.mask<2>
^latch:
  machine.br ^loop
}

// -----

machine.func @two_returns() {
  %c = machine.undef : !machine.mask<2>
  machine.divergent_br %c, ^first, ^second : !machine.mask<2>
^first:
  // expected-error @+1 {{only the last block may return}}
  machine.return
^second:
  machine.return
}

// -----

machine.func @wave_branch() {
  // expected-error @+1 {{'machine.active_br' may not end a block in lane form}}
  machine.active_br ^then, ^exit
^then:
  machine.br ^exit
^exit:
  machine.return
}
