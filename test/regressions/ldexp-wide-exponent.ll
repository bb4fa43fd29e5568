; An exponent of more than 32 bits saturates.
; RUN: waveloom run %s --launch %S/ldexp-wide-exponent.launch.json
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <4 x i64> %exponents) {
  %scaled = call <4 x float> @llvm.ldexp.v4f32.v4i64(<4 x float> splat (float 1.0), <4 x i64> %exponents)
  store <4 x float> %scaled, ptr addrspace(1) %out
  ret void
}

declare <4 x float> @llvm.ldexp.v4f32.v4i64(<4 x float>, <4 x i64>)
