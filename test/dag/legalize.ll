; RUN: waveloom compile %s --emit dag --verify-each | FileCheck %s --implicit-check-not='vector<' --implicit-check-not=': i8'
target triple = "amdgcn-amd-amdhsa"

; A vector is scalarised between one wide load and one wide store, and the store follows the load's chain.
; CHECK-LABEL: dag.func @vector
; CHECK: %[[CHAIN:[0-9]+]], %{{.*}} = dag.load {{.*}}size = 16, space = global
; CHECK-COUNT-4: arith.addf
; CHECK: dag.store %[[CHAIN]], {{.*}}offset = 16, size = 16
define amdgpu_kernel void @vector(ptr addrspace(1) %p) {
  %v = load <4 x float>, ptr addrspace(1) %p
  %sum = fadd <4 x float> %v, %v
  %next = getelementptr <4 x float>, ptr addrspace(1) %p, i64 1
  store <4 x float> %sum, ptr addrspace(1) %next
  ret void
}

; A promoted byte is extended only for the op that reads its upper bits.
; CHECK-LABEL: dag.func @promoted
; CHECK: dag.load {{.*}}size = 1
; CHECK-NEXT: arith.muli
; CHECK-NEXT: arith.andi
; CHECK-NEXT: arith.shrui
; CHECK-NEXT: dag.store
define amdgpu_kernel void @promoted(ptr addrspace(1) %p) {
  %x = load i8, ptr addrspace(1) %p
  %square = mul i8 %x, %x
  %half = lshr i8 %square, 1
  store i8 %half, ptr addrspace(1) %p
  ret void
}

; 0xAAAAAAAB is the reciprocal of 3 that llc uses too.
; CHECK-LABEL: dag.func @by_three
; CHECK: arith.constant -1431655765
; CHECK: alu.mulhiu
; CHECK-NOT: arith.divui
define amdgpu_kernel void @by_three(ptr addrspace(1) %p, i32 %x) {
  %third = udiv i32 %x, 3
  store i32 %third, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: dag.func @low_half
; CHECK: arith.muli {{.*}} : i32
; CHECK-NOT: alu.mulhiu
; CHECK: cfg.return
define amdgpu_kernel void @low_half(ptr addrspace(1) %p, i64 %x, i64 %y) {
  %product = mul i64 %x, %y
  %low = trunc i64 %product to i32
  store i32 %low, ptr addrspace(1) %p
  ret void
}
