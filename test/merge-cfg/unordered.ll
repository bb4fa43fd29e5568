; RUN: waveloom run %s --launch %S/Inputs/unordered.launch.json

; An unordered comparison that holds does not decide whether there is a NaN.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr addrspace(1) %in, i32 %id
  %x = load float, ptr addrspace(1) %at
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %above = fcmp ugt float %x, 1.0
  br i1 %above, label %test, label %next
test:
  store volatile i32 1, ptr addrspace(1) %own
  %is_nan = fcmp uno float %x, 1.0
  br i1 %is_nan, label %nan, label %next
nan:
  store volatile i32 2, ptr addrspace(1) %own
  br label %next
next:
  %not_below = fcmp uge float %x, 1.0
  br i1 %not_below, label %end, label %again
again:
  store volatile i32 3, ptr addrspace(1) %own
  %below = fcmp olt float %x, 1.0
  br i1 %below, label %less, label %end
less:
  store volatile i32 4, ptr addrspace(1) %own
  br label %end
end:
  ret void
}
