// RUN: waveloom opt %s --convert-gpu-to-kernel --remarks 2> %t | FileCheck %s --implicit-check-not=host --implicit-check-not=gpu.
// RUN: FileCheck %s --check-prefix=REMARK < %t

module attributes {gpu.container_module} {
  func.func @host() {
    return
  }
  // CHECK: kernel.func @main_kernel(%{{.*}}: memref<4xf32> {cfg.noalias}) attributes {group_size = array<i32: 8, 2, 1>}
  // CHECK: kernel.call @helper(
  gpu.module @main_kernel {
    gpu.func @main_kernel(%a: memref<4xf32> {llvm.noalias}) kernel attributes {known_block_size = array<i32: 8, 2, 1>} {
      func.call @helper() : () -> ()
      gpu.return
    }
    func.func @helper() {
      return
    }
  }
  // CHECK: kernel.func @main_kernel_0(%{{.*}}: memref<?x4xf32, strided<[4, 1]>>)
  // CHECK: kernel.call @helper_0(
  // REMARK: '@main_kernel_0::@main_kernel' is named 'main_kernel_0'
  gpu.module @main_kernel_0 {
    gpu.func @main_kernel(%a: memref<?x4xf32>) kernel {
      func.call @helper() : () -> ()
      gpu.return
    }
    func.func @helper() {
      return
    }
  }
  // CHECK: kernel.func @other_main_kernel(%{{.*}}: memref<4xf32, strided<[2]>>, %{{.*}}: index)
  gpu.module @other {
    gpu.func @main_kernel(%a: memref<4xf32, strided<[2], offset: ?>>) kernel {
      gpu.return
    }
  }
}
