; Each combined float form, on all pairs of 16 edge values. The interpreter runs this text untouched.
; DEFINE: %{launch} =
; DEFINE: %{run} = waveloom run %s --launch %S/Inputs/%{launch}.launch.json
; DEFINE: %{compare} = %{run} --on interpreter --output %t.expected && \
; DEFINE:   %{run} --verify-each --output %t.found && cmp %t.expected %t.found && \
; DEFINE:   %{run} --target gfx906 --output %t.found && cmp %t.expected %t.found
; REDEFINE: %{launch} = float-forms
; RUN: %{compare}
; RUN: waveloom compile %s --emit asm | FileCheck %s
; CHECK-DAG: v_min3_f32
; CHECK-DAG: v_max3_f32
; CHECK-DAG: v_med3_f32
; CHECK-DAG: v_add_f32{{.*}} clamp
; CHECK-DAG: v_mul_f32_e64 v{{[0-9]+}}, -
; CHECK-DAG: v_cndmask_b32_e64 {{.*}}-v
; CHECK-DAG: v_cvt_f32_u32_sdwa
target triple = "amdgcn-amd-amdhsa"

define internal void @put(ptr addrspace(1) %out, i32 %index, float %value) {
  %at = getelementptr float, ptr addrspace(1) %out, i32 %index
  store float %value, ptr addrspace(1) %at
  ret void
}

define internal float @edge(ptr addrspace(4) %edges, i32 %id, i32 %times, i32 %over) {
  %product = mul i32 %id, %times
  %quotient = udiv i32 %product, %over
  %index = and i32 %quotient, 15
  %at = getelementptr float, ptr addrspace(4) %edges, i32 %index
  %value = load float, ptr addrspace(4) %at
  ret float %value
}

define internal void @forms(ptr addrspace(4) %edges, ptr addrspace(1) %all, i32 %id) {
  %out = getelementptr [10 x float], ptr addrspace(1) %all, i32 %id
  %a = call float @edge(ptr addrspace(4) %edges, i32 %id, i32 1, i32 1)
  %b = call float @edge(ptr addrspace(4) %edges, i32 %id, i32 1, i32 16)
  %c = call float @edge(ptr addrspace(4) %edges, i32 %id, i32 37, i32 16)
  %min3.x = call float @llvm.minnum.f32(float %a, float %b)
  %min3 = call float @llvm.minnum.f32(float %min3.x, float %c)
  call void @put(ptr addrspace(1) %out, i32 0, float %min3)
  %max3_signalling.i = bitcast float %c to i32
  %max3_signalling.j = or i32 %max3_signalling.i, 1
  %max3_signalling.s = bitcast i32 %max3_signalling.j to float
  %max3_signalling.x = call float @llvm.maxnum.f32(float %a, float %max3_signalling.s)
  %max3_signalling = call float @llvm.maxnum.f32(float %b, float %max3_signalling.x)
  call void @put(ptr addrspace(1) %out, i32 1, float %max3_signalling)
  %med3.x = call float @llvm.maxnum.f32(float %max3_signalling.s, float 0.0)
  %med3 = call float @llvm.minnum.f32(float %med3.x, float 4.0)
  call void @put(ptr addrspace(1) %out, i32 2, float %med3)
  %med3_zero.x = call float @llvm.maxnum.f32(float %b, float 0.0)
  %med3_zero = call float @llvm.minnum.f32(float %med3_zero.x, float 1.0)
  call void @put(ptr addrspace(1) %out, i32 3, float %med3_zero)
  %clamp.s = fadd float %a, %c
  %clamp.x = call nsz float @llvm.maxnum.f32(float %clamp.s, float 0.0)
  %clamp.y = call nsz float @llvm.minnum.f32(float %clamp.x, float 1.0)
  %clamp = fadd float %clamp.y, 0.0
  call void @put(ptr addrspace(1) %out, i32 4, float %clamp)
  %negated_product.p = fmul float %a, %b
  %negated_product = fneg float %negated_product.p
  call void @put(ptr addrspace(1) %out, i32 5, float %negated_product)
  %signed_choice.t = fcmp olt float %a, %b
  %signed_choice.u = xor i1 %signed_choice.t, true
  %signed_choice.n = fneg float %c
  %signed_choice.m = call float @llvm.fabs.f32(float %a)
  %signed_choice = select i1 %signed_choice.u, float %signed_choice.n, float %signed_choice.m
  call void @put(ptr addrspace(1) %out, i32 6, float %signed_choice)
  %from_bool.t = fcmp uge float %a, %c
  %from_bool = uitofp i1 %from_bool.t to float
  call void @put(ptr addrspace(1) %out, i32 7, float %from_bool)
  %from_byte.i = bitcast float %a to i32
  %from_byte.x = lshr i32 %from_byte.i, 24
  %from_byte = uitofp i32 %from_byte.x to float
  call void @put(ptr addrspace(1) %out, i32 8, float %from_byte)
  %from_extended.i = bitcast float %b to i32
  %from_extended.x = sext i32 %from_extended.i to i64
  %from_extended = sitofp i64 %from_extended.x to float
  call void @put(ptr addrspace(1) %out, i32 9, float %from_extended)
  ret void
}

define amdgpu_kernel void @divergent(ptr addrspace(4) %edges, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @forms(ptr addrspace(4) %edges, ptr addrspace(1) %out, i32 %id)
  ret void
}
