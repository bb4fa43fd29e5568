; clang's vectoriser makes a splat of each value that meets a pair. Those hold nothing new: here four loads, a pair
; and the index are live in the loop, whose pair is updated in place.

; RUN: waveloom explain %s | FileCheck %s
; CHECK: The input's peak is 7{{[,;]}}

declare i32 @llvm.amdgcn.workitem.id.x()

define amdgpu_kernel void @k(ptr addrspace(1) %data, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x float>, ptr addrspace(1) %data, i32 %id
  %all = load <4 x float>, ptr addrspace(1) %from
  %a = shufflevector <4 x float> %all, <4 x float> poison, <2 x i32> <i32 0, i32 0>
  %b = shufflevector <4 x float> poison, <4 x float> %all, <2 x i32> <i32 5, i32 5>
  %c = shufflevector <4 x float> %all, <4 x float> poison, <2 x i32> <i32 2, i32 2>
  %last = extractelement <4 x float> %all, i32 3
  %half = insertelement <2 x float> poison, float %last, i32 0
  %d = insertelement <2 x float> %half, float %last, i32 1
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %pair = phi <2 x float> [ <float 1.0, float 2.0>, %entry ], [ %z, %loop ]
  %w = fmul <2 x float> %pair, %a
  %x = fadd <2 x float> %w, %b
  %y = fmul <2 x float> %x, %c
  %z = fadd <2 x float> %y, %d
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %count
  br i1 %again, label %loop, label %exit

exit:
  %to = getelementptr <2 x float>, ptr addrspace(1) %data, i32 %id
  store <2 x float> %z, ptr addrspace(1) %to
  ret void
}
