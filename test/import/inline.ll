; RUN: waveloom opt %s --pass-pipeline='builtin.module(inline)' | FileCheck %s --implicit-check-not=cfg.call --implicit-check-not=cfg.func
; RUN: waveloom run %s --on interpreter --launch %S/Inputs/inline.launch.json
; RUN: waveloom opt %s --pass-pipeline='builtin.module(inline)' -o %t.mlir
; RUN: waveloom run %t.mlir --on interpreter --launch %S/Inputs/inline.launch.json

define i32 @twice(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @never() {
  unreachable
}

; The least x * 2^n that is at least 10, and n.
define { i32, i32 } @grow(i32 %x) {
entry:
  %done = icmp uge i32 %x, 10
  br i1 %done, label %early, label %loop
early:
  %same = insertvalue { i32, i32 } zeroinitializer, i32 %x, 0
  ret { i32, i32 } %same
loop:
  %value = phi i32 [ %x, %entry ], [ %doubled, %loop ]
  %count = phi i32 [ 0, %entry ], [ %counted, %loop ]
  %doubled = call i32 @twice(i32 %value)
  %counted = add i32 %count, 1
  %more = icmp ult i32 %doubled, 10
  br i1 %more, label %loop, label %exit
exit:
  %first = insertvalue { i32, i32 } poison, i32 %doubled, 0
  %both = insertvalue { i32, i32 } %first, i32 %counted, 1
  ret { i32, i32 } %both
}

; A callee of one block adds no block, and what follows one that never returns is dropped.
; CHECK: cfg.func @k(
; CHECK-NOT: cfg.br
; CHECK: arith.shli
; CHECK: cfg.unreachable
; CHECK-NOT: arith.xori
define amdgpu_kernel void @k(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %index = call i32 @twice(i32 %id)
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %index
  %x = load i32, ptr addrspace(1) %at
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %impossible, label %work
impossible:
  %nothing = call i32 @never()
  %dead = xor i32 %nothing, 1
  br label %work
work:
  %y = phi i32 [ %x, %0 ], [ %dead, %impossible ]
  %grown = call { i32, i32 } @grow(i32 %y)
  store { i32, i32 } %grown, ptr addrspace(1) %at
  ret void
}
