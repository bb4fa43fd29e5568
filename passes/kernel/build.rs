fn main() -> waveloom_core::Result<()> {
    let mut context = waveloom_core::Context::new();
    waveloom_dialects::register(&mut context)?;
    waveloom_gen::build::rules("to_cfg", &["src/to_cfg/rules.loom"], &context);
    Ok(())
}
