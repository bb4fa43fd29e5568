//! Instructions that move values between lanes, or between registers without computing anything.

use waveloom_gcn_isa::{Field, Inst, Op, dpp_source, swizzle_sources};

use super::{Action, on_wave, scalar_destination, scalar_source};
use crate::error::{Faulting, unsupported};
use crate::wave::{LANES, Lanes, Wave, blend, lanes_of, vector_index};

/// `None` if `inst` is of another family.
pub fn action(inst: &Inst) -> Option<Faulting<Action>> {
    let [target, other] = inst.destinations.map(|operand| vector_index(operand).unwrap_or(0));
    let [first, second, ..] = inst.sources.map(|operand| vector_index(operand).unwrap_or(0));
    let (value, lane, result) = (scalar_source(inst, 0), scalar_source(inst, 1), scalar_destination(inst, 0));
    let offset = inst.modifiers.get(Field::Offset) as usize;
    let addressed = move |wave: &Wave, lane: usize| (wave.vectors[first][lane] as usize + offset) / 4 % LANES;
    Some(Ok(match inst.op {
        Op::VReadlaneB32 => on_wave(move |wave| {
            result.write(wave, wave.vectors[first][lane.read(wave) as usize % LANES].into())
        }),
        Op::VReadfirstlaneB32 => on_wave(move |wave| {
            result.write(wave, wave.vectors[first][lanes_of(wave.exec()).next().unwrap_or(0)].into());
        }),
        Op::VWritelaneB32 => on_wave(move |wave| {
            let lane = lane.read(wave) as usize % LANES;
            wave.vectors[target][lane] = value.read(wave) as u32;
        }),
        Op::VSwapB32 => on_wave(move |wave| {
            let (exec, old) = (wave.exec(), [wave.vectors[target], wave.vectors[other]]);
            blend(&mut wave.vectors[target], &old[1], exec);
            blend(&mut wave.vectors[other], &old[0], exec);
        }),
        Op::DsBpermuteB32 => gather(target, second, addressed),
        Op::DsPermuteB32 => on_wave(move |wave| {
            let (exec, mut received) = (wave.exec(), [0; LANES]);
            lanes_of(exec).for_each(|lane| received[addressed(wave, lane)] = wave.vectors[second][lane]);
            blend(&mut wave.vectors[target], &received, exec);
        }),
        Op::DsSwizzleB32 => match swizzle_sources(offset) {
            Some(sources) => gather(target, first, move |_, lane| sources[lane].into()),
            None => return Some(unsupported("the rotate and FFT modes of `ds_swizzle_b32`")),
        },
        _ => return None,
    }))
}

/// Each active lane reads another, and gets 0 from one that is inactive.
fn gather(
    target: usize,
    data: usize,
    source: impl Fn(&Wave, usize) -> usize + Send + Sync + 'static,
) -> Action {
    on_wave(move |wave| {
        let exec = wave.exec();
        let read = |from: usize| if exec >> from & 1 != 0 { wave.vectors[data][from] } else { 0 };
        let received: Lanes = std::array::from_fn(|lane| read(source(wave, lane)));
        blend(&mut wave.vectors[target], &received, exec);
    })
}

/// The lane shuffle that a DPP instruction applies to its first source.
pub struct Dpp {
    sources: [Option<u8>; LANES],
    /// The lanes that the row and bank masks let it write.
    enabled: u64,
    /// Whether a lane with no source reads 0, rather than keeping its old result.
    zero_fills: bool,
}

impl Dpp {
    pub fn new(inst: &Inst) -> Self {
        let modifiers = inst.modifiers;
        let control = modifiers.get(Field::DppCtrl) as usize;
        let is_enabled = |&lane: &usize| {
            modifiers.bit(Field::RowMask, lane / 16) && modifiers.bit(Field::BankMask, lane / 4 % 4)
        };
        Self {
            sources: std::array::from_fn(|lane| dpp_source(control, lane).map(|source| source as u8)),
            enabled: (0..LANES).filter(is_enabled).fold(0, |mask, lane| mask | 1 << lane),
            zero_fills: modifiers.has(Field::BoundCtrl),
        }
    }

    /// Shuffles `lanes`, and returns the lanes that are to be written.
    pub fn shuffle(&self, lanes: &mut Lanes, exec: u64) -> u64 {
        let (old, mut written) = (*lanes, exec & self.enabled);
        for (lane, source) in self.sources.iter().enumerate() {
            let source = source.filter(|&source| exec >> source & 1 != 0);
            lanes[lane] = source.map_or(0, |source| old[usize::from(source)]);
            if source.is_none() && !self.zero_fills {
                written &= !(1 << lane);
            }
        }
        written
    }
}
