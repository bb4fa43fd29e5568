// An op whose custom form would lose something is printed in the generic form.
// RUN: waveloom opt %s | FileCheck %s
// RUN: waveloom opt %s --mlir-print-op-generic -o %t
// RUN: waveloom opt %s | waveloom opt --mlir-print-op-generic | diff - %t

// CHECK: "memref.global"{{.*}}dense<[1, 2]> : vector<2xi16>
"memref.global"() <{initial_value = dense<[1, 2]> : vector<2xi16>, sym_name = "table", type = memref<2xi16>}> : () -> ()

// CHECK: "cfg.switch"{{.*}}array<i7: -1>
cfg.func @narrow_cases(%i: i32) {
  "cfg.switch"(%i)[^a, ^a] <{cases = array<i7: -1>}> : (i32) -> ()
^a:
  cfg.return
}

// CHECK: "cf.switch"{{.*}}dense<7> : tensor<1xi32>
func.func @cases_in_a_tensor(%i: i32) {
  "cf.switch"(%i)[^a, ^a] <{case_operand_segments = array<i32: 0>, case_values = dense<7> : tensor<1xi32>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^a:
  return
}

// Empty dictionaries say nothing, so they are dropped.
// CHECK: func.func private @no_attributes(i32) -> i32{{$}}
"func.func"() <{arg_attrs = [{}], function_type = (i32) -> i32, res_attrs = [{}], sym_name = "no_attributes", sym_visibility = "private"}> ({}) : () -> ()

// CHECK: gpu.module @blank_entry {
// CHECK-NEXT: ^bb0:
// CHECK-NEXT: ^bb1(
gpu.module @blank_entry {
^entry:
^next(%unused: f32):
}

// A terminator is left out only if its region is the one that would be made for it.
// CHECK-LABEL: @terminators_with_regions
// CHECK: scf.forall.in_parallel {
// CHECK-NEXT: arith.constant 1
// CHECK: "scf.forall.in_parallel"
func.func @terminators_with_regions() {
  scf.forall (%i) in (2) {
    scf.forall.in_parallel {
      %one = arith.constant 1 : i32
    }
  }
  scf.forall (%i) in (2) {
    "scf.forall.in_parallel"() ({}) : () -> ()
  }
  return
}

// Only `scf.for` has a word for this attribute.
// CHECK: } {unsignedCmp}
kernel.func @not_a_property(%n: i32) {
  kernel.for %i = %n to %n step %n : i32 {
  } {unsignedCmp}
  kernel.return
}
