; RUN: waveloom run %s --launch %S/odd-tuple-fills-budget.launch.json --max-vgprs 5

; Three words and their address fit five registers only if the address comes first, since both start at an even one.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %rows, i64 %stride) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %id to i64
  %offset = mul i64 %wide, %stride
  %row = getelementptr i8, ptr addrspace(1) %rows, i64 %offset
  %words = load <3 x i32>, ptr addrspace(1) %row, align 4
  %turned = shufflevector <3 x i32> %words, <3 x i32> poison, <3 x i32> <i32 2, i32 0, i32 1>
  store <3 x i32> %turned, ptr addrspace(1) %row, align 4
  ret void
}
