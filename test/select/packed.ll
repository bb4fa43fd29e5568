; Halves are held two to a register. The expected values were computed exactly and rounded once.
; RUN: waveloom compile %s --emit asm | FileCheck %s
; CHECK-COUNT-2: v_pk_fma_f16
; RUN: waveloom run %s --launch %S/Inputs/packed.launch.json --verify-each
; RUN: waveloom run %s --launch %S/Inputs/packed.launch.json --target gfx90a
; RUN: waveloom run %s --launch %S/Inputs/packed.launch.json --target gfx906
; RUN: waveloom run %s --launch %S/Inputs/packed.launch.json --on interpreter
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [2 x <3 x half>], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load <3 x half>, ptr addrspace(1) %a.at
  %b.at = getelementptr [2 x <3 x half>], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load <3 x half>, ptr addrspace(1) %b.at
  %difference = fsub <3 x half> %a, %b
  %turned = shufflevector <3 x half> %a, <3 x half> %b, <3 x i32> <i32 1, i32 5, i32 0>
  %negated = fneg <3 x half> %turned
  %fused = call <3 x half> @llvm.fma.v3f16(<3 x half> %negated, <3 x half> %b, <3 x half> splat (half 1.0))
  %quotient = fdiv <3 x half> %a, %b
  %difference.at = getelementptr [4 x <3 x half>], ptr addrspace(1) %out, i32 %id, i32 0
  store <3 x half> %difference, ptr addrspace(1) %difference.at
  %turned.at = getelementptr [4 x <3 x half>], ptr addrspace(1) %out, i32 %id, i32 1
  store <3 x half> %turned, ptr addrspace(1) %turned.at
  %fused.at = getelementptr [4 x <3 x half>], ptr addrspace(1) %out, i32 %id, i32 2
  store <3 x half> %fused, ptr addrspace(1) %fused.at
  %quotient.at = getelementptr [4 x <3 x half>], ptr addrspace(1) %out, i32 %id, i32 3
  store <3 x half> %quotient, ptr addrspace(1) %quotient.at
  ret void
}
