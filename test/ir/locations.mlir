// RUN: waveloom opt %s --mlir-print-debuginfo -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: waveloom opt %t.mlir --mlir-print-debuginfo | diff - %t.mlir

cfg.func @f(%a: i32 loc("k.c":1:1)) {
  // CHECK: arith.addi {{.*}} loc("{{.*}}locations.mlir":[[#@LINE+1]]:8)
  %0 = arith.addi %a, %a : i32
  // CHECK: arith.muli {{.*}} loc(callsite("k.c":2:3 at "k.c":9:1))
  %1 = arith.muli %a, %a : i32 loc(#call)
  // CHECK: cfg.return loc(unknown)
  cfg.return loc(unknown)
// CHECK: } loc("k.c":9:1)
} loc(#caller)

#caller = loc("k.c":9:1)
#call = loc(callsite("k.c":2:3 at #caller))
