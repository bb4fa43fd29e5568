//! A set of registers in one word, which tells at once that two sets are apart.

use std::ops::{BitOr, BitOrAssign, Range};

use waveloom_gcn_isa::{Implicit, Info, Inst, Operand, Register, RegisterFile};

/// Many registers share each bit, so sketches may meet though their registers do not. The low half is for vector and
/// accumulation registers, and the high half for aligned pairs of scalar ones.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sketch(u64);

impl Sketch {
    pub const ALL: Sketch = Sketch(u64::MAX);

    /// Of 1 to 32 consecutive registers.
    #[inline]
    pub fn of_run(is_scalar: bool, numbers: Range<u32>) -> Sketch {
        let halving = u32::from(is_scalar);
        let (first, last) = (numbers.start >> halving, (numbers.end - 1) >> halving);
        let bits = (u32::MAX >> (31 - (last - first))).rotate_left(first);
        Sketch(u64::from(bits) << (32 * halving))
    }

    #[inline]
    pub fn of(register: Register) -> Sketch {
        Sketch::of_run(register.file == RegisterFile::Scalar, register.first.into()..register.end())
    }

    #[inline]
    pub fn of_operand(operand: Operand, dwords: u8) -> Sketch {
        Register::of(operand, dwords).map_or(Sketch::default(), Sketch::of)
    }

    /// Of the registers that an instruction uses without naming them, and of exec in any case.
    #[inline]
    pub fn of_implicit(info: &Info) -> Sketch {
        let mut sketch = Sketch::of_operand(Operand::EXEC, 2);
        for (flag, operand) in [(Implicit::VCC, Operand::VCC), (Implicit::M0, Operand::M0)] {
            if (info.reads | info.writes).contains(flag) {
                sketch |= Sketch::of_operand(operand, 2);
            }
        }
        sketch
    }

    pub fn of_instruction(inst: &Inst) -> Sketch {
        let named = inst.read_registers().chain(inst.written_registers());
        named.map(Sketch::of).fold(Sketch::of_implicit(inst.info()), Sketch::bitor)
    }

    #[inline]
    pub fn meets(self, other: Sketch) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Sketch {
    type Output = Sketch;

    #[inline]
    fn bitor(self, other: Sketch) -> Sketch {
        Sketch(self.0 | other.0)
    }
}

impl BitOrAssign for Sketch {
    #[inline]
    fn bitor_assign(&mut self, other: Sketch) {
        self.0 |= other.0;
    }
}
