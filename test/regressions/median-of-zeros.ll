; A median orders -0 below 0, wherever the zeros stand.
; RUN: waveloom run %s --launch %S/median-of-zeros.launch.json --on interpreter
; RUN: waveloom run %s --launch %S/median-of-zeros.launch.json
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %zero) {
  %minus = fneg float %zero
  %a = call float @llvm.amdgcn.fmed3.f32(float %minus, float %minus, float %zero)
  %b = call float @llvm.amdgcn.fmed3.f32(float %zero, float %minus, float %zero)
  %c = call float @llvm.amdgcn.fmed3.f32(float %minus, float %zero, float -1.0)
  %first = insertelement <3 x float> poison, float %a, i32 0
  %second = insertelement <3 x float> %first, float %b, i32 1
  %all = insertelement <3 x float> %second, float %c, i32 2
  store <3 x float> %all, ptr addrspace(1) %out, align 4
  ret void
}

declare float @llvm.amdgcn.fmed3.f32(float, float, float)
