; RUN: waveloom diff %s %s | FileCheck %s
; RUN: waveloom diff %s %s --json --kernel silent | FileCheck %s --check-prefix JSON
; JSON: [{"kernel":"silent","verdict":"inconclusive","cycles":[{{[0-9]+}},{{[0-9]+}}],"coverage":0.0,"reason":"nothing was stored"}]

@counter = internal addrspace(3) global i32 poison

; CHECK:      tickets: inconclusive, [[#]] and [[#]] simulated cycles
; CHECK-NEXT:   the result depends on the order of waves: at byte 0 of argument 0
define amdgpu_kernel void @tickets(ptr addrspace(1) %out, ptr addrspace(1) %next) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 10
  %id = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %ticket = atomicrmw add ptr addrspace(1) %next, i32 1 monotonic
  store i32 %ticket, ptr addrspace(1) %place
  ret void
}

; CHECK:      race: inconclusive
; CHECK-NEXT:   the result depends on the order of waves: fault {{.*}} a race on LDS
define amdgpu_kernel void @race(ptr addrspace(1) %out) !reqd_work_group_size !0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 10
  %id = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store volatile i32 %lane, ptr addrspace(3) @counter
  store i32 0, ptr addrspace(1) %place
  ret void
}

; CHECK:      silent: inconclusive
; CHECK-NEXT:   nothing was stored
define amdgpu_kernel void @silent(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 10
  %id = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load volatile i32, ptr addrspace(1) %place
  ret void
}

; CHECK:      locked: inconclusive
; CHECK-NEXT:   under half of A's instructions ran
define amdgpu_kernel void @locked(ptr addrspace(1) %out, i32 %key) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 10
  %id = add i32 %first, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 0, ptr addrspace(1) %place
  %opens = icmp eq i32 %key, 123456789
  br i1 %opens, label %inside, label %end
inside:
  %a = load volatile i64, ptr addrspace(1) %place
  %b = load volatile i64, ptr addrspace(1) %place
  %quotient = udiv i64 %a, %b
  store i64 %quotient, ptr addrspace(1) %place
  br label %end
end:
  ret void
}

!0 = !{i32 128, i32 1, i32 1}
