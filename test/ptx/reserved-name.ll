; ptxas declares an A7 of its own, and refuses another.
; RUN: waveloom compile %s -o - | FileCheck %s
; CHECK: .global .align 4 .b8 $variable0[4]
; CHECK: mov.b64 {{.*}}, $variable0;

target triple = "nvptx64-nvidia-cuda"

@A7 = addrspace(1) global i32 1, align 4

define ptx_kernel void @reserved(i32 %x) {
  store i32 %x, ptr addrspace(1) @A7
  ret void
}
