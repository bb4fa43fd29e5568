//! Valid machine functions from a seed: any control flow, tuples in any arrangement, and every constraint.

use fastrand::Rng;
use waveloom_core::{
    AttrData, Block, Body, Build, Builder, Context, Cursor, Loc, Node, Op, Type, Unit, Value,
};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Class, Registers};
use waveloom_regalloc::{Constraint, Constraints};

use crate::toy::{SPECIAL, Toy};

struct Generator<'a> {
    builder: Builder<'a>,
    toy: &'a mut Toy,
    rng: Rng,
    widest: u32,
    /// The values that dominate the builder's place.
    available: Vec<Value>,
}

/// A function, and a target whose budget is often far below its pressure but holds any one instruction.
pub fn generate(context: &Context, seed: u64) -> (Unit, Toy) {
    let mut rng = Rng::with_seed(seed);
    let widest = rng.choice([1, 2, 2, 4, 4, 8]).unwrap();
    let count = if rng.u32(0..3) == 0 { 100 } else { 5 * widest + rng.u32(0..8) };
    let mut toy = Toy::new(context, count, rng.u32(0..4), rng.choice([1, 2, 4]).unwrap());
    let mut function = Unit::new(machine::FUNC, Loc::UNKNOWN);
    function.attrs.set_string(context, "sym_name", "generated");
    function.attrs.set(context, "function_type", AttrData::Type(context.function_type(&[], &[])));

    let successors = graph(&mut rng);
    let blocks: Vec<Block> = successors.iter().map(|_| function.body.add_block(Body::ROOT)).collect();
    let builder = Builder::new(context, &mut function.body, Cursor::End(blocks[0]), Loc::UNKNOWN);
    let mut generator = Generator { builder, toy: &mut toy, rng, widest, available: Vec::new() };
    let most_arguments = generator.rng.choice([2, 5, 14]).unwrap();
    for &block in &blocks[1..] {
        for _ in 0..generator.rng.usize(0..most_arguments) {
            let ty = generator.any_type();
            generator.builder.body.add_arg(block, ty);
        }
    }
    let mut defined: Vec<Vec<Value>> = Vec::new();
    for (index, dominators) in dominators(&successors).into_iter().enumerate() {
        let strict = (0..index).filter(|other| dominators >> other & 1 != 0);
        generator.available = strict.flat_map(|other| defined[other].clone()).collect();
        let inherited = generator.available.len();
        let targets: Vec<Block> = successors[index].iter().map(|&target| blocks[target]).collect();
        generator.block(blocks[index], &targets);
        defined.push(generator.available.split_off(inherited));
    }
    (function, toy)
}

/// The successors of each block. Each block follows a predecessor; the other edges go anywhere.
fn graph(rng: &mut Rng) -> Vec<Vec<usize>> {
    let count = rng.usize(1..12);
    let mut successors = vec![Vec::new(); count];
    for block in 1..count {
        let source = rng.usize(block.saturating_sub(3)..block);
        let source = if successors[source].len() < 2 { source } else { block - 1 };
        successors[source].push(block);
    }
    for targets in &mut successors {
        while count > 1 && targets.len() < 2 && rng.bool() {
            targets.push(rng.usize(1..count));
        }
        rng.shuffle(targets);
    }
    successors
}

/// For each block, a bit for each of its dominators.
fn dominators(successors: &[Vec<usize>]) -> Vec<u32> {
    let mut sets = vec![u32::MAX; successors.len()];
    sets[0] = 1;
    for _ in successors {
        for (source, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&target| sets[target] &= sets[source] | 1 << target);
        }
    }
    sets
}

