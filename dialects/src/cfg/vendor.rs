//! Whose GPUs a module is for.

use waveloom_core::{Attributes, Context};

use super::attrs;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vendor {
    #[default]
    Amd,
    Nvidia,
}

impl Vendor {
    /// The vendor of a processor, such as `gfx942` or `sm_90`. Its back end knows whether that one is supported.
    pub fn of_target(name: &str) -> Vendor {
        if name.starts_with("sm_") { Vendor::Nvidia } else { Vendor::Amd }
    }

    /// The vendor of the processor that a module's attributes name.
    pub fn of(context: &Context, module: &Attributes) -> Vendor {
        module.string(context, attrs::TARGET).map(Vendor::of_target).unwrap_or_default()
    }

    /// The lanes in a wave.
    pub const fn wave_size(self) -> u32 {
        match self {
            Vendor::Amd => 64,
            Vendor::Nvidia => crate::ptx::WARP_SIZE,
        }
    }

    /// What messages call its architecture.
    pub fn architecture(self) -> &'static str {
        match self {
            Vendor::Amd => "AMDGPU",
            Vendor::Nvidia => "NVPTX",
        }
    }
}
