; A sum of five neighbours with zeros beyond the ends. Of the three waves, the middle one passes every guard.
; DEFINE: %{merge} = waveloom opt --remarks --pass-pipeline='builtin.module(cfg.func(merge-cfg))'
; RUN: %{merge} %s 2>&1 | FileCheck %s
; RUN: waveloom compile %s --emit asm -o - | FileCheck %s --check-prefix WIDE
; RUN: waveloom run %s --launch %S/Inputs/interior.launch.json --verify-each
; RUN: waveloom run %s --launch %S/Inputs/interior.launch.json --write-profile %t.json
; RUN: waveloom compile %s --profile %t.json --remarks -o %t.hsaco 2>&1 | grep 'copied for the interior'
; RUN: waveloom opt %s --pass-pipeline='builtin.module(cfg.func(merge-cfg{interior=false}))' | not grep ballot
; CHECK: cfg.ballot
; CHECK: remark: merge-cfg: copied for the interior: a wave that passes all 5 guards
; WIDE: global_load_dwordx4

; Words that lie apart stay separate loads.
; RUN: sed 's/getelementptr i32, \(.* %%at\)/getelementptr i64, \1/' %s > %t.ll
; RUN: %{merge} %t.ll 2>&1 | FileCheck %s --check-prefix APART
; APART: no copy for the interior: too few of its loads would become one

; Guards on the place within the group turn lanes away in every group.
; RUN: sed 's/add i32 %%id,/add i32 %%local,/' %s > %t.ll
; RUN: %{merge} %t.ll 2>&1 | FileCheck %s --check-prefix LOCAL
; LOCAL: no copy for the interior: a guard may turn away some lanes of most waves
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @window(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
j0:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %start = shl i32 %group, 6
  %id = add i32 %start, %local
  %at = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x0 = add i32 %id, -2
  %c0 = icmp ult i32 %x0, %n
  br i1 %c0, label %a0, label %j1
a0:
  %p0 = getelementptr i32, ptr addrspace(1) %at, i32 -2
  %v0 = load i32, ptr addrspace(1) %p0
  %t0 = add i32 0, %v0
  br label %j1
j1:
  %s0 = phi i32 [ %t0, %a0 ], [ 0, %j0 ]
  %x1 = add i32 %id, -1
  %c1 = icmp ult i32 %x1, %n
  br i1 %c1, label %a1, label %j2
a1:
  %p1 = getelementptr i32, ptr addrspace(1) %at, i32 -1
  %v1 = load i32, ptr addrspace(1) %p1
  %t1 = add i32 %s0, %v1
  br label %j2
j2:
  %s1 = phi i32 [ %t1, %a1 ], [ %s0, %j1 ]
  %x2 = add i32 %id, 0
  %c2 = icmp ult i32 %x2, %n
  br i1 %c2, label %a2, label %j3
a2:
  %p2 = getelementptr i32, ptr addrspace(1) %at, i32 0
  %v2 = load i32, ptr addrspace(1) %p2
  %t2 = add i32 %s1, %v2
  br label %j3
j3:
  %s2 = phi i32 [ %t2, %a2 ], [ %s1, %j2 ]
  %x3 = add i32 %id, 1
  %c3 = icmp ult i32 %x3, %n
  br i1 %c3, label %a3, label %j4
a3:
  %p3 = getelementptr i32, ptr addrspace(1) %at, i32 1
  %v3 = load i32, ptr addrspace(1) %p3
  %t3 = add i32 %s2, %v3
  br label %j4
j4:
  %s3 = phi i32 [ %t3, %a3 ], [ %s2, %j3 ]
  %x4 = add i32 %id, 2
  %c4 = icmp ult i32 %x4, %n
  br i1 %c4, label %a4, label %j5
a4:
  %p4 = getelementptr i32, ptr addrspace(1) %at, i32 2
  %v4 = load i32, ptr addrspace(1) %p4
  %t4 = add i32 %s3, %v4
  br label %j5
j5:
  %s4 = phi i32 [ %t4, %a4 ], [ %s3, %j4 ]
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %s4, ptr addrspace(1) %to
  ret void
}
