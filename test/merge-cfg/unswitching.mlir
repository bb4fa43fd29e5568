// What unswitching counts as growth, and which loops it takes to run more than once. No code may be added for time here.
// DEFINE: %{merge} = waveloom opt --remarks -o %t --pass-pipeline='builtin.module(cfg.func(merge-cfg{code-per-time=0}))'
// RUN: %{merge} %s 2>&1 | FileCheck %s --check-prefix=COUNTS
// RUN: sed 's/constant 1 :/constant 64 :/' %s | %{merge} - 2>&1 | FileCheck %s --check-prefix=STRIDES

// Only one copy keeps the arm, so the rest of the loop is all that is added.
// COUNTS: unswitched: this uniform condition is tested before two copies of its loop of 13 ops
// STRIDES: not unswitched: the loop may stride over the work-items and run only once
cfg.func @loop(%out: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %step = arith.constant 1 : i32
  %is_large = arith.cmpi sgt, %n, %step : i32
  cfg.br ^loop(%id : i32)
^loop(%i: i32):
  cfg.cond_br %is_large, ^arm, ^next
^arm:
  %at = cfg.ptr_add %out, %i * 4 : !cfg.ptr<global>, i32
  %x = cfg.load %at {align = 4} : !cfg.ptr<global> -> i32
  %a = arith.muli %x, %i : i32
  %b = arith.addi %a, %n : i32
  %c = arith.muli %b, %i : i32
  %d = arith.addi %c, %x : i32
  %e = arith.muli %d, %i : i32
  cfg.store %e, %at {align = 4} : i32, !cfg.ptr<global>
  cfg.br ^next
^next:
  %j = arith.addi %i, %step : i32
  %goes_on = arith.cmpi slt, %j, %n : i32
  cfg.cond_br %goes_on, ^loop(%j : i32), ^end
^end:
  cfg.return
}

// The stretch starts in the block that computes the condition, of which only the branch is copied.
// COUNTS: unswitched: 3 branches on this uniform condition become one
cfg.func @stretch(%out: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %at = cfg.ptr_add %out, %id * 4 : !cfg.ptr<global>, i32
  %zero = arith.constant 0 : i32
  %is_set = arith.cmpi ne, %n, %zero : i32
  %is_low = arith.cmpi ult, %id, %n : i32
  %is_high = arith.cmpi sgt, %id, %n : i32
  %is_later = arith.cmpi ne, %id, %zero : i32
  cfg.cond_br %is_low, ^test0, ^guard1
^test0:
  cfg.cond_br %is_set, ^store0, ^guard1
^store0:
  cfg.store %n, %at {align = 4} : i32, !cfg.ptr<global>
  cfg.br ^guard1
^guard1:
  cfg.cond_br %is_high, ^test1, ^guard2
^test1:
  cfg.cond_br %is_set, ^store1, ^guard2
^store1:
  cfg.store %id, %at {align = 4} : i32, !cfg.ptr<global>
  cfg.br ^guard2
^guard2:
  cfg.cond_br %is_later, ^test2, ^end
^test2:
  cfg.cond_br %is_set, ^store2, ^end
^store2:
  cfg.store %zero, %at {align = 4} : i32, !cfg.ptr<global>
  cfg.br ^end
^end:
  cfg.return
}
