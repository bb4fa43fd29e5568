// RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(eliminate-loads,promote-loop-memory,eliminate-stores,canonicalize))' | FileCheck %s

!p = !cfg.ptr<global>

// CHECK-LABEL: @forwarded
// CHECK-NOT: cfg.load
// CHECK: cfg.return %{{.*}} : i32
cfg.func @forwarded(%a: !p {cfg.noalias}, %b: !p, %x: i32, %y: i32, %c: i1) -> i32 {
  cfg.cond_br %c, ^left, ^right
^left:
  cfg.store %x, %a {align = 4} : i32, !p
  cfg.br ^join
^right:
  cfg.store %y, %a {align = 4} : i32, !p
  cfg.store %y, %b {align = 4} : i32, !p
  cfg.br ^join
^join:
  %v = cfg.load %a {align = 4} : !p -> i32
  cfg.return %v : i32
}

// CHECK-LABEL: @may_overlap
// CHECK-COUNT-2: cfg.store
// CHECK-NEXT: cfg.load
// CHECK-NEXT: cfg.store
cfg.func @may_overlap(%a: !p, %b: !p, %x: i32, %y: i32) -> i32 {
  cfg.store %x, %a {align = 4} : i32, !p
  cfg.store %y, %b {align = 4} : i32, !p
  %v = cfg.load %a {align = 4} : !p -> i32
  cfg.store %y, %a {align = 4} : i32, !p
  cfg.return %v : i32
}

// CHECK-LABEL: @fenced
// CHECK: cfg.store
// CHECK-NEXT: cfg.fence
// CHECK-NEXT: cfg.load
// CHECK-NEXT: cfg.store
cfg.func @fenced(%a: !p, %x: i32, %y: i32) -> i32 {
  cfg.store %x, %a {align = 4} : i32, !p
  cfg.fence acq_rel group
  %v = cfg.load %a {align = 4} : !p -> i32
  cfg.store %y, %a {align = 4} : i32, !p
  cfg.return %v : i32
}

// CHECK-LABEL: @unread(
// CHECK-SAME: %{{.*}}: i32, %[[LAST:.*]]: i32)
// CHECK-NEXT: cfg.store %[[LAST]]
// CHECK-NEXT: cfg.return
cfg.func @unread(%a: !p, %x: i32, %y: i32) {
  %scratch = cfg.alloca {size = 64, align = 4} : !cfg.ptr<shared>
  %at = cfg.ptr_add %scratch, %x * 4 : !cfg.ptr<shared>, i32
  cfg.store %x, %a {align = 4} : i32, !p
  cfg.store %x, %at {align = 4} : i32, !cfg.ptr<shared>
  cfg.store %y, %a {align = 4} : i32, !p
  cfg.return
}

// CHECK-LABEL: @accumulator
// CHECK: cfg.load
// CHECK: ^{{.*}}(%{{.*}}: i32, %{{.*}}: i32):
// CHECK-COUNT-1: cfg.load
// CHECK-NOT: cfg.{{load|store}}
// CHECK: cfg.cond_br
// CHECK: cfg.store
cfg.func @accumulator(%sum: !p {cfg.noalias}, %terms: !p, %n: i32) {
  %one = arith.constant 1 : i32
  cfg.br ^loop(%one : i32)
^loop(%i: i32):
  %at = cfg.ptr_add %terms, %i * 4 : !p, i32
  %term = cfg.load %at {align = 4} : !p -> i32
  %old = cfg.load %sum {align = 4} : !p -> i32
  %new = arith.addi %old, %term : i32
  cfg.store %new, %sum {align = 4} : i32, !p
  %next = arith.addi %i, %one : i32
  %more = arith.cmpi slt, %next, %n : i32
  cfg.cond_br %more, ^loop(%next : i32), ^end
^end:
  cfg.return
}

// A term may be the sum itself, so that must be stored each time.
// CHECK-LABEL: @read_by_another
// CHECK: cfg.load
// CHECK: ^{{.*}}(%{{.*}}: i32, %{{.*}}: i32):
// CHECK-COUNT-1: cfg.load
// CHECK-NOT: cfg.load
// CHECK: cfg.store
// CHECK: cfg.cond_br
cfg.func @read_by_another(%sum: !p, %terms: !p, %n: i32) {
  %one = arith.constant 1 : i32
  cfg.br ^loop(%one : i32)
^loop(%i: i32):
  %at = cfg.ptr_add %terms, %i * 4 : !p, i32
  %term = cfg.load %at {align = 4} : !p -> i32
  %old = cfg.load %sum {align = 4} : !p -> i32
  %new = arith.addi %old, %term : i32
  cfg.store %new, %sum {align = 4} : i32, !p
  %next = arith.addi %i, %one : i32
  %more = arith.cmpi slt, %next, %n : i32
  cfg.cond_br %more, ^loop(%next : i32), ^end
^end:
  cfg.return
}

// The pointer may be null where the condition never holds.
// CHECK-LABEL: @not_sure_to_run
// CHECK-NOT: cfg.load
// CHECK: cfg.cond_br
// CHECK: cfg.load
// CHECK: cfg.store
// CHECK: cfg.cond_br
cfg.func @not_sure_to_run(%sum: !p {cfg.noalias}, %wanted: i32, %n: i32) {
  %one = arith.constant 1 : i32
  cfg.br ^loop(%one : i32)
^loop(%i: i32):
  %is_it = arith.cmpi eq, %i, %wanted : i32
  cfg.cond_br %is_it, ^add, ^latch
^add:
  %old = cfg.load %sum {align = 4} : !p -> i32
  %new = arith.addi %old, %i : i32
  cfg.store %new, %sum {align = 4} : i32, !p
  cfg.br ^latch
^latch:
  %next = arith.addi %i, %one : i32
  %more = arith.cmpi slt, %next, %n : i32
  cfg.cond_br %more, ^loop(%next : i32), ^end
^end:
  cfg.return
}
