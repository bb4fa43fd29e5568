; Work-items take turns through an atomic counter, so none may be left to a remainder loop. In training all run as long.
; RUN: sed 's/"value": 0/"value": 64/' %S/Inputs/turns.launch.json > %t.training.json
; RUN: waveloom run %s --launch %t.training.json --write-profile %t.json
; RUN: waveloom run %s --launch %S/Inputs/turns.launch.json --profile %t.json

; The loop is unrolled if nothing looks at what the atomic gives.
; RUN: sed 's/eq i32 %%turn/eq i32 %%i/' %s > %t.ll
; RUN: waveloom run %t.ll --launch %t.training.json --write-profile %t.json
; RUN: waveloom compile %t.ll --profile %t.json --remarks -o %t.hsaco 2>&1 | FileCheck %s
; CHECK: unroll-hot-loops: unrolled by 8
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %counter, i32 %least) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = add i32 %id, 1
  %trips = call i32 @llvm.umax.i32(i32 %own, i32 %least)
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %turn = atomicrmw add ptr addrspace(1) %counter, i32 0 monotonic
  %mine = icmp eq i32 %turn, %id
  %step = zext i1 %mine to i32
  atomicrmw add ptr addrspace(1) %counter, i32 %step monotonic
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %trips
  br i1 %more, label %loop, label %end
end:
  ret void
}
