// A switch that has lost its cases becomes a jump, and its blocks are joined.
// RUN: waveloom reduce %s -o - --test grep --test-arg cfg.barrier | FileCheck %s --implicit-check-not='{{switch|\^bb}}'
// CHECK: cfg.barrier

cfg.func @k(%x: i32) {
  cfg.switch %x : i32, [default: ^second]
^second:
  cfg.switch %x : i32, [default: ^end, 1: ^end, 2: ^wanted, 3: ^end]
^wanted:
  cfg.barrier
  cfg.br ^end
^end:
  cfg.return
}
