// Tiles a kernel's two parallel loops for blocks and for threads, and may vectorize what a thread does.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %function = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %op = transform.structured.match interface{LinalgOp} in %function : (!transform.any_op) -> !transform.any_op
    %block, %blocks = transform.structured.tile_using_forall %op tile_sizes [16, 16]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %thread, %threads = transform.structured.tile_using_forall %block tile_sizes [1, 4]
        (mapping = [#gpu.thread<y>, #gpu.thread<x>]) : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    // REDUCING %step, %steps = transform.structured.tile_using_for %thread tile_sizes [0, 0, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %inner = transform.structured.match interface{LinalgOp} in %function : (!transform.any_op) -> !transform.any_op
    // VECTORIZING transform.structured.vectorize %inner : !transform.any_op
    transform.apply_patterns to %function { transform.apply_patterns.vector.lower_multi_reduction } : !transform.any_op
    %launch = transform.gpu.map_forall_to_blocks %function generate_gpu_launch : (!transform.any_op) -> !transform.any_op
    transform.gpu.map_nested_forall_to_threads %launch block_dims = [4, 16, 1] sync_after_distribute = false
        : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
