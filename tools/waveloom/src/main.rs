//! The `waveloom` command.

fn main() -> std::process::ExitCode {
    waveloom::Tool::new().cuda_through("waveloom-cuda").main()
}
