; The remainder is exact, however far apart the exponents are. The expected values are those of C's fmod.
; RUN: waveloom run %s --launch %S/Inputs/remainder.launch.json --verify-each
; RUN: waveloom run %s --launch %S/Inputs/remainder.launch.json --target gfx90a
; RUN: waveloom run %s --launch %S/Inputs/remainder.launch.json --target gfx906
; RUN: waveloom run %s --launch %S/Inputs/remainder.launch.json --on interpreter
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [2 x double], ptr addrspace(1) %in, i32 %id, i32 0
  %a = load double, ptr addrspace(1) %a.at
  %b.at = getelementptr [2 x double], ptr addrspace(1) %in, i32 %id, i32 1
  %b = load double, ptr addrspace(1) %b.at
  %rest = frem double %a, %b
  %x = fptrunc double %a to float
  %y = fptrunc double %b to float
  %r = frem float %x, %y
  %single = fpext float %r to double
  %rest.at = getelementptr [2 x double], ptr addrspace(1) %out, i32 %id, i32 0
  store double %rest, ptr addrspace(1) %rest.at
  %single.at = getelementptr [2 x double], ptr addrspace(1) %out, i32 %id, i32 1
  store double %single, ptr addrspace(1) %single.at
  ret void
}
