fn main() -> waveloom_core::Result<()> {
    let mut context = waveloom_core::Context::new();
    waveloom_dialects::register(&mut context)?;
    let files = [
        "src/rules/coefficients.loom",
        "src/rules/common.loom",
        "src/rules/exponential.loom",
        "src/rules/logarithm.loom",
        "src/rules/power.loom",
        "src/rules/trigonometry.loom",
        "src/rules/exact.loom",
    ];
    waveloom_gen::build::rules("math", &files, &context);
    Ok(())
}
