//! The generator. A kernel is a list of statements, each of one [`Feature`], and each feature has a file.
//!
//! A statement takes its operands from the `pool`, guards against whatever would be undefined, and offers its results
//! to later statements. A value that nothing has used when its scope ends is written to the output. Each seed uses
//! only some features and types, so that rare neighbours meet (Groce et al., "Swarm testing", 2012).

mod atomics;
mod control;
mod float;
mod frame;
mod guards;
mod integer;
mod memory;
mod nests;
mod pool;
mod repeated;
mod twins;
mod types;
mod vector;
mod wave;
mod writer;

use fastrand::Rng;

use self::frame::Frame;
pub(crate) use self::frame::OUTPUT;
use self::pool::{Entry, Spread};
pub(crate) use self::types::Element;
use self::types::Type;
use self::writer::{Space, Writer};
use crate::Case;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Feature {
    Integers,
    Floats,
    Vectors,
    Memory,
    Atomics,
    Control,
    /// Branches whose arms are nearly the same
    Twins,
    /// Rows of guarded loads
    Guards,
    /// Nests of short branches, and the rows of stencils
    Nests,
    /// Wave operations and barriers
    Waves,
    /// Many live values, and a limit on registers
    Pressure,
}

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
    out: Writer,
    frame: Frame,
    features: Vec<Feature>,
    /// The types that most statements choose from.
    palette: Vec<Type>,
    spaces: &'static [Space],
    pool: Vec<Entry>,
    /// The widest spread among the operands, and so that of the results, of the present statement.
    spread: Spread,
    /// Out of 8 statements, how many are divergent.
    divergence: u8,
    company: Company,
    /// The label of the present block.
    block: String,
    /// How many graphs of blocks it is in.
    depth: u32,
    /// What the branches test, within a row of repeated ones.
    theme: Option<repeated::Theme>,
    statements_left: u32,
}

/// A kernel of at most `size` statements, with some of these features. There must be at least one of each.
pub fn generate(seed: u64, features: &[Feature], size: u32) -> Case {
    let mut rng = Rng::with_seed(seed);
    let features = (0..rng.usize(1..10)).map(|_| features[rng.usize(..features.len())]).collect();
    let mut generator = Generator {
        frame: Frame::new(&mut rng),
        spaces: memory::SPACES[rng.usize(..memory::SPACES.len())],
        divergence: rng.u8(1..=8),
        statements_left: (size >> rng.u32(..3)).max(1),
        rng,
        out: Writer::default(),
        features,
        palette: Vec::new(),
        pool: Vec::new(),
        spread: Spread::Divergent,
        company: Company::Group,
        block: "start".into(),
        depth: 0,
        theme: None,
    };
    generator.palette = (0..generator.rng.usize(1..5)).map(|_| generator.fresh_type()).collect();
    generator.statements(u32::MAX);
    generator.observe_from(0);
    generator.finish(seed)
}

impl Generator {
    fn statements(&mut self, most: u32) {
        for _ in 0..most {
            let Some(left) = self.statements_left.checked_sub(1) else { break };
            (self.statements_left, self.spread) = (left, self.any_spread());
            match self.features[self.rng.usize(..self.features.len())] {
                Feature::Integers => self.integer(),
                Feature::Floats => self.float(),
                Feature::Vectors => self.vector(),
                Feature::Memory => self.memory(),
                Feature::Atomics => self.atomic(),
                Feature::Control => self.control(),
                Feature::Twins => self.twins(),
                Feature::Guards => self.guards(),
                Feature::Nests => self.nests(),
                Feature::Waves => self.wave(),
                Feature::Pressure => self.pressure(),
            }
        }
    }

    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// One of these words.
    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split(' ').collect::<Vec<_>>())
    }

    fn int_width(&mut self) -> u32 {
        self.pick(&[1, 3, 8, 16, 24, 32, 32, 32, 48, 64, 64, 100, 128])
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
        self.pick(&[1, 2, 2, 3, 3, 4, 4, 5, 8])
    }

    fn fresh_type(&mut self) -> Type {
        let is_float = self.one_in(if self.has(Feature::Floats) { 2 } else { 8 });
        let element = if is_float { self.float_element() } else { Element::Int(self.int_width()) };
        Type { element, length: (self.has(Feature::Vectors) && self.one_in(2)).then(|| self.vector_length()) }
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
