; Packed arithmetic reads both words of a matrix result, which lanes wait with while another matrix instruction runs.
; RUN: waveloom run %s --launch %S/Inputs/packed-result.launch.json --target gfx90a --check-each
; RUN: waveloom run %s --launch %S/Inputs/packed-result.launch.json --target gfx942 --check-each
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, double %sum, i32 %count) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %kept = call double @llvm.amdgcn.mfma.f64.4x4x4f64(double 0.0, double 0.0, double %sum, i32 0, i32 0, i32 0)
  %takes_arm = icmp ult i32 %id, %count
  br i1 %takes_arm, label %arm, label %end
arm:
  %other = call double @llvm.amdgcn.mfma.f64.4x4x4f64(double 0.0, double 0.0, double 1.0, i32 0, i32 0, i32 0)
  store volatile double %other, ptr addrspace(1) %out
  br label %end
end:
  %words = bitcast double %kept to <2 x float>
  %twice = fadd <2 x float> %words, %words
  store <2 x float> %twice, ptr addrspace(1) %out
  ret void
}
