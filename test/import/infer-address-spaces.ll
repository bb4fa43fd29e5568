; RUN: waveloom compile %s --emit asm --verify-each | FileCheck %s
; RUN: waveloom run %s --launch %S/Inputs/spaces.launch.json

@tile = addrspace(3) global [4 x i32] poison

; A pointer that walks through a loop keeps its space, even from below the start.
; CHECK-LABEL: walk:
; CHECK-NOT: flat_
; CHECK: ds_write_b32
; CHECK-NOT: flat_
; CHECK: global_store
; CHECK-NOT: flat_
define amdgpu_kernel void @walk(ptr %out, i32 %count) {
entry:
  %tile = addrspacecast ptr addrspace(3) @tile to ptr
  %below = getelementptr i32, ptr %tile, i64 -1
  br label %loop
loop:
  %n = phi i32 [0, %entry], [%more, %loop]
  %at = phi ptr [%below, %entry], [%next, %loop]
  %next = getelementptr i32, ptr %at, i64 1
  %more = add i32 %n, 1
  store i32 %more, ptr %next
  %again = icmp ult i32 %more, %count
  br i1 %again, label %loop, label %done
done:
  %either = select i1 %again, ptr %tile, ptr %next
  %last = load i32, ptr %either
  store i32 %last, ptr %out
  ret void
}

; One that may come from two spaces, or from anywhere, stays flat, and so does what is made from it.
; CHECK-LABEL: mixed:
; CHECK-COUNT-2: flat_store
define amdgpu_kernel void @mixed(ptr addrspace(1) %out, i1 %which, i64 %address) {
  %global = addrspacecast ptr addrspace(1) %out to ptr
  %either = select i1 %which, ptr %global, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  %at = getelementptr i32, ptr %either, i64 1
  store i32 1, ptr %at
  %unknown = inttoptr i64 %address to ptr
  %any = select i1 %which, ptr %global, ptr %unknown
  store i32 2, ptr %any
  ret void
}
