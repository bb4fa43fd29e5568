// RUN: waveloom run %s --launch %S/calls.launch.json --on interpreter

// Each lane recurses to its own depth. Each call has its own private memory, which the next reads by a flat pointer.
cfg.func @factorial(%argument: !cfg.ptr<flat>) -> i32 {
  %one = arith.constant 1 : i32
  %n = cfg.load %argument {align = 4} : !cfg.ptr<flat> -> i32
  %is_small = arith.cmpi ule, %n, %one : i32
  cfg.cond_br %is_small, ^small, ^large
^small:
  cfg.return %one : i32
^large:
  %own = cfg.alloca {size = 4, align = 4} : !cfg.ptr<private>
  %less = arith.subi %n, %one : i32
  cfg.store %less, %own {align = 4} : i32, !cfg.ptr<private>
  %flat = cfg.space_cast %own : !cfg.ptr<private> to !cfg.ptr<flat>
  %rest = cfg.call @factorial(%flat) : (!cfg.ptr<flat>) -> (i32)
  %again = cfg.load %argument {align = 4} : !cfg.ptr<flat> -> i32
  %product = arith.muli %again, %rest : i32
  cfg.return %product : i32
}

cfg.func @calls(%out: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  %all = cfg.alloca {size = 24, align = 4} : !cfg.ptr<shared>
  %own = cfg.ptr_add %all, %id * 4 : !cfg.ptr<shared>, i32
  cfg.store %id, %own {align = 4} : i32, !cfg.ptr<shared>
  %flat = cfg.space_cast %own : !cfg.ptr<shared> to !cfg.ptr<flat>
  %result = cfg.call @factorial(%flat) : (!cfg.ptr<flat>) -> (i32)
  %place = cfg.ptr_add %out, %id * 4 : !cfg.ptr<global>, i32
  cfg.store %result, %place {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}
