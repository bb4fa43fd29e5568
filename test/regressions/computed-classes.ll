; RUN: waveloom run %s --launch %S/computed-classes.launch.json
; RUN: waveloom run %s --launch %S/computed-classes.launch.json --on interpreter

; Unlike that of `is.fpclass`, this mask need not be a constant. Bits 2, 5 and 8 are for -inf, -0 and positive normals.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %numbers, ptr addrspace(1) %masks) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at_number = getelementptr float, ptr addrspace(1) %numbers, i32 %id
  %at_mask = getelementptr i32, ptr addrspace(1) %masks, i32 %id
  %number = load float, ptr addrspace(1) %at_number
  %mask = load i32, ptr addrspace(1) %at_mask
  %holds = call i1 @llvm.amdgcn.class.f32(float %number, i32 %mask)
  %result = zext i1 %holds to i32
  store i32 %result, ptr addrspace(1) %at_mask
  ret void
}
