//! Turning functions into instructions, once for each launch.

use waveloom_core::analysis::{BlockOrder, Cycles};
use waveloom_core::entity::{EntityRef, SecondaryMap};
use waveloom_core::{Block, Body, Context, Diagnostic, Edge, Loc, Name, Op, Result, Type, Unit, Value, bail};
use waveloom_dialects::{cfg, kernel};
use waveloom_launch::Memory;

use crate::arguments::Arguments;
use crate::graph_order::GraphOrder;
use crate::memory::Objects;
use crate::program::{Function, Instruction};
use crate::symbols::Symbols;
use crate::{Behaviour, Choices, Fault, Label, Options, Slot, Step, Target};

/// What the functions of one launch are decoded against.
pub(crate) struct Linkage<'c> {
    pub symbols: Symbols<'c>,
    pub arguments: &'c Arguments,
    pub global: &'c mut Memory,
    pub shared: &'c mut Objects,
    pub options: &'c Options,
}

impl Linkage<'_> {
    /// The address of a variable of the module.
    pub fn variable(&mut self, name: Name, loc: Loc) -> Result<u64> {
        self.symbols.variable(name, loc, self.arguments, (self.global, self.shared))
    }
}

enum Task<'c> {
    Block(Block),
    Op(Op),
    Place(Label),
    Emit(Instruction<'c>, Loc),
}

/// What a [`Behaviour`] describes its op to. Each method that adds something adds it after the last.
pub struct Decoder<'d, 'c> {
    pub context: &'c Context,
    pub unit: &'c Unit,
    pub body: &'c Body,
    linkage: &'d mut Linkage<'c>,
    function: Function<'c>,
    slots: SecondaryMap<Value, Option<Slot>>,
    ordered: GraphOrder,
    /// What the present task expands to. Tasks, not recursion, take the decoder into nested regions.
    added: Vec<Task<'c>>,
    loc: Loc,
}

/// Decodes the functions in `linkage`, and all that they call.
pub(crate) fn decode<'c>(context: &'c Context, linkage: &mut Linkage<'c>) -> Result<Vec<Function<'c>>> {
    let mut functions = Vec::new();
    while let Some(&unit) = linkage.symbols.functions.get(functions.len()) {
        let function = Function { labels: vec![None; 2 * unit.body.block_count()], ..Function::default() };
        let (slots, ordered, added) = Default::default();
        let decoder = Decoder {
            context,
            unit,
            body: &unit.body,
            linkage,
            function,
            slots,
            ordered,
            added,
            loc: unit.loc,
        };
        functions.push(decoder.finish()?);
    }
    Ok(functions)
}

fn start_of(block: Block) -> Label {
    Label(2 * block.index())
}

/// The end of the cycle that a block heads.
fn latch_of(header: Block) -> Label {
    Label(2 * header.index() + 1)
}

