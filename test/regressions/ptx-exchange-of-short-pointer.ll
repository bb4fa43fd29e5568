; RUN: waveloom compile %s --target sm_80 -o - | FileCheck %s

; A pointer to shared memory has 64 bits in memory, as llc gives it.
; CHECK: atom{{.*}}.exch.b64
; CHECK: atom{{.*}}.cas.b64
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %cell) {
  %old = atomicrmw xchg ptr addrspace(1) %cell, ptr addrspace(3) null monotonic
  %found = cmpxchg ptr addrspace(1) %cell, ptr addrspace(3) null, ptr addrspace(3) %old monotonic monotonic
  ret void
}
