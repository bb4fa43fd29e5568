// A loop's counter has its own name, and not that of the loop's result. An unsigned loop goes through convert-scf-to-cf.

// RUN: waveloom explain %s | FileCheck %s
// RUN: sed 's/scf.for /&unsigned /' %s | waveloom explain - | FileCheck %s
// CHECK:      {{[0-9]+}} %counter {{[^ ]+}} carried round the loop
// CHECK:      Branches:
// CHECK-NEXT: scf.for
// CHECK-NEXT: {{^ *}}%counter (line [[#@LINE+7]]) <- %id = local_id

gpu.module @kernels {
  gpu.func @k(%data: memref<64xi32>, %end: index) kernel {
    %id = gpu.thread_id x
    %step = arith.constant 3 : index
    %zero = arith.constant 0 : i32
    %total = scf.for %counter = %id to %end step %step iter_args(%sum = %zero) -> i32 {
      %term = arith.index_cast %counter : index to i32
      %is_odd = arith.trunci %term : i32 to i1
      scf.if %is_odd {
        memref.store %sum, %data[%counter] : memref<64xi32>
      }
      %next = arith.xori %sum, %term : i32
      scf.yield %next : i32
    }
    memref.store %total, %data[%id] : memref<64xi32>
    gpu.return
  }
}
