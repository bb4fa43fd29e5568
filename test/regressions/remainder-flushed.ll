; The quotient rounds up to 3 and leaves a negative subnormal, which must not be flushed: the remainder is normal.
; RUN: waveloom run %s --launch %S/remainder-flushed.launch.json
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x, float %y) "denormal-fp-math-f32"="preserve-sign" {
  %rest = frem float %x, %y
  store float %rest, ptr addrspace(1) %out
  ret void
}
