; RUN: waveloom compile %s --emit asm -o - | FileCheck %s
; RUN: waveloom compile %s --target gfx906 --emit asm -o - | FileCheck %s
; RUN: waveloom run %s --launch %S/Inputs/guarded-sums.launch.json
; RUN: waveloom run %s --launch %S/Inputs/guarded-sums.launch.json --target gfx906

; The lanes that skip the loop keep the zeros that the others start from, so 16 sums do not take 32 registers.
; CHECK: .amdhsa_next_free_vgpr {{1[0-9]$}}
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %rows, ptr addrspace(4) %weights) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %any = icmp ne i32 %id, 0
  br i1 %any, label %loop, label %done
loop:
  %turn = phi i32 [0, %entry], [%next, %loop]
  %sums = phi <16 x float> [zeroinitializer, %entry], [%more, %loop]
  %at = getelementptr <16 x float>, ptr addrspace(4) %weights, i32 %turn
  %terms = load <16 x float>, ptr addrspace(4) %at, align 4
  %more = fadd <16 x float> %sums, %terms
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, 2
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  %totals = phi <16 x float> [zeroinitializer, %entry], [%more, %loop]
  %row = getelementptr <16 x float>, ptr addrspace(1) %rows, i32 %id
  store <16 x float> %totals, ptr addrspace(1) %row, align 4
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