impl<'c> Decoder<'_, 'c> {
    fn finish(mut self) -> Result<Function<'c>> {
        let body = self.body;
        let cycles = match self.follows_marks() {
            true => Cycles::of_order(body, BlockOrder::layout(body, Body::ROOT)),
            false => Cycles::new(body, Body::ROOT),
        };
        for position in 0..cycles.order().len() as u32 {
            let block = cycles.order().at(position);
            self.place(start_of(block));
            self.block(block);
            for cycle in cycles.around(block).take_while(|&cycle| cycles.span(cycle).end == position + 1) {
                self.place(latch_of(cycles.header(cycle)));
                self.jump(start_of(cycles.header(cycle)));
            }
        }
        let mut pending: Vec<Task> = self.added.drain(..).rev().collect();
        while let Some(task) = pending.pop() {
            match task {
                Task::Block(block) => self.order(block)?,
                Task::Op(op) => self.op(op)?,
                Task::Place(label) => self.function.labels[label.0] = Some(self.function.instructions.len()),
                Task::Emit(instruction, loc) => self.function.instructions.push((instruction, loc)),
            }
            pending.extend(self.added.drain(..).rev());
        }
        self.function.parameters = self.slots(body.entry().map_or(&[][..], |entry| body.args(entry)));
        Ok(self.function)
    }

    fn order(&mut self, block: Block) -> Result<()> {
        self.check_widths(self.body.args(block).iter().copied())?;
        self.added.extend(self.ordered.of(self.context, self.unit, block)?.into_iter().map(Task::Op));
        Ok(())
    }

    fn op(&mut self, op: Op) -> Result<()> {
        self.loc = self.body.loc(op);
        self.check_widths(self.body.results(op))?;
        Behaviour::of(self.context, self.body.opcode(op)).0(self, op)
    }

    fn check_widths(&self, mut values: impl Iterator<Item = Value>) -> Result<()> {
        if values.any(|value| self.body.ty(value).width() > Slot::MAX_WIDTH) {
            bail!(self.loc, "the interpreter has no integers of more than {} bits", Slot::MAX_WIDTH);
        }
        Ok(())
    }

    /// Where a value is kept. A type that is no number, pointer or buffer gets 64 bits.
    /// A buffer that carries sizes or strides is a vector of its parts.
    pub fn slot(&mut self, value: Value) -> Slot {
        *self.slots[value].get_or_insert_with(|| {
            let ty = self.body.ty(value);
            let ty = match self.context.type_def(ty.element()) {
                Some((_, declared)) if declared.meaning != Type::NONE => ty.with_element(declared.meaning),
                _ => ty,
            };
            let ty = match kernel::lowered_types(self.context, ty).count() {
                1 => cfg::without_pointers(kernel::lowered_type(self.context, ty)),
                parts => Type::I64.vector(parts as u32),
            };
            let slot =
                Slot::new(self.function.rows, if ty.width() == 0 { ty.with_element(Type::I64) } else { ty });
            self.function.rows = slot.rows().end;
            slot
        })
    }

    /// A place for a number that is no value of the function.
    pub fn temporary(&mut self, ty: Type) -> Slot {
        let slot = Slot::new(self.function.rows, ty);
        self.function.rows = slot.rows().end;
        slot
    }

    pub fn slots(&mut self, values: &[Value]) -> Vec<Slot> {
        values.iter().map(|&value| self.slot(value)).collect()
    }

    pub fn operand(&mut self, op: Op, index: usize) -> Slot {
        self.slot(self.body.operands(op)[index])
    }

    pub fn result(&mut self, op: Op, index: usize) -> Slot {
        self.slot(self.body.result(op, index))
    }

    fn emit(&mut self, instruction: Instruction<'c>) {
        self.added.push(Task::Emit(instruction, self.loc));
    }

    /// Adds something that the active lanes do together.
    pub fn per_wave(&mut self, action: impl Fn(&mut Step) -> Result<(), Fault> + 'c) {
        self.emit(Instruction::Act(Box::new(action)));
    }

    /// Adds something that each active lane does, from the lowest.
    pub fn per_lane(&mut self, action: impl Fn(&mut Step, usize) -> Result<(), String> + 'c) {
        self.per_wave(move |step| {
            { step.active }.try_for_each(|lane| action(step, lane).map_err(|message| Fault { lane, message }))
        });
    }

    /// As [`Self::per_lane`], for a write to memory, in which the lanes have no order that a program may rely on.
    pub fn per_lane_racing(&mut self, action: impl Fn(&mut Step, usize) -> Result<(), String> + 'c) {
        let choices = self.choices();
        if choices.order == 0 {
            return self.per_lane(action);
        }
        self.per_wave(move |step| {
            let mut lanes = choices.lanes(step.active);
            lanes.try_for_each(|lane| action(step, lane).map_err(|message| Fault { lane, message }))
        });
    }

    /// Adds the computation of a scalar in each active lane. `None` is poison.
    pub fn compute(&mut self, result: Slot, bits: impl Fn(&Step, usize) -> Option<u128> + 'c) {
        self.per_lane(move |step, lane| {
            step.registers.set(result, lane, bits(step, lane));
            Ok(())
        });
    }

    fn moves(&mut self, from: &[Value], to: impl IntoIterator<Item = Value>) -> Vec<(Slot, Slot)> {
        from.iter().zip(to).map(|(&from, to)| (self.slot(from), self.slot(to))).collect()
    }

    /// Adds a copy of several values at once.
    pub fn assign(&mut self, from: &[Value], to: impl IntoIterator<Item = Value>) {
        let moves = self.moves(from, to);
        if !moves.is_empty() {
            self.per_wave(move |step| {
                step.registers.assign(&moves, step.active);
                Ok(())
            });
        }
    }

    /// Adds the ops of a block.
    pub fn block(&mut self, block: Block) {
        self.added.push(Task::Block(block));
    }

    /// A new label, which must then be placed once.
    pub fn label(&mut self) -> Label {
        self.function.labels.push(None);
        Label(self.function.labels.len() - 1)
    }

    pub fn place(&mut self, label: Label) {
        self.added.push(Task::Place(label));
    }

    /// Where an edge between the function's own blocks leads.
    pub fn target(&mut self, edge: Edge) -> Target {
        let (body, block) = (self.body, self.body.edge_target(edge));
        let is_backward = self.function.labels[start_of(block).0].is_some();
        let moves = self.moves(body.edge_args(edge), body.args(block).iter().copied());
        Target { label: if is_backward { latch_of(block) } else { start_of(block) }, moves }
    }

    /// Adds a jump. One that leads backward must be the last instruction of its loop.
    pub fn jump(&mut self, target: impl Into<Target>) {
        self.emit(Instruction::Jump(target.into()));
    }

    /// Adds a forward branch, in which each lane chooses the index of a target.
    pub fn branch(
        &mut self,
        targets: Vec<Target>,
        choose: impl Fn(&Step, usize) -> Result<usize, String> + 'c,
    ) {
        self.emit(Instruction::Branch(Box::new(choose), targets));
    }

    pub fn call(&mut self, callee: Name, arguments: Vec<Slot>, results: Vec<Slot>) {
        match self.linkage.symbols.function(callee) {
            Some(function) => self.emit(Instruction::Call { function, arguments, results }),
            None => {
                let name = self.context.text(callee);
                self.per_lane(move |_, _| {
                    Err(format!("'@{name}' is called, but the module does not define it"))
                });
            }
        }
    }

    pub fn return_values(&mut self, values: Vec<Slot>) {
        self.emit(Instruction::Return(values));
    }

    /// Adds a wait for the other waves of the group.
    pub fn barrier(&mut self) {
        self.emit(Instruction::Barrier);
    }

    /// The address of a variable of the module.
    pub fn variable(&mut self, name: Name) -> Result<u64> {
        self.linkage.variable(name, self.loc)
    }

    /// How this run settles what the IR leaves open.
    pub fn choices(&self) -> Choices {
        self.linkage.options.choices
    }

    /// Whether the function says that it is structurized, and this run takes its word.
    pub(crate) fn follows_marks(&self) -> bool {
        self.linkage.options.trusts_marks && self.unit.attrs.has(self.context, cfg::attrs::STRUCTURIZED)
    }

    pub(crate) fn arguments(&self) -> &'c Arguments {
        self.linkage.arguments
    }

    /// Sets `address` to that of a new object: a shared one for the whole group, or a private one for each call.
    pub fn allocate(&mut self, address: Slot, space: cfg::Space, size: u64, align: u64) -> Result<()> {
        match space {
            cfg::Space::Shared => {
                let start = self
                    .linkage
                    .shared
                    .push(size, align)
                    .map_err(|full| Diagnostic::error(self.loc, full))?;
                self.compute(address, move |_, _| Some(start.into()));
            }
            cfg::Space::Private => {
                let index = self.function.private_objects.len();
                self.function.private_objects.push((size, align));
                self.compute(address, move |step, _| {
                    Some(step.memory.private.address(step.first_object + index).into())
                });
            }
            _ => bail!(self.loc, "only shared and private memory can be allocated"),
        }
        Ok(())
    }
}
