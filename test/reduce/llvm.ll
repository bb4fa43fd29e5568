; Every candidate is LLVM IR that LLVM accepts, even where the importer would refuse it.
; REQUIRES: opt-22

; RUN: echo 'opt-22 -disable-output "$2" 2>> refused || cat "$2" >> refused; grep -q "$1" "$2"' > check.sh
; DEFINE: %{reduce} = waveloom reduce %s -o - --test sh --test-arg check.sh --test-arg
; RUN: %{reduce} 'call.*asm' | FileCheck %s --check-prefix=ASM --match-full-lines
; RUN: count 0 < refused

; ASM:       target triple = "amdgcn-amd-amdhsa"
; ASM-EMPTY:
; ASM-NEXT:  define amdgpu_kernel void @k() {
; ASM-NEXT:    %[[#]] = call i32 asm "s_nop 0 ; %x", "=v,v"(i32 {{.*}})
; ASM-NEXT:    ret void
; ASM-NEXT:  }
; ASM-NOT:   {{.}}

; A switch keeps only the case that matters.
; RUN: waveloom reduce %s -o - --test grep --test-arg 'i32 5, label' | FileCheck %s --check-prefix=SWITCH
; SWITCH:      switch i32 0, label %{{.*}} [
; SWITCH-NEXT:   i32 5, label
; SWITCH-NEXT: ]

source_filename = "k.cl"
target triple = "amdgcn-amd-amdhsa"

%pair = type { i32, <2 x float> }
@table = addrspace(4) constant [2 x i32] [i32 1, i32 2], align 4
@"odd name" = addrspace(1) global ptr addrspace(4) @table

define internal %pair @make(i32 noundef %0, <2 x float>) #0 {
  %3 = insertvalue %pair poison, i32 %0, 0
  %4 = fadd fast <2 x float> <float 1.0, float 2.0>, %1
  %5 = insertvalue %pair %3, <2 x float> %4, 1
  ret %pair %5
}

define amdgpu_kernel void @k(ptr addrspace(1) captures(none) %out, i32 %n) #0 !reqd_work_group_size !1 {
  %1 = tail call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x()
  call i32 @llvm.amdgcn.workitem.id.x()
  switch i32 %1, label %5 [
    i32 3, label %"a label"
    i32 5, label %"a label"
    i32 7, label %5
  ], !prof !2
"a label":                                        ; preds = %0
  %3 = call %pair @make(i32 %2, <2 x float> zeroinitializer) #0
  %4 = extractvalue %pair %3, 0
  br label %5
5:
  %6 = phi i32 [ %4, %"a label" ], [ 7, %0 ], [ 7, %0 ], [ %8, %5 ]
  %7 = load i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 4), !invariant.load !0
  %8 = call i32 asm "s_nop 0 ; %x", "=v,v"(i32 %6)
  %9 = icmp samesign ult i32 %8, %7
  br i1 %9, label %5, label %10, !llvm.loop !3
10:
  store volatile i32 %n, ptr addrspace(1) %out
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

attributes #0 = { nounwind memory(readwrite) "target-cpu"="gfx942" }

!0 = !{}
!1 = !{i32 64, i32 1, i32 1}
!2 = !{!"branch_weights", i32 1, i32 2, i32 3, i32 4}
!3 = distinct !{!3}
