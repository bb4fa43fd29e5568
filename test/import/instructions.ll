; RUN: waveloom opt %s | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

%outer = type { i8, %inner, [2 x <3 x float>] }
%inner = type <{ i8, i32 }>

@shared = internal addrspace(3) global [16 x i32] poison, align 4

; CHECK-LABEL: @flags(
; CHECK: arith.addi {{.*}} overflow<nsw, nuw>
; CHECK-NEXT: arith.addi {{.*}} overflow<nsw, nuw>
; CHECK-NEXT: arith.ori
; CHECK-NEXT: arith.shrsi
; CHECK-NEXT: arith.sitofp
; CHECK-NEXT: arith.mulf {{.*}} fastmath<fast>
; CHECK-NEXT: math.fma {{.*}} fastmath<nnan{{, ?}}contract>
define float @flags(i32 %a, float %x) {
  %b = add nuw nsw i32 %a, %a
  %c = or disjoint i32 %b, 4
  %d = or disjoint i32 %c, %a
  %e = ashr exact i32 %d, 1
  %f = sitofp i32 %e to float
  %g = fmul fast float %f, %x
  %h = tail call nnan contract noundef float @llvm.fmuladd.f32(float %g, float %x, float 0x3FB99999A0000000)
  ret float %h
}

; CHECK-LABEL: @accuracy(
; CHECK-NEXT: alu.divf_approx
; CHECK-NEXT: arith.divf
; CHECK-NEXT: alu.sqrt_approx
; CHECK-NEXT: math.sqrt
; CHECK-NEXT: arith.divf {{.*}} : f64
define void @accuracy(float %x, double %y) {
  %a = fdiv float %x, %x, !fpmath !0
  %b = fdiv float %x, %x, !fpmath !1
  %c = call float @llvm.sqrt.f32(float %x), !fpmath !1
  %d = call float @llvm.sqrt.f32(float %x)
  %e = fdiv double %y, %y, !fpmath !0
  ret void
}

; The array is at 16 and its elements take 16 bytes, so the constant part is 48 + 16 + 8.
; CHECK-LABEL: @addresses(
; CHECK-NEXT: [[OFFSET:%.+]] = arith.constant 72 : i64
; CHECK: [[TABLE:%.+]] = cfg.address_of @shared
; CHECK: [[ENTRY:%.+]] = cfg.ptr_add [[TABLE]]
; CHECK-NEXT: [[ROW:%.+]] = cfg.ptr_add {{.*}} * 16
; CHECK-NEXT: cfg.ptr_add [[ROW]], [[OFFSET]] * 1
; CHECK-NEXT: cfg.ptr_to_int [[ENTRY]]
; CHECK-NEXT: cfg.ptr_to_int
; CHECK-NEXT: arith.cmpi ult
define i1 @addresses(ptr addrspace(1) %p, i32 %i, ptr addrspace(3) %q) {
  %a = getelementptr inbounds %outer, ptr addrspace(1) %p, i64 1, i32 2, i32 %i, i64 2
  %b = icmp ult ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @shared, i32 12), %q
  ret i1 %b
}

; CHECK-LABEL: @aggregates(
; CHECK-SAME: i1, {{.*}}!cfg.ptr<global>, {{.*}}i8, {{.*}}i32) -> (i8, i32)
; CHECK-COUNT-2: cfg.load
; CHECK-COUNT-2: arith.select
; CHECK: cfg.compare_exchange {{.*}}acq_rel
; CHECK-NEXT: arith.cmpi eq
; CHECK: cfg.return {{.*}} : i8, i32
define %inner @aggregates(i1 %c, ptr addrspace(1) %p, %inner %given) {
  %loaded = load %inner, ptr addrspace(1) %p, align 8
  %chosen = select i1 %c, %inner %loaded, %inner %given
  %word = extractvalue %inner %chosen, 1
  %pair = cmpxchg weak ptr addrspace(1) %p, i32 %word, i32 7 syncscope("agent") release acquire, align 4
  %old = extractvalue { i32, i1 } %pair, 0
  %result = insertvalue %inner <{ i8 1, i32 poison }>, i32 %old, 1
  ret %inner %result
}

; A block may use what a later one defines. Doubled edges each pass the value, and dead blocks go.
; CHECK-LABEL: @edges(
; CHECK: [[POISON:%.+]] = cfg.poison
; CHECK: ^[[USE:bb[0-9]+]]:
; CHECK-NEXT: arith.muli [[LATE:%[0-9a-z]+]], [[LATE]]
; CHECK: [[LATE]] = arith.subi
; CHECK: default: ^[[USE]]
; CHECK-NEXT: -1: ^[[JOIN:bb[0-9]+]]([[POISON]] : i8)
; CHECK-NEXT: 2: ^[[JOIN]]([[POISON]] : i8)
; CHECK-NOT: arith.xori
define i8 @edges(i8) {
  br label %"the definition"
use:
  %square = mul i8 %late, %late
  br label %join
"the definition":
  %late = sub i8 0, %0
  switch i8 %late, label %use [
    i8 -1, label %join
    i8 2, label %join
  ]
dead:
  %self = xor i8 %self, 1
  br label %join
join:
  %r = phi i8 [ poison, %"the definition" ], [ %square, %use ], [ poison, %"the definition" ], [ %self, %dead ]
  ret i8 %r
}

; CHECK-LABEL: @vectors(
; CHECK: cfg.shuffle {{.*}}3, -1, 0
; CHECK-NEXT: cfg.bitcast
; CHECK-NEXT: arith.bitcast
; CHECK: cfg.ptr_add {{.*}} * 2 : vector<3x!cfg.ptr<global>>
define void @vectors(<2 x half> %v, ptr addrspace(1) %p) {
  %a = shufflevector <2 x half> %v, <2 x half> <half 0xH3C00, half 2.0>, <3 x i32> <i32 3, i32 poison, i32 0>
  %b = bitcast <3 x half> %a to i48
  %c = bitcast <3 x half> %a to <3 x i16>
  %d = getelementptr half, ptr addrspace(1) %p, <3 x i16> %c
  ret void
}

; CHECK-LABEL: @hints(
; CHECK-NEXT: cfg.alloca
; CHECK-NEXT: cfg.return
define void @hints(i1 %c) {
  %a = alloca i32, i32 3, align 4, addrspace(5)
    #dbg_declare(ptr addrspace(5) %a, !2, !DIExpression(DW_OP_constu, 1), !2)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %a)
  call void @llvm.lifetime.end.p5(i64 12, ptr addrspace(5) %a) nounwind
  call void @llvm.assume(i1 %c) [ "align"(ptr addrspace(5) %a, i64 4) ], !dbg !2
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  ret void
}

; CHECK-LABEL: @invariance(
; CHECK-COUNT-2: cfg.load {{.*}}invariant
; CHECK-NOT: invariant
define amdgpu_kernel void @invariance(ptr addrspace(1) %p, ptr addrspace(4) %q) {
  %a = load i32, ptr addrspace(1) %p, align 4, !amdgpu.noclobber !2
  %b = load i32, ptr addrspace(1) %p, align 4, !invariant.load !{}
  %c = load i32, ptr addrspace(4) %q
  %d = load volatile i32, ptr addrspace(4) %q
  %e = load atomic i32, ptr addrspace(1) %p acquire, align 4, !invariant.load !{}
  ret void
}

; CHECK-LABEL: @wave(
; CHECK: cfg.local_id y
; CHECK-NEXT: cfg.group_id z
; CHECK-NEXT: cfg.ballot
; CHECK-NEXT: cfg.read_lane
; CHECK-NEXT: alu.native_log2
; CHECK-NEXT: alu.frexp_mantissa
; CHECK-NEXT: alu.frexp_exponent
; CHECK-NEXT: alu.is_class {{.*}}signaling_nan{{, ?}}quiet_nan>
; CHECK-NEXT: cfg.fence release group
; CHECK-NEXT: cfg.barrier
define void @wave(i1 %c, float %x) {
  %a = call i32 @llvm.amdgcn.workitem.id.y()
  %b = call i32 @llvm.amdgcn.workgroup.id.z()
  %m = call i64 @llvm.amdgcn.ballot.i64(i1 %c)
  %d = call i32 @llvm.amdgcn.readlane.i32(i32 %a, i32 %b)
  %e = call float @llvm.amdgcn.log.f32(float %x)
  %f = call { float, i32 } @llvm.frexp.f32.i32(float %x)
  %g = call i1 @llvm.is.fpclass.f32(float %x, i32 3)
  fence syncscope("workgroup-one-as") release
  call void @llvm.amdgcn.s.barrier()
  ret void
}

!0 = !{float 2.500000e+00}
!1 = !{float 1.000000e+00}
!2 = !{}
