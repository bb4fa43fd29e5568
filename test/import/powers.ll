; `pow` has the special cases of C's, and `exp10` is right to its ends. The values are those of the host's libm.
;
; RUN: waveloom run %s --launch %S/Inputs/powers.launch.json
; RUN: waveloom run %s --launch %S/Inputs/powers.launch.json --on interpreter

define amdgpu_kernel void @k(ptr addrspace(1) %bases, ptr addrspace(1) %exponents, ptr addrspace(1) %decades) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at_x = getelementptr float, ptr addrspace(1) %bases, i32 %id
  %at_y = getelementptr float, ptr addrspace(1) %exponents, i32 %id
  %at_z = getelementptr float, ptr addrspace(1) %decades, i32 %id
  %x = load float, ptr addrspace(1) %at_x
  %y = load float, ptr addrspace(1) %at_y
  %z = load float, ptr addrspace(1) %at_z
  %power = call float @llvm.pow.f32(float %x, float %y)
  %decade = call float @llvm.exp10.f32(float %z)
  store float %power, ptr addrspace(1) %at_x
  store float %decade, ptr addrspace(1) %at_z
  ret void
}
