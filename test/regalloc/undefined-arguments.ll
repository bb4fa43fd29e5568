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

; So can an undefined addend that is widened to a pair.
; CHECK-LABEL: addend:
; CHECK: global_store_dword
define amdgpu_kernel void @addend(ptr addrspace(1) %out) {
  %x = load i32, ptr addrspace(1) %out
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %product = mul i32 %x, %id
  %sum = add i32 %product, undef
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
