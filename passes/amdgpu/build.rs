fn main() -> waveloom_core::Result<()> {
    let mut context = waveloom_core::Context::new();
    waveloom_dialects::register(&mut context)?;
    let select = [
        "src/select/common.loom",
        "src/select/scalar.loom",
        "src/select/vector.loom",
        "src/select/float.loom",
        "src/select/intrinsics.loom",
    ];
    waveloom_gen::build::compiled_rules("select", &select, &context);
    Ok(())
}
