; A uniform block argument that is undefined on every edge can still be read.
; RUN: waveloom compile %s --disable-pass meld --emit asm -o - | FileCheck %s
; CHECK: global_store_dword
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @undefined(ptr addrspace(1) %out, i1 %c) {
entry:
  br i1 %c, label %arm, label %join
arm:
  store volatile i32 1, ptr addrspace(1) %out
  br label %join
join:
  %any = phi i32 [ undef, %entry ], [ undef, %arm ]
  store i32 %any, ptr addrspace(1) %out
  ret void
}
