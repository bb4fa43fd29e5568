; Each kernel of B is changed in one place.
; RUN: sed -e 's/fadd float %x, 1.0/fadd float %x, 0x3FF0000100000000/' -e 's/%rare, 3/%rare, 4/' \
; RUN:   -e 's/i32 -1, ptr/i32 -2, ptr/' -e 's/0x7FF8000000000000/0xFFF8000020000000/' -e 's/@renamed/@other/' \
; RUN:   -e 's/@total, i32 7/@total, i32 8/' -e 's/%index = and i32 %lane, 3/%index = and i32 %lane, 7/' %s > %t.ll
; RUN: not waveloom diff %s %t.ll 2> %t.errors | FileCheck %s
; RUN: FileCheck %s --check-prefix ERRORS < %t.errors
; ERRORS: error: 7 kernels differ

; RUN: waveloom diff %s %t.ll --kernel close --tolerance 1e-5 | FileCheck %s --check-prefix TOLERANCE
; TOLERANCE: close: same
; TOLERANCE-NOT: guarded
; RUN: not waveloom diff %s %t.ll --kernel close --tolerance 1e-8

; RUN: not waveloom diff %s %t.ll --kernel integers --json | FileCheck %s --check-prefix JSON
; JSON: [{"kernel":"integers","verdict":"different","cycles":[{{[0-9]+}},{{[0-9]+}}],"coverage":1.0,"reason":"at byte 0 {{.*}}"}]

; The output depends on the seed, and not on the threads.
; RUN: not waveloom diff %s %t.ll --threads 1 > %t.one
; RUN: not waveloom diff %s %t.ll --threads 3 | diff - %t.one
; RUN: not waveloom diff %s %t.ll --seed 1 > %t.seeded
; RUN: not cmp -s %t.seeded %t.one

@total = protected addrspace(1) global i32 0
@tile = internal addrspace(3) global [4 x i32] poison

; CHECK:      close: different, [[#]] and [[#]] simulated cycles (1.00x), 100% of A's instructions ran
; CHECK-NEXT:   at byte 0 of argument 0, A stores 0x{{.*}} and B stores 0x{{.*}}; [[#]] more dwords differ
; CHECK-NEXT:   with grid [2, {{.*}}], block [{{.*}}] and arguments ([floats])
define amdgpu_kernel void @close(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 10
  %id = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load float, ptr addrspace(1) %place
  %y = fadd float %x, 1.0
  store float %y, ptr addrspace(1) %place
  ret void
}

; Only some values of the argument reach the change.
; CHECK:      guarded: different
; CHECK-NEXT:   A stores 0x00000003 (3) and B stores 0x00000004 (4)
define amdgpu_kernel void @guarded(ptr addrspace(1) %out, i32 %mode) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 10
  %id = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %is_rare = icmp eq i32 %mode, 16
  br i1 %is_rare, label %then, label %end
then:
  %rare = lshr i32 %lane, 20
  %value = add i32 %rare, 3
  store i32 %value, ptr addrspace(1) %place
  br label %end
end:
  ret void
}

; CHECK:      integers: different
; CHECK-NEXT:   A stores 0xffffffff (-1) and B stores 0xfffffffe (-2)
define amdgpu_kernel void @integers(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 10
  %id = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 -1, ptr addrspace(1) %place
  ret void
}

; CHECK: nans: same
define amdgpu_kernel void @nans(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 10
  %id = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store float 0x7FF8000000000000, ptr addrspace(1) %place
  ret void
}

; CHECK:      variable: different
; CHECK-NEXT:   at byte 0 of the variable "total"
define amdgpu_kernel void @variable(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 10
  %id = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %old = atomicrmw add ptr addrspace(1) @total, i32 7 monotonic
  ret void
}

; CHECK:      overrun: different
; CHECK-NEXT:   A runs to its end and B does not: fault {{.*}} out of bounds
define amdgpu_kernel void @overrun(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 10
  %id = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %index = and i32 %lane, 3
  %slot = getelementptr i32, ptr addrspace(3) @tile, i32 %index
  store volatile i32 0, ptr addrspace(3) %slot
  store i32 0, ptr addrspace(1) %place
  ret void
}

; CHECK:      renamed: different
; CHECK-NEXT:   B has no such kernel
; CHECK-NEXT: other: different
; CHECK-NEXT:   A has no such kernel
define amdgpu_kernel void @renamed(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 10
  %id = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 0, ptr addrspace(1) %place
  ret void
}
