; RUN: waveloom run %s --launch %S/dpp-not-sunk.launch.json
; RUN: waveloom run %s --launch %S/dpp-not-sunk.launch.json --on interpreter

; DPP reads other lanes, so it may not move into the arm that alone uses it.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @sunk(ptr addrspace(1) %o, ptr addrspace(1) %in, i32 %n) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %r = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %t, i32 273, i32 15, i32 15, i1 false)
  %c = trunc i32 %t to i1
  br i1 %c, label %a, label %e
a:
  %p = getelementptr i32, ptr addrspace(1) %o, i32 %t
  store i32 %r, ptr addrspace(1) %p
  br label %e
e:
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)
