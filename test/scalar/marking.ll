; RUN: waveloom opt %s | FileCheck %s
; RUN: waveloom compile --print-pipeline | FileCheck %s --check-prefix=PIPELINE
; RUN: not waveloom opt %s --pass-pipeline='builtin.module(cfg.func(when(cse)))' 2>&1 | FileCheck %s --check-prefix=BARE
; PIPELINE: when{has=unoptimized}({{.*}}eliminate-loads
; BARE: error: 'when' needs the name of an attribute

target datalayout = "A5"
target triple = "amdgcn-amd-amdhsa"

; CHECK: @from_o0({{.*}}unoptimized
define amdgpu_kernel void @from_o0() noinline optnone {
  ret void
}

; CHECK: @from_a_front_end({{.*}}unoptimized
define amdgpu_kernel void @from_a_front_end(i32 %n) {
  %home = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %home to ptr
  store i32 %n, ptr %flat
  ret void
}

; CHECK: @optimized(
; CHECK-NOT: unoptimized
define amdgpu_kernel void @optimized(i32 %n, ptr addrspace(1) %out) {
  store i32 %n, ptr addrspace(1) %out
  ret void
}
