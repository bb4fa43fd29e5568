// One Jacobi step of the heat equation: each inner point becomes the mean of its four neighbours.
// A work-item goes down one column, and carries the two points that it needs again.
!grid = memref<?x18xf32>

kernel.func @stencil(%rows: index, %old: !grid {cfg.noalias}, %new: !grid {cfg.noalias})
    attributes {group_size = array<i32: 16, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %quarter = arith.constant 0.25 : f32
  %left = kernel.global_id x
  %column = arith.addi %left, %c1 : index
  %right = arith.addi %column, %c1 : index
  %last_row = arith.subi %rows, %c1 : index
  %top = kernel.load %old[%c0, %column] : !grid
  %second = kernel.load %old[%c1, %column] : !grid

  %bottom:2 = kernel.for %row = %c1 to %last_row step %c1 iter_args(%north = %top, %here = %second) -> (f32, f32) {
    %next_row = arith.addi %row, %c1 : index
    %south = kernel.load %old[%next_row, %column] : !grid
    %west = kernel.load %old[%row, %left] : !grid
    %east = kernel.load %old[%row, %right] : !grid
    %vertical = arith.addf %north, %south : f32
    %horizontal = arith.addf %west, %east : f32
    %sum = arith.addf %vertical, %horizontal : f32
    %mean = arith.mulf %sum, %quarter : f32
    kernel.store %mean, %new[%row, %column] : !grid
    kernel.yield %here, %south : f32, f32
  }
  kernel.return
}
