// Each work-item adds a bias to a row of its own, so neighbouring lanes are a whole row apart.
!matrix = memref<?x64xf32>

kernel.func @add_bias(%rows: index, %input: !matrix {cfg.noalias}, %bias: memref<64xf32>, %output: !matrix {cfg.noalias})
    attributes {group_size = array<i32: 256, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %row = kernel.global_id x
  %has_row = arith.cmpi ult, %row, %rows : index
  kernel.if %has_row {
    kernel.for %j = %c0 to %c64 step %c1 {
      %x = kernel.load %input[%row, %j] : !matrix
      %b = kernel.load %bias[%j] : memref<64xf32>
      %y = arith.addf %x, %b : f32
      kernel.store %y, %output[%row, %j] : !matrix
    }
  }
  kernel.return
}
