// RUN: waveloom run %s --launch %S/Inputs/empty-nest.launch.json --check-each --max-steps 100000 --remarks 2>&1 | FileCheck %s
// CHECK: interchanged with the 'kernel.for'
// CHECK: k: ok

// The first work-item has no columns, and so never counts its 2^40 rows.
kernel.func @k(%matrix: memref<?x4xi32>, %shapes: memref<2x2xindex>, %sums: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = arith.constant 100 : i32
  %me = kernel.local_id x
  %rows = kernel.load %shapes[%me, %c0] : memref<2x2xindex>
  %columns = kernel.load %shapes[%me, %c1] : memref<2x2xindex>
  %sum = kernel.for %j = %c0 to %columns step %c1 iter_args(%of_columns = %start) -> (i32) {
    %with_column = kernel.for %i = %c0 to %rows step %c1 iter_args(%so_far = %of_columns) -> (i32) {
      %element = kernel.load %matrix[%i, %j] : memref<?x4xi32>
      %next = arith.addi %so_far, %element : i32
      kernel.yield %next : i32
    }
    kernel.yield %with_column : i32
  }
  kernel.store %sum, %sums[%me] : memref<2xi32>
  kernel.return
}
