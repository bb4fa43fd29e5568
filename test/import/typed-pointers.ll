; RUN: waveloom opt %s | FileCheck %s

@table = internal addrspace(3) global [4 x float] undef

; CHECK-LABEL: cfg.func @old
; CHECK-SAME: ptr<flat>{{.*}}ptr<global>{{.*}}ptr<flat>
; CHECK: %[[PRIVATE:[0-9]+]] = cfg.alloca {{.*}}ptr<private>
; CHECK-NEXT: cfg.space_cast %[[PRIVATE]] {{.*}}ptr<flat>
; CHECK: cfg.load {{.*}}vector<2xf16>
define amdgpu_kernel void @old(float* align 4 %p, <2 x half> addrspace(1)* %q, i8 addrspace(1)** %r) {
  %own = alloca [4 x float]
  %shared = addrspacecast [4 x float] addrspace(3)* @table to [4 x float]*
  %pair = load <2 x half>, <2 x half> addrspace(1)* %q
  store <2 x half> %pair, [4 x float]* %shared
  store [4 x float]* %own, i8 addrspace(1)** %r
  ret void
}
