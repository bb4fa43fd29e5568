target triple = "nvptx64-nvidia-cuda"

@own = internal addrspace(3) global [2 x i32] undef

; Each value passes through all three parts of shared memory, which must not overlap.
define ptx_kernel void @scale(i8 %factor, ptr addrspace(1) %values, ptr addrspace(3) %first, ptr addrspace(3) %second) {
  %me = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %group = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr [2 x i32], ptr addrspace(1) %values, i32 %group, i32 %me
  %value = load i32, ptr addrspace(1) %place
  %wide = sext i8 %factor to i32
  %a = getelementptr i32, ptr addrspace(3) %first, i32 %me
  %b = getelementptr i32, ptr addrspace(3) %second, i32 %me
  %c = getelementptr i32, ptr addrspace(3) @own, i32 %me
  store i32 %value, ptr addrspace(3) %a
  store i32 %wide, ptr addrspace(3) %b
  store i32 0, ptr addrspace(3) %c
  %x = load i32, ptr addrspace(3) %a
  %y = load i32, ptr addrspace(3) %b
  %z = load i32, ptr addrspace(3) %c
  %product = mul i32 %x, %y
  %sum = add i32 %product, %z
  store i32 %sum, ptr addrspace(1) %place
  ret void
}

define ptx_kernel void @faults() {
  store i32 0, ptr addrspace(1) null
  call void @llvm.trap()
  ret void
}
