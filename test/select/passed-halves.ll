; An argument that is passed as its low half, and is the same on both edges, still decides a uniform branch.
; RUN: waveloom compile %s --emit asm --verify-each --disable-pass merge-cfg --disable-pass meld | FileCheck %s
; CHECK: s_cbranch_scc
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p, i64 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_low = icmp ult i32 %id, 5
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %is_low)
  br i1 %is_low, label %first, label %second
first:
  store i32 1, ptr addrspace(1) %p
  br label %join
second:
  store i8 2, ptr addrspace(1) %p
  br label %join
join:
  %same = phi i64 [%mask, %first], [%mask, %second]
  %low = trunc i64 %same to i32
  %is_full = icmp eq i32 %low, 31
  br i1 %is_full, label %more, label %done
more:
  store i32 3, ptr addrspace(1) %p
  br label %done
done:
  ret void
}
