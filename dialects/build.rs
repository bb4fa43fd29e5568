fn main() {
    let context = waveloom_gen::build::dialects(&[
        "src/arith/arith.loom",
        "src/math/math.loom",
        "src/func/func.loom",
        "src/cf/cf.loom",
        "src/scf/scf.loom",
        "src/ub/ub.loom",
        "src/affine/affine.loom",
        "src/index/index.loom",
        "src/memref/memref.loom",
        "src/vector/vector.loom",
        "src/gpu/gpu.loom",
        "src/alu/alu.loom",
        "src/cfg/cfg.loom",
        "src/dag/dag.loom",
        "src/amdgpu/amdgpu.loom",
        "src/ptx/ptx.loom",
        "src/kernel/kernel.loom",
        "src/machine/machine.loom",
    ]);
    waveloom_gen::build::compiled_rules("arith_canonicalize", &["src/arith/canonicalize.loom"], &context);
    waveloom_gen::build::rules(
        "arith_folds",
        &["src/arith/canonicalize.loom", "src/arith/folds.loom"],
        &context,
    );
}
