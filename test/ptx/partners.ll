; A lane in the other arm waits for a shuffle or a vote, used or not. The active lanes can change at a barrier.
; RUN: waveloom compile %s -o %t.ptx --verify-each
; RUN: FileCheck %s < %t.ptx
; RUN: waveloom compile %s --emit dag | waveloom compile - -o - | diff - %t.ptx
; CHECK:         activemask.b32
; CHECK-COUNT-2: shfl.sync.idx.b32
; CHECK:         vote.sync.ballot.b32
; CHECK:         vote.sync.any.pred
; CHECK:         bar.warp.sync -1;
; CHECK:         activemask.b32

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @partners(ptr addrspace(1) %out, i32 %x, i1 %c) {
  %before = call i32 @llvm.nvvm.activemask()
  %first = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %x, i32 0, i32 31)
  %second = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %x, i32 0, i32 31)
  %ballot = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  %any = call i1 @llvm.nvvm.vote.any.sync(i32 -1, i1 %c)
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %after = call i32 @llvm.nvvm.activemask()
  %joined = xor i32 %before, %after
  store i32 %joined, ptr addrspace(1) %out
  ret void
}

declare i32 @llvm.nvvm.activemask()
declare i32 @llvm.nvvm.shfl.sync.idx.i32(i32, i32, i32, i32)
declare i32 @llvm.nvvm.vote.ballot.sync(i32, i1)
declare i1 @llvm.nvvm.vote.any.sync(i32, i1)
declare void @llvm.nvvm.bar.warp.sync(i32)
