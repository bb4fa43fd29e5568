// Both forms read back as the same IR.
// RUN: waveloom opt %s -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: waveloom opt %t.mlir | diff - %t.mlir
// RUN: waveloom opt %s --mlir-print-op-generic | waveloom opt | diff - %t.mlir
// RUN: waveloom opt %s --mlir-print-op-generic | FileCheck %s --check-prefix GENERIC

// CHECK: cfg.global {align = 4, constant, data = "\01\00\FF\22", size = 16, space = constant, sym_name = "table"}
cfg.global {sym_name = "table", space = constant, align = 4, size = 16, constant, data = "\01\00\ff\""}

// CHECK: cfg.func private @"not bare"(i32, f32) -> (i32, f32){{$}}
cfg.func private @"not bare"(i32, f32) -> (i32, f32)

// CHECK-LABEL: cfg.func @k(%arg0: !cfg.ptr<global> {cfg.noalias}, %arg1: i32) attributes {kernel} {
// GENERIC: "cfg.func"() <{arg_attrs = [{cfg.noalias}, {}], function_type = (!cfg.ptr<global>, i32) -> (), sym_name = "k"}> ({
cfg.func @k(%out: !cfg.ptr<global> {cfg.noalias}, %n: i32) attributes {kernel} {
  // CHECK-NEXT: %0 = cfg.local_id x
  %id = cfg.local_id x
  // CHECK-NEXT: cfg.br ^bb2
  cfg.br ^define
^use(%value: f32):
  // CHECK: cfg.ptr_add %arg0, %0 * 4 : !cfg.ptr<global>, i32
  %at = cfg.ptr_add %out, %id * 4 : !cfg.ptr<global>, i32
  // CHECK: cfg.store %1, %2 {align = 4, ordering = release} : f32, !cfg.ptr<global>
  // GENERIC: "cfg.store"(%1, %2) <{align = 4 : i64, ordering = #cfg.ordering<release>}>
  cfg.store %value, %at {align = 4, ordering = release} : f32, !cfg.ptr<global>
  // CHECK: cfg.switch %4 : i32, [
  // CHECK-NEXT: default: ^bb3,
  // CHECK-NEXT: -1: ^bb1(%5 : f32)
  // GENERIC: "cfg.switch"(%4, %5)[^bb3, ^bb1] <{cases = array<i64: 4294967295>}> : (i32, f32) -> ()
  cfg.switch %pair#0 : i32, [default: ^end, -1: ^use(%pair#1 : f32)]
^define:
  %one = arith.constant 1.0 : f32
  // CHECK: %4, %5 = cfg.call @"not bare"(%arg1, %3) : (i32, f32) -> (i32, f32)
  %pair:2 = cfg.call @"not bare"(%n, %one) : (i32, f32) -> (i32, f32)
  %less = arith.cmpi ult, %id, %n : i32
  // CHECK: cfg.cond_br %6, ^bb1(%3 : f32), ^bb3 {divergent}
  cfg.cond_br %less, ^use(%one : f32), ^end {divergent}
^end:
  // CHECK: cfg.return
  return
}
