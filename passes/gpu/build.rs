fn main() -> waveloom_core::Result<()> {
    let mut context = waveloom_core::Context::new();
    waveloom_dialects::register(&mut context)?;
    waveloom_gen::build::rules("to_kernel", &["src/rules.loom"], &context);
    Ok(())
}
