//! An estimate of the vector registers that each block needs, so that loads move only into registers that are idle.

use waveloom_core::analysis::Liveness;
use waveloom_core::entity::EntityRef;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::{Block, Body, Value};

use super::Function;

pub(super) struct Pressure {
    peaks: Vec<u32>,
    /// What the function takes anyway, or may take without losing a wave.
    ceiling: u32,
}

#[derive(Clone, Copy)]
struct Tracked {
    registers: u32,
    /// The last block that the value was found live in.
    live_in: PackedOption<Block>,
}

impl Tracked {
    /// Makes the value live in a block, and gives the registers that this adds.
    #[inline]
    fn enter(&mut self, block: Block) -> u32 {
        if std::mem::replace(&mut self.live_in, block.into()) == block.into() { 0 } else { self.registers }
    }
}

impl Pressure {
    pub fn of(function: Function<'_>, free: u32) -> Pressure {
        let body = &function.unit.body;
        let mut values: Vec<Tracked> = (0..body.value_count())
            .map(|index| Tracked { registers: function.registers(Value::new(index)), live_in: None.into() })
            .collect();
        let liveness = Liveness::new(body, Body::ROOT, |value| values[value.index()].registers > 0);
        let mut pressure = Pressure { peaks: vec![0; body.block_count()], ceiling: free };
        for &block in body.blocks(Body::ROOT) {
            let mut now: u32 =
                liveness.live_out(block).iter().map(|it| values[it.index()].enter(block)).sum();
            let mut peak = 0;
            for op in body.ops_reversed(block) {
                for result in body.results(op) {
                    let Tracked { registers, live_in } = values[result.index()];
                    now -= if live_in == block.into() { registers } else { 0 };
                }
                now += body.all_operands(op).map(|it| values[it.index()].enter(block)).sum::<u32>();
                peak = peak.max(now);
            }
            (pressure.peaks[block.index()], pressure.ceiling) = (peak, pressure.ceiling.max(peak));
        }
        pressure
    }

    /// Whether so many more registers can be in use throughout these blocks.
    pub fn has_room(&self, mut blocks: impl Iterator<Item = Block>, registers: u32) -> bool {
        blocks.all(|block| self.peaks[block.index()] + registers <= self.ceiling)
    }
}
