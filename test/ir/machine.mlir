// The default custom form, which may leave out the types of operands.
// RUN: waveloom opt %s -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: waveloom opt %t.mlir | diff - %t.mlir
// RUN: waveloom opt %s --mlir-print-op-generic | waveloom opt | diff - %t.mlir

dag.func @unordered() attributes {kernel} {
  // CHECK: dag.root %0
  dag.root %next
  // CHECK-NEXT: %0, %1 = dag.load %2, %3 {align = 4, offset = -8, size = 4, space = constant} : !dag.chain, i32
  %next, %word = dag.load %entry, %address {space = constant, size = 4, align = 4, offset = -8} : !dag.chain, i32
  %entry = dag.entry
  %address = dag.arguments
  cfg.return
}

machine.func @registers() attributes {kernel} {
  // CHECK: %0 = machine.live_in : !machine.vreg<1, 0>
  %x = machine.live_in : !machine.vreg<1, 0>
  // CHECK: %1 = machine.imm -5
  %k = machine.imm -5
  // CHECK: %2, %3 = gcn.v_add_co_u32 %1, %0 {clamp} : !machine.vreg<1>, !machine.mask<2>
  %sum, %carry = gcn.v_add_co_u32 %k, %x {clamp} : (!machine.imm, !machine.vreg<1, 0>) -> (!machine.vreg<1>, !machine.mask<2>)
  // CHECK-NEXT: gcn.s_barrier
  gcn.s_barrier
  // CHECK-NEXT: %4 = machine.combine %0, %2 : !machine.vreg<2>
  %both = machine.combine %x, %sum : !machine.vreg<2>
  machine.return
}
