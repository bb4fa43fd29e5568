//! The `machine` dialect.

mod verify;

use waveloom_core::Type;
use waveloom_core::dialect::Dialect;
use waveloom_core::transform::Pinned;

waveloom_core::include_loom!("machine");

pub fn dialect() -> Dialect {
    verify::attach(declared()).with_interface(FUNC, Pinned::Always)
}

/// The names of a machine function's attributes, beyond those of [`cfg::attrs`](crate::cfg::attrs).
pub mod attrs {
    /// Marks a function in wave form.
    pub const WAVE_FORM: &str = "wave_form";
    /// Marks a function with matrix instructions, until the file of their sums has been chosen.
    pub const UNPLACED_SUMS: &str = "unplaced_sums";
    /// How many accumulation registers it has then been given.
    pub const ACCUMULATORS: &str = "accumulators";
    /// How many registers' worth of vector and of scalar values were spilled.
    pub const VECTOR_SPILLS: &str = "vector_spills";
    pub const SCALAR_SPILLS: &str = "scalar_spills";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Vector,
    Accumulation,
    Scalar,
    Mask,
}

/// The registers that are allocated together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    Vector,
    Accumulation,
    Scalar,
}

impl File {
    /// Whether each lane has its own registers.
    #[inline]
    pub const fn is_per_lane(self) -> bool {
        !matches!(self, File::Scalar)
    }

    /// The class of its plain registers.
    #[inline]
    pub const fn class(self) -> Class {
        match self {
            File::Vector => Class::Vector,
            File::Accumulation => Class::Accumulation,
            File::Scalar => Class::Scalar,
        }
    }

    pub const fn name(self) -> &'static str {
        ["vector", "accumulation", "scalar"][self as usize]
    }
}

/// Any of the register types, unpacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Registers {
    pub class: Class,
    pub size: u32,
    /// The first register's number, once it has one.
    pub at: Option<u32>,
}

impl Class {
    #[inline]
    pub const fn file(self) -> File {
        match self {
            Class::Vector => File::Vector,
            Class::Accumulation => File::Accumulation,
            Class::Scalar | Class::Mask => File::Scalar,
        }
    }

    /// The type of so many registers, not yet allocated.
    #[inline]
    pub const fn sized(self, size: u32) -> Type {
        Registers { class: self, size, at: None }.ty()
    }
}

impl Registers {
    #[inline]
    pub const fn of(ty: Type) -> Option<Registers> {
        Some(if let Some(VregType { size, at }) = VregType::of(ty) {
            Registers { class: Class::Vector, size, at }
        } else if let Some(SregType { size, at }) = SregType::of(ty) {
            Registers { class: Class::Scalar, size, at }
        } else if let Some(MaskType { size, at }) = MaskType::of(ty) {
            Registers { class: Class::Mask, size, at }
        } else if let Some(AregType { size, at }) = AregType::of(ty) {
            Registers { class: Class::Accumulation, size, at }
        } else {
            return None;
        })
    }

    #[inline]
    pub const fn ty(self) -> Type {
        let Registers { class, size, at } = self;
        match class {
            Class::Vector => VregType { size, at }.ty(),
            Class::Accumulation => AregType { size, at }.ty(),
            Class::Scalar => SregType { size, at }.ty(),
            Class::Mask => MaskType { size, at }.ty(),
        }
    }

    #[inline]
    pub const fn file(self) -> File {
        self.class.file()
    }

    /// The same class and size, starting at a register.
    #[inline]
    pub const fn placed(self, at: u32) -> Registers {
        Registers { at: Some(at), ..self }
    }
}
