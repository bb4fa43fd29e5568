// What must stay apart, and what would not pay. Nothing here changes, and each remark says why.
// RUN: waveloom opt %s -o %t.same
// RUN: waveloom opt %s --pass-pipeline 'builtin.module(cfg.func(meld))' --remarks -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:
// RUN: diff %t %t.same

// Each arm has its own first lane.
// CHECK: remark: meld: not melded: an arm holds a 'cfg.first_lane' that must stay where it is
cfg.func @wave_op(%p: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^left, ^right
^left:
  %x = cfg.first_lane %id : i32
  cfg.br ^end(%x : i32)
^right:
  %y = cfg.first_lane %id : i32
  cfg.br ^end(%y : i32)
^end(%r: i32):
  cfg.store %r, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// Two volatile accesses stay two.
// CHECK: remark: meld: not melded: an arm holds a 'cfg.load' that must stay where it is
cfg.func @volatile(%p: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^left, ^right
^left:
  %x = cfg.load %p {align = 4, volatile} : !cfg.ptr<global> -> i32
  cfg.br ^end(%x : i32)
^right:
  %y = cfg.load %p {align = 4, volatile} : !cfg.ptr<global> -> i32
  cfg.br ^end(%y : i32)
^end(%r: i32):
  cfg.store %r, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// A load is never speculated.
cfg.func @load(%p: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^left, ^end(%n : i32)
^left:
  %x = cfg.load %p {align = 4} : !cfg.ptr<global> -> i32
  cfg.br ^end(%x : i32)
^end(%r: i32):
  cfg.store %r, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// Nor is a division, which may trap.
cfg.func @division(%p: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^left, ^end(%n : i32)
^left:
  %x = arith.divui %n, %id : i32
  cfg.br ^end(%x : i32)
^end(%r: i32):
  cfg.store %r, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// No wave runs both arms of a uniform branch, so the load that only one has must not run for the other.
cfg.func @uniform(%p: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %group = cfg.group_id x
  %c = arith.cmpi ult, %group, %n : i32
  cfg.cond_br %c, ^left, ^right
^left:
  %x = cfg.load %p {align = 4} : !cfg.ptr<global> -> i32
  cfg.br ^end(%x : i32)
^right:
  cfg.br ^end(%id : i32)
^end(%r: i32):
  cfg.store %r, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// Selecting the divisor would make two multiplications into one real division.
// CHECK: remark: meld: not melded: the arms share nothing
cfg.func @divisors(%p: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %three = arith.constant 3 : i32
  %seven = arith.constant 7 : i32
  %c = arith.cmpi ult, %id, %n : i32
  cfg.cond_br %c, ^left, ^right
^left:
  %x = arith.divui %id, %three : i32
  cfg.br ^end(%x : i32)
^right:
  %y = arith.divui %id, %seven : i32
  cfg.br ^end(%y : i32)
^end(%r: i32):
  cfg.store %r, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// Few waves straddle the edge of a grid, and all the others would pay for the select.
// CHECK: remark: meld: not melded: a wave whose lanes agree would run 1 more vector instructions
cfg.func @boundary(%p: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x
  %group = cfg.group_id x
  %item = arith.addi %group, %id : i32
  %c = arith.cmpi ult, %item, %n : i32
  cfg.cond_br %c, ^left, ^end(%id : i32)
^left:
  %x = arith.addi %id, %id : i32
  cfg.br ^end(%x : i32)
^end(%r: i32):
  cfg.store %r, %p {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}
