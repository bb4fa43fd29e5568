; Both lanes start each outer iteration together, so their ballots are 0x33 and 0x3232: the loops must stay two.
; RUN: waveloom run %s --launch %S/rotation-merges-loops.launch.json --check-each
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %o, i32 %n) noinline optnone {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%i1, %latch]
  %s = phi i32 [0, %entry], [%s1, %latch]
  %c = icmp slt i32 %i, %n
  br i1 %c, label %inner, label %exit
inner:
  %j = phi i32 [0, %outer], [%j1, %inner]
  %u = phi i32 [%s, %outer], [%s1, %inner]
  %b = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %b32 = trunc i64 %b to i32
  %m = shl i32 %u, 4
  %s1 = or i32 %m, %b32
  %j1 = add i32 %j, 1
  %d = icmp ule i32 %j1, %t
  br i1 %d, label %inner, label %latch
latch:
  %i1 = add i32 %i, 1
  br label %outer
exit:
  %p = getelementptr i32, ptr addrspace(1) %o, i32 %t
  store i32 %s, ptr addrspace(1) %p
  ret void
}
