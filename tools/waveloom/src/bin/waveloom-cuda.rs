//! The program that loads NVIDIA's driver for `waveloom run --on cuda`.

use std::process::ExitCode;

fn main() -> ExitCode {
    let Err(error) = waveloom_cuda::relay::serve() else { return ExitCode::SUCCESS };
    eprintln!("error: this program only serves 'waveloom run --on cuda': {error}");
    ExitCode::FAILURE
}
