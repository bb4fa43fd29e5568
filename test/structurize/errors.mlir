// RUN: waveloom opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect \
// RUN:   --pass-pipeline='builtin.module(cfg.func(structurize))'

cfg.func @foreign_branch() {
  // expected-error @+1 {{cannot structurize 'other.jump'}}
  "other.jump"()[^exit] : () -> ()
^exit:
  cfg.return
}

// -----

cfg.func @nested_region() {
  // expected-error @+1 {{cannot structurize 'other.loop'}}
  "other.loop"() ({
    "other.yield"() : () -> ()
  }) : () -> ()
  cfg.return
}
