// RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(when{has=unoptimized}(scalar-pipeline)))' | FileCheck %s

// CHECK-LABEL: @both_hold
// CHECK-NOT: cfg.cond_br
// CHECK: arith.select
// CHECK-NOT: cfg.cond_br
cfg.func @both_hold(%a: i1, %x: i32, %y: i32) -> i32 attributes {unoptimized} {
  cfg.cond_br %a, ^second, ^end(%y : i32)
^second:
  %b = arith.cmpi slt, %x, %y : i32
  cfg.cond_br %b, ^add, ^end(%y : i32)
^add:
  %sum = arith.addi %x, %y : i32
  cfg.br ^end(%sum : i32)
^end(%result: i32):
  cfg.return %result : i32
}

// CHECK-LABEL: @guarded_division
// CHECK: cfg.cond_br
// CHECK: arith.divui
cfg.func @guarded_division(%safe: i1, %x: i32, %y: i32) -> i32 attributes {unoptimized} {
  cfg.cond_br %safe, ^divide, ^end(%x : i32)
^divide:
  %quotient = arith.divui %x, %y : i32
  cfg.br ^end(%quotient : i32)
^end(%result: i32):
  cfg.return %result : i32
}

// The test goes to the bottom, and the product becomes a counter.
// CHECK-LABEL: @products
// CHECK: cfg.cond_br {{.*}}
// CHECK-NEXT: ^[[LOOP:[a-z0-9]+]](
// CHECK-NOT: arith.muli
// CHECK-NOT: cfg.br
// CHECK: cfg.cond_br %{{[0-9]+}}, ^[[LOOP]](
cfg.func @products(%n: i32, %factor: i32) -> i32 attributes {unoptimized} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  cfg.br ^test(%zero, %zero : i32, i32)
^test(%i: i32, %all: i32):
  %more = arith.cmpi slt, %i, %n : i32
  cfg.cond_br %more, ^body, ^end
^body:
  %product = arith.muli %i, %factor : i32
  %mixed = arith.xori %all, %product : i32
  %next = arith.addi %i, %one : i32
  cfg.br ^test(%next, %mixed : i32, i32)
^end:
  cfg.return %all : i32
}

// CHECK-LABEL: @flushing
// CHECK: arith.extf
cfg.func @flushing() -> f64 attributes {unoptimized, flush_f32} {
  %subnormal = arith.constant 1.0e-40 : f32
  %wide = arith.extf %subnormal : f32 to f64
  cfg.return %wide : f64
}

// CHECK-LABEL: @not_marked
// CHECK: arith.subi
cfg.func @not_marked(%x: i32) -> i32 {
  %zero = arith.subi %x, %x : i32
  cfg.return %zero : i32
}

// CHECK-LABEL: @rows
// CHECK: %[[ROW:.*]] = cfg.ptr_add %arg0, %arg1 * 4
// CHECK: ^{{.*}}(%[[K:.*]]: i64):
// CHECK-NEXT: cfg.ptr_add %[[ROW]], %[[K]] * 4
cfg.func @rows(%out: !cfg.ptr<global>, %row: i64, %n: i64, %x: f32) attributes {unoptimized} {
  %one = arith.constant 1 : i64
  cfg.br ^loop(%one : i64)
^loop(%k: i64):
  %index = arith.addi %row, %k : i64
  %at = cfg.ptr_add %out, %index * 4 : !cfg.ptr<global>, i64
  cfg.store %x, %at {align = 4} : f32, !cfg.ptr<global>
  %next = arith.addi %k, %one : i64
  %more = arith.cmpi slt, %next, %n : i64
  cfg.cond_br %more, ^loop(%next : i64), ^end
^end:
  cfg.return
}
