; The intrinsics that act once for the wave stay in order, and a trap stops only a wave that reaches it.
;
; RUN: waveloom compile %s --emit asm --verify-each | FileCheck %s
; RUN: waveloom run %s --launch %S/Inputs/untrapped.launch.json
; RUN: waveloom run %s --launch %S/Inputs/untrapped.launch.json --on interpreter
; RUN: not waveloom run %s --launch %S/Inputs/trapped.launch.json 2>&1 | FileCheck %s --check-prefix TRAP
; RUN: not waveloom run %s --launch %S/Inputs/trapped.launch.json --on interpreter 2>&1 | FileCheck %s --check-prefix TRAP
; TRAP: the kernel trapped

; CHECK-LABEL: ordered:
; CHECK: s_memtime
; CHECK: s_sleep 3
; CHECK: s_waitcnt vmcnt(5)
; CHECK: s_mov_b32 m0, s
; CHECK: s_sendmsg
; CHECK: s_getreg_b32
; CHECK: s_trap 3
; CHECK: s_memrealtime
define amdgpu_kernel void @ordered(ptr addrspace(1) %out, i32 %payload) {
  %start = call i64 @llvm.readcyclecounter()
  call void @llvm.amdgcn.s.sleep(i32 3)
  call void @llvm.amdgcn.s.waitcnt(i32 3957)
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %payload)
  %mode = call i32 @llvm.amdgcn.s.getreg(i32 6145)
  call void @llvm.debugtrap()
  %end = call i64 @llvm.amdgcn.s.memrealtime()
  %time = sub i64 %end, %start
  store volatile i64 %time, ptr addrspace(1) %out
  store volatile i32 %mode, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @checked(ptr addrspace(1) %out, i32 %bad) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @llvm.amdgcn.s.sleep(i32 1)
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %bad)
  %start = call i64 @llvm.amdgcn.s.memtime()
  %fails = icmp eq i32 %id, %bad
  br i1 %fails, label %fail, label %pass
fail:
  call void @llvm.trap()
  unreachable
pass:
  %end = call i64 @llvm.amdgcn.s.memtime()
  %is_later = icmp uge i64 %end, %start
  %word = zext i1 %is_later to i32
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %word, ptr addrspace(1) %to
  ret void
}
