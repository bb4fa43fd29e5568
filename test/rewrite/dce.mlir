// RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(dce))' | FileCheck %s --implicit-check-not=arith.muli

// The product only feeds itself around the loop, so it goes with its block argument.
// CHECK: ^bb1(%{{[0-9]+}}: i32):
// CHECK: arith.addi
cfg.func @cycle(%n: i32) -> i32 {
  cfg.br ^loop(%n, %n : i32, i32)
^loop(%sum: i32, %product: i32):
  %next_sum = arith.addi %sum, %n : i32
  %next_product = arith.muli %product, %n : i32
  %again = arith.cmpi sgt, %next_sum, %n : i32
  cfg.cond_br %again, ^loop(%next_sum, %next_product : i32, i32), ^done
^done:
  cfg.return %next_sum : i32
}
