; The poison is uniform and lies in a vector register, whose lanes differ. Each lane must take the branch that its own
; frozen value says, so the store is of a zero or does not happen.
; RUN: waveloom run %s --launch %S/freeze-uniform-poison.launch.json
; RUN: waveloom run %s --launch %S/freeze-uniform-poison.launch.json --target gfx906
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %loads) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %in.at = getelementptr float, ptr addrspace(1) %in, i32 %id
  %out.at = getelementptr float, ptr addrspace(1) %out, i32 %id
  %left = uitofp i32 %id to float
  store volatile float %left, ptr addrspace(1) %in.at
  %wanted = icmp ne i32 %loads, 0
  br i1 %wanted, label %load, label %test
load:
  %loaded = load volatile float, ptr addrspace(1) %in
  br label %test
test:
  %maybe = phi float [ poison, %entry ], [ %loaded, %load ]
  %frozen = freeze float %maybe
  %is.zero = fcmp oeq float %frozen, 0.0
  br i1 %is.zero, label %zero, label %exit
zero:
  store volatile float %frozen, ptr addrspace(1) %out.at
  br label %exit
exit:
  ret void
}
