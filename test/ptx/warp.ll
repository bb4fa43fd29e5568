; Shuffles within segments of 8 lanes, votes and a barrier, in two warps. The expected values follow CUDA's manual.
; RUN: waveloom run %s --launch %S/Inputs/warp.launch.json --verify-each
; RUN: waveloom compile %s -o - | FileCheck %s
; CHECK:      shfl.sync.up.b32 {{.*}}, 3, 6144, -1;
; CHECK:      vote.sync.ballot.b32
; CHECK:      bar.warp.sync -1;
; CHECK-NOT:  fence
; CHECK:      bar.sync 0;
; CHECK-NOT:  fence

target triple = "nvptx64-nvidia-cuda"

@exchange = internal addrspace(3) global [64 x i32] undef

define ptx_kernel void @warp(ptr %out) {
  %me = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %up = call i32 @llvm.nvvm.shfl.sync.up.i32(i32 -1, i32 %me, i32 3, i32 6144)
  %down = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %me, i32 3, i32 6175)
  %across = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %me, i32 5, i32 6175)
  %picked = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %me, i32 10, i32 6175)
  %rest = urem i32 %me, 3
  %divides = icmp eq i32 %rest, 0
  %ballot = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %divides)
  %is_early = icmp ult i32 %me, 40
  %all = call i1 @llvm.nvvm.vote.all.sync(i32 -1, i1 %is_early)
  %is_late = xor i1 %is_early, true
  %any = call i1 @llvm.nvvm.vote.any.sync(i32 -1, i1 %is_late)
  %one = zext i1 %all to i32
  %votes = select i1 %any, i32 2, i32 %one
  %below = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %mine = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @exchange to ptr), i32 %me
  store i32 %me, ptr %mine
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %mirror = sub i32 63, %me
  %theirs = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @exchange to ptr), i32 %mirror
  %other = load i32, ptr %theirs

  %v0 = insertelement <8 x i32> poison, i32 %up, i32 0
  %v1 = insertelement <8 x i32> %v0, i32 %down, i32 1
  %v2 = insertelement <8 x i32> %v1, i32 %across, i32 2
  %v3 = insertelement <8 x i32> %v2, i32 %picked, i32 3
  %v4 = insertelement <8 x i32> %v3, i32 %ballot, i32 4
  %v5 = insertelement <8 x i32> %v4, i32 %votes, i32 5
  %v6 = insertelement <8 x i32> %v5, i32 %below, i32 6
  %v7 = insertelement <8 x i32> %v6, i32 %other, i32 7
  %place = getelementptr <8 x i32>, ptr %out, i32 %me
  store <8 x i32> %v7, ptr %place
  ret void
}
