// RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(structurize))' -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: waveloom opt %t.mlir --pass-pipeline='builtin.module(cfg.func(structurize))' | diff - %t.mlir
// RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(structurize{skip-uniform=false}))' \
// RUN:   | FileCheck %s --check-prefix ALL

// CHECK-LABEL: @folds(
// CHECK-SAME: structurized
// CHECK-NEXT: arith.constant true
// CHECK-NEXT: cfg.br ^bb1
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: cfg.br ^bb2
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: %[[CHOSEN:.*]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: cfg.br ^bb3(%[[CHOSEN]], %arg1 : i32, i32)
// CHECK-NEXT: ^bb3(
// CHECK-NEXT: cfg.return
// CHECK-NEXT: }
cfg.func @folds(%u: i1, %a: i32, %b: i32) attributes {kernel} {
  %true = arith.constant true
  cfg.cond_br %true, ^assume, ^dead
^dead:
  cfg.return
^assume:
  cfg.cond_br %u, ^doomed, ^both
^doomed:
  cfg.br ^never
^never:
  cfg.unreachable
^both:
  cfg.cond_br %u, ^exit(%a, %a : i32, i32), ^exit(%b, %a : i32, i32)
^exit(%first: i32, %second: i32):
  cfg.return
}

cfg.func private @abort()

// The call may never return, so the way to it stays.
// CHECK-LABEL: @returns(
// CHECK: cfg.cond_br %arg0, ^bb1, ^bb2(%arg1 : i32) {divergent}
// CHECK: cfg.call @abort
// CHECK-NEXT: %[[NOTHING:.*]] = cfg.poison
// CHECK-NEXT: cfg.br ^bb2(%[[NOTHING]] : i32)
// CHECK-NEXT: ^bb2(%[[RESULT:.*]]: i32):
// CHECK-NEXT: cfg.return %[[RESULT]]
cfg.func @returns(%c: i1, %a: i32) -> i32 {
  cfg.cond_br %c, ^fail, ^done
^done:
  cfg.return %a : i32
^fail:
  cfg.call @abort() : () -> ()
  cfg.unreachable
}

// 1, 2 and 3 are one range, and 9 goes where the default does.
// CHECK-LABEL: @switch(
// CHECK: arith.constant 20
// CHECK-NEXT: arith.cmpi ult
// CHECK: arith.subi
// CHECK-NEXT: arith.constant 2
// CHECK-NEXT: arith.cmpi ule
// CHECK-COUNT-3: arith.cmpi eq
// CHECK-NOT: {{arith.cmpi|divergent}}
// ALL-LABEL: @switch(
// ALL-COUNT-5: cfg.cond_br {{.*}} {divergent}
cfg.func @switch(%n: i32, %a: i32) attributes {kernel} {
  cfg.switch %n : i32, [
    default: ^exit(%n : i32), -1: ^exit(%a : i32), 3: ^low, 1: ^low, 2: ^low, 9: ^exit(%n : i32), 7: ^high, 20: ^high
  ]
^low:
  cfg.br ^high
^high:
  cfg.br ^exit(%a : i32)
^exit(%result: i32):
  cfg.return
}

// Two back edges get one latch, the exit moves after it, and the counter leaves through an argument.
// CHECK-LABEL: @loop(
// CHECK: ^bb1(%[[I:.*]]: i32):
// CHECK: %[[TWO:.*]] = arith.constant 2
// CHECK: cfg.cond_br %{{.*}}, ^bb5(%[[I]] : i32), ^bb2 {divergent}
// CHECK: ^bb4(%[[NEXT:.*]]: i32):
// CHECK-NEXT: cfg.br ^bb1(%[[NEXT]] : i32)
// CHECK-NEXT: ^bb5(%[[LAST:.*]]: i32):
// CHECK-NEXT: arith.muli %[[LAST]], %[[TWO]]
cfg.func @loop(%n: i32, %u: i1) attributes {kernel} {
  %id = cfg.lane_id
  cfg.br ^loop(%n : i32)
^after:
  %last = arith.muli %i, %two : i32
  cfg.return
^loop(%i: i32):
  %two = arith.constant 2 : i32
  %c = arith.cmpi ult, %id, %i : i32
  cfg.cond_br %c, ^after, ^body
^body:
  %next = arith.addi %i, %two : i32
  cfg.cond_br %u, ^loop(%next : i32), ^more
^more:
  cfg.br ^loop(%n : i32)
}

// Reverse post-order would put ^shared between ^outer and its arm ^inner.
// CHECK-LABEL: @nested_arms(
// CHECK: cfg.group_id x
// CHECK: cfg.group_id y
// CHECK: cfg.group_id z
cfg.func @nested_arms(%u: i1, %v: i1) attributes {kernel} {
  cfg.cond_br %u, ^outer, ^shared
^shared:
  %z = cfg.group_id z
  cfg.return
^outer:
  %x = cfg.group_id x
  cfg.cond_br %v, ^shared, ^inner
^inner:
  %y = cfg.group_id y
  cfg.return
}

// CHECK-LABEL: @endless(
// CHECK-NOT: cfg.return
cfg.func @endless() attributes {kernel} {
  cfg.br ^loop
^loop:
  cfg.br ^loop
}
