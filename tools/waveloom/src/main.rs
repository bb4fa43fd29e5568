//! The `waveloom` command.

fn main() -> std::process::ExitCode {
    waveloom::Tool::new().main()
}
