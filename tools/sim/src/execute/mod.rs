//! What each instruction does.
//!
//! An instruction is turned once into an [`Action`], with its operands and modifiers already resolved. Meanings
//! are looked up by the parts of the op's name, so one line serves a whole family: every width of `min`, or an
//! atomic in all three of its address spaces.

mod control;
mod cross_lane;
mod matrix;
mod memory;
mod scalar;
mod vector;

use waveloom_gcn_isa::{Chip, Inst, Unit};

use crate::check::{Allocation, Touched};
use crate::error::{Faulting, unsupported};
use crate::memory::{Global, Lds};
use crate::timing::Traffic;
use crate::wave::{Mode, Scalar, Wave};

/// How an instruction leaves its wave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    Barrier,
    End,
}

/// What stays the same for a whole dispatch.
#[derive(Clone, Copy)]
pub struct Environment {
    pub chip: &'static Chip,
    pub allocation: Allocation,
    /// The mode at entry, of which only the denormal bits can change.
    pub mode: Mode,
    /// Whether the object may be run with xnack on, and with sramecc on.
    pub xnack: bool,
    pub sramecc: bool,
    pub checks_hazards: bool,
}

/// What an instruction may use besides its wave.
pub struct Shared<'a> {
    pub global: Global<'a>,
    pub lds: Lds,
    pub traffic: Traffic,
    pub touched: Touched,
    alu: Box<vector::Alu>,
}

impl<'a> Shared<'a> {
    pub fn new(global: Global<'a>, lds: Lds) -> Self {
        Self { global, lds, traffic: Traffic::new(), touched: Touched::default(), alu: Box::default() }
    }

    pub fn start_group(&mut self) {
        self.lds.restart();
        self.global.scalar_cache_is_fresh = false;
    }
}

/// Executes one instruction. The wave's `pc` is already past it.
pub type Action = Box<dyn Fn(&mut Wave, &mut Shared) -> Faulting<Flow> + Send + Sync>;

pub fn action(inst: &Inst, environment: &Environment) -> Faulting<Action> {
    if let Some(action) = control::action(inst, environment).or_else(|| cross_lane::action(inst)) {
        return action;
    }
    if let Some(action) = matrix::action(inst, environment) {
        return action;
    }
    match inst.info().unit() {
        Unit::Scalar => scalar::action(inst),
        Unit::Vector => vector::action(inst, environment),
        Unit::ScalarMemory | Unit::Lds | Unit::VectorMemory => memory::action(inst, environment),
    }
}

/// An action that touches only the wave, and cannot fault.
fn on_wave(effect: impl Fn(&mut Wave) + Send + Sync + 'static) -> Action {
    Box::new(move |wave, _| {
        effect(wave);
        Ok(Flow::Next)
    })
}

/// An action that goes on to the next instruction unless it faults.
fn faulting(effect: impl Fn(&mut Wave, &mut Shared) -> Faulting + Send + Sync + 'static) -> Action {
    Box::new(move |wave, shared| effect(wave, shared).map(|()| Flow::Next))
}

fn no_meaning<T>(inst: &Inst) -> Faulting<T> {
    unsupported(&format!("`{}`", inst.op.name()))
}

/// A source as a scalar; zero if the op has no such source.
fn scalar_source(inst: &Inst, index: usize) -> Scalar {
    inst.info()
        .sources()
        .get(index)
        .map_or(Scalar::Constant(0), |source| Scalar::new(inst.sources[index], source.ty))
}

/// A destination as a scalar; one that discards its value if the op has no such destination.
fn scalar_destination(inst: &Inst, index: usize) -> Scalar {
    let position = inst.info().destinations().get(index);
    position.map_or(Scalar::Constant(0), |position| Scalar::new(inst.destinations[index], position.ty))
}

/// The low `width` bits set.
#[inline]
fn low_bits(width: u32) -> u64 {
    !u64::MAX.unbounded_shl(width)
}

/// The low `width` bits of `value` as a signed number; 0 if there are none.
#[inline]
fn sign_extend(value: u64, width: u32) -> i64 {
    let unused = 64u32.saturating_sub(width);
    (value.unbounded_shl(unused) as i64).unbounded_shr(unused)
}

#[cfg(test)]
mod tests {
    use waveloom_gcn_isa::{Allowed, Field, Op, Operand, OperandInfo};

    use super::*;

    #[test]
    fn every_op_has_a_meaning() {
        let allocation = Allocation { sgprs: 102, all_sgprs: 112, vgprs: 256, agprs: 256 };
        let environment = Environment {
            chip: &Chip::GFX942,
            allocation,
            mode: Mode(0x3f0),
            xnack: true,
            sramecc: true,
            checks_hazards: true,
        };
        let operands = |positions: &[OperandInfo]| -> Vec<_> {
            let kinds = [
                (Allowed::VGPR, Operand::Vgpr(0)),
                (Allowed::AGPR, Operand::Agpr(0)),
                (Allowed::SGPR, Operand::Sgpr(0)),
            ];
            let pick = |position: &OperandInfo| {
                kinds
                    .iter()
                    .find(|kind| position.allowed.contains(kind.0))
                    .map_or(Operand::Literal(0), |kind| kind.1)
            };
            positions.iter().map(pick).collect()
        };
        let lacks_meaning = |op: &Op| {
            let inst = Inst::new(*op, &operands(op.info().destinations()), &operands(op.info().sources()));
            const MODE_REGISTER: i32 = 1;
            let inst =
                if op.name().contains("etreg") { inst.with(Field::Imm16, MODE_REGISTER) } else { inst };
            action(&inst, &environment).is_err()
        };
        assert_eq!(Op::ALL.iter().copied().filter(lacks_meaning).collect::<Vec<_>>(), []);
    }
}
