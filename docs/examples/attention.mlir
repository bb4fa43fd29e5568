// Causal attention, softmax(Q K^T / 2) V, with heads of 4 features. One work-item takes one query of one head.
// It makes a single pass over the keys, and rescales what it has summed whenever it meets a larger score.
!four = vector<4xf32>
!heads = memref<?x12x!four>
!head = memref<12x!four>

kernel.func @attention(%queries: !heads, %keys: !heads, %values: !heads, %output: !heads)
    attributes {group_size = array<i32: 12, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %lowest = arith.constant 0xFF800000 : f32
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %nothing = arith.constant dense<0.0> : !four
  %h = kernel.group_id x
  %i = kernel.local_id x
  %query = kernel.load %queries[%h, %i] : !heads
  %own_keys = kernel.view %keys[%h, %c0] : !heads to !head
  %own_values = kernel.view %values[%h, %c0] : !heads to !head

  // A query sees the keys up to its own.
  %end = arith.addi %i, %c1 : index
  %last:3 = kernel.for %j = %c0 to %end step %c1 iter_args(%largest = %lowest, %total = %zero, %blend = %nothing)
      -> (f32, f32, !four) {
    %key = kernel.load %own_keys[%j] : !head
    %products = arith.mulf %query, %key : !four
    %dot = kernel.vector_reduce fadd %products : !four
    %score = arith.mulf %dot, %half : f32

    %new_largest = arith.maxnumf %largest, %score : f32
    %drop = arith.subf %largest, %new_largest : f32
    %fade = math.exp %drop : f32
    %below = arith.subf %score, %new_largest : f32
    %weight = math.exp %below : f32
    %new_total = math.fma %total, %fade, %weight : f32

    %value = kernel.load %own_values[%j] : !head
    %weights = kernel.pack %weight : !four
    %fades = kernel.pack %fade : !four
    %weighted = arith.mulf %value, %weights : !four
    %new_blend = math.fma %blend, %fades, %weighted : !four
    kernel.yield %new_largest, %new_total, %new_blend : f32, f32, !four
  }
  %totals = kernel.pack %last#1 : !four
  %result = arith.divf %last#2, %totals : !four
  kernel.store %result, %output[%h, %i] : !heads
  kernel.return
}
