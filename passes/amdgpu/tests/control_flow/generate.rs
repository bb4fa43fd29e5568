//! Random kernels: any control flow over a few variables, some of them uniform for a while.

use fastrand::Rng;
use waveloom_core::transform::SsaUpdater;
use waveloom_core::{AttrData, Block, Body, Builder, Context, Cursor, Loc, Type, Unit, Value, builtin};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::{self, Access, Axis, Space};

const INTEGERS: usize = 4;
const VARIABLES: usize = INTEGERS + 2;

type Variables = [Value; VARIABLES];

struct Generator<'a> {
    b: Builder<'a>,
    rng: &'a mut Rng,
    blocks: Vec<Block>,
    variables: Variables,
    ids: [Value; 2],
    address: Value,
    /// In tenths: how often a value depends on the lane, and how often an edge leads backward.
    divergence: u32,
    repetition: u32,
}

pub fn kernel(context: &Context, rng: &mut Rng) -> Unit {
    let mut unit = Unit::new(cfg::FUNC, Loc::UNKNOWN);
    unit.attrs.set(context, cfg::attrs::KERNEL, AttrData::Unit);
    unit.attrs.set_string(context, builtin::SYMBOL_NAME, "random");
    unit.attrs.set(context, builtin::FUNCTION_TYPE, AttrData::Type(context.function_type(&[], &[])));
    let blocks: Vec<Block> = (0..rng.usize(3..16)).map(|_| unit.body.add_block(Body::ROOT)).collect();
    let mut b = Builder::new(context, &mut unit.body, Cursor::End(blocks[0]), Loc::UNKNOWN);
    let ids = [cfg::group_id(&mut b, Axis::X), cfg::local_id(&mut b, Axis::X)];
    let address = cfg::poison(&mut b, Space::Shared.ptr());
    let variables = std::array::from_fn(|index| arith::int(&mut b, type_of(index), rng.i64(0..100)));
    let (divergence, repetition) = (rng.u32(1..6), rng.u32(0..4));
    let mut generator = Generator { b, rng, blocks, variables, ids, address, divergence, repetition };

    let mut spans = Vec::new();
    for index in 0..generator.blocks.len() {
        let at_start = std::array::from_fn(|variable| generator.b.body.placeholder(type_of(variable)));
        if index > 0 {
            generator.variables = at_start;
        }
        generator.fill(index);
        spans.push((generator.blocks[index], at_start, generator.variables));
    }
    connect_variables(context, &mut unit.body, &spans);
    unit
}

fn type_of(variable: usize) -> Type {
    if variable < INTEGERS { Type::I32 } else { Type::I1 }
}

/// Replaces the placeholders that stand for the variables at the start of each block.
fn connect_variables(context: &Context, body: &mut Body, spans: &[(Block, Variables, Variables)]) {
    let mut updater = SsaUpdater::default();
    for variable in 0..VARIABLES {
        updater.begin(type_of(variable));
        for (block, _, at_end) in spans.iter().filter(|span| span.1[variable] != span.2[variable]) {
            updater.define(*block, at_end[variable]);
        }
        for (block, at_start, _) in &spans[1..] {
            let value = updater.value_at_start(body, *block, |body, block| {
                let at = Cursor::start(body, block);
                arith::int(&mut Builder::new(context, body, at, Loc::UNKNOWN), type_of(variable), 0)
            });
            body.replace_all_uses(at_start[variable], value);
        }
    }
}

impl Generator<'_> {
    fn constant(&mut self, ty: Type) -> Value {
        arith::int(&mut self.b, ty, self.rng.i64(..))
    }

    fn integer(&mut self) -> Value {
        match self.rng.u32(..20) {
            roll if roll < self.divergence => self.ids[1],
            roll if roll < 8 => self.ids[0],
            _ => self.variables[self.rng.usize(..INTEGERS)],
        }
    }

    /// Some well-mixed bits, fewer than `32 - shift`.
    fn hash(&mut self, shift: i64) -> Value {
        let (first, second) = (self.integer(), self.integer());
        let (factor, shift) = (self.constant(Type::I32), arith::int(&mut self.b, Type::I32, shift));
        let sum = arith::addi(&mut self.b, first, second);
        let product = arith::muli(&mut self.b, sum, factor);
        arith::shrui(&mut self.b, product, shift)
    }

    fn boolean(&mut self) -> Value {
        let old = self.variables[self.rng.usize(INTEGERS..VARIABLES)];
        if self.rng.u32(..4) == 0 {
            return old;
        }
        let (bits, bound) = (self.hash(29), arith::int(&mut self.b, Type::I32, self.rng.i64(2..7)));
        let new = arith::cmpi(&mut self.b, bits, bound, IntPredicate::Ult);
        if self.rng.u32(..4) == 0 { arith::xori(&mut self.b, old, new) } else { new }
    }

    fn assign(&mut self) {
        let variable = self.rng.usize(..VARIABLES);
        let (old, ty) = (self.variables[variable], type_of(variable));
        let constant = self.constant(ty);
        self.variables[variable] = match self.rng.u32(..4) {
            0 => constant,
            _ if ty == Type::I1 => {
                let condition = self.boolean();
                arith::xori(&mut self.b, condition, constant)
            }
            1 => self.hash(1),
            _ => arith::addi(&mut self.b, old, constant),
        };
    }

    fn store(&mut self) {
        let (integer, other) = (self.variables[self.rng.usize(..INTEGERS)], self.constant(Type::I32));
        let sum = arith::addi(&mut self.b, integer, other);
        let condition = self.variables[self.rng.usize(INTEGERS..VARIABLES)];
        let value = arith::select(&mut self.b, condition, sum, integer);
        cfg::store(&mut self.b, value, self.address, Access::aligned(4));
    }

    fn target(&mut self, from: usize, may_repeat: bool) -> (Block, &'static [Value]) {
        let last = self.blocks.len() - 1;
        let index = match self.rng.u32(..10) {
            roll if roll < 2 * self.repetition && may_repeat && from > 0 => self.rng.usize(1..=from),
            0..=7 => last.min(from + self.rng.usize(1..4)),
            _ => self.rng.usize(from + 1..=last),
        };
        (self.blocks[index], &[])
    }

    fn fill(&mut self, index: usize) {
        self.b.at = Cursor::End(self.blocks[index]);
        (0..self.rng.u32(..3)).for_each(|_| self.assign());
        (0..self.rng.u32(..3).saturating_sub(self.rng.u32(..2))).for_each(|_| self.store());
        let roll = if index + 1 == self.blocks.len() { 0 } else { self.rng.u32(..50) };
        match roll {
            0 | 1 => _ = cfg::r#return(&mut self.b, &[]),
            2 => _ = cfg::unreachable(&mut self.b),
            3..=5 => {
                let value = self.hash(29);
                let mut cases: Vec<u64> = (0..8).filter(|_| self.rng.bool()).collect();
                self.rng.shuffle(&mut cases);
                let targets: Vec<_> = cases.iter().map(|_| self.target(index, false)).collect();
                let cases =
                    self.b.context.attr(AttrData::DenseArray { element: Type::I64, bits: cases.into() });
                let default = self.target(index, true);
                cfg::switch(&mut self.b, value, cases, default, &targets);
            }
            6..=20 => {
                let target = self.target(index, roll < 9);
                cfg::br(&mut self.b, target);
            }
            _ => {
                let mut targets = [(self.blocks[index + 1], &[][..]), self.target(index, true)];
                self.rng.shuffle(&mut targets);
                let condition = self.boolean();
                cfg::cond_br(&mut self.b, condition, targets[0], targets[1]);
            }
        }
    }
}
