//! The `cfg` dialect, with the attributes and the argument layout that a kernel keeps at every later level.

mod arguments;
pub mod attrs;
mod pointers;
pub(crate) mod syntax;
mod vendor;
pub(crate) mod verify;

pub use arguments::{Argument, ArgumentKind, KernelArguments};
pub use pointers::Pointer;
pub use vendor::Vendor;
use waveloom_core::Type;
use waveloom_core::dialect::Dialect;

waveloom_core::include_loom!("cfg");

pub fn dialect() -> Dialect {
    verify::attach(declared()).with_interface(SWITCH, syntax::SWITCH)
}

impl Space {
    pub const fn ptr(self) -> Type {
        PtrType { space: self }.ty()
    }

    /// The space of a pointer, or of a vector of them.
    pub const fn of(ty: Type) -> Option<Space> {
        match PtrType::of(ty.element()) {
            Some(pointer) => Some(pointer.space),
            None => None,
        }
    }

    /// The integer that holds an address.
    pub const fn address_type(self) -> Type {
        match self {
            Space::Flat | Space::Global | Space::Constant => Type::I64,
            Space::Region | Space::Shared | Space::Private => Type::I32,
        }
    }
}

/// The type with any pointers in it made integers.
pub const fn without_pointers(ty: Type) -> Type {
    match Space::of(ty) {
        Some(space) => ty.with_element(space.address_type()),
        None => ty,
    }
}

/// The bits in a number, a pointer, or a vector of either; 0 for any other type.
pub const fn bit_size(ty: Type) -> u64 {
    without_pointers(ty).width() as u64 * ty.lanes() as u64
}

/// The bytes that a load or a store of the type touches.
pub const fn byte_size(ty: Type) -> u64 {
    bit_size(ty).div_ceil(8)
}

impl Access {
    /// An ordinary access.
    pub fn aligned(align: u32) -> Access {
        Access { align, ..Access::default() }
    }
}

impl Update {
    /// Whether memory of this type can be updated so.
    pub fn admits(self, ty: Type) -> bool {
        match self {
            Update::Exchange => true,
            Update::Fadd
            | Update::Fsub
            | Update::Fmax
            | Update::Fmin
            | Update::Fmaximum
            | Update::Fminimum => ty.element().is_float(),
            _ => ty.is_int(),
        }
    }
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
    }

    pub fn releases(self) -> bool {
        matches!(self, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
    }
}
