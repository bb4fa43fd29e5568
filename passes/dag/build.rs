fn main() -> waveloom_core::Result<()> {
    let mut context = waveloom_core::Context::new();
    waveloom_dialects::register(&mut context)?;
    waveloom_gen::build::compiled_rules("combine", &["src/rules/combine.loom"], &context);
    waveloom_gen::build::compiled_rules(
        "expand",
        &["src/rules/expand_integer.loom", "src/rules/expand_float.loom", "src/rules/expand_exponent.loom"],
        &context,
    );
    waveloom_gen::build::rules("approximate", &["src/rules/approximate.loom"], &context);
    Ok(())
}
