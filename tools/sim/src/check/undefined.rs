//! Undefined values: those that depend on a register, LDS or scratch that nothing has written. Compilers compute
//! with them all the time, so it is only a fault if one decides an address, a branch or exec.
//!
//! No instruction needs a rule of its own. One that reads an undefined bit is executed twice, the first time as if
//! uninitialised storage had held zeros, and the bits in which the results differ are undefined. So a fault always
//! has a witness, two initial states that the hardware allows and that lead apart. A dependence that those two
//! states do not show is missed.

use waveloom_gcn_isa::{Effects, Encoding, Implicit, Inst, Op, Operand, Slot, ValueType};

use super::registers::Cell;
use crate::error::{Cause, FaultKind, Faulting};
use crate::execute::{Action, Flow, Shared};
use crate::wave::{EXEC, Lanes, M0, SCALARS, SCC, VCC, Wave, expand, lanes_of};

/// Some registers: scalar ones as a mask, and vector ones by their place in the wave.
#[derive(Default)]
struct Registers {
    scalars: u128,
    vectors: Vec<usize>,
}

impl Extend<Cell> for Registers {
    fn extend<T: IntoIterator<Item = Cell>>(&mut self, cells: T) {
        for cell in cells {
            match cell.index().checked_sub(SCALARS) {
                None => self.scalars |= 1 << cell.index(),
                Some(vector) if !self.vectors.contains(&vector) => self.vectors.push(vector),
                Some(_) => {}
            }
        }
    }
}

fn scalars_of(mask: u128) -> impl Iterator<Item = usize> {
    lanes_of(mask as u64).chain(lanes_of((mask >> 64) as u64).map(|register| register + 64))
}

/// For a memory instruction these list only the address and the scalar results: its action moves the rest.
pub struct Facts {
    reads: Registers,
    writes: Registers,
    /// All ones if it may read inactive lanes.
    other_lanes: u64,
    accesses_memory: bool,
}

impl Facts {
    pub fn of(inst: &Inst) -> Self {
        let info = inst.info();
        let accesses_memory = info.effects.intersects(Effects::LOAD | Effects::STORE);
        let (mut reads, mut writes) = (Registers::default(), Registers::default());
        for (index, source) in info.sources().iter().enumerate() {
            if !accesses_memory || matches!(source.slot, Slot::Address | Slot::Base | Slot::ScalarOffset) {
                reads.extend(Cell::of_source(inst, index));
            }
            reads.scalars |= match inst.sources[index] {
                Operand::SCC => 1 << SCC,
                Operand::VCCZ => 3 << VCC,
                _ => 0,
            };
        }
        reads.extend(Cell::implicit(info.reads));
        writes.extend(Cell::written_by(inst).filter(|cell| cell.is_scalar() || !accesses_memory));
        reads.scalars |= u128::from(info.reads.contains(Implicit::SCC)) << SCC;
        writes.scalars |= u128::from(info.writes.contains(Implicit::SCC)) << SCC;
        let is_narrow =
            info.destinations().first().is_some_and(|it| matches!(it.ty, ValueType::B16 | ValueType::F16));
        if is_narrow || matches!(inst.encoding, Encoding::Sdwa | Encoding::Dpp) {
            // It may keep some of the old value.
            reads.extend(Cell::written_by(inst).filter(|cell| !cell.is_scalar()));
        }
        if matches!(inst.op, Op::SMovrelsB32 | Op::SMovrelsB64 | Op::SMovreldB32 | Op::SMovreldB64) {
            (reads.scalars, writes.scalars) = (u128::MAX, u128::MAX);
        }
        let crosses_lanes = info.effects.contains(Effects::CONVERGENT) || inst.encoding == Encoding::Dpp;
        Self { reads, writes, other_lanes: if crosses_lanes { u64::MAX } else { 0 }, accesses_memory }
    }

    /// Executes the instruction, and keeps track of what is undefined.
    #[inline(always)]
    pub fn execute(&self, action: &Action, wave: &mut Wave, shared: &mut Shared) -> Faulting<Flow> {
        let (exec, undefined_lanes) = (wave.exec(), &mut wave.vectors.undefined_lanes);
        let lanes = self.reads.vectors.iter().fold(0, |lanes, &register| lanes | undefined_lanes[register]);
        if lanes & (exec | self.other_lanes) != 0
            || wave.undefined.registers & self.reads.scalars != 0
            || wave.indexing
        {
            return self.execute_with_undefined(action, wave, shared);
        }
        wave.undefined.registers &= !self.writes.scalars;
        self.writes.vectors.iter().for_each(|&register| undefined_lanes[register] &= !exec);
        action(wave, shared)
    }

