; Exchanging one byte for poison leaves the other bytes of its word as they were.
; RUN: waveloom run %s --launch %S/atomic-byte-poison.launch.json --check-each
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %o, i32 %x) {
  %p = getelementptr i8, ptr addrspace(1) %o, i32 %x
  %r = atomicrmw xchg ptr addrspace(1) %p, i8 poison monotonic
  ret void
}
