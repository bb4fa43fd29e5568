; Structs by value, read in place or copied; pointers to shared memory, which take 8 bytes; and a kernel by annotation.
; RUN: waveloom run %s --launch %S/Inputs/structs.launch.json --verify-each
; RUN: waveloom compile %s -o - | FileCheck %s
; CHECK: .param .align 4 .b8 $argument0[16],
; CHECK: cvta.param.u64 {{.*}}, $argument0;

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@five = internal addrspace(3) global i32 undef
@link = internal addrspace(3) global { ptr addrspace(3), i8 } undef

define void @structs(ptr readonly byval([4 x i32]) align 4 %kept, ptr byval([4 x i32]) align 4 %changed, ptr %out, ptr %offset) {
  %me = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store i32 7, ptr %changed
  store i32 5, ptr addrspace(3) @five
  store ptr addrspace(3) @five, ptr addrspace(3) @link
  %linked = load ptr addrspace(3), ptr addrspace(3) @link
  %p = getelementptr i32, ptr %kept, i32 %me
  %q = getelementptr i32, ptr %changed, i32 %me
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %c = load i32, ptr addrspace(3) %linked
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  %place = getelementptr i32, ptr %out, i32 %me
  store i32 %abc, ptr %place
  %field = getelementptr { ptr addrspace(3), i8 }, ptr null, i32 0, i32 1
  store ptr %field, ptr %offset
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @structs, !"kernel", i32 1}
