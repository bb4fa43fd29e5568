; Each shape: how many branches are left, what the remarks say, and the same results as without the pass.
; RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(merge-cfg))' | FileCheck %s --implicit-check-not cond_br
; RUN: waveloom compile %s --remarks --verify-each -o %t.hsaco 2>&1 | FileCheck %s --check-prefix REMARK
; RUN: waveloom compile %s --disable-pass merge-cfg -o %t.plain.hsaco
; RUN: waveloom diff %t.plain.hsaco %t.hsaco
target triple = "amdgcn-amd-amdhsa"

; A: what lies between two divergent branches moves out of the way, as it touches other bytes than the arms.
; CHECK-LABEL: @moved(
; CHECK-COUNT-1: cfg.cond_br
; REMARK: remark: merge-cfg: merged with the divergent branch at line {{[0-9]+}}, moving 1 ops
define amdgpu_kernel void @moved(ptr addrspace(1) noalias %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %c = icmp ult i32 %id, %n
  br i1 %c, label %arm0, label %join0
arm0:
  %p0 = getelementptr i32, ptr addrspace(1) %slot, i32 0
  store i32 1, ptr addrspace(1) %p0
  br label %join0
join0:
  store i32 %n, ptr addrspace(1) %slot
  br i1 %c, label %arm1, label %join1
arm1:
  %p1 = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 2, ptr addrspace(1) %p1
  br label %join1
join1:
  ret void
}

; A: a load that the first arm may write and the second reads would run twice.
; CHECK-LABEL: @dependent(
; CHECK-COUNT-2: cfg.cond_br
; REMARK: remark: merge-cfg: not merged: the work between them would run twice
define amdgpu_kernel void @dependent(ptr addrspace(1) noalias %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %c = icmp ult i32 %id, %n
  br i1 %c, label %arm0, label %join0
arm0:
  %p0 = getelementptr i32, ptr addrspace(1) %slot, i32 0
  store i32 1, ptr addrspace(1) %p0
  br label %join0
join0:
  %x = load i32, ptr addrspace(1) %slot
  br i1 %c, label %arm1, label %join1
arm1:
  %p1 = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 %x, ptr addrspace(1) %p1
  br label %join1
join1:
  %p2 = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 %x, ptr addrspace(1) %p2
  ret void
}

; B: a whole region is copied for a uniform condition. Its own branch then stands twice.
; CHECK-LABEL: @region(
; CHECK-COUNT-3: cfg.cond_br
; REMARK: remark: merge-cfg: merged with the uniform branch
define amdgpu_kernel void @region(ptr addrspace(1) noalias %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %c = icmp ult i32 %n, 9
  br i1 %c, label %arm0, label %join0
arm0:
  %p0 = getelementptr i32, ptr addrspace(1) %slot, i32 0
  store i32 1, ptr addrspace(1) %p0
  br label %join0
join0:
  %d = icmp ult i32 %id, 5
  br i1 %d, label %arm1, label %join1
arm1:
  %p1 = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 2, ptr addrspace(1) %p1
  br label %join1
join1:
  br i1 %c, label %arm2, label %join2
arm2:
  %p2 = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 3, ptr addrspace(1) %p2
  br label %join2
join2:
  ret void
}

; C: the uniform half of four guards is tested once.
; CHECK-LABEL: @guards(
; CHECK-COUNT-5: cfg.cond_br
; REMARK: remark: merge-cfg: the half that this condition shares with the next 3 is tested once
define amdgpu_kernel void @guards(ptr addrspace(1) noalias %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %r = icmp ult i32 %n, 900
  %b0 = and i32 %id, 1
  %c0 = icmp ne i32 %b0, 0
  %g0 = select i1 %c0, i1 %r, i1 false
  br i1 %g0, label %arm0, label %join0
arm0:
  %p0 = getelementptr i32, ptr addrspace(1) %slot, i32 0
  store i32 1, ptr addrspace(1) %p0
  br label %join0
join0:
  %b1 = and i32 %id, 2
  %c1 = icmp ne i32 %b1, 0
  %g1 = select i1 %c1, i1 %r, i1 false
  br i1 %g1, label %arm1, label %join1
arm1:
  %p1 = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 2, ptr addrspace(1) %p1
  br label %join1
join1:
  %b2 = and i32 %id, 4
  %c2 = icmp ne i32 %b2, 0
  %g2 = select i1 %c2, i1 %r, i1 false
  br i1 %g2, label %arm2, label %join2
arm2:
  %p2 = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 3, ptr addrspace(1) %p2
  br label %join2
join2:
  %b3 = and i32 %id, 8
  %c3 = icmp ne i32 %b3, 0
  %g3 = select i1 %c3, i1 %r, i1 false
  br i1 %g3, label %arm3, label %join3
arm3:
  %p3 = getelementptr i32, ptr addrspace(1) %slot, i32 3
  store i32 4, ptr addrspace(1) %p3
  br label %join3
join3:
  ret void
}

; D: a barrier is copied under a condition that the whole group agrees on.
; CHECK-LABEL: @barrier(
; CHECK-COUNT-1: cfg.cond_br
; REMARK: remark: merge-cfg: merged with the uniform branch
define amdgpu_kernel void @barrier(ptr addrspace(1) noalias %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %c = icmp ult i32 %n, 9
  br i1 %c, label %arm0, label %join0
arm0:
  %p0 = getelementptr i32, ptr addrspace(1) %slot, i32 0
  store i32 1, ptr addrspace(1) %p0
  br label %join0
join0:
  call void @llvm.amdgcn.s.barrier()
  br i1 %c, label %arm1, label %join1
arm1:
  %p1 = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 2, ptr addrspace(1) %p1
  br label %join1
join1:
  ret void
}

; D: not under one that only each wave agrees on.
; CHECK-LABEL: @barrier_by_wave(
; CHECK-COUNT-2: cfg.cond_br
; REMARK: remark: merge-cfg: not merged: a barrier would be copied
define amdgpu_kernel void @barrier_by_wave(ptr addrspace(1) noalias %out, i32 %n) !reqd_work_group_size !0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %c = icmp ult i32 %id, 64
  br i1 %c, label %arm0, label %join0
arm0:
  %p0 = getelementptr i32, ptr addrspace(1) %slot, i32 0
  store i32 1, ptr addrspace(1) %p0
  br label %join0
join0:
  call void @llvm.amdgcn.s.barrier()
  br i1 %c, label %arm1, label %join1
arm1:
  %p1 = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 2, ptr addrspace(1) %p1
  br label %join1
join1:
  ret void
}

; D: which is enough for a wave operation.
; CHECK-LABEL: @ballot_by_wave(
; CHECK-COUNT-1: cfg.cond_br
; REMARK: remark: merge-cfg: merged with the uniform branch
define amdgpu_kernel void @ballot_by_wave(ptr addrspace(1) noalias %out, i32 %n) !reqd_work_group_size !0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %c = icmp ult i32 %id, 64
  br i1 %c, label %arm0, label %join0
arm0:
  %p0 = getelementptr i32, ptr addrspace(1) %slot, i32 0
  store i32 1, ptr addrspace(1) %p0
  br label %join0
join0:
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)
  br i1 %c, label %arm1, label %join1
arm1:
  %p1 = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 %first, ptr addrspace(1) %p1
  br label %join1
join1:
  ret void
}

; E: below 5 is below 10, and not 7. It says nothing about 3.
; CHECK-LABEL: @implied(
; CHECK-COUNT-2: cfg.cond_br
; REMARK: remark: merge-cfg: removed: the branches above make the condition true
; REMARK: remark: merge-cfg: removed: the branches above make the condition false
define amdgpu_kernel void @implied(ptr addrspace(1) noalias %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %c = icmp ult i32 %id, 5
  br i1 %c, label %small, label %done
small:
  %d = icmp ugt i32 10, %id
  br i1 %d, label %arm0, label %join0
arm0:
  %p0 = getelementptr i32, ptr addrspace(1) %slot, i32 0
  store i32 1, ptr addrspace(1) %p0
  br label %join0
join0:
  %e = icmp eq i32 %id, 7
  br i1 %e, label %arm1, label %join1
arm1:
  %p1 = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 2, ptr addrspace(1) %p1
  br label %join1
join1:
  %f = icmp ult i32 %id, 3
  br i1 %f, label %arm2, label %join2
arm2:
  %p2 = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 3, ptr addrspace(1) %p2
  br label %join2
join2:
  br label %done
done:
  ret void
}

; E: a float that is not below another may still be NaN.
; CHECK-LABEL: @nan(
; CHECK-COUNT-2: cfg.cond_br
define amdgpu_kernel void @nan(ptr addrspace(1) noalias %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %x = bitcast i32 %n to float
  %c = fcmp olt float %x, 1.0
  br i1 %c, label %done, label %not_below
not_below:
  %d = fcmp oge float %x, 1.0
  br i1 %d, label %arm0, label %join0
arm0:
  %p0 = getelementptr i32, ptr addrspace(1) %slot, i32 0
  store i32 1, ptr addrspace(1) %p0
  br label %join0
join0:
  br label %done
done:
  ret void
}

; E: a uniform condition leaves its loop.
; CHECK-LABEL: @loop(
; CHECK-COUNT-3: cfg.cond_br
; REMARK: remark: merge-cfg: unswitched: this uniform condition is tested before two copies of its loop
define amdgpu_kernel void @loop(ptr addrspace(1) noalias %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %c = icmp ult i32 %n, 900
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %join0 ]
  br i1 %c, label %arm0, label %join0
arm0:
  %p0 = getelementptr i32, ptr addrspace(1) %slot, i32 0
  store i32 %i, ptr addrspace(1) %p0
  br label %join0
join0:
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 4
  br i1 %again, label %loop, label %done
done:
  %p1 = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 %next, ptr addrspace(1) %p1
  ret void
}

; E: and the divergent guards that it stands under, each of which is then there twice.
; CHECK-LABEL: @depths(
; CHECK-COUNT-7: cfg.cond_br
; REMARK: remark: merge-cfg: unswitched: 3 branches on this uniform condition become one
define amdgpu_kernel void @depths(ptr addrspace(1) noalias %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %u = icmp ult i32 %n, 900
  br label %top
top:
  %b0 = and i32 %id, 1
  %c0 = icmp ne i32 %b0, 0
  br i1 %c0, label %in0, label %out0
in0:
  br i1 %u, label %arm0, label %join0
arm0:
  %p0 = getelementptr i32, ptr addrspace(1) %slot, i32 0
  store i32 1, ptr addrspace(1) %p0
  br label %join0
join0:
  %p3 = getelementptr i32, ptr addrspace(1) %slot, i32 3
  store i32 %n, ptr addrspace(1) %p3
  br label %out0
out0:
  %b1 = and i32 %id, 2
  %c1 = icmp ne i32 %b1, 0
  br i1 %c1, label %in1, label %out1
in1:
  br i1 %u, label %arm1, label %join1
arm1:
  %p1 = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 2, ptr addrspace(1) %p1
  br label %join1
join1:
  %p4 = getelementptr i32, ptr addrspace(1) %slot, i32 4
  store i32 %n, ptr addrspace(1) %p4
  br label %out1
out1:
  %b2 = and i32 %id, 4
  %c2 = icmp ne i32 %b2, 0
  br i1 %c2, label %in2, label %out2
in2:
  br i1 %u, label %arm2, label %join2
arm2:
  %p2 = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 3, ptr addrspace(1) %p2
  br label %join2
join2:
  %p5 = getelementptr i32, ptr addrspace(1) %slot, i32 5
  store i32 %n, ptr addrspace(1) %p5
  br label %out2
out2:
  ret void
}

!0 = !{i32 128, i32 1, i32 1}
