; RUN: waveloom opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(inline)'

define amdgpu_kernel void @k() {
  call void @even()
  ret void
}
define void @even() {
  call void @odd()
  ret void
}
define void @odd() {
  ; expected-error @+1 {{recursion is not supported: '@even' is called while it runs}}
  call void @even()
  ret void
}

; -----

define amdgpu_kernel void @k() {
  ; expected-error @+1 {{the kernel '@k' cannot be called}}
  call void @k()
  ret void
}
