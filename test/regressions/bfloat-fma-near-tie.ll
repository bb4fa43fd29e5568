; RUN: waveloom run %s --launch %S/bfloat-fma-near-tie.launch.json
; RUN: waveloom run %s --launch %S/bfloat-fma-near-tie.launch.json --on interpreter

; Each product is a tie, and each addend is about an ulp of it as an f64, or less. The results were rounded from exact fractions.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %rows) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at_a = getelementptr [3 x bfloat], ptr addrspace(1) %rows, i32 %id
  %at_b = getelementptr bfloat, ptr addrspace(1) %at_a, i32 1
  %at_c = getelementptr bfloat, ptr addrspace(1) %at_a, i32 2
  %a = load bfloat, ptr addrspace(1) %at_a
  %b = load bfloat, ptr addrspace(1) %at_b
  %c = load bfloat, ptr addrspace(1) %at_c
  %sum = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)
  store bfloat %sum, ptr addrspace(1) %at_a
  ret void
}
