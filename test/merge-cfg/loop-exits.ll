; An op that synchronises stays in its loop, even where the way from it is known to lead out.
; DEFINE: %{launch} = %S/Inputs/loop-exits.launch.json
; RUN: waveloom run %s --launch %{launch}
; RUN: sed s/threaded/unswitched/ %{launch} > %t.json
; RUN: waveloom run %s --launch %t.json
; RUN: sed s/threaded/implied/ %{launch} > %t.json
; RUN: waveloom run %s --launch %t.json
; RUN: waveloom run %s --launch %S/Inputs/lock.launch.json --max-steps 10000
target triple = "amdgcn-amd-amdhsa"

; Two lanes have each key, and only they vote together.
define amdgpu_kernel void @threaded(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i64, ptr addrspace(1) %out, i32 %id
  %key = lshr i32 %id, 1
  br label %loop
loop:
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %key)
  %mine = icmp eq i32 %first, %key
  br i1 %mine, label %serve, label %latch
serve:
  %peers = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  store i64 %peers, ptr addrspace(1) %own
  br label %latch
latch:
  %done = phi i1 [true, %serve], [false, %loop]
  br i1 %done, label %end, label %loop
end:
  ret void
}

define amdgpu_kernel void @unswitched(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i64, ptr addrspace(1) %out, i32 %id
  %key = lshr i32 %id, 1
  %u = icmp eq i32 %n, 1
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %latch]
  %mine = icmp eq i32 %i, %key
  br i1 %mine, label %serve, label %latch
serve:
  %peers = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  store i64 %peers, ptr addrspace(1) %own
  br i1 %u, label %end, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %end
end:
  ret void
}

define amdgpu_kernel void @implied(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i64, ptr addrspace(1) %out, i32 %id
  %key = lshr i32 %id, 1
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %latch]
  %mine = icmp eq i32 %i, %key
  br i1 %mine, label %serve, label %latch
serve:
  %peers = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  store i64 %peers, ptr addrspace(1) %own
  %again = icmp ule i32 %i, %key
  br i1 %again, label %end, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %end
end:
  ret void
}

; The lane that holds the lock must release it before it waits for the others.
define amdgpu_kernel void @lock(ptr addrspace(1) %out) {
entry:
  %sum = getelementptr i64, ptr addrspace(1) %out, i32 1
  br label %loop
loop:
  %old = atomicrmw xchg ptr addrspace(1) %out, i64 1 acquire
  %mine = icmp eq i64 %old, 0
  br i1 %mine, label %serve, label %latch
serve:
  %x = load i64, ptr addrspace(1) %sum
  %y = add i64 %x, 1
  store i64 %y, ptr addrspace(1) %sum
  store atomic i64 0, ptr addrspace(1) %out release, align 8
  br label %latch
latch:
  %done = phi i1 [true, %serve], [false, %loop]
  br i1 %done, label %end, label %loop
end:
  ret void
}
