//! The `machine` dialect.

mod verify;

use waveloom_core::dialect::Dialect;
use waveloom_core::transform::Pinned;
use waveloom_core::{Opcode, Type};

waveloom_core::include_loom!("machine");

pub fn dialect() -> Dialect {
    verify::attach(declared()).with_interface(FUNC, Pinned::Always)
}

/// Whether an op only stands for an operand: it is no instruction, and can be made again anywhere.
#[inline]
pub const fn is_operand(opcode: Opcode) -> bool {
    matches!(opcode, UNDEF | REG | IMM | OFF)
}

/// Whether an op is a copy, a combine or a split.
#[inline]
pub const fn is_move(opcode: Opcode) -> bool {
    matches!(opcode, COPY | COMBINE | SPLIT)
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

/// In the order in which their types are declared.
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

const _: () = {
    let (size, at) = (127, Some(1000));
    let declared = [
        VregType { size, at }.ty(),
        AregType { size, at }.ty(),
        SregType { size, at }.ty(),
        MaskType { size, at }.ty(),
    ];
    let mut index = 0;
    while index < declared.len() {
        let registers = Registers::of(declared[index]).unwrap();
        assert!(
            registers.class as usize == index && registers.size == size && matches!(registers.at, Some(1000))
        );
        assert!(
            declared[index].is_kind(TAG, index as u8),
            "`Registers` packs and unpacks the four types alike"
        );
        index += 1;
    }
};

impl Registers {
    #[inline(always)]
    pub const fn of(ty: Type) -> Option<Registers> {
        let Some(kind) = ty.kind_among(TAG, 4) else { return None };
        let class = match kind {
            0 => Class::Vector,
            1 => Class::Accumulation,
            2 => Class::Scalar,
            _ => Class::Mask,
        };
        let VregType { size, at } = VregType::from_bits(ty.payload() as u64);
        Some(Registers { class, size, at })
    }

    #[inline]
    pub const fn ty(self) -> Type {
        let Registers { class, size, at } = self;
        Type::dialect(TAG, class as u8, VregType { size, at }.to_bits() as u32)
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
