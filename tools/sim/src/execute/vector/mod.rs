//! The vector ALU.
//!
//! Every instruction goes the same way: its sources are copied into the [`Alu`] with their modifiers applied
//! (`operands`), its [`Meaning`] runs on all 64 lanes with no regard for exec (`lanes`), and the result is
//! blended into the destination. Each step is a plain loop over arrays, which the compiler vectorises.

mod compare;
mod convert;
mod division;
mod float;
mod integer;
mod lanes;
mod operands;
mod packed;
mod precision;
mod subword;

use waveloom_gcn_isa::{Encoding, Field, Format, Implicit, Inst, RegisterFile, Slot};

pub use self::lanes::Alu;
use self::lanes::Meaning;
use self::operands::{Destination, Source};
use self::precision::Half;
use super::cross_lane::Dpp;
use super::{Action, Environment, faulting, no_meaning, scalar_destination};
use crate::check::Allocation;
use crate::error::Faulting;
use crate::wave::{EXEC, M0, Scalar, Wave, compress};

pub fn action(inst: &Inst, environment: &Environment) -> Faulting<Action> {
    let name = inst.op.mnemonic().trim_start_matches("v_");
    if inst.info().format == Format::Vop3p
        && let Some(action) = packed::action(inst, name, environment)
    {
        return Ok(action);
    }
    let Some(meaning) = meaning(name, inst, environment) else { return no_meaning(inst) };
    let sources = (0..inst.info().sources().len()).map(|index| Source::new(inst, index)).collect();
    Ok(Operation::new(inst, Computation::new(inst, meaning, sources), Destination::new(inst), environment)
        .into_action())
}

/// The meaning of the op called `v_NAME`, which need not be `inst`'s own.
fn meaning(name: &str, inst: &Inst, environment: &Environment) -> Option<Meaning> {
    let (stem, suffix) = name.rsplit_once('_')?;
    // A 16-bit legacy op differs from its successor only in clearing the high half of its result.
    let stem = stem.strip_suffix("_legacy").filter(|_| suffix.ends_with("16")).unwrap_or(stem);
    let (clamp, ieee) = (inst.modifiers.has(Field::Clamp), environment.mode.ieee());
    if let Some(condition) = stem.strip_prefix("cmp_").or_else(|| stem.strip_prefix("cmpx_")) {
        return compare::meaning(condition, suffix);
    }
    let generic = match suffix {
        "f16" => float::meaning::<Half>(stem, ieee),
        "f32" => float::meaning::<f32>(stem, ieee),
        "f64" => float::meaning::<f64>(stem, ieee),
        "u16" | "b16" => integer::meaning::<u16>(stem, clamp),
        "i16" => integer::meaning::<i16>(stem, clamp),
        "u32" | "b32" => integer::meaning::<u32>(stem, clamp),
        "i32" => integer::meaning::<i32>(stem, clamp),
        _ => None,
    };
    generic
        .or_else(|| integer::single(name, clamp))
        .or_else(|| float::single(name))
        .or_else(|| convert::meaning(name))
        .or_else(|| subword::meaning(name, inst))
}

/// A meaning with its sources, and the modifiers of a float result.
struct Computation {
    meaning: Meaning,
    sources: Vec<Source>,
    dpp: Option<Box<Dpp>>,
    clamp: bool,
    omod: i32,
}

/// What `s_set_gpr_idx_on` adds to the number of each source's register, and then of the destination's.
type Offsets = [usize; 4];

impl Computation {
    fn new(inst: &Inst, meaning: Meaning, sources: Vec<Source>) -> Self {
        let dpp = (inst.encoding == Encoding::Dpp).then(|| Box::new(Dpp::new(inst)));
        Self {
            meaning,
            sources,
            dpp,
            clamp: inst.modifiers.has(Field::Clamp),
            omod: inst.modifiers.get(Field::Omod),
        }
    }

    /// Leaves the result in `alu`, and returns the lanes to be written.
    #[inline]
    fn run(&self, wave: &Wave, alu: &mut Alu, offsets: &Offsets) -> u64 {
        let mut lanes = wave.exec();
        for (index, (source, value)) in self.sources.iter().zip(&mut alu.sources).enumerate() {
            source.fetch(wave, offsets[index], value);
            if let (0, Some(dpp)) = (index, &self.dpp) {
                lanes = dpp.shuffle(&mut value.dwords[0], lanes);
            }
            source.modify(value);
            if let Some(precision) = self.meaning.sources[index]
                && wave.mode.flushes_inputs(precision.is_single())
            {
                precision.flush(value);
            }
        }
        (self.meaning.run)(alu);
        if let Some(precision) = self.meaning.result {
            precision.settle_nans(alu, &self.meaning.sources, lanes);
            let flushes = wave.mode.flushes_results(precision.is_single());
            if self.omod != 0 && flushes && !wave.mode.ieee() {
                precision.scale(&mut alu.result, [1.0, 2.0, 4.0, 0.5][self.omod as usize]);
            }
            if self.clamp {
                precision.clamp(&mut alu.result, wave.mode.dx10_clamp());
            }
            if flushes {
                precision.flush(&mut alu.result);
            }
        }
        lanes
    }
}

/// A whole instruction.
struct Operation {
    computation: Computation,
    destination: Option<Destination>,
    mask: Option<Scalar>,
    writes_exec: bool,
    allocation: Allocation,
}

impl Operation {
    fn new(
        inst: &Inst,
        computation: Computation,
        destination: Option<Destination>,
        environment: &Environment,
    ) -> Self {
        let info = inst.info();
        let mask = info.destinations().iter().position(|position| position.slot == Slot::MaskOut);
        Self {
            computation,
            destination,
            mask: mask.map(|index| scalar_destination(inst, index)),
            writes_exec: info.writes.contains(Implicit::EXEC),
            allocation: environment.allocation,
        }
    }

    fn into_action(self) -> Action {
        faulting(move |wave, shared| {
            let alu = &mut *shared.alu;
            let offsets = if wave.indexing { self.offsets(wave)? } else { [0; 4] };
            let lanes = self.computation.run(wave, alu, &offsets);
            if let Some(destination) = &self.destination {
                destination.write(wave, offsets[3], &mut alu.result, lanes);
            }
            if let Some(mask) = self.mask {
                let bits = compress(&alu.result.flags) & lanes;
                mask.write(wave, bits);
                if self.writes_exec {
                    wave.set_pair(EXEC, bits);
                }
            }
            Ok(())
        })
    }

    #[cold]
    fn offsets(&self, wave: &Wave) -> Faulting<Offsets> {
        let m0 = wave.scalars[M0] as usize;
        let offsets: Offsets = std::array::from_fn(|operand| (m0 >> (12 + operand) & 1) * (m0 & 0xff));
        let sources = self.computation.sources.iter().map(Source::vector_end).zip(offsets);
        for (end, offset) in sources.chain([(self.destination.as_ref().map(Destination::end), offsets[3])]) {
            if let (Some(end), 1..) = (end, offset) {
                self.allocation.check_range(RegisterFile::Vector, end + offset)?;
            }
        }
        Ok(offsets)
    }
}
