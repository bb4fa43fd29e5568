; RUN: waveloom compile %s --emit asm -o - | FileCheck %s

; The count is unsigned: 200 words.
; CHECK: .amdhsa_private_segment_fixed_size 800
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(i32 %at) {
  %words = alloca i32, i8 -56, addrspace(5)
  %word = getelementptr i32, ptr addrspace(5) %words, i32 %at
  store volatile i32 1, ptr addrspace(5) %word
  ret void
}
