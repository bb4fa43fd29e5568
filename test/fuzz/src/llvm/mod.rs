//! Kernels in LLVM IR. A kernel is a list of statements, each of one [`Feature`], and each feature has a file.
//!
//! A statement takes its operands from the `pool`, guards against whatever would be undefined, and offers its results
//! to later statements. A value that nothing has used when its scope ends is written to the output.

mod arrays;
mod atomics;
mod barriers;
mod calls;
mod control;
mod float;
mod frame;
mod guards;
mod hardware;
mod integer;
mod loops;
mod matrices;
mod memory;
mod nests;
mod pointers;
mod pool;
mod repeated;
mod switches;
mod twins;
mod vector;
mod wave;
mod writer;

use fastrand::Rng;

use self::frame::Frame;
use self::pool::{Entry, Spread};
use self::writer::{Space, Value, Writer};
use crate::dice::Dice;
use crate::recipe::Plan;
use crate::types::{Element, Type};
use crate::{Case, Feature};

/// Who is sure to run a statement together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Company {
    /// It depends on where the target lets lanes meet again.
    Unknown,
    /// The lanes of the wave that took the same branches.
    Lanes,
    Group,
}

struct Generator {
    rng: Rng,
    plan: Plan,
    out: Writer,
    frame: Frame,
    /// The types that most statements choose from.
    palette: Vec<Type>,
    spaces: &'static [Space],
    pool: Vec<Entry>,
    /// The widest spread among the operands, and so that of the results, of the present statement.
    spread: Spread,
    /// Out of 8 statements, how many are divergent.
    divergence: u8,
    /// Out of 8 results, how many are written to the output even though something may use them.
    watchfulness: u8,
    /// Whether few of the inputs are edge cases.
    is_calm: bool,
    company: Company,
    /// The label of the present block.
    block: String,
    /// How many graphs of blocks, loops and calls it is in.
    depth: u32,
    /// What the branches test, within a row of repeated ones.
    theme: Option<repeated::Theme>,
    /// The private arrays in scope.
    arrays: Vec<arrays::Array>,
    /// Between two barriers: how many work-items further on the one is whose arenas are in use.
    lender: Option<Value>,
    /// That of the present function, unless it is the kernel.
    return_type: Option<Type>,
    statements_left: u32,
}

pub fn generate(plan: Plan, mut rng: Rng) -> Case {
    let mut generator = Generator {
        frame: Frame::new(&mut rng),
        spaces: rng.pick(&memory::SPACES),
        divergence: rng.u8(1..=8),
        watchfulness: rng.pick(&[1, 2, 2, 4]),
        is_calm: rng.bool(),
        statements_left: plan.statements,
        rng,
        plan,
        out: Writer::default(),
        palette: Vec::new(),
        pool: Vec::new(),
        spread: Spread::Divergent,
        company: Company::Group,
        block: "start".into(),
        depth: 0,
        theme: None,
        arrays: Vec::new(),
        lender: None,
        return_type: None,
    };
    generator.palette = (0..generator.rng.usize(1..5)).map(|_| generator.fresh_type()).collect();
    generator.statements(u32::MAX);
    generator.observe_from(0);
    generator.observe_arenas();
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
            (self.statements_left, self.spread) = (left, self.any_spread());
            match self.rng.pick(&self.plan.features) {
                Feature::Integers => self.integer(),
                Feature::Floats => self.float(),
                Feature::Vectors => self.vector(),
                Feature::Memory => self.memory(),
                Feature::Atomics => self.atomic(),
                Feature::Control => self.control(),
                Feature::Loops => self.counted_loop(),
                Feature::Calls => self.call(),
                Feature::Waves => self.wave(),
                Feature::Barriers => self.barriers(),
                Feature::Pressure => self.pressure(),
                Feature::Twins => self.twins(),
                Feature::Guards => self.guards(),
                Feature::Nests => self.nests(),
                Feature::Pointers => self.pointer(),
                Feature::Arrays => self.array(),
                Feature::Hardware => self.hardware(),
                Feature::Matrices => self.matrix(),
                Feature::Rows | Feature::Views | Feature::Blocks => unreachable!("these are MLIR's"),
            }
        }
    }

    fn has(&self, feature: Feature) -> bool {
        self.plan.features.contains(&feature)
    }

    /// llc 22 crashes on some forms, or gets them wrong. A kernel that it is to compile has others instead.
    fn for_llc(&self) -> bool {
        self.plan.for_llc
    }

    fn is_ptx(&self) -> bool {
        self.plan.target.chip().is_none()
    }

    fn int_width(&mut self) -> u32 {
        let any = self.rng.u32(2..128);
        self.pick(&[1, 3, 8, 8, 16, 16, 24, 32, 32, 32, 32, 48, 64, 64, 64, 128, any, any % 32 + 1])
    }

    /// The interpreter does not flush `bf16` along with `f32`, where a target may.
    fn floats(&self) -> &'static [Element] {
        let all = &[Element::BFloat, Element::Float(16), Element::Float(32), Element::Float(64)];
        &all[usize::from(self.frame.flushes)..]
    }

    fn float_element(&mut self) -> Element {
        if self.one_in(4) { Element::Float(32) } else { self.pick(self.floats()) }
    }

    fn vector_length(&mut self) -> u32 {
        self.pick(&[1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 8, 16][usize::from(self.for_llc())..])
    }

    fn fresh_type(&mut self) -> Type {
        let is_float = self.one_in(if self.has(Feature::Floats) { 2 } else { 8 });
        let element = if is_float { self.float_element() } else { Element::Int(self.int_width()) };
        let length = (self.has(Feature::Vectors) && self.one_in(2)).then(|| self.vector_length());
        // The longest vectors of the widest integers would take much time, and add nothing.
        Type { element, length: length.map(|length| length.min(512 / element.width())) }
    }

    /// A type that suits: if possible that of a recent value, or one from the palette.
    fn type_where(&mut self, suits: impl Fn(Type) -> bool) -> Type {
        let recent = self.pool.iter().rev().take(3).map(|entry| entry.value.ty);
        let known: Vec<_> = recent.chain(self.palette.iter().copied()).filter(|&ty| suits(ty)).collect();
        if !known.is_empty() && !self.one_in(8) {
            return self.pick(&known);
        }
        std::iter::repeat_with(|| self.fresh_type()).find(|&ty| suits(ty)).expect("it never ends")
    }

    fn any_type(&mut self) -> Type {
        self.type_where(|_| true)
    }
}
