//! Running a launch on an NVIDIA GPU.

use std::num::NonZeroUsize;
use std::time::Duration;

use waveloom_core::{Context, Diagnostic, Loc, Result, Unit};
pub use waveloom_cuda::{Device, Module};
use waveloom_dialects::cfg::KernelArguments;
use waveloom_launch::{Bindings, Launch};

/// Runs a launch so many times on PTX that the driver has loaded, and gives the shortest time. `module` is at the
/// machine level, and says what its kernels take.
pub fn run(
    context: &Context,
    (module, loaded): (&Unit, &Module<'_>),
    launch: &Launch,
    bindings: &mut Bindings,
    runs: NonZeroUsize,
) -> Result<Duration> {
    let kernel = waveloom_interpreter::kernel_for(context, module, launch)?;
    let layout = KernelArguments::of(context, kernel)?;
    let pack = |given: &[_]| {
        let (block, shared_size) = waveloom_interpreter::named_arguments(&layout, given)?;
        Ok(waveloom_cuda::Parameters { block, shared_size })
    };
    loaded.run(launch, bindings, runs, pack).map_err(|error| Diagnostic::error(kernel.loc, error.to_string()))
}

/// An error that concerns no place in the input.
pub(crate) fn failure(error: waveloom_cuda::Error) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, error.to_string())
}
