; A store to a spill slot, and the reload from it, have the name of the value that they serve.
; RUN: waveloom compile -g %s --max-vgprs 8 --emit machine | FileCheck %s

; CHECK: gcn.scratch_store_dword {{.*}}loc("%first"(
; CHECK: gcn.scratch_load_dword {{.*}}loc("%first"(
define amdgpu_kernel void @k(ptr addrspace(1) %base) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %base, i32 %id
  %first = load volatile i32, ptr addrspace(1) %p
  %a = load volatile <3 x i32>, ptr addrspace(1) %p
  %b = load volatile <3 x i32>, ptr addrspace(1) %p
  %c = load volatile i32, ptr addrspace(1) %p
  store volatile i32 %c, ptr addrspace(1) %p
  store volatile <3 x i32> %a, ptr addrspace(1) %p
  store volatile <3 x i32> %b, ptr addrspace(1) %p
  store volatile i32 %first, ptr addrspace(1) %p
  ret void
}
