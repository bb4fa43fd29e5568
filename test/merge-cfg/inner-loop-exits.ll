; An inner loop keeps its way back to the outer one, even where a branch that is no exit is known to pass that by.
; RUN: sed s/threaded/nested/ %S/Inputs/loop-exits.launch.json > %t.json
; RUN: waveloom run %s --launch %t.json
target triple = "amdgcn-amd-amdhsa"

; Two lanes have each key, and only they vote together.
define amdgpu_kernel void @nested(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i64, ptr addrspace(1) %out, i32 %id
  %key = lshr i32 %id, 1
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%next, %latch]
  %mine = icmp eq i32 %i, %key
  br i1 %mine, label %inner, label %latch
inner:
  %j = phi i32 [0, %outer], [%later, %step]
  %peers = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  store i64 %peers, ptr addrspace(1) %own
  %past = icmp ugt i32 %i, %key
  br i1 %past, label %retry, label %step
retry:
  %stop = icmp eq i32 %j, %id
  br i1 %stop, label %latch, label %step
step:
  %later = add i32 %j, 1
  %again = icmp ult i32 %j, %n
  br i1 %again, label %inner, label %end
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %outer, label %end
end:
  ret void
}
