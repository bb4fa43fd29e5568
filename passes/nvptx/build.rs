fn main() -> waveloom_core::Result<()> {
    let mut context = waveloom_core::Context::new();
    waveloom_dialects::register(&mut context)?;
    waveloom_gen::build::rules("select", &["src/select/rules.loom"], &context);
    Ok(())
}
