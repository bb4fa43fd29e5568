; RUN: waveloom compile %s --emit cfg -o - | FileCheck %s --check-prefix=CFG
; RUN: waveloom compile %s --emit asm --verify-each -o - | FileCheck %s
; RUN: not waveloom compile %s --target gfx906 -o %t 2>&1 | FileCheck %s --check-prefix=OLD
; RUN: sed 's/i32 0, i32 0, i32 0/i32 0, i32 16, i32 0/' %s > wide.ll
; RUN: not waveloom compile wide.ll -o %t 2>&1 | FileCheck %s --check-prefix=WIDE
; RUN: sed 's/16x16x4f32/16x16x16f16/' %s > types.ll
; RUN: not waveloom compile types.ll -o %t 2>&1 | FileCheck %s --check-prefix=TYPES
target triple = "amdgcn-amd-amdhsa"

; CFG: amdgpu.mfma {{.*}}blocks = 1, depth = 4, size = 16
; OLD: error: gfx906 has no matrix instruction for 16x16x4 products of f32 and f32
; WIDE: error: the abid of '@llvm.amdgcn.mfma.f32.16x16x4f32' must be below 16
; TYPES: error: the intrinsic '@llvm.amdgcn.mfma.f32.16x16x16f16' is not supported with these types

; Lanes that have only to return keep nothing, so a guard costs no accumulators. Uniform factors move to vector
; registers, a zero sum is a constant, and the store waits for 8 passes and 2 more.
; CHECK-LABEL: guarded:
; CHECK: s_cbranch_execz
; CHECK: v_mfma_f32_16x16x4_f32 v[{{.*}}], v{{[0-9]+}}, v{{[0-9]+}}, 0
; CHECK: s_nop 7
; CHECK: global_store_dwordx4
; CHECK: .agpr_count": 0
define amdgpu_kernel void @guarded(ptr addrspace(1) %p, float %x, i32 %waves) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = lshr i32 %id, 6
  %works = icmp ult i32 %wave, %waves
  %own = getelementptr <4 x float>, ptr addrspace(1) %p, i32 %id
  br i1 %works, label %work, label %end
work:
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %x, float 3.0, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  store <4 x float> %d, ptr addrspace(1) %own
  br label %end
end:
  ret void
}
