//! The text of the built-in pipelines. The build script reads this file too.

/// The passes that no vendor shapes. It ends inside `cfg.func(`, so that a pipeline stays one constant text.
macro_rules! shared_start {
    () => {
        "builtin.module(
    convert-gpu-to-kernel,
    inline-device-functions,
    kernel.func(
        check-nesting, canonicalize, cse, loop-invariant-code-motion, interchange-loops, fuse-loops, unroll-loops,
        canonicalize, cse, convert-kernel-to-cfg
    ),
    inline,
    cfg.func(
        check-nesting, promote-allocas, infer-address-spaces,
        when{has=unoptimized}(scalar-pipeline), when{has=accurate_math}(expand-math),
"
    };
}

/// For AMDGPU targets.
pub const DEFAULT_PIPELINE: &str = concat!(
    shared_start!(),
    "        expand-to-loops, simplify-branches, sink, meld, unroll-hot-loops, merge-cfg,
        rebase-addresses, reduce-strength, shorten-divisions, structurize, convert-cfg-to-dag
    ),
    dag.func(select-gcn, linearize),
    machine.func(
        combine-gcn, schedule,
        regalloc{file=accumulation}, regalloc{file=vector}, lower-exec-masks, regalloc{file=scalar},
        lower-moves, insert-scratch-setup,
        insert-wait-counts, insert-wait-states{fill=true}
    )
)"
);

/// For NVPTX targets, where ptxas structurizes and allocates.
pub const PTX_PIPELINE: &str = concat!(
    shared_start!(),
    "        expand-to-loops, merge-cfg{loads=false interior=false flatten=false}, meld,
        simplify-branches, convert-cfg-to-dag
    ),
    dag.func(select-ptx, linearize)
)"
);

/// What an optimiser in front of us would have done. Constants that the first passes find can free more allocas.
pub const SCALAR_PIPELINE: &str = "cfg.func(
    canonicalize, promote-allocas, infer-address-spaces, sccp, canonicalize, cse,
    form-selects, rotate-loops, loop-invariant-code-motion, cse,
    eliminate-loads, promote-loop-memory, eliminate-stores,
    canonicalize, narrow-integers, split-addresses, loop-invariant-code-motion,
    reduce-products, canonicalize, cse
)";

pub const ALL: [&str; 3] = [DEFAULT_PIPELINE, PTX_PIPELINE, SCALAR_PIPELINE];
