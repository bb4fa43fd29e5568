; Every use of a frozen value sees the same bits, also where only one of its halves was poison.
; RUN: waveloom run %s --launch %S/freeze-half-poison.launch.json
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %other) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %half = insertelement <2 x i32> poison, i32 %id, i32 0
  %bits = bitcast <2 x i32> %half to i64
  %frozen = freeze i64 %bits
  %sum = add i64 %other, %frozen
  %again = sub i64 %sum, %frozen
  store i64 %again, ptr addrspace(1) %out
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
