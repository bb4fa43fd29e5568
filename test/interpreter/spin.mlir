// RUN: waveloom run %s --launch %S/spin.launch.json --on interpreter

// The first wave spins until the second, which starts later, sets a flag.
cfg.func @spin(%flag: !cfg.ptr<global>) attributes {kernel} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i32
  %last = arith.constant 64 : i32
  %id = cfg.local_id x
  %is_last = arith.cmpi eq, %id, %last : i32
  cfg.cond_br %is_last, ^signal, ^wait
^signal:
  cfg.store %five, %flag {align = 4, ordering = release} : i32, !cfg.ptr<global>
  cfg.return
^wait:
  %seen = cfg.load %flag {align = 4, ordering = acquire} : !cfg.ptr<global> -> i32
  %is_clear = arith.cmpi eq, %seen, %zero : i32
  cfg.cond_br %is_clear, ^wait, ^done
^done:
  %next = cfg.ptr_add %flag, %one * 4 : !cfg.ptr<global>, i32
  cfg.store %seen, %next {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}
