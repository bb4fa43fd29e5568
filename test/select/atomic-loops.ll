; The updates that take a compare-and-exchange loop, by 99 work-items. No result depends on their order.
; RUN: waveloom run %s --launch %S/Inputs/atomic-loops.launch.json --verify-each
; RUN: waveloom run %s --launch %S/Inputs/atomic-loops.launch.json --target gfx90a
; RUN: waveloom run %s --launch %S/Inputs/atomic-loops.launch.json --target gfx906
; RUN: waveloom run %s --launch %S/Inputs/atomic-loops.launch.json --on interpreter
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %bytes, ptr addrspace(1) %floats, ptr addrspace(1) %words) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = and i32 %id, 3
  %byte = getelementptr i8, ptr addrspace(1) %bytes, i32 %low
  %step = trunc i32 %low to i8
  atomicrmw add ptr addrspace(1) %byte, i8 %step syncscope("agent") monotonic
  %fifth = getelementptr i8, ptr addrspace(1) %bytes, i32 5
  cmpxchg ptr addrspace(1) %fifth, i8 7, i8 9 monotonic monotonic

  %x = uitofp i32 %id to float
  atomicrmw fsub ptr addrspace(1) %floats, float %x monotonic
  %most = getelementptr float, ptr addrspace(1) %floats, i32 1
  atomicrmw fmax ptr addrspace(1) %most, float %x seq_cst
  %sum = getelementptr float, ptr addrspace(1) %floats, i32 2
  atomicrmw fadd ptr addrspace(1) %sum, float %x syncscope("agent") monotonic

  atomicrmw udec_wrap ptr addrspace(1) %words, i32 6 monotonic
  %flipped = getelementptr i32, ptr addrspace(1) %words, i32 1
  atomicrmw nand ptr addrspace(1) %flipped, i32 -1 monotonic
  ret void
}
