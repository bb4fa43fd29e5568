; Each way that a branch becomes divergent, and one that does not.
; RUN: waveloom explain %s --pass-pipeline 'builtin.module(cfg.func(structurize,convert-cfg-to-dag),dag.func(select-gcn,linearize),machine.func(regalloc,lower-exec-masks,regalloc{file=scalar},lower-moves,insert-wait-counts,insert-wait-states))' | FileCheck %s

; CHECK: Branches: 4 divergent, 1 uniform
define amdgpu_kernel void @branches(ptr addrspace(1) %out, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %bit = and i32 %id, 1
  %is_odd = icmp ne i32 %bit, 0
; CHECK-NEXT: branches.ll:[[#@LINE+2]] | br i1 %is_odd
; CHECK-NEXT: %is_odd (line [[#@LINE-2]]) <- %bit (line [[#@LINE-3]]) <- %id = local_id (line [[#@LINE-4]])
  br i1 %is_odd, label %odd, label %joined
odd:
  store volatile i32 1, ptr addrspace(1) %out
  br label %joined
joined:
  %way = phi i32 [ 0, %entry ], [ %count, %odd ]
  %is_far = icmp sgt i32 %way, 7
; CHECK-NEXT: branches.ll:[[#@LINE+2]] | br i1 %is_far
; CHECK-NEXT: %is_far (line [[#@LINE-2]]) <- %way (line [[#@LINE-3]]), set by the branch on %is_odd
  br i1 %is_far, label %loop, label %done
loop:
  %turn = phi i32 [ 0, %joined ], [ %next, %loop ]
  %next = add i32 %turn, 1
  %goes_on = icmp ult i32 %next, %id
; CHECK:      branches.ll:[[#@LINE+2]] | br i1 %goes_on
; CHECK-NEXT: %goes_on (line [[#@LINE-2]]) <- %id = local_id
  br i1 %goes_on, label %loop, label %after
after:
  %was_long = icmp ugt i32 %next, 9
; CHECK-NEXT: branches.ll:[[#@LINE+2]] | br i1 %was_long
; CHECK-NEXT: %was_long (line [[#@LINE-2]]), after a loop that lanes leave on %goes_on
  br i1 %was_long, label %long, label %done
long:
  %is_many = icmp sgt i32 %count, 100
; CHECK: Uniform: branches.ll:[[#@LINE+1]]
  br i1 %is_many, label %many, label %done
many:
  store volatile i32 2, ptr addrspace(1) %out
  br label %done
done:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
