; A wrong rule shows only in one arm of a divergent branch in a loop. What is left must still be miscompiled.

; RUN: echo '{"kernel": "k", "grid": [1, 1, 1], "block": [4, 1, 1], "args": [{"type": "i32", "buffer": [-90, 7, -3, 60]}, {"type": "i32", "value": 3}]}' > launch.json
; DEFINE: %{compare} = %S/Inputs/compare.sh launch.json
; DEFINE: %{fault} = --rules %S/Inputs/planted.loom --lower-with miscompile
; RUN: waveloom reduce %s -j 2 -- %{compare} {} %{fault}
; RUN: FileCheck %s --implicit-check-not='{{phi|br |mul|xor}}' < miscompile.reduced.ll
; RUN: sh -c '"$@"; test $? = 1' sh %{compare} miscompile.reduced.ll %{fault}
; RUN: grep -c '^  ' miscompile.reduced.ll | grep -x '[3-6]'

; The launch needs both arguments.
; CHECK: define amdgpu_kernel void @k(ptr addrspace(1) %data, i32 %n) {
; CHECK: ashr i32
; CHECK: store i32

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) noalias %data, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %slot
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  %sum = phi i32 [ %x, %entry ], [ %mixed, %join ]
  %is_negative = icmp slt i32 %sum, 0
  br i1 %is_negative, label %negative, label %positive
negative:
  %half = ashr i32 %sum, 1
  br label %join
positive:
  %triple = mul i32 %sum, 3
  br label %join
join:
  %either = phi i32 [ %half, %negative ], [ %triple, %positive ]
  %mixed = xor i32 %either, %i
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  store i32 %mixed, ptr addrspace(1) %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
