; RUN: waveloom run %s --launch %S/ptx-pointer-mask.launch.json

; On NVPTX the mask of a pointer to shared memory has 64 bits.
target triple = "nvptx64-nvidia-cuda"
@cells = internal addrspace(3) global [4 x i32] poison, align 16
define ptx_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i32, ptr addrspace(3) @cells, i32 %id
  store i32 %id, ptr addrspace(3) %own
  call void @llvm.nvvm.barrier0()
  %even = call ptr addrspace(3) @llvm.ptrmask.p3.i64(ptr addrspace(3) %own, i64 -8)
  %value = load i32, ptr addrspace(3) %even
  %result = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %result
  ret void
}
