//! An estimate of the vector registers that each block needs, so that loads move only into registers that are idle.

use waveloom_core::analysis::Liveness;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Block, Body, Value};

use super::Function;

pub(super) struct Pressure {
    peaks: SecondaryMap<Block, u32>,
    /// What the function takes anyway, or may take without losing a wave.
    ceiling: u32,
}

impl Pressure {
    pub fn of(function: Function<'_>, free: u32) -> Pressure {
        let body = &function.unit.body;
        let liveness = Liveness::new(body, Body::ROOT, |value| function.registers(value) > 0);
        let mut pressure = Pressure { peaks: SecondaryMap::new(), ceiling: free };
        let mut live_in = SecondaryMap::<Value, Option<Block>>::new();
        live_in.resize(body.value_count());
        for &block in body.blocks(Body::ROOT) {
            let mut now = 0;
            for &value in liveness.live_out(block) {
                live_in[value] = Some(block);
                now += function.registers(value);
            }
            for op in body.ops_reversed(block) {
                let defined = body.results(op).filter(|&result| live_in[result] == Some(block));
                now -= defined.map(|result| function.registers(result)).sum::<u32>();
                for operand in body.all_operands(op) {
                    if live_in[operand].replace(block) != Some(block) {
                        now += function.registers(operand);
                    }
                }
                pressure.peaks[block] = pressure.peaks[block].max(now);
            }
            pressure.ceiling = pressure.ceiling.max(pressure.peaks[block]);
        }
        pressure
    }

    /// Whether so many more registers can be in use throughout these blocks.
    pub fn has_room(&self, mut blocks: impl Iterator<Item = Block>, registers: u32) -> bool {
        blocks.all(|block| self.peaks[block] + registers <= self.ceiling)
    }
}
