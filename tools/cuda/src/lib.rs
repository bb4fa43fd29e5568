//! Runs launches on an NVIDIA GPU. The driver is loaded by [`Device::open`], so building needs no CUDA, and a program
//! that never asks for a device pays nothing.

mod handles;

use std::ffi::{CString, c_void};
use std::num::NonZeroUsize;
use std::ptr;
use std::time::Duration;

use cudarc::driver::sys::{self, CUdevice_attribute, CUfunction_attribute};
use cudarc::driver::{DriverError, result};
use waveloom_launch::{Bindings, Bound, Launch};

use self::handles::{Allocation, Event};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no CUDA driver is installed: libcuda cannot be loaded")]
    NoDriver,
    #[error("the CUDA driver cannot {action}: {reason}")]
    Driver { action: &'static str, reason: String },
    /// The launch does not fit the kernel.
    #[error("{0}")]
    Launch(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Says what a call that failed was for.
fn to<T>(action: &'static str, outcome: std::result::Result<T, DriverError>) -> Result<T> {
    outcome.map_err(|error| {
        let reason =
            error.error_string().map_or(format!("{:?}", error.0), |text| text.to_string_lossy().into());
        Error::Driver { action, reason }
    })
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Launch("the driver takes no text with a zero byte".into()))
}

/// What a kernel is launched with.
pub struct Parameters {
    /// Its arguments, each at its offset.
    pub block: Vec<u8>,
    /// The bytes of dynamic shared memory.
    pub shared_size: u32,
}

/// The first GPU that the driver shows. It serves the thread that opened it.
pub struct Device {
    device: sys::CUdevice,
    context: sys::CUcontext,
}

/// PTX that the driver has compiled.
pub struct Module<'d> {
    module: sys::CUmodule,
    device: &'d Device,
}

impl Device {
    pub fn open() -> Result<Device> {
        // SAFETY: this runs the initialisers of NVIDIA's library, which every CUDA program does.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoDriver);
        }
        to("start", result::init())?;
        let device = to("find a GPU", result::device::get(0))?;
        // SAFETY: the driver gave the device.
        let context = to("open the GPU", unsafe { result::primary_ctx::retain(device) })?;
        Ok(Device { device, context })
    }

    pub fn name(&self) -> Result<String> {
        to("name the GPU", result::device::get_name(self.device))
    }

    /// Its major compute capability: 9 for `sm_90`.
    pub fn generation(&self) -> Result<i32> {
        let major = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
        // SAFETY: the driver gave the device.
        to("describe the GPU", unsafe { result::device::get_attribute(self.device, major) })
    }

    fn enter(&self) -> Result<()> {
        // SAFETY: the context is retained until `self` is dropped.
        to("open the GPU", unsafe { result::ctx::set_current(self.context) })
    }

    pub fn load(&self, ptx: &str) -> Result<Module<'_>> {
        let text = c_string(ptx)?;
        if !text
            .as_bytes()
            .first()
            .is_some_and(|first| matches!(first, b'.' | b'/') || first.is_ascii_whitespace())
        {
            return Err(Error::Launch("the text is not PTX".into()));
        }
        self.enter()?;
        // SAFETY: the text ends in a zero byte, and does not start as a binary whose header states a length would.
        let module = to("compile the PTX", unsafe { result::module::load_data(text.as_ptr().cast()) })?;
        Ok(Module { module, device: self })
    }
}

impl Module<'_> {
    /// Runs a launch so many times, each on the buffers as `bindings` has them, and leaves the last results there.
    /// `pack` lays out the arguments, whose buffers have their addresses on the GPU. Gives the shortest time.
    pub fn run(
        &self,
        launch: &Launch,
        bindings: &mut Bindings,
        runs: NonZeroUsize,
        pack: impl FnOnce(&[Bound]) -> std::result::Result<Parameters, String>,
    ) -> Result<Duration> {
        self.device.enter()?;
        let name = c_string(&launch.kernel)?;
        // SAFETY: the module is loaded until `self` is dropped.
        let function = to("find the kernel", unsafe { result::module::get_function(self.module, name) })?;
        let (mut arguments, mut buffers) = (bindings.arguments.clone(), Vec::new());
        for argument in &mut arguments {
            if let Bound::Buffer(address) = argument {
                let buffer = Allocation::new(bindings.memory.segment_bytes(*address).len())?;
                buffers.push((std::mem::replace(address, buffer.address()), buffer));
            }
        }
        let mut parameters = pack(&arguments).map_err(Error::Launch)?;
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let shared_size = parameters.shared_size.try_into().unwrap_or(i32::MAX);
        // SAFETY: the driver gave the function.
        let allowed = unsafe { result::function::set_function_attribute(function, limit, shared_size) };
        to("give the kernel its shared memory", allowed)?;

        let (start, end, mut least) = (Event::new()?, Event::new()?, Duration::MAX);
        for _ in 0..runs.get() {
            buffers
                .iter()
                .try_for_each(|(host, buffer)| buffer.write(bindings.memory.segment_bytes(*host)))?;
            start.record()?;
            enqueue(function, launch, &mut parameters)?;
            end.record()?;
            least = least.min(end.wait_since(&start)?);
        }
        for (host, buffer) in &buffers {
            bindings
                .memory
                .write(*host, &buffer.read()?)
                .map_err(|error| Error::Launch(error.to_string()))?;
        }
        Ok(least)
    }
}

/// The arguments go as one block with its size, so that the driver reads no more than is there.
fn enqueue(function: sys::CUfunction, launch: &Launch, parameters: &mut Parameters) -> Result<()> {
    let (mut size, [width, height, depth], [x, y, z]) = (parameters.block.len(), launch.grid, launch.block);
    let tag = |number: u32| ptr::without_provenance_mut::<c_void>(number as usize);
    let mut options = [
        tag(sys::CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT),
        parameters.block.as_mut_ptr().cast(),
        tag(sys::CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT),
        (&raw mut size).cast(),
        tag(sys::CU_LAUNCH_PARAM_END_AS_INT),
    ];
    let extra = if parameters.block.is_empty() { ptr::null_mut() } else { options.as_mut_ptr() };
    let (shared, stream) = (parameters.shared_size, result::stream::null());
    // SAFETY: the driver gave the function, and copies the block before it returns. The kernel is given no address of
    // the host's memory.
    let outcome = unsafe {
        sys::cuLaunchKernel(function, width, height, depth, x, y, z, shared, stream, ptr::null_mut(), extra)
    };
    to("launch the kernel", outcome.result())
}
