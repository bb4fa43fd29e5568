; RUN: waveloom run %s --launch %S/noclobber-after-barrier.launch.json
; RUN: waveloom run %s --launch %S/noclobber-after-barrier.launch.json --on interpreter

; clang marks this load, since the work-item's own store is elsewhere. But its neighbour's is there.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @shift(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %old = load i32, ptr addrspace(1) %own, !amdgpu.noclobber !0
  %new = mul i32 %old, 3
  store i32 %new, ptr addrspace(1) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %next = getelementptr i8, ptr addrspace(1) %own, i64 4
  %seen = load i32, ptr addrspace(1) %next, !amdgpu.noclobber !0
  %result = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %seen, ptr addrspace(1) %result
  ret void
}

!0 = !{}
