// RUN: waveloom opt %s --pass-pipeline='builtin.module(machine.func(lower-moves))' | FileCheck %s --implicit-check-not=gcn.

// CHECK-LABEL: @vector_cycle
// CHECK: gcn.v_swap_b32 {{.*}} : !machine.vreg<1, 0>, !machine.vreg<1, 1>
machine.func @vector_cycle() {
  %a = machine.live_in : !machine.vreg<1, 0>
  %b = machine.live_in : !machine.vreg<1, 1>
  %c, %d = machine.copy %a, %b : !machine.vreg<1, 1>, !machine.vreg<1, 0>
  machine.return
}

// An exclusive or would overwrite SCC, so the cycle goes through the first register that nothing names.
// CHECK-LABEL: @scalar_cycle
// CHECK: gcn.s_mov_b32 {{.*}} : !machine.sreg<1, 2>
// CHECK: gcn.s_mov_b32 {{.*}} : !machine.sreg<1, 0>
// CHECK: gcn.s_mov_b32 {{.*}} : !machine.sreg<1, 1>
machine.func @scalar_cycle() {
  %a = machine.live_in : !machine.sreg<1, 0>
  %b = machine.live_in : !machine.sreg<1, 1>
  %c = machine.combine %b, %a : !machine.sreg<2, 0>
  machine.return
}

// The upper pair is moved out of the way first.
// CHECK-LABEL: @overlapping_pairs
// CHECK: gcn.v_mov_b64 {{.*}} : !machine.vreg<2, 4>
// CHECK: gcn.v_mov_b64 {{.*}} : !machine.vreg<2, 2>
machine.func @overlapping_pairs() {
  %a = machine.live_in : !machine.vreg<4, 0>
  %b = machine.copy %a : !machine.vreg<4, 2>
  machine.return
}

// CHECK-LABEL: @constants_and_undefined_parts
// CHECK: gcn.s_mov_b64 {{.*}} : !machine.sreg<2, 4>
machine.func @constants_and_undefined_parts() {
  %zero = machine.imm 0
  %nothing = machine.undef : !machine.sreg<2, 0>
  %a, %b, %c = machine.copy %zero, %zero, %nothing : !machine.sreg<1, 4>, !machine.sreg<1, 5>, !machine.sreg<2, 6>
  machine.return
}
