//! What the driver lends, given back when it is dropped. That fails after a kernel's fault, which has been reported.

use std::time::Duration;

use cudarc::driver::{result, sys};

use crate::{Device, Module, Result, to};

pub(crate) struct Allocation {
    address: sys::CUdeviceptr,
    size: usize,
}

impl Allocation {
    pub fn new(size: usize) -> Result<Allocation> {
        // SAFETY: `read` only copies these bytes, whatever they are.
        let address = to("allocate a buffer", unsafe { result::malloc_sync(size.max(1)) })?;
        Ok(Allocation { address, size })
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        // SAFETY: the allocation has `size` bytes.
        to("fill a buffer", unsafe { result::memcpy_htod_sync(self.address, &bytes[..self.size]) })
    }

    pub fn read(&self, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the allocation has `size` bytes.
        to("read a buffer", unsafe { result::memcpy_dtoh_sync(&mut bytes[..self.size], self.address) })
    }
}

pub(crate) struct Event(sys::CUevent);

impl Event {
    pub fn new() -> Result<Event> {
        to("make an event", result::event::create(sys::CUevent_flags::CU_EVENT_DEFAULT)).map(Event)
    }

    pub fn record(&self) -> Result<()> {
        // SAFETY: the event lives until `self` is dropped.
        to("record an event", unsafe { result::event::record(self.0, result::stream::null()) })
    }

    /// Waits for this event, and gives the time between the two.
    pub fn wait_since(&self, start: &Event) -> Result<Duration> {
        // SAFETY: the event lives until `self` is dropped.
        to("finish the kernel", unsafe { result::event::synchronize(self.0) })?;
        // SAFETY: so does `start`.
        let milliseconds = to("time the kernel", unsafe { result::event::elapsed(start.0, self.0) })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: this is the one owner.
        let _ = unsafe { result::free_sync(self.address) };
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this is the one owner.
        let _ = unsafe { result::event::destroy(self.0) };
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the one owner, and its functions do not outlive `run`.
        let _ = unsafe { result::module::unload(self.module) };
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: this matches the one retain, and every module has been dropped.
        let _ = unsafe { result::primary_ctx::release(self.device) };
    }
}
