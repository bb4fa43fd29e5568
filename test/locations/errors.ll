; An error gives the line of the IR, and then that of the source. Metadata that is cyclic or missing is no error.
; RUN: not waveloom compile %s -o %t 2>&1 | FileCheck %s
; RUN: sed '/^  call void @external/d' %s > %t.ll
; RUN: waveloom compile -g %t.ll --emit machine | FileCheck %s --check-prefix=CYCLIC

; CHECK: errors.ll:[[#@LINE+4]]:13: error: a call to the external function '@external' is not supported
; CHECK: a?b.h:2:10: note: it comes from here, in 'inner'
; CHECK-NEXT: k.cl:6:14: note: which is called from here, in 'k'
define amdgpu_kernel void @k(ptr addrspace(1) %out) !dbg !2 {
  call void @external(), !dbg !4
; CYCLIC: gcn.global_store_dword {{.*}} loc(callsite("k.cl":7:1 at callsite("k.cl":7:1 at
  store volatile i32 1, ptr addrspace(1) %out, !dbg !6
    #dbg_value(ptr addrspace(1) %out, !99, !7, !6)
  store volatile i32 2, ptr addrspace(1) %out, !dbg !99
  ret void, !dbg !8
}

!0 = !DIFile(filename: "k.cl", directory: "")
!1 = !DIFile(filename: "a\1Bb.h", directory: "")
!2 = distinct !DISubprogram(name: "k", file: !0, line: 3)
!3 = distinct !DISubprogram(name: "inner", file: !1, line: 1)
!4 = !DILocation(line: 2, column: 10, scope: !3, inlinedAt: !5)
!5 = !DILocation(line: 6, column: 14, scope: !2)
!6 = !DILocation(line: 7, column: 1, scope: !7, inlinedAt: !6)
!7 = !DILexicalBlock(scope: !7, file: !0)
!8 = !DILocation(line: 99999999999, scope: !{
