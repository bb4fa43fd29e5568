//! Kernels in the kernel dialect and in MLIR's gpu dialect, made for the loop transforms to act on.
//!
//! Each is written in both dialects at once, so that the interpreter needs no pass to say what the second means. Each
//! work-item owns a part of every buffer, and the parts change hands only at barriers. Subscripts are small linear
//! sums over few buffers, so dependences of every direction are common.

mod accesses;
mod arithmetic;
mod buffers;
mod collectives;
mod control;
mod frame;
mod loops;
mod pool;
mod subscripts;
mod writer;

use fastrand::Rng;

use self::buffers::{Buffer, Owner};
use self::frame::Frame;
use self::pool::Entry;
use self::subscripts::Counter;
use self::writer::Writer;
use crate::dice::Dice;
use crate::recipe::Plan;
use crate::types::{Element, Type};
use crate::{Case, Feature, Front};

const MAX_DEPTH: u32 = 4;

struct Generator {
    rng: Rng,
    plan: Plan,
    out: Writer,
    frame: Frame,
    /// The types that most statements choose from.
    palette: Vec<Type>,
    buffers: Vec<Buffer>,
    /// The positions of those that accesses go to for now.
    favourites: Vec<usize>,
    /// Whose parts of them.
    owner: Owner,
    pool: Vec<Entry>,
    /// Those of the loops around the statement, from the outermost.
    counters: Vec<Counter>,
    /// Whether the whole group runs the statement together.
    is_together: bool,
    /// How many regions it is in, and how often at most it runs.
    depth: u32,
    runs: i64,
    statements_left: u32,
}

pub fn generate(plan: Plan, rng: Rng) -> Case {
    let mut generator = Generator {
        statements_left: plan.statements.div_ceil(2),
        rng,
        plan,
        out: Writer::default(),
        frame: Frame::default(),
        palette: Vec::new(),
        buffers: Vec::new(),
        favourites: Vec::new(),
        owner: Owner::own(),
        pool: Vec::new(),
        counters: Vec::new(),
        is_together: true,
        depth: 0,
        runs: 1,
    };
    generator.palette = (0..generator.rng.usize(1..4)).map(|_| generator.fresh_type()).collect();
    generator.start();
    generator.statements(u32::MAX);
    generator.finish()
}

impl Dice for Generator {
    fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }
}

impl Generator {
    fn statements(&mut self, most: u32) {
        for _ in 0..most {
            let Some(left) = self.statements_left.checked_sub(1) else { break };
            self.statements_left = left;
            if self.depth == 0 {
                self.choose_favourites(|_| true);
            }
            match self.rng.pick(&self.plan.features) {
                Feature::Integers => self.integer(),
                Feature::Floats => self.float(),
                Feature::Vectors => self.vector(),
                Feature::Atomics => self.atomic(),
                Feature::Waves => self.collective(),
                Feature::Pressure => self.pressure(),
                _ if self.depth >= MAX_DEPTH => self.access(),
                Feature::Control => self.control(),
                Feature::Loops => self.nests(),
                Feature::Calls => self.call(),
                Feature::Barriers if self.is_together => self.change_hands(),
                Feature::Rows if self.depth == 0 => self.rows(),
                Feature::Views => self.view(),
                Feature::Blocks if self.depth == 0 => self.blocks(),
                _ => self.access(),
            }
        }
    }

    /// Mostly accesses, since much else would stop the loop transforms.
    fn body(&mut self) {
        for _ in 0..self.rng.u32(1..4) {
            if self.one_in(3) && self.statements_left > 0 { self.statements(1) } else { self.access() }
        }
    }

    fn has(&self, feature: Feature) -> bool {
        self.plan.features.contains(&feature)
    }

    /// Otherwise only the text in the kernel dialect is used, which may then have what only that dialect has.
    fn is_gpu(&self) -> bool {
        self.plan.front == Front::Gpu
    }

    fn fresh_type(&mut self) -> Type {
        use Element::*;
        let element = match self.one_in(if self.has(Feature::Floats) { 2 } else { 6 }) {
            true => self.pick(&[BFloat, Float(16), Float(32), Float(32), Float(32), Float(64)]),
            false => Int(self.pick(&[8, 16, 24, 32, 32, 32, 32, 64, 64, 128])),
        };
        let length = (self.has(Feature::Vectors) && self.one_in(3)).then(|| self.pick(&[2, 2, 3, 4, 4, 8]));
        Type { element, length }
    }

    fn type_where(&mut self, suits: impl Fn(Type) -> bool) -> Type {
        let known: Vec<_> = self.palette.iter().copied().filter(|&ty| suits(ty)).collect();
        if !known.is_empty() && !self.one_in(6) {
            return self.pick(&known);
        }
        std::iter::repeat_with(|| self.fresh_type()).find(|&ty| suits(ty)).expect("it never ends")
    }
}
