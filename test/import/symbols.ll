; RUN: waveloom opt %s | FileCheck %s

; CHECK: waveloom.target = "gfx90a"

%record = type { i8, i16, [2 x <3 x i8>], double }

; Fields are aligned, 3-vectors are padded, and zeros at the end are left out.
; CHECK: cfg.global
; CHECK-SAME: "\01\00\02\03\04\05\06\00\07\07\07"
; CHECK-SAME: size = 24
@table = addrspace(4) constant %record { i8 1, i16 770, [2 x <3 x i8>] [<3 x i8> <i8 4, i8 5, i8 6>, <3 x i8> splat (i8 7)], double 0.0 }
; CHECK: "a\0Ab"
@"a text" = private unnamed_addr addrspace(4) constant [4 x i8] c"a\0Ab\00", section ".rodata", align 1
; CHECK: "\0D\01"
@bits = addrspace(1) global <9 x i1> <i1 true, i1 false, i1 true, i1 true, i1 0, i1 0, i1 0, i1 0, i1 1>
; CHECK: size = 0
@dynamic = external addrspace(3) global [0 x float], align 16
@unused = external addrspace(1) global i32
@llvm.compiler.used = appending addrspace(1) global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @bits to ptr)], section "llvm.metadata"

; CHECK: cfg.func @kernel(
; CHECK-SAME: {cfg.align = 16 : i64, cfg.noalias, cfg.readonly}
; CHECK-SAME: !cfg.ptr<constant> {cfg.align = 8 : i64, cfg.byref = 24 : i64}
; CHECK-SAME: !cfg.ptr<constant> {cfg.align = 4 : i64, cfg.byref = 8 : i64}
; CHECK-SAME: flush_f32, group_size = array<i32: 8, 4, 2>, kernel, max_group_size = 64
define protected amdgpu_kernel void @kernel(ptr addrspace(1) noalias noundef readonly align 16 captures(none) %p, ptr addrspace(4) byref(%record) %r, { i8, i32 } %s) local_unnamed_addr #0 !reqd_work_group_size !0 {
  ret void
}

; The callee gets a copy of its own.
; CHECK: cfg.func @by_value(
; CHECK: [[COPY:%.+]] = cfg.alloca
; CHECK-NEXT: cfg.load
; CHECK-NEXT: cfg.store {{.*}}, [[COPY]]
; CHECK-NEXT: cfg.store {{.*}}, [[COPY]]
define internal fastcc void @by_value(ptr addrspace(5) byval(i64) %p) {
  store i8 0, ptr addrspace(5) %p
  ret void
}

attributes #0 = { memory(argmem: read) "amdgpu-flat-work-group-size"="1,64" "denormal-fp-math-f32"="preserve-sign,preserve-sign" "target-cpu"="gfx90a" }

!0 = !{i32 8, i32 4, i32 2}
