; A lane that nothing uses is poison, and must not decide the branch of the remainder's loop.
; RUN: waveloom run %s --launch %S/remainder-poison-lane.launch.json --check-each
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %o, float %x, float %y) {
  %a = insertelement <2 x float> poison, float %x, i32 0
  %b = insertelement <2 x float> poison, float %y, i32 0
  %r = frem <2 x float> %a, %b
  %e = extractelement <2 x float> %r, i32 0
  store float %e, ptr addrspace(1) %o
  ret void
}
