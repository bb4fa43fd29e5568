; Integers of more than 64 bits. The expected values are those of Python's integers.
; RUN: waveloom run %s --launch %S/Inputs/wide.launch.json --verify-each
; RUN: waveloom run %s --launch %S/Inputs/wide.launch.json --target gfx90a
; RUN: waveloom run %s --launch %S/Inputs/wide.launch.json --target gfx906
; RUN: waveloom run %s --launch %S/Inputs/wide.launch.json --on interpreter
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [2 x i128], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load i128, ptr addrspace(1) %a.at
  %b.at = getelementptr [2 x i128], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load i128, ptr addrspace(1) %b.at
  %udiv = udiv i128 %a, %b
  %srem = srem i128 %a, %b
  %mul = mul i128 %a, %b
  %n = and i128 %b, 127
  %ashr = ashr i128 %a, %n
  %fshl = call i128 @llvm.fshl.i128(i128 %a, i128 %b, i128 %b)
  %sat = call i128 @llvm.ssub.sat.i128(i128 %a, i128 %b)
  %ctlz = call i128 @llvm.ctlz.i128(i128 %a, i1 false)
  %half = ashr i128 %a, 1
  %f = sitofp i128 %half to double
  %back = fptosi double %f to i128
  %a70 = trunc i128 %a to i70
  %third = udiv i70 %a70, 3
  %odd = zext i70 %third to i128
  %udiv.at = getelementptr [9 x i128], ptr addrspace(1) %out, i32 %id, i32 0
  store i128 %udiv, ptr addrspace(1) %udiv.at
  %srem.at = getelementptr [9 x i128], ptr addrspace(1) %out, i32 %id, i32 1
  store i128 %srem, ptr addrspace(1) %srem.at
  %mul.at = getelementptr [9 x i128], ptr addrspace(1) %out, i32 %id, i32 2
  store i128 %mul, ptr addrspace(1) %mul.at
  %ashr.at = getelementptr [9 x i128], ptr addrspace(1) %out, i32 %id, i32 3
  store i128 %ashr, ptr addrspace(1) %ashr.at
  %fshl.at = getelementptr [9 x i128], ptr addrspace(1) %out, i32 %id, i32 4
  store i128 %fshl, ptr addrspace(1) %fshl.at
  %sat.at = getelementptr [9 x i128], ptr addrspace(1) %out, i32 %id, i32 5
  store i128 %sat, ptr addrspace(1) %sat.at
  %ctlz.at = getelementptr [9 x i128], ptr addrspace(1) %out, i32 %id, i32 6
  store i128 %ctlz, ptr addrspace(1) %ctlz.at
  %back.at = getelementptr [9 x i128], ptr addrspace(1) %out, i32 %id, i32 7
  store i128 %back, ptr addrspace(1) %back.at
  %odd.at = getelementptr [9 x i128], ptr addrspace(1) %out, i32 %id, i32 8
  store i128 %odd, ptr addrspace(1) %odd.at
  ret void
}
