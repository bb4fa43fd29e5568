define amdgpu_kernel void @double(ptr addrspace(1) %buffer) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %buffer, i32 %id
  %old = load i32, ptr addrspace(1) %at, align 4
  %new = add i32 %old, %old
  store i32 %new, ptr addrspace(1) %at, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
