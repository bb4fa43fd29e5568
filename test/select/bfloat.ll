; The expected values were computed with exact fractions and rounded once.
; RUN: waveloom run %s --launch %S/Inputs/bfloat.launch.json --verify-each
; RUN: waveloom run %s --launch %S/Inputs/bfloat.launch.json --target gfx90a
; RUN: waveloom run %s --launch %S/Inputs/bfloat.launch.json --target gfx906
; RUN: waveloom run %s --launch %S/Inputs/bfloat.launch.json --on interpreter
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [3 x bfloat], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load bfloat, ptr addrspace(1) %a.at
  %b.at = getelementptr [3 x bfloat], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load bfloat, ptr addrspace(1) %b.at
  %c.at = getelementptr [3 x bfloat], ptr addrspace(1) %in, i32 %id, i32 2
  %c = load bfloat, ptr addrspace(1) %c.at
  %sum = fadd bfloat %a, %b
  %quotient = fdiv bfloat %a, %b
  %fused = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)
  %negated = fneg bfloat %a
  %whole = fptosi bfloat %a to i64
  %large = mul i64 %whole, 1125899906842625
  %converted = sitofp i64 %large to bfloat
  %sum.at = getelementptr [5 x bfloat], ptr addrspace(1) %out, i32 %id, i32 0
  store bfloat %sum, ptr addrspace(1) %sum.at
  %quotient.at = getelementptr [5 x bfloat], ptr addrspace(1) %out, i32 %id, i32 1
  store bfloat %quotient, ptr addrspace(1) %quotient.at
  %fused.at = getelementptr [5 x bfloat], ptr addrspace(1) %out, i32 %id, i32 2
  store bfloat %fused, ptr addrspace(1) %fused.at
  %negated.at = getelementptr [5 x bfloat], ptr addrspace(1) %out, i32 %id, i32 3
  store bfloat %negated, ptr addrspace(1) %negated.at
  %converted.at = getelementptr [5 x bfloat], ptr addrspace(1) %out, i32 %id, i32 4
  store bfloat %converted, ptr addrspace(1) %converted.at
  ret void
}
