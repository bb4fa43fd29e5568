; RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(promote-allocas))' | FileCheck %s

; Only the slices that are accessed become values, however large the alloca is.
; CHECK-LABEL: @slices(
; CHECK-NOT: cfg.{{alloca|load|store|ptr_add}}
; CHECK: ^{{bb[0-9]+}}([[JOINED:%[a-z0-9]+]]: f32):
; CHECK-NEXT: cfg.return [[JOINED]]
define float @slices(i1 %c, float %x) {
  %a = alloca [1000 x float], addrspace(5)
  %last = getelementptr float, ptr addrspace(5) %a, i32 999
  store float 1.0, ptr addrspace(5) %last
  store float 2.0, ptr addrspace(5) %a
  br i1 %c, label %change, label %join
change:
  store float %x, ptr addrspace(5) %last
  br label %join
join:
  %r = load float, ptr addrspace(5) %last
  ret float %r
}

; CHECK-LABEL: @indexed(
; CHECK-SAME: [[I:%[a-z0-9]+]]: i32, [[J:%[a-z0-9]+]]: i32
; CHECK-NEXT: cfg.undef : vector<16xf32>
; CHECK: [[TO:%.+]] = arith.andi [[I]],
; CHECK: [[V:%.+]] = cfg.insert {{.*}}[[[TO]] : i32]
; CHECK: [[FROM:%.+]] = arith.andi [[J]],
; CHECK-NEXT: cfg.extract [[V]][[[FROM]] : i32]
define float @indexed(i32 %i, i32 %j) {
  %a = alloca [16 x float], addrspace(5)
  %p = getelementptr float, ptr addrspace(5) %a, i32 %i
  store float 1.0, ptr addrspace(5) %p
  %q = getelementptr float, ptr addrspace(5) %a, i32 %j
  %r = load float, ptr addrspace(5) %q
  ret float %r
}

; Two of these share their memory.
; CHECK-LABEL: @kept(
; CHECK-COUNT-4: cfg.alloca
define void @kept(i32 %i, i1 %c, ptr addrspace(1) %out) {
  %large = alloca [17 x float], addrspace(5)
  %stored = alloca i32, addrspace(5)
  %selected = alloca i32, addrspace(5)
  %volatile = alloca i32, addrspace(5)
  %overrun = alloca i32, addrspace(5)
  %p = getelementptr float, ptr addrspace(5) %large, i32 %i
  store float 1.0, ptr addrspace(5) %p
  store ptr addrspace(5) %stored, ptr addrspace(1) %out
  %q = select i1 %c, ptr addrspace(5) %selected, ptr addrspace(5) null
  store volatile i32 0, ptr addrspace(5) %volatile
  store i64 0, ptr addrspace(5) %overrun
  ret void
}
