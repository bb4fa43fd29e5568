; What debug information says of each value, in the forms that LLVM has written it in.
; RUN: waveloom opt -g %s | FileCheck %s
; RUN: waveloom opt -g %s | waveloom opt -g - | FileCheck %s

; CHECK-LABEL: cfg.func @k(
; CHECK-SAME: loc("out"(fused<@k>["k.cl":3:0])), %{{.*}}: i32 loc("n"(fused<@k>["k.cl":4:0])))
define amdgpu_kernel void @k(ptr addrspace(1) %0, i32 %1) !dbg !2 {
entry:
    #dbg_value(ptr addrspace(1) %0, !10, !DIExpression(), !20)
  call void @llvm.dbg.value(metadata i32 %1, metadata !11, metadata !DIExpression()), !dbg !20

; A constant does not take its user's name, and what was hoisted borrows its first user's line.
; CHECK: arith.constant 7 : i32 loc(fused<@k>["k.cl":9:0])
; CHECK: arith.muli {{.*}} loc(fused<@k>["k.cl":9:0])
  %hoisted = mul i32 %1, 7
; The caller's name wins over the callee's, and a variable that is only computed from a value does not name it.
; CHECK: cfg.load {{.*}} loc("kept"(callsite(fused<@get>["get.h":2:10] at fused<@k>["k.cl":6:14])))
  %kept = load i32, ptr addrspace(1) %0, align 4, !dbg !21
    #dbg_value(i32 %kept, !11, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !20)
    #dbg_value(!DIArgList(i32 %kept, i32 %1), !11, !DIExpression(), !20)
    #dbg_value(i32 %kept, !14, !DIExpression(), !21)
    #dbg_value(i32 %kept, !12, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !20)
  br label %loop, !dbg !20

; A phi stands at its variable's declaration, or else on the line that updates it.
; CHECK: ^bb1(%{{.*}}: i32 loc("acc"(fused<@k>["k.cl":7:0])), %{{.*}}: i32 loc(fused<@k>["k.cl":10:0])):
loop:
  %acc = phi i32 [ %kept, %entry ], [ %sum, %loop.end ]
  %nameless = phi i32 [ %1, %entry ], [ %next, %loop.end ]
    #dbg_value(i32 %acc, !13, !DIExpression(DW_OP_LLVM_fragment, 32, 32), !20)
; CHECK: arith.addi {{.*}} loc("acc"(fused<@k>["k.cl":9:12]))
  %sum = add i32 %acc, %hoisted, !dbg !23
    #dbg_assign(i32 %sum, !13, !DIExpression(DW_OP_LLVM_fragment, 32, 32), !30, ptr poison, !DIExpression(), !20)
; CHECK: arith.subi {{.*}} loc(fused<@k>["k.cl":10:5])
  %next = sub i32 %nameless, %kept, !dbg !DILocation(line: 10, column: 5, scope: !4)
  switch i32 %next, label %loop.end [
    i32 0, label %done
  ], !dbg !23
; CHECK: loc(fused<@k>["k.cl":9:12])
loop.end:
  br label %loop
done:
  store i32 %sum, ptr addrspace(1) %0, align 4, !dbg !24
  ret void, !dbg !24
}

; Without debug information a value has the IR's own name and line.
; CHECK-LABEL: cfg.func @plain(
; CHECK-SAME: loc("%x"("{{.*}}debug-info.ll":[[#@LINE+2]]:19))
; CHECK: arith.addi {{.*}} loc("%twice"("{{.*}}debug-info.ll":[[#@LINE+2]]:3))
define i32 @plain(i32 %x) {
  %twice = add i32 %x, %x
  ret i32 %twice
}

declare void @llvm.dbg.value(metadata, metadata, metadata)

!0 = !DIFile(filename: "k.cl", directory: "/nowhere", source: "first\0Asecond\0A")
!1 = !DIFile(filename: "get.h", directory: "/nowhere")
!2 = distinct !DISubprogram(name: "k", scope: !0, file: !0, line: 3, flags: DIFlagA | DIFlagB, retainedNodes: !{!10, !11})
!3 = distinct !DISubprogram(name: "get", linkageName: "_Z3getPi", scope: !1, file: !1, line: 1)
!4 = distinct !DILexicalBlock(scope: !2, file: !0, line: 8, column: 3)
!10 = !DILocalVariable(name: "out", arg: 1, scope: !2, file: !0, line: 3)
!11 = !DILocalVariable(name: "n", arg: 2, scope: !2, file: !0, line: 4)
!12 = !DILocalVariable(name: "kept", scope: !2, file: !0, line: 6)
!13 = !DILocalVariable(name: "acc", scope: !2, file: !0, line: 7)
!14 = !DILocalVariable(name: "result", scope: !3, file: !1, line: 2)
!20 = !DILocation(line: 0, scope: !2)
!21 = !DILocation(line: 2, column: 10, scope: !3, inlinedAt: !22)
!22 = distinct !DILocation(line: 6, column: 14, scope: !2)
!23 = !DILocation(line: 9, column: 12, scope: !4)
!24 = !DILocation(line: 12, column: 3, scope: !2)
!30 = distinct !DIAssignID()
