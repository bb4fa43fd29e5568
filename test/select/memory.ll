; Addresses that share a base, and accesses that merge only where nothing that may alias them stands between.
; DEFINE: %{launch} =
; DEFINE: %{run} = waveloom run %s --launch %S/Inputs/%{launch}.launch.json
; DEFINE: %{compare} = %{run} --on interpreter --output %t.expected && \
; DEFINE:   %{run} --verify-each --output %t.found && cmp %t.expected %t.found && \
; DEFINE:   %{run} --target gfx906 --output %t.found && cmp %t.expected %t.found
; REDEFINE: %{launch} = memory.0
; RUN: %{compare}
; REDEFINE: %{launch} = memory.1
; RUN: %{compare}
; REDEFINE: %{launch} = memory.2
; RUN: %{compare}
; REDEFINE: %{launch} = memory.3
; RUN: %{compare}
; RUN: waveloom compile %s --emit asm | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; One multiplication serves both rows. An index that may wrap is no neighbour.
; CHECK-LABEL: rows:
; CHECK-DAG: global_load_dwordx3
; CHECK-DAG: global_load_dwordx2
; CHECK-DAG: global_load_dword {{v[0-9]+}},
; CHECK-DAG: global_store_dwordx4
; CHECK-DAG: global_store_short
; CHECK: s_endpgm
define amdgpu_kernel void @rows(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %all, i32 %width, i32 %left) {
  %y = call i32 @llvm.amdgcn.workitem.id.x()
  %out = getelementptr [5 x i32], ptr addrspace(1) %all, i32 %y
  %row = mul nsw i32 %y, %width
  %i = add nsw i32 %row, %left
  %i.back = add nsw i32 %i, -2
  %y.next = add nsw i32 %y, 1
  %row.next = mul nsw i32 %y.next, %width
  %j = add nsw i32 %row.next, %left
  %j.on = add nsw i32 %j, 1
  %j.wraps = add i32 %j, 2
  %a.at = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %a = load i32, ptr addrspace(1) %a.at
  %a.out.at = getelementptr i32, ptr addrspace(1) %out, i32 0
  store i32 %a, ptr addrspace(1) %a.out.at
  %b.at = getelementptr i32, ptr addrspace(1) %in, i32 %i.back
  %b = load i32, ptr addrspace(1) %b.at
  %b.out.at = getelementptr i32, ptr addrspace(1) %out, i32 2
  store i32 %b, ptr addrspace(1) %b.out.at
  %c.at = getelementptr i32, ptr addrspace(1) %in, i32 %j
  %c = load i32, ptr addrspace(1) %c.at
  %d.at = getelementptr i32, ptr addrspace(1) %in, i32 %j.on
  %d = load i32, ptr addrspace(1) %d.at
  %e.at = getelementptr i32, ptr addrspace(1) %in, i32 %j.wraps
  %e = load i32, ptr addrspace(1) %e.at
  %f = xor i32 %d, %e
  %c.out.at = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %c, ptr addrspace(1) %c.out.at
  %f.out.at = getelementptr i32, ptr addrspace(1) %out, i32 3
  store i32 %f, ptr addrspace(1) %f.out.at
  %low = trunc i32 %a to i8
  %high = trunc i32 %e to i8
  %high.out.at = getelementptr i8, ptr addrspace(1) %out, i32 17
  store i8 %high, ptr addrspace(1) %high.out.at
  %low.out.at = getelementptr i8, ptr addrspace(1) %out, i32 16
  store i8 %low, ptr addrspace(1) %low.out.at
  ret void
}

; `q` is `p` moved on by a word, which the compiler cannot know.
; CHECK-LABEL: aliases:
define amdgpu_kernel void @aliases(ptr addrspace(1) %all, i32 %one) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [8 x i32], ptr addrspace(1) %all, i32 %id
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %one
  %a.at = getelementptr i32, ptr addrspace(1) %p, i32 0
  %a = load i32, ptr addrspace(1) %a.at
  %hidden.at = getelementptr i32, ptr addrspace(1) %q, i32 0
  store i32 %a, ptr addrspace(1) %hidden.at
  %b.at = getelementptr i32, ptr addrspace(1) %p, i32 1
  %b = load i32, ptr addrspace(1) %b.at
  %first.at = getelementptr i32, ptr addrspace(1) %p, i32 2
  store i32 77, ptr addrspace(1) %first.at
  %seen.at = getelementptr i32, ptr addrspace(1) %q, i32 1
  %seen = load i32, ptr addrspace(1) %seen.at
  %second.at = getelementptr i32, ptr addrspace(1) %p, i32 3
  store i32 %b, ptr addrspace(1) %second.at
  %early.at = getelementptr i32, ptr addrspace(1) %p, i32 5
  store i32 %seen, ptr addrspace(1) %early.at
  %c.at = getelementptr i32, ptr addrspace(1) %p, i32 4
  %c = load i32, ptr addrspace(1) %c.at
  %late.at = getelementptr i32, ptr addrspace(1) %p, i32 6
  store i32 %c, ptr addrspace(1) %late.at
  %d.at = getelementptr i32, ptr addrspace(1) %p, i32 5
  %d = load i32, ptr addrspace(1) %d.at
  %again.at = getelementptr i32, ptr addrspace(1) %p, i32 6
  store i32 %d, ptr addrspace(1) %again.at
  %s.at = getelementptr i8, ptr addrspace(1) %p, i32 1
  %s = load i8, ptr addrspace(1) %s.at
  %t.at = getelementptr i8, ptr addrspace(1) %p, i32 2
  %t = load i8, ptr addrspace(1) %t.at
  %s.wide = sext i8 %s to i32
  %t.wide = zext i8 %t to i32
  %both = sub i32 %s.wide, %t.wide
  %last.at = getelementptr i32, ptr addrspace(1) %p, i32 7
  store i32 %both, ptr addrspace(1) %last.at
  ret void
}

