; Intrinsics on integers of more than 64 bits, at a width that fills neither half.
; RUN: waveloom run %s --launch %S/wide-intrinsics.launch.json
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %both = load <2 x i128>, ptr addrspace(1) %in
  %cut = trunc <2 x i128> %both to <2 x i100>
  %a = extractelement <2 x i100> %cut, i32 0
  %b = extractelement <2 x i100> %cut, i32 1
  %r0 = call i100 @llvm.smin.i100(i100 %a, i100 %b)
  %w0 = zext i100 %r0 to i128
  %p0 = getelementptr i128, ptr addrspace(1) %out, i32 0
  store i128 %w0, ptr addrspace(1) %p0
  %r1 = call i100 @llvm.umin.i100(i100 %a, i100 %b)
  %w1 = zext i100 %r1 to i128
  %p1 = getelementptr i128, ptr addrspace(1) %out, i32 1
  store i128 %w1, ptr addrspace(1) %p1
  %r2 = call i100 @llvm.ssub.sat.i100(i100 %a, i100 %b)
  %w2 = zext i100 %r2 to i128
  %p2 = getelementptr i128, ptr addrspace(1) %out, i32 2
  store i128 %w2, ptr addrspace(1) %p2
  %r3 = call i100 @llvm.usub.sat.i100(i100 %a, i100 %b)
  %w3 = zext i100 %r3 to i128
  %p3 = getelementptr i128, ptr addrspace(1) %out, i32 3
  store i128 %w3, ptr addrspace(1) %p3
  %r4 = call i100 @llvm.ctpop.i100(i100 %a)
  %w4 = zext i100 %r4 to i128
  %p4 = getelementptr i128, ptr addrspace(1) %out, i32 4
  store i128 %w4, ptr addrspace(1) %p4
  %r5 = call i100 @llvm.bitreverse.i100(i100 %a)
  %w5 = zext i100 %r5 to i128
  %p5 = getelementptr i128, ptr addrspace(1) %out, i32 5
  store i128 %w5, ptr addrspace(1) %p5
  %r6 = call i100 @llvm.fshl.i100(i100 %a, i100 %b, i100 %b)
  %w6 = zext i100 %r6 to i128
  %p6 = getelementptr i128, ptr addrspace(1) %out, i32 6
  store i128 %w6, ptr addrspace(1) %p6
  ret void
}

declare i100 @llvm.smin.i100(i100, i100)
declare i100 @llvm.umin.i100(i100, i100)
declare i100 @llvm.ssub.sat.i100(i100, i100)
declare i100 @llvm.usub.sat.i100(i100, i100)
declare i100 @llvm.ctpop.i100(i100)
declare i100 @llvm.bitreverse.i100(i100)
declare i100 @llvm.fshl.i100(i100, i100, i100)
