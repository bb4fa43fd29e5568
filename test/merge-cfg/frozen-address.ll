; A load that starts early shares the `freeze` in its address with the other users, since a second could give another value.
; RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(merge-cfg))' | FileCheck %s --implicit-check-not alu.freeze
; CHECK: %[[F:.*]] = alu.freeze
; CHECK: arith.andi %[[F]]
; CHECK-COUNT-2: cfg.load
; CHECK: arith.subi %{{.*}}, %[[F]]
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %count, i32 %mask) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a = icmp ult i32 %id, %count
  br i1 %a, label %first, label %between
first:
  %own = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %own
  %more = add i32 %x, 1
  br label %between
between:
  %left = phi i32 [0, %entry], [%more, %first]
  %b = icmp ugt i32 %id, 2
  br i1 %b, label %second, label %end
second:
  %frozen = freeze i32 %mask
  %index = and i32 %frozen, %id
  %other = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %y = load i32, ptr addrspace(1) %other
  %less = sub i32 %y, %frozen
  br label %end
end:
  %right = phi i32 [%left, %between], [%less, %second]
  %sum = add i32 %right, %left
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %slot
  ret void
}
