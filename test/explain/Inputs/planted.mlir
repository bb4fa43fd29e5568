// Three kernels, each with one cause of its registers. Each cause's line ends with its name.
!row = vector<16xf32>
!rows = memref<?x!row>

kernel.func @hoisted_table(%tables: !rows {cfg.noalias}, %in: !rows {cfg.noalias}, %out: !rows {cfg.noalias}, %count: index)
    attributes {group_size = array<i32: 256, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant dense<0.0> : !row
  %id = kernel.global_id x
  kernel.for %i = %c0 to %c64 step %c1 {
    %slot = arith.addi %id, %i : index
    %x = kernel.load %in[%slot] : !rows
    %y = kernel.for %k = %c0 to %c4 step %c1 iter_args(%so_far = %zero) -> (!row) {
      %at = arith.addi %id, %k : index
      %table = kernel.load %tables[%at] : !rows // TABLE
      %next = math.fma %so_far, %x, %table : !row
      kernel.yield %next : !row
    } {unroll = 4}
    kernel.store %y, %out[%slot] : !rows
  } {unroll = 1}
  kernel.return
}

kernel.func @wide_accumulator(%in: memref<?xf32>, %out: !rows, %count: index)
    attributes {group_size = array<i32: 256, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %id = kernel.global_id x
  %start = kernel.load %out[%id] : !rows
  %total = kernel.for %i = %c0 to %count step %c1 iter_args(%sums = %start) -> (!row) {
    %at = arith.addi %id, %i : index
    %x = kernel.load %in[%at] : memref<?xf32>
    %spread = kernel.pack %x : !row
    %next = math.fma %sums, %spread, %spread : !row // ACCUMULATOR
    kernel.yield %next : !row
  } {unroll = 1}
  kernel.store %total, %out[%id] : !rows
  kernel.return
}

kernel.func @long_lived_load(%state: !rows, %work: memref<?xf32>, %count: index)
    attributes {group_size = array<i32: 256, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %id = kernel.global_id x
  %saved = kernel.load %state[%id] : !rows // LOAD
  kernel.for %i = %c0 to %count step %c1 {
    %at = arith.addi %id, %i : index
    %x = kernel.load %work[%at] : memref<?xf32>
    %square = arith.mulf %x, %x : f32
    kernel.store %square, %work[%at] : memref<?xf32>
  } {unroll = 1}
  kernel.store %saved, %state[%id] : !rows // USE
  kernel.return
}
