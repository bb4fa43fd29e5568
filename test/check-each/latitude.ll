; What the IR leaves open is no pass's fault. Each work-item has a row of 8 words, of which only the last is fixed.
; RUN: echo '{"kernel": "k", "grid": [2, 1, 1], "block": [66, 1, 1], "args": [{"type": "u32", "count": 1056}, {"type": "u32", "count": 1}, {"type": "f32", "count": 1}]}' > %t
; RUN: waveloom run %s --launch %t --check-each 2>&1 | FileCheck %s --implicit-check-not=warning
; CHECK: checked {{.*}} the kernel leaves {{[0-9]+}} more open

target triple = "amdgcn-amd-amdhsa"

@shared = addrspace(3) global [4 x i32] undef
@table = addrspace(4) constant [2 x i32] [i32 1, i32 2]

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %counter, ptr addrspace(1) %sum) {
  %private = alloca i32, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 66
  %id = add i32 %first, %lane

  ; A shift by too much is poison, and the hardware takes the count modulo 32.
  %count = add i32 %id, 32
  %poison = shl i32 1, %count
  %frozen = freeze i32 %poison
  %unwritten = load i32, ptr addrspace(5) %private
  %unshared = load i32, ptr addrspace(3) @shared
  %address = ptrtoint ptr addrspace(4) @table to i32
  %ticket = atomicrmw add ptr addrspace(1) %counter, i32 1 monotonic

  ; Which NaN this gives, and the order of the sum, are open too.
  %number = uitofp i32 %id to float
  %zero = fsub float %number, %number
  %nan = fdiv float %zero, %zero
  %bits = bitcast float %nan to i32
  %term = fdiv float %number, 7.0
  %old = atomicrmw fadd ptr addrspace(1) %sum, float %term monotonic

  %v0 = insertelement <8 x i32> poison, i32 %poison, i32 0
  %v1 = insertelement <8 x i32> %v0, i32 %frozen, i32 1
  %v2 = insertelement <8 x i32> %v1, i32 %unwritten, i32 2
  %v3 = insertelement <8 x i32> %v2, i32 %unshared, i32 3
  %v4 = insertelement <8 x i32> %v3, i32 %address, i32 4
  %v5 = insertelement <8 x i32> %v4, i32 %ticket, i32 5
  %v6 = insertelement <8 x i32> %v5, i32 %bits, i32 6
  %v7 = insertelement <8 x i32> %v6, i32 %id, i32 7
  %row = getelementptr <8 x i32>, ptr addrspace(1) %out, i32 %id
  store <8 x i32> %v7, ptr addrspace(1) %row
  ret void
}
