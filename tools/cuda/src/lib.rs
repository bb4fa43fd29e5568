//! Runs kernels on an NVIDIA GPU. The driver is loaded by [`Device::open`], so building needs no CUDA, and a program
//! that never asks for a device pays nothing.

mod handles;
pub mod relay;

use std::ffi::{CString, c_void};
use std::num::NonZeroUsize;
use std::ptr;
use std::time::Duration;

use cudarc::driver::sys::{self, CUdevice_attribute, CUfunction_attribute};
use cudarc::driver::{DriverError, result};
use serde::{Deserialize, Serialize};

use self::handles::{Allocation, Event};

#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    /// No GPU can be had, whatever the kernel.
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    Kernel(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Says what a call that failed was for.
fn to<T>(action: &'static str, outcome: std::result::Result<T, DriverError>) -> Result<T> {
    outcome.map_err(|error| {
        let reason =
            error.error_string().map_or(format!("{:?}", error.0), |text| text.to_string_lossy().into());
        Error::Kernel(format!("the CUDA driver cannot {action}: {reason}"))
    })
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Kernel("the driver takes no text with a zero byte".into()))
}

/// A kernel, with all that it is launched with.
#[derive(Serialize, Deserialize)]
pub struct Call {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Each at its offset. The buffers' addresses are filled in on the GPU's side.
    pub arguments: Vec<u8>,
    pub buffers: Vec<Buffer>,
    /// The bytes of dynamic shared memory.
    pub shared_size: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Buffer {
    /// Of its address, among the arguments.
    pub offset: usize,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// What came of a [`Call`].
#[derive(Serialize, Deserialize)]
pub struct Report {
    /// The GPU's name.
    pub device: String,
    /// That of the shortest run.
    pub time: Duration,
    /// As the last run left them.
    pub buffers: Vec<Buffer>,
}

/// Runs a kernel of some PTX once, on the first GPU.
pub fn run(ptx: &str, call: Call) -> Result<Report> {
    let device = Device::open().map_err(|error| Error::Unavailable(error.to_string()))?;
    device.load(ptx)?.run(call, NonZeroUsize::MIN)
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
            return Err(Error::Unavailable("no CUDA driver is installed: libcuda cannot be loaded".into()));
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
            return Err(Error::Kernel("the text is not PTX".into()));
        }
        self.enter()?;
        // SAFETY: the text ends in a zero byte, and does not start as a binary whose header states a length would.
        let module = to("compile the PTX", unsafe { result::module::load_data(text.as_ptr().cast()) })?;
        Ok(Module { module, device: self })
    }
}

impl Module<'_> {
    /// Runs a kernel so many times, each on the buffers as they are given.
    pub fn run(&self, mut call: Call, runs: NonZeroUsize) -> Result<Report> {
        self.device.enter()?;
        let name = c_string(&call.kernel)?;
        // SAFETY: the module is loaded until `self` is dropped.
        let function = to("find the kernel", unsafe { result::module::get_function(self.module, name) })?;
        let mut allocations = Vec::new();
        for buffer in &call.buffers {
            let allocation = Allocation::new(buffer.bytes.len())?;
            let place = call.arguments.get_mut(buffer.offset..).and_then(<[u8]>::first_chunk_mut);
            *place.ok_or_else(|| Error::Kernel("a buffer lies past the arguments".into()))? =
                allocation.address().to_le_bytes();
            allocations.push(allocation);
        }
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let shared_size = call.shared_size.try_into().unwrap_or(i32::MAX);
        // SAFETY: the driver gave the function.
        let allowed = unsafe { result::function::set_function_attribute(function, limit, shared_size) };
        to("give the kernel its shared memory", allowed)?;

        let (start, end, mut time) = (Event::new()?, Event::new()?, Duration::MAX);
        for _ in 0..runs.get() {
            allocations
                .iter()
                .zip(&call.buffers)
                .try_for_each(|(place, buffer)| place.write(&buffer.bytes))?;
            start.record()?;
            enqueue(function, &mut call)?;
            end.record()?;
            time = time.min(end.wait_since(&start)?);
        }
        let mut buffers = call.buffers;
        allocations.iter().zip(&mut buffers).try_for_each(|(place, buffer)| place.read(&mut buffer.bytes))?;
        Ok(Report { device: self.device.name()?, time, buffers })
    }
}

/// The arguments go as one block with its size, so that the driver reads no more than is there.
fn enqueue(function: sys::CUfunction, call: &mut Call) -> Result<()> {
    let (mut size, [width, height, depth], [x, y, z]) = (call.arguments.len(), call.grid, call.block);
    let tag = |number: u32| ptr::without_provenance_mut::<c_void>(number as usize);
    let mut options = [
        tag(sys::CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT),
        call.arguments.as_mut_ptr().cast(),
        tag(sys::CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT),
        (&raw mut size).cast(),
        tag(sys::CU_LAUNCH_PARAM_END_AS_INT),
    ];
    let extra = if call.arguments.is_empty() { ptr::null_mut() } else { options.as_mut_ptr() };
    let (shared, stream) = (call.shared_size, result::stream::null());
    // SAFETY: the driver gave the function, and copies the block before it returns. The kernel is given no address of
    // the host's memory.
    let outcome = unsafe {
        sys::cuLaunchKernel(function, width, height, depth, x, y, z, shared, stream, ptr::null_mut(), extra)
    };
    to("launch the kernel", outcome.result())
}
