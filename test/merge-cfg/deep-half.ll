; RUN: waveloom run %s --launch %S/Inputs/deep-half.launch.json

; The known part lies too deep to be seen from the whole condition, but not from its half, which must not be dropped.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %a, i32 %b) {
  %known = icmp eq i32 %a, 0
  br i1 %known, label %inside, label %end
inside:
  store volatile i32 2, ptr addrspace(1) %out
  %b1 = icmp eq i32 %b, 11
  %b2 = icmp eq i32 %b, 23
  %b3 = icmp eq i32 %b, 37
  %b4 = icmp eq i32 %b, 41
  %or1 = or i1 %known, %b1
  %or2 = or i1 %or1, %b2
  %or3 = or i1 %or2, %b3
  %or4 = or i1 %or3, %b4
  br i1 %or4, label %right, label %end
right:
  store volatile i32 1, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
