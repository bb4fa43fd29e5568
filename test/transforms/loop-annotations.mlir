// RUN: waveloom opt %s --allow-unregistered-dialect -convert-scf-to-cf | FileCheck %s --implicit-check-not=hint

// CHECK-LABEL: @for
// CHECK: arith.addi
// CHECK-NEXT: cf.br ^bb1({{.*}}) {llvm.loop_annotation = #
func.func @for(%n: index) {
  scf.for %i = %n to %n step %n {
  } {llvm.loop_annotation = #llvm.loop_annotation<mustProgress = true>, my.hint = 1}
  return
}

// CHECK-LABEL: @while
// CHECK: "my.work"
// CHECK-NEXT: cf.br ^bb1 {llvm.loop_annotation = #
func.func @while(%again: i1) {
  scf.while : () -> () {
    scf.condition(%again)
  } do {
    "my.work"() : () -> ()
    scf.yield
  } attributes {llvm.loop_annotation = #llvm.loop_annotation<mustProgress = true>}
  return
}
