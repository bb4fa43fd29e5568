// RUN: waveloom opt %s --split-input-file | FileCheck %s --check-prefixes=CHECK,SIGNED
// RUN: waveloom opt %s --split-input-file | sed s/divsi/divui/ | FileCheck %s --check-prefixes=CHECK,UNSIGNED
// RUN: echo untouched | FileCheck %s --check-prefix=OTHER

// OTHER: un{{.*}}ed

// This comment stays.
// CHECK-LABEL: @count
// CHECK: stale

cfg.func @count(%limit: i32) {
  %one = arith.constant 1 : i32 // CHECK-NEXT: stale too
  cfg.br ^loop(%one : i32)
^loop(%i: i32):
  %next = arith.addi %i, %one : i32
  %more = arith.cmpi slt, %next, %limit : i32
  cfg.cond_br %more, ^loop(%next : i32), ^done
^done:
  cfg.return
}

// -----

cfg.func @half(%x: i32, %y: i32) -> i32 {
  // SIGNED-NOT: anything
  %q = arith.divsi %x, %y : i32
  cfg.return %q : i32
}
