; Allocas that stay in memory share it when they are never needed at once.
; RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(promote-allocas))' \
; RUN:   | FileCheck %s --implicit-check-not=cfg.alloca

; CHECK-LABEL: @one_after_another(
; CHECK: cfg.alloca {{.*}}400
define i32 @one_after_another(i32 %i, i32 %j) {
  %small = alloca i32, addrspace(5)
  %large = alloca [100 x i32], addrspace(5)
  store volatile i32 %i, ptr addrspace(5) %small
  %x = load volatile i32, ptr addrspace(5) %small
  %to = getelementptr i32, ptr addrspace(5) %large, i32 %i
  %from = getelementptr i32, ptr addrspace(5) %large, i32 %j
  store i32 %x, ptr addrspace(5) %to
  %y = load i32, ptr addrspace(5) %from
  ret i32 %y
}

; Each turn reads what the last left in %carried, so only the two temporaries share.
; CHECK-LABEL: @in_a_loop(
; CHECK-COUNT-2: cfg.alloca
define void @in_a_loop(i32 %n) {
  %carried = alloca i32, addrspace(5)
  %first = alloca i32, addrspace(5)
  %second = alloca i32, addrspace(5)
  br label %loop
loop:
  %old = load volatile i32, ptr addrspace(5) %carried
  store volatile i32 %n, ptr addrspace(5) %carried
  store volatile i32 %old, ptr addrspace(5) %first
  %a = load volatile i32, ptr addrspace(5) %first
  store volatile i32 %a, ptr addrspace(5) %second
  %b = load volatile i32, ptr addrspace(5) %second
  %more = icmp ult i32 %b, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @escaping(
; CHECK-COUNT-2: cfg.alloca
define void @escaping(ptr addrspace(1) %out) {
  %known = alloca i32, addrspace(5)
  %other = alloca i32, addrspace(5)
  store ptr addrspace(5) %known, ptr addrspace(1) %out
  store volatile i32 1, ptr addrspace(5) %known
  store volatile i32 2, ptr addrspace(5) %other
  ret void
}
