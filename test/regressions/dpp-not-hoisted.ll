; RUN: waveloom run %s --launch %S/dpp-not-hoisted.launch.json
; RUN: waveloom run %s --launch %S/dpp-not-hoisted.launch.json --on interpreter

; DPP reads other lanes, so it may not leave a loop in which only some of them run it.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @hoisted(ptr addrspace(1) %o, ptr addrspace(1) %in, i32 %n) {
s:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %o, i32 %t
  br label %h
h:
  %i = phi i32 [0, %s], [%j, %e]
  %x = xor i32 %t, %i
  %c = trunc i32 %x to i1
  br i1 %c, label %a, label %e
a:
  %r = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %t, i32 273, i32 15, i32 15, i1 false)
  store i32 %r, ptr addrspace(1) %p
  br label %e
e:
  %j = add i32 %i, 1
  %d = icmp ult i32 %j, %n
  br i1 %d, label %h, label %z
z:
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)
