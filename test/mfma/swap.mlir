// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(lower-moves))' | FileCheck %s

// No instruction swaps accumulators, so a cycle goes through the first vector register that nothing names.
// CHECK: gcn.v_accvgpr_read_b32 {{.*}} : !machine.vreg<1, 3>
// CHECK: gcn.v_accvgpr_mov_b32 {{.*}} : !machine.areg<1, 0>
// CHECK: gcn.v_accvgpr_write_b32 {{.*}} : !machine.areg<1, 1>
machine.func @swap() {
  %v = machine.live_in : !machine.vreg<1, 2>
  %a = machine.live_in : !machine.areg<1, 0>
  %b = machine.live_in : !machine.areg<1, 1>
  %both = machine.combine %b, %a : !machine.areg<2, 0>
  machine.return
}
