; RUN: waveloom opt %s --split-input-file --verify-diagnostics

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{inline assembly is not supported}}
  call void asm sideeffect "s_nop 0", ""()
  ret void
}

; -----

; expected-error @+1 {{inline assembly is not supported}}
module asm "s_nop 0"

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{an indirect call}}
  call void %p()
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{the intrinsic '@llvm.atan2.f32' is not supported}}
  %a = call float @llvm.atan2.f32(float 1.0, float 2.0)
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{the external function '@printf'}}
  %a = call i32 (ptr, ...) @printf(ptr null)
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{size is not a constant}}
  %a = alloca i32, i32 %x, addrspace(5)
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  br label %b
b:
  ; expected-error @+1 {{outside the entry block}}
  %a = alloca i32, addrspace(5)
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{integers are limited to 128 bits}}
  %a = zext i32 %x to i129
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{a vector of 257 lanes}}
  %a = load <257 x i8>, ptr addrspace(1) %p
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{limited to 256 parts}}
  %a = load [257 x i8], ptr addrspace(1) %p
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{the type 'fp128'}}
  %a = sitofp i32 %x to fp128
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{address space 7}}
  %a = addrspacecast ptr addrspace(1) %p to ptr addrspace(7)
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{the instruction 'indirectbr'}}
  indirectbr ptr addrspace(1) %p, []
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{'atomicrmw uadd_sat'}}
  %a = atomicrmw uadd_sat ptr addrspace(1) %p, i32 1 monotonic
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{the address of the function '@f'}}
  store ptr @f, ptr addrspace(1) %p
  ret void
}

; -----

target datalayout = "e-p270:32:32"
; expected-error @+1 {{the target triple 'x86_64-pc-linux-gnu'}}
target triple = "x86_64-pc-linux-gnu"

; -----

; expected-error @+1 {{the data layout entry 'E'}}
target datalayout = "E-p:64:64"

; -----

; expected-error @+1 {{this initialiser is not supported}}
@g = addrspace(1) global ptr addrspacecast (ptr addrspace(3) @s to ptr)
@s = addrspace(3) global i32 poison

; -----

; expected-error @+1 {{the address of the function '@f'}}
@g = addrspace(1) global ptr @f
define void @f() {
  ret void
}

; -----

define void @f(i32 %x) {
  ; expected-error @+1 {{the DPP control 0x100 is not supported}}
  %a = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %x, i32 256, i32 15, i32 15, i1 true)
  ret void
}

; -----

define void @f(i32 %x) {
  ; expected-error @+1 {{3 is not a predicate of '@llvm.amdgcn.icmp.i64.i32'}}
  %a = call i64 @llvm.amdgcn.icmp.i64.i32(i32 %x, i32 %x, i32 3)
  ret void
}

; -----

; expected-error @+1 {{the target feature '+wavefrontsize32' is not supported}}
define void @f() "target-features"="+wavefrontsize32" {
  ret void
}

; -----

; expected-error @+1 {{an initialiser for shared memory}}
@g = addrspace(3) global i32 zeroinitializer

; -----

; expected-error @+1 {{a variable is limited to}}
@g = addrspace(1) global [1000000000 x i8] zeroinitializer

; -----

@g = external addrspace(1) global i32
define void @f() {
  ; expected-error @+1 {{the external variable '@g'}}
  store i32 0, ptr addrspace(1) @g
  ret void
}

; -----

define void @f() #0 {
  ret void
}
; expected-error @+1 {{'strictfp' is not supported}}
attributes #0 = { strictfp }

; -----

; expected-error @+1 {{the denormal mode}}
define void @f() "denormal-fp-math"="preserve-sign,preserve-sign" {
  ret void
}

; -----

; expected-error @+1 {{the calling convention 'amdgpu_ps'}}
define amdgpu_ps void @f() {
  ret void
}

; -----

; expected-error @+1 {{variadic functions}}
define void @f(i32, ...) {
  ret void
}

; -----

define void @f() {
  %p = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  ret void
}
; expected-error @+1 {{code object version 400}}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 400}

; -----

define float @f(<2 x bfloat> %x) {
  ; expected-error @+1 {{the intrinsic '@llvm.amdgcn.fdot2.f32.bf16' is not supported}}
  %a = call float @llvm.amdgcn.fdot2.f32.bf16(<2 x bfloat> %x, <2 x bfloat> %x, float 0.0, i1 false)
  ret float %a
}
