; Loads WIDTH floats, and holds them across a loop. Tests fill in the capitals.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @NAME(ptr addrspace(1) %state, ptr addrspace(1) %work, i32 %count) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <WIDTH x float>, ptr addrspace(1) %state, i32 %id
  %held = load <WIDTH x float>, ptr addrspace(1) %own, align 16
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %turn, ptr addrspace(1) %work
  %next = add i32 %turn, 1
  %goes_on = icmp slt i32 %next, %count
  br i1 %goes_on, label %loop, label %done
done:
  store <WIDTH x float> %held, ptr addrspace(1) %own, align 16
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

attributes #0 = { "amdgpu-flat-work-group-size"="1,256" }
