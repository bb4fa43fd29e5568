; An exponent so small that half of it is 0 is not odd, so the power of -0 or -inf is positive.
;
; RUN: waveloom run %s --launch %S/Inputs/tiny-powers.launch.json

define amdgpu_kernel void @k(ptr addrspace(1) %bases, ptr addrspace(1) %exponents) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at_x = getelementptr float, ptr addrspace(1) %bases, i32 %id
  %at_y = getelementptr float, ptr addrspace(1) %exponents, i32 %id
  %x = load float, ptr addrspace(1) %at_x
  %y = load float, ptr addrspace(1) %at_y
  %power = call float @llvm.pow.f32(float %x, float %y)
  store float %power, ptr addrspace(1) %at_x
  ret void
}
