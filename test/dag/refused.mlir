// RUN: waveloom opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(cfg.func(structurize,convert-cfg-to-dag),dag.func(select-gcn))'

cfg.func @remainder(%p: !cfg.ptr<global>, %x: f32) attributes {kernel} {
  // expected-error @+1 {{'arith.remf' on f32 is not supported}}
  %rest = arith.remf %x, %x : f32
  cfg.store %rest, %p {align = 4} : f32, !cfg.ptr<global>
  cfg.return
}

// -----

cfg.func @too_much_shared() attributes {kernel} {
  // expected-error @+1 {{needs 65540 bytes of shared memory, and the target has 65536}}
  %p = cfg.alloca {align = 4, size = 65540} : !cfg.ptr<shared>
  cfg.return
}

// -----

dag.func @not_legal() attributes {kernel, structurized} {
  %x = dag.arguments
  // expected-error @+1 {{'math.ctlz' on i64 is not legal for the target}}
  %zeros = math.ctlz %x : i64
  cfg.return
}
