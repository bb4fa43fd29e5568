; What a kernel can ask about its dispatch and its pointers, and the atomic updates that have no instruction.
;
; DEFINE: %{run} = waveloom run %s --launch %S/Inputs/dispatch.launch.json --verify-each
; RUN: %{run} && %{run} --target gfx90a && %{run} --target gfx906 && %{run} --on interpreter
; RUN: waveloom compile %s --emit asm | FileCheck %s

; CHECK: .amdgcn_target "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-"
; CHECK: .amdhsa_user_sgpr_dispatch_ptr 1
; CHECK: .amdhsa_user_sgpr_dispatch_id 1
; CHECK-NOT: hidden_multigrid
; CHECK: hidden_hostcall_buffer
; CHECK-NOT: hidden_multigrid
; CHECK: hidden_heap_v1
; CHECK: hidden_dynamic_lds_size
; CHECK-NOT: hidden_queue_ptr

@fixed = addrspace(3) global i32 poison
@dynamic = external addrspace(3) global [0 x i32], align 16

define void @put(ptr addrspace(1) %out, i32 %index, i32 %value) {
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %value, ptr addrspace(1) %to
  ret void
}

define i32 @field(ptr addrspace(4) %base, i32 %offset) {
  %at = getelementptr i8, ptr addrspace(4) %base, i32 %offset
  %value = load i32, ptr addrspace(4) %at
  ret i32 %value
}

define i32 @kind(ptr %pointer) {
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %pointer)
  %private = call i1 @llvm.amdgcn.is.private(ptr %pointer)
  %low = zext i1 %shared to i32
  %high = select i1 %private, i32 2, i32 0
  %both = or i32 %low, %high
  ret i32 %both
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %seventeen, ptr addrspace(1) %counts, ptr addrspace(1) %floats) #0 {
  %own = alloca i32, addrspace(5)
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %sizes = call i32 @field(ptr addrspace(4) %packet, i32 4)
  call void @put(ptr addrspace(1) %out, i32 0, i32 %sizes)
  %height = call i32 @field(ptr addrspace(4) %packet, i32 16)
  call void @put(ptr addrspace(1) %out, i32 1, i32 %height)
  %id = call i64 @llvm.amdgcn.dispatch.id()
  %low = trunc i64 %id to i32
  call void @put(ptr addrspace(1) %out, i32 2, i32 %low)
  %arguments = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %second = call i32 @field(ptr addrspace(4) %arguments, i32 8)
  call void @put(ptr addrspace(1) %out, i32 3, i32 %second)
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %bytes = call i32 @field(ptr addrspace(4) %hidden, i32 120)
  call void @put(ptr addrspace(1) %out, i32 4, i32 %bytes)

  store volatile i32 5, ptr addrspace(3) @fixed
  %last = getelementptr i32, ptr addrspace(3) @dynamic, i32 7
  store volatile i32 6, ptr addrspace(3) %last
  %kept = load volatile i32, ptr addrspace(3) @fixed
  call void @put(ptr addrspace(1) %out, i32 5, i32 %kept)

  %global = addrspacecast ptr addrspace(1) %out to ptr
  %private = addrspacecast ptr addrspace(5) %own to ptr
  %a = call i32 @kind(ptr %global)
  call void @put(ptr addrspace(1) %out, i32 6, i32 %a)
  %b = call i32 @kind(ptr addrspacecast (ptr addrspace(3) @fixed to ptr))
  call void @put(ptr addrspace(1) %out, i32 7, i32 %b)
  %c = call i32 @kind(ptr %private)
  call void @put(ptr addrspace(1) %out, i32 8, i32 %c)

  ; Each of the four work-items does these.
  %other = getelementptr i32, ptr addrspace(1) %counts, i32 1
  %old0 = atomicrmw usub_cond ptr addrspace(1) %counts, i32 %seventeen monotonic
  %old1 = atomicrmw usub_sat ptr addrspace(1) %other, i32 %seventeen monotonic
  %up = getelementptr i32, ptr addrspace(1) %counts, i32 2
  %down = getelementptr i32, ptr addrspace(1) %counts, i32 3
  %raised = call i32 @llvm.amdgcn.atomic.inc.i32.p1i32(ptr addrspace(1) %up, i32 %seventeen, i32 0, i32 1, i1 false)
  %lowered = call i32 @llvm.amdgcn.atomic.dec.i32.p1i32(ptr addrspace(1) %down, i32 %seventeen, i32 0, i32 1, i1 false)
  %f1 = getelementptr float, ptr addrspace(1) %floats, i32 1
  %f2 = getelementptr float, ptr addrspace(1) %floats, i32 2
  %f3 = getelementptr float, ptr addrspace(1) %floats, i32 3
  %old2 = atomicrmw fmaximum ptr addrspace(1) %floats, float 2.0 monotonic
  %old3 = atomicrmw fminimum ptr addrspace(1) %f1, float 2.0 monotonic
  %old4 = atomicrmw fminimum ptr addrspace(1) %f2, float 2.0 monotonic
  %old5 = call float @llvm.amdgcn.global.atomic.fadd.f32.p1.f32(ptr addrspace(1) %f3, float 2.0)
  ret void
}

attributes #0 = { "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "target-cpu"="gfx942" "target-features"="+dpp,-xnack,+sramecc" }
