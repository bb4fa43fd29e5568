; RUN: waveloom run %s --launch %S/Inputs/frozen.launch.json --check-each

; A branch on frozen poison says nothing of the other half of an `or`, or of a comparison's operands.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %zero, i32 %too_far, float %nan, float %one) {
  %shifted = shl i32 1, %too_far
  %poison = icmp ugt i32 %shifted, %zero
  %is_zero = icmp eq i32 %zero, 0
  %either = or i1 %poison, %is_zero
  %first = freeze i1 %either
  br i1 %first, label %taken, label %half
half:
  br i1 %is_zero, label %taken, label %wrong
taken:
  store volatile i32 1, ptr addrspace(1) %out
  %less = fcmp nnan ult float %nan, %one
  %second = freeze i1 %less
  br i1 %second, label %end, label %relation
relation:
  %is_nan = fcmp uno float %nan, %one
  br i1 %is_nan, label %end, label %wrong
wrong:
  store volatile i32 2, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
