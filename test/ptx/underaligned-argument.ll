; A kernel's `byval` argument is aligned for its type at least. The expected places are those that llc 22 declares.
; RUN: waveloom compile %s -o - | FileCheck %s
; CHECK: .param .align 8 .b8 $argument1[16],
; CHECK: .param .align 8 .b8 $argument3[16],
; CHECK: .param .align 32 .b8 $argument4[16])

target triple = "nvptx64-nvidia-cuda"

%pair = type { i32, i64 }

define ptx_kernel void @k(i8 %a, ptr readonly byval(%pair) align 1 %kept, i8 %b, ptr byval(%pair) align 2 %copied, ptr byval(%pair) align 32 %wide) {
  ret void
}
