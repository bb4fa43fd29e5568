// RUN: waveloom opt %s --pass-pipeline 'builtin.module(convert-gpu-to-kernel, kernel.func(convert-kernel-to-cfg))' | FileCheck %s

// An allocation keeps its alignment, which accesses may promise.
// CHECK: cfg.alloca {{.*}}16
gpu.module @m {
  gpu.func @k() kernel {
    %buffer = memref.alloc() {alignment = 16} : memref<5xi32, 3>
    gpu.return
  }
}
