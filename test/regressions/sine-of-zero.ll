; The sine of a zero has its sign.
; RUN: waveloom run %s --launch %S/sine-of-zero.launch.json
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %zero) {
  %minus = fneg float %zero
  %first = insertelement <2 x float> poison, float %minus, i32 0
  %angles = insertelement <2 x float> %first, float %zero, i32 1
  %sines = call <2 x float> @llvm.sin.v2f32(<2 x float> %angles)
  store <2 x float> %sines, ptr addrspace(1) %out, align 4
  ret void
}

declare <2 x float> @llvm.sin.v2f32(<2 x float>)
