// The ops of `index` and `gpu` that only have another name in a kernel.
// RUN: waveloom opt %s --pass-pipeline='builtin.module(convert-gpu-to-kernel)' | FileCheck %s

gpu.module @kernels {
  // CHECK: kernel.func @names(%{{.*}}, [[B:%arg[0-9]+]]: index)
  gpu.func @names(%out: memref<64xi32>, %b: index) kernel {
    // CHECK: [[A:%[0-9]+]] = kernel.lane_id
    %0 = gpu.lane_id
    // CHECK: [[V1:%[0-9]+]] = arith.addi [[A]], [[B]]
    %1 = index.add %0, %b
    // CHECK: [[V2:%[0-9]+]] = arith.muli [[V1]], [[B]]
    %2 = index.mul %1, %b
    // CHECK: [[V3:%[0-9]+]] = arith.divsi [[V2]], [[B]]
    %3 = index.divs %2, %b
    // CHECK: [[V4:%[0-9]+]] = arith.divui [[V3]], [[B]]
    %4 = index.divu %3, %b
    // CHECK: [[V5:%[0-9]+]] = arith.ceildivui [[V4]], [[B]]
    %5 = index.ceildivu %4, %b
    // CHECK: [[V6:%[0-9]+]] = arith.floordivsi [[V5]], [[B]]
    %6 = index.floordivs %5, %b
    // CHECK: [[V7:%[0-9]+]] = arith.remsi [[V6]], [[B]]
    %7 = index.rems %6, %b
    // CHECK: [[V8:%[0-9]+]] = arith.remui [[V7]], [[B]]
    %8 = index.remu %7, %b
    // CHECK: [[V9:%[0-9]+]] = arith.maxsi [[V8]], [[B]]
    %9 = index.maxs %8, %b
    // CHECK: [[V10:%[0-9]+]] = arith.maxui [[V9]], [[B]]
    %10 = index.maxu %9, %b
    // CHECK: [[V11:%[0-9]+]] = arith.minsi [[V10]], [[B]]
    %11 = index.mins %10, %b
    // CHECK: [[V12:%[0-9]+]] = arith.minui [[V11]], [[B]]
    %12 = index.minu %11, %b
    // CHECK: [[V13:%[0-9]+]] = arith.shli [[V12]], [[B]]
    %13 = index.shl %12, %b
    // CHECK: [[V14:%[0-9]+]] = arith.shrsi [[V13]], [[B]]
    %14 = index.shrs %13, %b
    // CHECK: [[V15:%[0-9]+]] = arith.shrui [[V14]], [[B]]
    %15 = index.shru %14, %b
    // CHECK: [[V16:%[0-9]+]] = arith.andi [[V15]], [[B]]
    %16 = index.and %15, %b
    // CHECK: [[V17:%[0-9]+]] = arith.ori [[V16]], [[B]]
    %17 = index.or %16, %b
    // CHECK: [[V18:%[0-9]+]] = arith.xori [[V17]], [[B]]
    %18 = index.xor %17, %b
    // CHECK: arith.index_castui [[V18]] : index to i32
    %word = index.castu %18 : index to i32
    // CHECK: kernel.wave_id
    %wave_id = gpu.subgroup_id : index
    memref.store %word, %out[%wave_id] : memref<64xi32>
    // CHECK: kernel.wave_count
    %wave_count = gpu.num_subgroups : index
    memref.store %word, %out[%wave_count] : memref<64xi32>
    // CHECK: kernel.wave_size
    %wave_size = gpu.subgroup_size : index
    memref.store %word, %out[%wave_size] : memref<64xi32>
    gpu.return
  }
}
