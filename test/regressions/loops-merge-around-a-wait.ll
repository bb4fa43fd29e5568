; Lanes leave the inner loop apart, and each then waits until all have counted themselves. The two loops must stay two,
; or the first to leave would wait for lanes that cannot run.
; DEFINE: %{launch} = %S/loops-merge-around-a-wait.launch.json
; RUN: waveloom run %s --launch %{launch} --max-steps 10000
; RUN: sed s/rotated/bypassed/ %{launch} > %t.json
; RUN: waveloom run %s --launch %t.json --max-steps 10000
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @rotated(ptr addrspace(1) %count, i32 %n) noinline optnone {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %outer
outer:
  %goal = phi i32 [4, %entry], [%later, %latch]
  %more = icmp ule i32 %goal, %n
  br i1 %more, label %inner, label %end
inner:
  %i = phi i32 [0, %outer], [%next, %inner]
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %id
  br i1 %again, label %inner, label %arrive
arrive:
  atomicrmw add ptr addrspace(1) %count, i32 1 release
  br label %wait
wait:
  %seen = load atomic i32, ptr addrspace(1) %count acquire, align 4
  %early = icmp ult i32 %seen, %goal
  br i1 %early, label %wait, label %latch
latch:
  %later = add i32 %goal, 4
  br label %outer
end:
  ret void
}

define amdgpu_kernel void @bypassed(ptr addrspace(1) %count, i32 %n) noinline optnone {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %outer
outer:
  br label %inner
inner:
  %i = phi i32 [0, %outer], [%next, %inner]
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %id
  br i1 %again, label %inner, label %arrive
arrive:
  %ticket = atomicrmw add ptr addrspace(1) %count, i32 1 release
  %last = or i32 %ticket, 3
  br label %wait
wait:
  %seen = load atomic i32, ptr addrspace(1) %count acquire, align 4
  %early = icmp ule i32 %seen, %last
  br i1 %early, label %wait, label %latch
latch:
  %more = icmp ult i32 %seen, %n
  br i1 %more, label %outer, label %end
end:
  ret void
}
