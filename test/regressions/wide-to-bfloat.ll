; An i128 rounds once on its way to a bf16: a tie goes to even, and the lowest bit is enough to break it.
; RUN: waveloom run %s --launch %S/wide-to-bfloat.launch.json
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %integers = load <3 x i128>, ptr addrspace(1) %in, align 16
  %floats = sitofp <3 x i128> %integers to <3 x bfloat>
  store <3 x bfloat> %floats, ptr addrspace(1) %out
  ret void
}
