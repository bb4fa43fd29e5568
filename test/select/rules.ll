; RUN: waveloom compile %s --emit asm --disable-pass schedule --verify-each | FileCheck %s
target triple = "amdgcn-amd-amdhsa"
declare i32 @llvm.amdgcn.workitem.id.x()
declare float @llvm.fabs.f32(float)

; Uniform values stay on the scalar unit, and a uniform select reads the flag.
; CHECK-LABEL: uniform:
; CHECK-NOT: v_
; CHECK: s_mul_i32
; CHECK: s_cmp_lt_i32
; CHECK-NEXT: s_cselect_b32
define amdgpu_kernel void @uniform(ptr addrspace(1) %p, i32 %a, i32 %b) {
  %product = mul i32 %a, %b
  %is_less = icmp slt i32 %product, %b
  %picked = select i1 %is_less, i32 %a, i32 %product
  store i32 %picked, ptr addrspace(1) %p
  ret void
}

; A scalar base with a 32-bit offset, sign changes as modifiers, and contraction where both ops allow it.
; CHECK-LABEL: modifiers:
; CHECK: global_load_dword [[X:v[0-9]+]], v{{[0-9]+}}, s[{{.*}}] offset:8
; CHECK: v_fma_f32 v{{[0-9]+}}, -|[[X]]|, s{{[0-9]+}}, 1.0
; CHECK-NEXT: v_mul_f32
; CHECK-NEXT: v_add_f32
define amdgpu_kernel void @modifiers(ptr addrspace(1) %p, float %a) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %index = add nsw i32 %id, 2
  %slot = getelementptr float, ptr addrspace(1) %p, i32 %index
  %x = load float, ptr addrspace(1) %slot
  %magnitude = call float @llvm.fabs.f32(float %x)
  %negated = fneg float %magnitude
  %product = fmul contract float %negated, %a
  %fused = fadd contract float %product, 1.0
  %square = fmul float %fused, %fused
  %apart = fadd contract float %square, 1.0
  store float %apart, ptr addrspace(1) %slot
  ret void
}

; Only memory that the kernel has not written goes through the scalar cache, and a store does not pass that load.
; CHECK-LABEL: scalar_cache:
; CHECK: s_load_dword s{{[0-9]+}}, s[{{.*}}], 0x4
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: global_store_dword
; CHECK: global_load_dword {{.*}} offset:8
define amdgpu_kernel void @scalar_cache(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %first = getelementptr i8, ptr addrspace(1) %p, i64 4
  %a = load i32, ptr addrspace(1) %first, !amdgpu.noclobber !0
  store i32 0, ptr addrspace(1) %q
  %second = getelementptr i8, ptr addrspace(1) %p, i64 8
  %b = load i32, ptr addrspace(1) %second
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %q
  ret void
}

; The sequence is the one that llc emits.
; CHECK-LABEL: release_acquire:
; CHECK: buffer_wbl2 sc1
; CHECK: s_waitcnt vmcnt(0) lgkmcnt(0)
; CHECK: global_atomic_add v{{[0-9]+}}, v{{[0-9]+}}, s[{{.*}}]{{$}}
; CHECK-NEXT: s_waitcnt vmcnt(0)
; CHECK-NEXT: buffer_inv sc1
define amdgpu_kernel void @release_acquire(ptr addrspace(1) %p) {
  %old = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("agent") acq_rel
  ret void
}

!0 = !{}
