//! Running a launch on an NVIDIA GPU.

use std::time::Duration;

use waveloom_core::{Context, Diagnostic, Loc, Result, Unit};
use waveloom_cuda::{Buffer, Error};
pub use waveloom_cuda::{Call, Device, Module, Report};
use waveloom_dialects::cfg::KernelArguments;
use waveloom_launch::{Bindings, Bound, Launch, check_room};

/// Runs a launch by some means, such as [`Module::run`], and gives the GPU's name and the time. `module` is at the
/// machine level, and says what its kernels take.
pub fn run(
    context: &Context,
    module: &Unit,
    launch: &Launch,
    bindings: &mut Bindings,
    execute: impl FnOnce(Call) -> waveloom_cuda::Result<Report>,
) -> Result<(String, Duration)> {
    let kernel = waveloom_interpreter::kernel_for(context, module, launch)?;
    let at_kernel = |message: String| Diagnostic::error(kernel.loc, message);
    let layout = KernelArguments::of(context, kernel)?;
    let (arguments, shared_size) =
        waveloom_interpreter::named_arguments(&layout, &bindings.arguments).map_err(at_kernel)?;
    let (mut addresses, mut buffers) = (Vec::new(), Vec::new());
    for (argument, given) in layout.0.iter().zip(&bindings.arguments) {
        if let &Bound::Buffer(address) = given {
            let bytes = bindings.memory.segment_bytes(address);
            // From another program, the copy comes back through a buffer that may grow to twice its size.
            check_room(3 * bytes.len(), "the GPU's copy of the launch's buffers")
                .map_err(|error| at_kernel(error.to_string()))?;
            buffers.push(Buffer { offset: argument.offset as usize, bytes: bytes.to_vec() });
            addresses.push(address);
        }
    }
    let (grid, block) = (launch.grid, launch.block);
    let call = Call { kernel: launch.kernel.clone(), grid, block, arguments, buffers, shared_size };
    let report = execute(call).map_err(|error| match error {
        Error::Unavailable(message) => Diagnostic::error(Loc::UNKNOWN, message),
        Error::Kernel(message) => at_kernel(message),
    })?;
    for (address, buffer) in addresses.into_iter().zip(report.buffers) {
        bindings.memory.write(address, &buffer.bytes).map_err(|error| at_kernel(error.to_string()))?;
    }
    Ok((report.device, report.time))
}
