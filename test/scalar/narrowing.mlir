// RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(narrow-integers,canonicalize))' | FileCheck %s

!p = !cfg.ptr<global>

// Only the distance in bytes is widened.
// CHECK-LABEL: @bounded
// CHECK-NOT: : i64
// CHECK: ^{{.*}}(%{{[0-9]+}}: i32):
// CHECK-NOT: : i64
// CHECK: %[[BYTES:.*]] = arith.extui
// CHECK-NEXT: cfg.ptr_add %{{.*}}, %[[BYTES]] * 1
// CHECK-NOT: : i64
// CHECK: cfg.return
cfg.func @bounded(%out: !p, %x: f32) attributes {kernel, grid_size = array<i32: 1000, 1, 1>} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %width = arith.constant 100 : i64
  %id = cfg.group_id x
  %row = arith.extui %id : i32 to i64
  %start = arith.muli %row, %width : i64
  cfg.br ^loop(%zero : i64)
^loop(%i: i64):
  %index = arith.addi %start, %i : i64
  %at = cfg.ptr_add %out, %index * 4 : !p, i64
  cfg.store %x, %at {align = 4} : f32, !p
  %next = arith.addi %i, %one : i64
  %more = arith.cmpi slt, %next, %width : i64
  cfg.cond_br %more, ^loop(%next : i64), ^end
^end:
  cfg.return
}

// The index fits, but not in bytes.
// CHECK-LABEL: @far
// CHECK: arith.muli {{.*}} : i32
// CHECK: cfg.ptr_add %{{.*}} * 4 : !cfg.ptr<global>, i64
cfg.func @far(%out: !p, %x: f32) attributes {kernel, grid_size = array<i32: 1000, 1, 1>} {
  %width = arith.constant 1000000 : i64
  %id = cfg.group_id x
  %row = arith.extui %id : i32 to i64
  %index = arith.muli %row, %width : i64
  %at = cfg.ptr_add %out, %index * 4 : !p, i64
  cfg.store %x, %at {align = 4} : f32, !p
  cfg.return
}

// CHECK-LABEL: @unbounded
// CHECK: ^{{.*}}(%{{[0-9]+}}: i64):
// CHECK: arith.cmpi slt, {{.*}} : i64
cfg.func @unbounded(%n: i32) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %bound = arith.extui %n : i32 to i64
  cfg.br ^loop(%zero : i64)
^loop(%i: i64):
  %next = arith.addi %i, %one : i64
  %more = arith.cmpi slt, %next, %bound : i64
  cfg.cond_br %more, ^loop(%next : i64), ^end
^end:
  cfg.return %next : i64
}

// Unlike the loop before, this one is known to start below its bound.
// CHECK-LABEL: @guarded
// CHECK: ^{{.*}}(%{{[0-9]+}}: i64):
// CHECK: arith.cmpi ne, {{.*}} : i64
cfg.func @guarded(%first: i64, %bound: i64) -> i64 {
  %one = arith.constant 1 : i64
  %runs = arith.cmpi slt, %first, %bound : i64
  cfg.cond_br %runs, ^loop(%first : i64), ^end(%first : i64)
^loop(%i: i64):
  %next = arith.addi %i, %one : i64
  %more = arith.cmpi slt, %next, %bound : i64
  cfg.cond_br %more, ^loop(%next : i64), ^end(%next : i64)
^end(%last: i64):
  cfg.return %last : i64
}
