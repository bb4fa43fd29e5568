; Addresses that step with a counter, and work that only one arm needs.
; DEFINE: %{launch} =
; DEFINE: %{run} = waveloom run %s --launch %S/Inputs/%{launch}.launch.json
; DEFINE: %{compare} = %{run} --on interpreter --output %t.expected && \
; DEFINE:   %{run} --verify-each --output %t.found && cmp %t.expected %t.found && \
; DEFINE:   %{run} --target gfx906 --output %t.found && cmp %t.expected %t.found
; REDEFINE: %{launch} = loops.0
; RUN: %{compare}
; REDEFINE: %{launch} = loops.1
; RUN: %{compare}
; RUN: waveloom compile %s --emit asm | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; One load brings all the arguments. The loop multiplies nothing: the first index cannot wrap, so its pointer steps, and
; the second does wrap, so it steps in 32 bits.
; CHECK-LABEL: steps:
; CHECK: s_load_dwordx8
; CHECK-NOT: s_load
; CHECK: [[LOOP:.L[0-9_]+]]:
; CHECK-NOT: {{mul|s_mov}}
; CHECK: s_cbranch_{{.*}} [[LOOP]]
define amdgpu_kernel void @steps(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %width, i32 %last, i32 %top, i32 %huge) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %up = sub nsw i32 %top, %i
  %row = mul nsw i32 %up, %width
  %from = add nsw i32 %row, %id
  %from.at = getelementptr i32, ptr addrspace(1) %in, i32 %from
  %x = load i32, ptr addrspace(1) %from.at
  %far = add i32 %i, %huge
  %far.row = mul i32 %far, %width
  %to = add i32 %far.row, %id
  %to.wide = zext i32 %to to i64
  %to.at = getelementptr i32, ptr addrspace(1) %out, i64 %to.wide
  store i32 %x, ptr addrspace(1) %to.at
  %next = add nsw i32 %i, 1
  %is_last = icmp eq i32 %i, %last
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

; The second load sinks into the arm. The first would pass a store.
; CHECK-LABEL: arms:
; CHECK: global_load_dword
; CHECK: global_store_dword
; CHECK-NOT: global_load
; CHECK: exec
; CHECK: global_load_dword
define amdgpu_kernel void @arms(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %zero) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %old.at = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %old = load i32, ptr addrspace(1) %old.at
  %same = add i32 %id, %zero
  %same.at = getelementptr i32, ptr addrspace(1) %p, i32 %same
  store i32 9, ptr addrspace(1) %same.at
  %x.at = getelementptr i32, ptr addrspace(1) %q, i32 %id
  %x = load i32, ptr addrspace(1) %x.at
  %is_low = icmp ult i32 %id, 3
  br i1 %is_low, label %arm, label %done
arm:
  %sum = add i32 %old, %x
  %sum.at = getelementptr i32, ptr addrspace(1) %q, i32 %same
  store i32 %sum, ptr addrspace(1) %sum.at
  br label %done
done:
  ret void
}
