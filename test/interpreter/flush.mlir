// RUN: waveloom run %s --launch %S/flush.launch.json --on interpreter

// Arithmetic takes a subnormal as zero, but a change of sign is not arithmetic.
cfg.func @flush(%out: !cfg.ptr<global>) attributes {kernel, flush_f32} {
  %one = arith.constant 1 : i32
  %tiny = cfg.load %out {align = 4} : !cfg.ptr<global> -> f32
  %sum = arith.addf %tiny, %tiny : f32
  %negated = arith.negf %tiny : f32
  %second = cfg.ptr_add %out, %one * 4 : !cfg.ptr<global>, i32
  %third = cfg.ptr_add %out, %one * 8 : !cfg.ptr<global>, i32
  cfg.store %sum, %second {align = 4} : f32, !cfg.ptr<global>
  cfg.store %negated, %third {align = 4} : f32, !cfg.ptr<global>
  cfg.return
}