    #[inline(never)]
    fn execute_with_undefined(
        &self,
        action: &Action,
        wave: &mut Wave,
        shared: &mut Shared,
    ) -> Faulting<Flow> {
        if self.accesses_memory {
            self.check_address(wave)?;
            wave.undefined.registers &= !self.writes.scalars;
            return action(wave, shared);
        }
        let mut touched = std::mem::take(&mut shared.touched.0);
        self.list_vectors(wave, &mut touched)?;
        let flow = self.execute_twice(action, wave, shared, &mut touched);
        shared.touched.0 = touched;
        flow
    }

    fn check_address(&self, wave: &Wave) -> Faulting {
        if let Some(register) = scalars_of(wave.undefined.registers & self.reads.scalars).next() {
            return Err(undefined(&format!("the address in {}", Cell(register as u16))));
        }
        for &register in &self.reads.vectors {
            if let Some(lane) = lanes_of(wave.vectors.undefined_lanes[register] & wave.exec()).next() {
                return Err(
                    undefined(&format!("the address in {}", Cell((SCALARS + register) as u16))).in_lane(lane)
                );
            }
        }
        Ok(())
    }

    /// Lists the vector registers that the instruction may touch, with their values.
    fn list_vectors(&self, wave: &Wave, touched: &mut Vec<(usize, Lanes)>) -> Faulting {
        const INDEX_BITS: u32 = 0xf0ff;
        if wave.indexing
            && wave.undefined.registers >> M0 & 1 != 0
            && wave.undefined.bits[M0] & INDEX_BITS != 0
        {
            return Err(undefined("the register index in m0"));
        }
        let offset = if wave.indexing { wave.scalars[M0] as usize & 0xff } else { 0 };
        touched.clear();
        for register in
            self.reads.vectors.iter().chain(&self.writes.vectors).flat_map(|&first| [first, first + offset])
        {
            if register < wave.vectors.len() && touched.iter().all(|(known, _)| *known != register) {
                touched.push((register, wave.vectors[register]));
            }
        }
        Ok(())
    }

    fn execute_twice(
        &self,
        action: &Action,
        wave: &mut Wave,
        shared: &mut Shared,
        touched: &mut [(usize, Lanes)],
    ) -> Faulting<Flow> {
        let (mut scalars, mut scc, mut pc, mut mode) = (wave.scalars, wave.scc, wave.pc, wave.mode);
        let flipped = wave.undefined.registers & self.reads.scalars;
        scalars_of(flipped).for_each(|register| wave.scalars[register] ^= wave.undefined.bits[register]);
        wave.scc ^= flipped >> SCC & 1 != 0;
        for (register, values) in &*touched {
            let (lanes, bits) =
                (expand(wave.vectors.undefined_lanes[*register]), &wave.vectors.undefined_bits[*register]);
            wave.vectors[*register] = std::array::from_fn(|lane| values[lane] ^ bits[lane] & lanes[lane]);
        }
        let other_run = action(wave, shared);

        // From here on the locals hold the results of that run.
        (wave.scalars, scalars) = (scalars, wave.scalars);
        (wave.scc, wave.pc, wave.mode, scc, pc, mode) = (scc, pc, mode, wave.scc, wave.pc, wave.mode);
        touched
            .iter_mut()
            .for_each(|(register, values)| std::mem::swap(&mut wave.vectors[*register], values));
        let flow = action(wave, shared)?;
        if pc != wave.pc {
            return Err(undefined("where this branch goes"));
        }
        if other_run.is_err() || mode != wave.mode {
            return Err(undefined("an operand that controls this instruction"));
        }
        let exec = u64::from(scalars[EXEC + 1]) << 32 | u64::from(scalars[EXEC]);
        if let Some(lane) = lanes_of(exec ^ wave.exec()).next() {
            return Err(undefined("whether the lane is active").in_lane(lane));
        }

        for register in scalars_of(self.writes.scalars) {
            let bits = if register == SCC {
                (scc != wave.scc).into()
            } else {
                scalars[register] ^ wave.scalars[register]
            };
            wave.undefined.bits[register] = bits;
            wave.undefined.registers =
                wave.undefined.registers & !(1 << register) | u128::from(bits != 0) << register;
        }
        for (register, other) in &*touched {
            if wave.indexing || self.writes.vectors.contains(register) {
                let values = &wave.vectors[*register];
                wave.vectors.undefined_bits[*register] =
                    std::array::from_fn(|lane| values[lane] ^ other[lane]);
                wave.vectors.note_puts(*register, u64::MAX);
            }
        }
        Ok(flow)
    }
}

/// Room for copies of the vector registers that an instruction touches.
#[derive(Default)]
pub struct Touched(Vec<(usize, Lanes)>);

#[cold]
fn undefined(what: &str) -> Box<Cause> {
    FaultKind::Undefined
        .because(format!("{what} depends on a register, LDS or scratch that was never written"))
}
