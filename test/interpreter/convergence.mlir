// RUN: waveloom run %s --launch %S/convergence.launch.json --on interpreter

// A cycle with two entries, which lane n goes round n + 1 times. The odd lanes enter at its middle, where they join the
// first iteration of the even ones. All meet again at the exit. Row i of the output has the lanes of iteration i.
cfg.func @convergence(%out: !cfg.ptr<global>) attributes {kernel} {
  %true = arith.constant true
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %lane = cfg.lane_id
  %parity = arith.andi %lane, %one : i32
  %is_odd = arith.cmpi ne, %parity, %zero : i32
  cfg.cond_br %is_odd, ^middle(%zero : i32), ^top(%zero : i32)
// The layout of the blocks means nothing.
^exit:
  %at_exit = cfg.ballot %true
  %own_row = cfg.ptr_add %out, %lane * 24 : !cfg.ptr<global>, i32
  %third = cfg.ptr_add %own_row, %two * 8 : !cfg.ptr<global>, i32
  cfg.store %at_exit, %third {align = 8} : i64, !cfg.ptr<global>
  cfg.return
^middle(%j: i32):
  %at_middle = cfg.ballot %true
  %row = cfg.ptr_add %out, %j * 24 : !cfg.ptr<global>, i32
  %second = cfg.ptr_add %row, %one * 8 : !cfg.ptr<global>, i32
  cfg.store %at_middle, %second {align = 8} : i64, !cfg.ptr<global>
  %next = arith.addi %j, %one : i32
  %is_done = arith.cmpi eq, %j, %lane : i32
  cfg.cond_br %is_done, ^exit, ^top(%next : i32)
^top(%i: i32):
  %at_top = cfg.ballot %true
  %first = cfg.ptr_add %out, %i * 24 : !cfg.ptr<global>, i32
  cfg.store %at_top, %first {align = 8} : i64, !cfg.ptr<global>
  cfg.br ^middle(%i : i32)
}
