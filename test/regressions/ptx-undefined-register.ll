; An unset PTX register holds some bits, not poison, so a false predicate still masks it.
; RUN: waveloom run %s --launch %S/ptx-undefined-register.launch.json --on interpreter
; RUN: waveloom run %s --launch %S/ptx-undefined-register.launch.json --target sm_80 --disable-pass meld --disable-pass merge-cfg
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %set = icmp ne i32 %n, 0
  br i1 %set, label %read, label %join
read:
  %old = load volatile i32, ptr addrspace(1) %out
  %odd = trunc i32 %old to i1
  br label %join
join:
  %maybe = phi i1 [ %odd, %read ], [ poison, %entry ]
  %both = select i1 %set, i1 %maybe, i1 false
  br i1 %both, label %exit, label %write
write:
  store i32 7, ptr addrspace(1) %out
  br label %exit
exit:
  ret void
}