@near = internal addrspace(3) global [256 x i32] undef, align 4
@far = internal addrspace(3) global [1024 x i32] undef, align 4

; A group of one wave needs no barrier, but its accesses keep their order across one.
; CHECK-LABEL: shared:
; CHECK-NOT: s_barrier
; CHECK-DAG: ds_write2_b32
; CHECK-DAG: ds_write2st64_b32
; CHECK-NOT: s_barrier
; CHECK: ds_read_b128
; CHECK: s_endpgm
define amdgpu_kernel void @shared(ptr addrspace(1) %all) "amdgpu-flat-work-group-size"="1,64" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %out = getelementptr [4 x i32], ptr addrspace(1) %all, i32 %id
  %p = getelementptr i32, ptr addrspace(3) @near, i32 %id
  %q = getelementptr i32, ptr addrspace(3) @far, i32 %id
  %square = mul i32 %id, %id
  %p0.at = getelementptr i32, ptr addrspace(3) %p, i32 0
  store i32 %id, ptr addrspace(3) %p0.at
  %q0.at = getelementptr i32, ptr addrspace(3) %q, i32 0
  store i32 %square, ptr addrspace(3) %q0.at
  %p1.at = getelementptr i32, ptr addrspace(3) %p, i32 8
  store i32 %square, ptr addrspace(3) %p1.at
  %q1.at = getelementptr i32, ptr addrspace(3) %q, i32 512
  store i32 %id, ptr addrspace(3) %q1.at
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %quad = and i32 %id, 4
  %r = getelementptr i32, ptr addrspace(3) @near, i32 %quad
  %r0.at = getelementptr i32, ptr addrspace(3) %r, i32 8
  %r0 = load i32, ptr addrspace(3) %r0.at
  %r1.at = getelementptr i32, ptr addrspace(3) %r, i32 9
  %r1 = load i32, ptr addrspace(3) %r1.at
  %r2.at = getelementptr i32, ptr addrspace(3) %r, i32 10
  %r2 = load i32, ptr addrspace(3) %r2.at
  %r3.at = getelementptr i32, ptr addrspace(3) %r, i32 11
  %r3 = load i32, ptr addrspace(3) %r3.at
  %x.at = getelementptr i32, ptr addrspace(3) %p, i32 1
  %x = load i32, ptr addrspace(3) %x.at
  %y.at = getelementptr i32, ptr addrspace(3) %p, i32 5
  %y = load i32, ptr addrspace(3) %y.at
  %z.at = getelementptr i32, ptr addrspace(3) %q, i32 512
  %z = load i32, ptr addrspace(3) %z.at
  %w0 = add i32 %r0, %x
  %w1 = sub i32 %r1, %y
  %w2 = xor i32 %r2, %z
  %o0.at = getelementptr i32, ptr addrspace(1) %out, i32 0
  store i32 %w0, ptr addrspace(1) %o0.at
  %o1.at = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %w1, ptr addrspace(1) %o1.at
  %o2.at = getelementptr i32, ptr addrspace(1) %out, i32 2
  store i32 %w2, ptr addrspace(1) %o2.at
  %o3.at = getelementptr i32, ptr addrspace(1) %out, i32 3
  store i32 %r3, ptr addrspace(1) %o3.at
  ret void
}

; Only what no earlier write may reach comes through the scalar cache, and the divisor's reciprocal leaves the loop.
; CHECK-LABEL: unwritten:
; CHECK: v_rcp_f32
; CHECK: [[LOOP:.L[0-9_]+]]:
; CHECK-DAG: s_load_dword s
; CHECK-DAG: global_load_dword
; CHECK: s_cbranch_{{.*}} [[LOOP]]
define amdgpu_kernel void @unwritten(ptr addrspace(1) noalias %table, ptr addrspace(1) %sums, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %low = trunc i64 %i to i32
  %step.at = getelementptr i32, ptr addrspace(1) %table, i32 %low
  %step = load i32, ptr addrspace(1) %step.at
  %sum.at = getelementptr i32, ptr addrspace(1) %sums, i32 %low
  %sum = load i32, ptr addrspace(1) %sum.at
  %share = udiv i32 %step, %n
  %more = add i32 %sum, %share
  %more.at = getelementptr i32, ptr addrspace(1) %sum.at, i32 1
  store i32 %more, ptr addrspace(1) %more.at
  %next = add i64 %i, 1
  %next.low = trunc i64 %next to i32
  %again = icmp ult i32 %next.low, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
