; RUN: awk '/^arm/ { for (i = 0; i < 40; i++) { line = $0; gsub(/THIS/, i, line); gsub(/NEXT/, i + 1, line); print line }; next } 1' %s > chain.ll
; RUN: waveloom compile chain.ll --emit asm -o - | FileCheck %s

; What only the last of 40 nested arms uses is made there, though an op takes only 16 steps down.
; CHECK-NOT: v_bfrev_b32
; CHECK-COUNT-40: global_load_dword
; CHECK: v_bfrev_b32
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %cells) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %cells, i32 %id
  %late = call i32 @llvm.bitreverse.i32(i32 %id)
  %is_first = icmp eq i32 %id, 0
  br i1 %is_first, label %end, label %arm0
armTHIS: %xTHIS = load volatile i32, ptr addrspace(1) %own  %cTHIS = icmp eq i32 %xTHIS, THIS  br i1 %cTHIS, label %end, label %armNEXT
  arm40:
  store i32 %late, ptr addrspace(1) %own
  br label %end
end:
  ret void
}
