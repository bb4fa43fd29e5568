; Offsets into a promoted array wrap at 32 bits, as private addresses do.
; RUN: waveloom run %s --launch %S/alloca-offset-wraps.launch.json --on interpreter
; RUN: waveloom run %s --launch %S/alloca-offset-wraps.launch.json
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %index, i32 %huge) {
  %array = alloca [4 x i32], align 16, addrspace(5)
  store <4 x i32> <i32 10, i32 11, i32 12, i32 13>, ptr addrspace(5) %array
  %away = getelementptr i8, ptr addrspace(5) %array, i32 -2147483644
  %indexed = getelementptr i32, ptr addrspace(5) %away, i32 %index
  %back = getelementptr i8, ptr addrspace(5) %indexed, i32 -2147483648
  %first = load i32, ptr addrspace(5) %back
  %around = getelementptr i32, ptr addrspace(5) %array, i32 %huge
  %second = load i32, ptr addrspace(5) %around
  store i32 %first, ptr addrspace(1) %out
  %next = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %second, ptr addrspace(1) %next
  ret void
}
