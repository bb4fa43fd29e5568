// Scales each column, and then sums the squares of the result. Fused, the second loop needs no load.
!matrix = memref<?x1024xf32>

kernel.func @scale_and_norm(%rows: index, %factor: f32, %input: !matrix {cfg.noalias}, %scaled: !matrix {cfg.noalias},
    %norms: memref<1024xf32>) attributes {group_size = array<i32: 256, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %column = kernel.global_id x
  kernel.for %i = %c0 to %rows step %c1 {
    %x = kernel.load %input[%i, %column] : !matrix
    %y = arith.mulf %x, %factor : f32
    kernel.store %y, %scaled[%i, %column] : !matrix
  }
  %norm = kernel.for %i = %c0 to %rows step %c1 iter_args(%so_far = %zero) -> (f32) {
    %y = kernel.load %scaled[%i, %column] : !matrix
    %next = math.fma %y, %y, %so_far : f32
    kernel.yield %next : f32
  }
  kernel.store %norm, %norms[%column] : memref<1024xf32>
  kernel.return
}
