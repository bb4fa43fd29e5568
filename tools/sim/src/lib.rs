//! A reader of AMDGPU code objects, and a wave-level simulator for them.

mod object;

pub use object::{
    ArgumentMetadata, CodeObject, Denormals, Descriptor, Function, Kernel, KernelMetadata, ObjectError,
    UserSgpr,
};
