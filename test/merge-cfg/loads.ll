; Rows of guarded loads: where the loads end up, what the remarks say, and the same results as without the pass.
; RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(merge-cfg))' | FileCheck %s --implicit-check-not cfg.load
; RUN: waveloom compile %s --remarks --verify-each -o %t.hsaco 2>&1 | FileCheck %s --check-prefix REMARK
; RUN: waveloom compile %s --disable-pass merge-cfg -o %t.plain.hsaco
; RUN: waveloom diff %t.plain.hsaco %t.hsaco
; RUN: waveloom opt %s --remarks --pass-pipeline='builtin.module(cfg.func(merge-cfg{loads=false}))' 2>&1 | not grep 'round trip'
target triple = "amdgcn-amd-amdhsa"

; The second load starts first, under its own condition.
; CHECK-LABEL: @row(
; CHECK: %[[B:.*]] = arith.cmpi ugt
; CHECK: cfg.cond_br %[[B]]
; CHECK-COUNT-2: cfg.load
; CHECK: cfg.store
; CHECK: cfg.cond_br %[[B]]
; CHECK: cfg.store
; REMARK: remark: merge-cfg: merged round trips: 1 of the loads
define amdgpu_kernel void @row(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(1) %slot
  br label %between
between:
  %b = icmp ugt i32 %id, 9
  br i1 %b, label %second, label %end
second:
  %p = getelementptr i32, ptr addrspace(1) %source, i32 1
  %y = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 %y, ptr addrspace(1) %to
  br label %end
end:
  ret void
}

; A store passes a load at another offset from the same index, even one that may wrap.
; CHECK-LABEL: @in_place(
; CHECK-COUNT-2: cfg.load
; CHECK-COUNT-2: cfg.store
; REMARK: remark: merge-cfg: merged round trips: 1 of the loads
define amdgpu_kernel void @in_place(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(1) %slot
  br label %between
between:
  %b = icmp ugt i32 %id, 9
  br i1 %b, label %second, label %end
second:
  %index = mul i32 %id, 4
  %next = add i32 %index, 2
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %next
  %y = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 %y, ptr addrspace(1) %to
  br label %end
end:
  ret void
}

; The store has its index from two arms that compute the same.
; CHECK-LABEL: @same_index(
; CHECK-COUNT-2: cfg.load
; CHECK-COUNT-2: cfg.store
; REMARK: remark: merge-cfg: merged round trips: 1 of the loads
define amdgpu_kernel void @same_index(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  %odd = trunc i32 %x to i1
  br i1 %odd, label %left, label %right
left:
  %l = shl i32 %id, 2
  br label %both
right:
  %r = mul i32 %id, 4
  br label %both
both:
  %own = phi i32 [ %l, %left ], [ %r, %right ]
  %here = getelementptr i32, ptr addrspace(1) %out, i32 %own
  store i32 %x, ptr addrspace(1) %here
  br label %between
between:
  %b = icmp ugt i32 %id, 9
  br i1 %b, label %second, label %end
second:
  %index = mul i32 %id, 4
  %next = add i32 %index, 2
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %next
  %y = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 %y, ptr addrspace(1) %to
  br label %end
end:
  ret void
}

; A guard that only picks a constant moves whole.
; CHECK-LABEL: @zero_filled(
; CHECK: cfg.cond_br
; CHECK: cfg.load
; CHECK: cfg.cond_br
; CHECK: cfg.load
; CHECK-NOT: cfg.cond_br
; CHECK-NOT: arith.select
; CHECK: cfg.return
; REMARK: remark: merge-cfg: merged round trips: 1 of the loads
define amdgpu_kernel void @zero_filled(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  br label %between
between:
  %x0 = phi i32 [ 0, %entry ], [ %x, %first ]
  store i32 %x0, ptr addrspace(1) %slot
  %b = icmp ugt i32 %id, 9
  br i1 %b, label %second, label %end
second:
  %p = getelementptr i32, ptr addrspace(1) %source, i32 1
  %y = load i32, ptr addrspace(1) %p
  br label %end
end:
  %y0 = phi i32 [ 5, %between ], [ %y, %second ]
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 %y0, ptr addrspace(1) %to
  ret void
}

; The inner condition is poison where the outer one fails, so a select joins them.
; CHECK-LABEL: @nested(
; CHECK: %[[BOTH:.*]] = arith.select
; CHECK: cfg.cond_br %[[BOTH]]
; CHECK-COUNT-2: cfg.load
; CHECK-COUNT-2: cfg.store
; REMARK: remark: merge-cfg: merged round trips: 1 of the loads
define amdgpu_kernel void @nested(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(1) %slot
  br label %between
between:
  %outer = icmp ult i32 %id, 32
  br i1 %outer, label %inner, label %end
inner:
  %bit = shl i32 1, %id
  %b = icmp ugt i32 %bit, 9
  br i1 %b, label %second, label %end
second:
  %p = getelementptr i32, ptr addrspace(1) %source, i32 1
  %y = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 %y, ptr addrspace(1) %to
  br label %end
end:
  ret void
}

; An address that the branch picks becomes a select, and its load needs no guard.
; CHECK-LABEL: @chosen(
; CHECK: arith.select
; CHECK: cfg.load
; CHECK: cfg.cond_br
; CHECK: cfg.load
; REMARK: remark: merge-cfg: merged round trips: 1 of the loads
define amdgpu_kernel void @chosen(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(1) %slot
  br label %between
between:
  %index = phi i32 [ 1, %entry ], [ 2, %first ]
  %p = getelementptr i32, ptr addrspace(1) %source, i32 %index
  %y = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store i32 %y, ptr addrspace(1) %to
  ret void
}

; The store may write what the second load reads.
; CHECK-LABEL: @overwritten(
; CHECK: cfg.load
; CHECK: cfg.store
; CHECK: cfg.load
; CHECK: cfg.store
; REMARK: remark: merge-cfg: round trip not merged: a store since the load before may write
define amdgpu_kernel void @overwritten(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(1) %slot
  br label %between
between:
  %b = icmp ugt i32 %id, 9
  br i1 %b, label %second, label %end
second:
  %p = getelementptr i32, ptr addrspace(1) %source, i32 0
  %y = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 %y, ptr addrspace(1) %to
  br label %end
end:
  ret void
}

; The second condition needs the first value.
; CHECK-LABEL: @dependent(
; CHECK: cfg.load
; CHECK: cfg.store
; CHECK: cfg.load
; CHECK: cfg.store
; REMARK: remark: merge-cfg: round trip not merged: its address or its condition depends on an earlier load
define amdgpu_kernel void @dependent(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(1) %slot
  br label %between
between:
  %x0 = phi i32 [ 0, %entry ], [ %x, %first ]
  %b = icmp ne i32 %x0, 1
  br i1 %b, label %second, label %end
second:
  %p = getelementptr i32, ptr addrspace(1) %source, i32 1
  %y = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 %y, ptr addrspace(1) %to
  br label %end
end:
  ret void
}

; Only the work-items of the arm may divide.
; CHECK-LABEL: @trapping(
; CHECK: cfg.load
; CHECK: cfg.store
; CHECK: cfg.load
; CHECK: cfg.store
; REMARK: remark: merge-cfg: round trip not merged: its address or its condition cannot be computed earlier
define amdgpu_kernel void @trapping(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(1) %slot
  br label %between
between:
  %b = icmp ugt i32 %id, 9
  br i1 %b, label %second, label %end
second:
  %index = udiv i32 20, %id
  %p = getelementptr i32, ptr addrspace(1) %source, i32 %index
  %y = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 %y, ptr addrspace(1) %to
  br label %end
end:
  ret void
}

; The arm needs the index too.
; CHECK-LABEL: @repeated(
; CHECK: cfg.load
; CHECK: cfg.store
; CHECK: cfg.load
; CHECK: cfg.store
; REMARK: remark: merge-cfg: round trip not merged: too much of its address would be computed twice
define amdgpu_kernel void @repeated(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(1) %slot
  br label %between
between:
  %b = icmp ugt i32 %id, 9
  br i1 %b, label %second, label %end
second:
  %half = lshr i32 %id, 1
  %index = and i32 %half, 3
  %p = getelementptr i32, ptr addrspace(1) %source, i32 %index
  %y = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 2
  %sum = add i32 %y, %index
  store i32 %sum, ptr addrspace(1) %to
  br label %end
end:
  ret void
}

; A wave often takes just one of two arms.
; CHECK-LABEL: @two_arms(
; CHECK: cfg.load
; CHECK: cfg.store
; CHECK: cfg.load
; CHECK: cfg.store
; CHECK: cfg.load
; REMARK: remark: merge-cfg: round trip not merged: the other arm loads too
define amdgpu_kernel void @two_arms(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(1) %slot
  br label %between
between:
  %b = icmp ugt i32 %id, 9
  br i1 %b, label %second, label %third
second:
  %index = add i32 0, 1
  %p = getelementptr i32, ptr addrspace(1) %source, i32 %index
  %y = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 %y, ptr addrspace(1) %to
  br label %end
third:
  %z = load i8, ptr addrspace(1) %source
  store volatile i8 %z, ptr addrspace(1) %slot
  br label %end
end:
  ret void
}

; No load passes a fence.
; CHECK-LABEL: @fenced(
; CHECK: cfg.load
; CHECK: cfg.store
; CHECK: cfg.load
; CHECK: cfg.store
; REMARK-NOT: round trip
define amdgpu_kernel void @fenced(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %source = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %id
  %a = icmp ult i32 %id, 40
  br i1 %a, label %first, label %between
first:
  %x = load i32, ptr addrspace(1) %source
  store i32 %x, ptr addrspace(1) %slot
  br label %between
between:
  fence syncscope("workgroup") acquire
  %b = icmp ugt i32 %id, 9
  br i1 %b, label %second, label %end
second:
  %p = getelementptr i32, ptr addrspace(1) %source, i32 1
  %y = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %slot, i32 2
  store i32 %y, ptr addrspace(1) %to
  br label %end
end:
  ret void
}