impl Generator<'_> {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(0..count) == 0
    }

    fn any_type(&mut self) -> Type {
        match self.rng.u32(0..10) {
            0 => Class::Vector.sized(1),
            1 if self.widest > 1 => gcn::MASK,
            2..5 => Class::Scalar.sized(self.rng.u32(1..=self.widest)),
            _ => Class::Scalar.sized(1),
        }
    }

    fn size(&self, value: Value) -> u32 {
        Registers::of(self.builder.ty(value)).unwrap().size
    }

    /// An available value that `suits`, often a recent one.
    fn pick(&mut self, suits: impl Fn(Registers) -> bool) -> Option<Value> {
        let is_suitable = |&value: &Value| suits(Registers::of(self.builder.ty(value)).unwrap());
        let suitable: Vec<Value> = self.available.iter().copied().filter(is_suitable).collect();
        let start = if self.rng.bool() { 0 } else { suitable.len().saturating_sub(4) };
        self.rng.choice(&suitable[start..]).copied()
    }

    fn value_of(&mut self, ty: Type) -> Value {
        let Registers { class, size, .. } = Registers::of(ty).unwrap();
        if self.one_in(20) {
            return machine::undef(&mut self.builder, ty);
        }
        let value = match self.pick(|it| it.class == class && it.size == size).filter(|_| !self.one_in(5)) {
            Some(value) => return value,
            None if class == Class::Mask => {
                let source = match size == gcn::MASK_SIZE && self.one_in(3) {
                    true => machine::reg(&mut self.builder, gcn::EXEC),
                    false => self.value_of(Class::Scalar.sized(size)),
                };
                let copy = machine::copy(&mut self.builder, &[source], &[ty]);
                self.builder.body.result(copy.0, 0)
            }
            None if size > 1 => {
                let parts: Vec<Value> =
                    self.partition(size).into_iter().map(|ty| self.value_of(ty)).collect();
                machine::combine(&mut self.builder, &parts, ty)
            }
            None => self.builder.value(Node::new(self.toy.instruction, &[], &[ty])),
        };
        self.available.push(value);
        value
    }

    /// The types of two or more parts of a tuple.
    fn partition(&mut self, size: u32) -> Vec<Type> {
        let (mut types, mut left) = (Vec::new(), size);
        while left > 0 {
            let part = if self.rng.bool() { 1 } else { self.rng.u32(1..=left.min(size - 1)) };
            types.push(Class::Scalar.sized(part));
            left -= part;
        }
        types
    }

    fn block(&mut self, block: Block, targets: &[Block]) {
        self.builder.at = Cursor::End(block);
        self.available.extend(self.builder.body.args(block));
        if self.builder.body.entry() == Some(block) {
            let inputs = [(0, self.widest.min(2)), (2, 1), (4, 1)];
            let types = inputs.map(|(_, size)| Class::Scalar.sized(size));
            let inputs = inputs.map(|(at, size)| Registers { class: Class::Scalar, size, at: Some(at) }.ty());
            let inputs = inputs.map(|ty| machine::live_in(&mut self.builder, ty));
            let copy = machine::copy(&mut self.builder, &inputs, &types);
            self.available.extend(self.builder.body.results(copy.0));
        }
        for _ in 0..self.rng.usize(0..14) {
            let op = match self.rng.u32(0..8) {
                0 => {
                    let ty = Class::Scalar.sized(self.rng.u32(1..=self.widest.min(2)));
                    self.builder
                        .op(Node::new(self.toy.constant, &[], &[ty])
                            .with_props(self.rng.u64(..) & 0x3_0000_0003))
                }
                1 if self.rng.bool() => {
                    let ty = Class::Scalar.sized(self.rng.u32(1..=self.widest));
                    self.builder.op(Node::new(self.toy.words, &[], &[ty]).with_props(self.rng.u64(..16)))
                }
                1 | 2 if let Some(tuple) = self.pick(|it| it.size > 1) => {
                    let types = self.partition(self.size(tuple));
                    machine::split(&mut self.builder, tuple, &types).0
                }
                _ => self.instruction(),
            };
            self.available.extend(self.builder.body.results(op));
        }
        if self.one_in(3) {
            // Late uses of nearly everything are what raise the pressure.
            for value in self.available.clone() {
                if !self.one_in(4) {
                    self.builder.op(Node::new(self.toy.instruction, &[value], &[]));
                }
            }
        }
        let mut edges = Vec::new();
        for &target in targets {
            let types: Vec<Type> =
                self.builder.body.args(target).iter().map(|&it| self.builder.ty(it)).collect();
            edges.push((target, types.into_iter().map(|ty| self.value_of(ty)).collect::<Vec<Value>>()));
        }
        match &edges[..] {
            [] => _ = machine::r#return(&mut self.builder),
            [(target, arguments)] => _ = machine::br(&mut self.builder, (*target, arguments)),
            [first, second, ..] if self.rng.bool() => {
                machine::active_br(&mut self.builder, (first.0, &first.1), (second.0, &second.1));
            }
            [first, second, ..] => {
                let condition = self.value_of(Class::Mask.sized(self.widest.min(2)));
                machine::divergent_br(
                    &mut self.builder,
                    condition,
                    (first.0, &first.1),
                    (second.0, &second.1),
                );
            }
        }
    }

    fn instruction(&mut self) -> Op {
        let mut types = |most| (0..self.rng.usize(0..=most)).map(|_| self.any_type()).collect::<Vec<Type>>();
        let (operands, mut results) = (types(3), types(2));
        let mut constraints = Constraints { early_clobber: self.one_in(6), ..Constraints::default() };
        let is_small =
            |ty: &Type| Registers::of(*ty).is_some_and(|it| it.class != Class::Vector && it.size <= 2);
        let operand = self.rng.usize(0..3);
        match (self.rng.u32(0..12), operands.get(operand), results.first_mut()) {
            (0, Some(&ty), Some(result)) => {
                (*result, constraints.results[0]) = (ty, Constraint::Tied(operand as u8))
            }
            (1, Some(&ty), Some(result)) => {
                (*result, constraints.results[0]) = (ty, Constraint::Reuses(operand as u8))
            }
            (2, Some(ty), _) if is_small(ty) => constraints.operands[operand] = Constraint::Fixed(SPECIAL),
            (3, _, Some(ty)) if is_small(ty) => constraints.results[0] = Constraint::Fixed(SPECIAL),
            (4, Some(_), _) => constraints.operands[operand] = Constraint::Prefers(SPECIAL),
            (5, _, Some(_)) => constraints.results[0] = Constraint::Prefers(SPECIAL),
            _ => {}
        }
        let operands: Vec<Value> = operands.into_iter().map(|ty| self.value_of(ty)).collect();
        self.toy.constraints.push(constraints);
        let node = Node::new(self.toy.instruction, &operands, &results);
        self.builder.op(node.with_props(self.toy.constraints.len() as u64))
    }
}
