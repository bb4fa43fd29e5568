// Instruction selection refuses control flow that was changed after structurize.
// RUN: waveloom opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(dag.func(select-gcn))'

// expected-error @+1 {{this function is not structurized}}
dag.func @never_structurized() attributes {kernel} {
  cfg.return
}

// -----

dag.func @unmarked() attributes {kernel, structurized} {
  %id = cfg.local_id x
  %zero = arith.constant 0 : i32
  %c = arith.cmpi eq, %id, %zero : i32
  // expected-error @+1 {{this branch may diverge but is not marked 'divergent'}}
  cfg.cond_br %c, ^then, ^exit
^then:
  cfg.br ^exit
^exit:
  cfg.return
}

// -----

dag.func @escaping() attributes {kernel, structurized} {
  %id = cfg.local_id x
  %one = arith.constant 1 : i32
  cfg.br ^loop(%one : i32)
^loop(%i: i32):
  %next = arith.addi %i, %one : i32
  %more = arith.cmpi ult, %next, %id : i32
  cfg.cond_br %more, ^loop(%next : i32), ^exit {divergent}
^exit:
  // expected-error @+1 {{this uses a value from within a cycle with a divergent exit}}
  %last = arith.muli %next, %next : i32
  cfg.return
}

// -----

dag.func @out_of_order() attributes {kernel, structurized} {
  cfg.br ^first
^second:
  // expected-error @+1 {{no earlier block leads to this one}}
  cfg.br ^exit
^first:
  cfg.br ^second
^exit:
  cfg.return
}

// -----

dag.func @other_terminator() attributes {kernel, structurized} {
  // expected-error @+1 {{'cfg.unreachable' may not end a block here}}
  cfg.unreachable
}
