//! The `cfg` dialect, with the attributes and the argument layout that a kernel keeps at every later level.

mod addresses;
mod arguments;
pub mod attrs;
mod pointers;
pub(crate) mod syntax;
mod vendor;
pub(crate) mod verify;

pub use addresses::{accessed_address, address_position, constant_step};
pub use arguments::{Argument, ArgumentKind, KernelArguments};
pub use pointers::Pointer;
pub use vendor::Vendor;
pub use verify::function_attributes as verify_function_attributes;
use waveloom_core::dialect::Dialect;
use waveloom_core::meaning::Scalar;
use waveloom_core::transform::{Branch, Call, Callable, Flushing, Pinned, Volatile};
use waveloom_core::{Body, Context, Loc, Op, Props, Result, Type, Unit, bail};

waveloom_core::include_loom!("cfg");

pub fn dialect() -> Dialect {
    verify::attach(declared())
        .with_interface(SWITCH, syntax::SWITCH)
        .with_interface(SWITCH, syntax::FITS_SWITCH)
        .with_interface(BR, Branch::on_condition(BR))
        .with_interface(COND_BR, Branch::on_condition(BR))
        .with_interface(SWITCH, Branch { jump: BR, taken: taken_case })
        .with_interface(FUNC, Callable { returns: RETURN, jump: BR, kernel_mark: Some(attrs::KERNEL) })
        .with_interface(FUNC, Pinned::While(attrs::STRUCTURIZED))
        .with_interface(FUNC, Flushing(attrs::FLUSH_F32))
        .with_interface(CALL, Call(|_, body, op| CallProps::unpack(body.props(op)).callee))
        .with_interface(LOAD, Volatile(|body, op| !Access::unpack(body.props(op)).is_plain()))
}

/// The functions of a module that are marked [`attrs::KERNEL`], and have a body.
pub fn kernels<'a>(context: &'a Context, module: &'a Unit) -> impl Iterator<Item = &'a Unit> {
    let is_kernel = |unit: &&Unit| unit.attrs.has(context, attrs::KERNEL) && unit.body.entry().is_some();
    module.children().map(|(_, unit)| unit).filter(is_kernel)
}

fn taken_case(context: &Context, body: &Body, op: Op, value: Scalar) -> usize {
    let mut cases = body.attrs(op).ints(context, syntax::CASES).unwrap_or_default().iter();
    cases.position(|&case| u128::from(case) == value.bits).map_or(0, |index| index + 1)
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

/// Refuses a vector that is too long to compile. Each lane becomes an op, and a variable index costs a select for each.
#[inline]
pub fn check_lanes(ty: Type, loc: Loc) -> Result<()> {
    const MAX_LANES: u32 = 1024;
    if ty.lanes() > MAX_LANES {
        bail!(loc, "a vector of more than {MAX_LANES} lanes is not supported");
    }
    Ok(())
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

    /// Whether it is neither volatile nor atomic.
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering == Ordering::None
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
