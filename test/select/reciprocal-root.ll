; One over a root is contracted where both allow it. The expected values were computed to 60 digits.
; RUN: waveloom run %s --launch %S/Inputs/reciprocal-root.launch.json
; RUN: waveloom compile %s --emit asm | FileCheck %s --implicit-check-not v_div
; CHECK: v_rsq_f64
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr double, ptr addrspace(1) %p, i32 %id
  %x = load double, ptr addrspace(1) %at
  %root = call contract double @llvm.sqrt.f64(double %x)
  %inverse = fdiv contract double 1.0, %root
  store double %inverse, ptr addrspace(1) %at
  ret void
}
