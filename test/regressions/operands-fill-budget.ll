; RUN: waveloom run %s --launch %S/operands-fill-budget.launch.json --max-vgprs 6

; The operands of the `fma` take all six registers, and are needed again. Its result must go where one of them was.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %rows) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at_a = getelementptr [3 x double], ptr addrspace(1) %rows, i32 %id
  %at_b = getelementptr double, ptr addrspace(1) %at_a, i32 1
  %at_c = getelementptr double, ptr addrspace(1) %at_a, i32 2
  %a = load double, ptr addrspace(1) %at_a
  %b = load double, ptr addrspace(1) %at_b
  %c = load double, ptr addrspace(1) %at_c
  %sum = call double @llvm.fma.f64(double %a, double %b, double %c)
  %less_a = fsub double %sum, %a
  %less_b = fsub double %sum, %b
  %less_c = fsub double %sum, %c
  store double %less_a, ptr addrspace(1) %at_a
  store double %less_b, ptr addrspace(1) %at_b
  store double %less_c, ptr addrspace(1) %at_c
  ret void
}
