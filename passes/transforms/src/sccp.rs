//! `sccp`: sparse conditional constant propagation, after Wegman and Zadeck, within each function.
//!
//! It supposes that a block never runs and that a value is constant until it finds otherwise, so it sees through
//! loops. Ensures that each value which it proves constant is a constant op. The branches are left for `canonicalize`.

use waveloom_core::entity::EntityRef;
use waveloom_core::meaning::{Primitive, Scalar, Term};
use waveloom_core::pass::{Everywhere, PassContext, PassDef, Preserved};
use waveloom_core::rewrite::{build_constant, constant_of, fold_with};
use waveloom_core::transform::{Branch, Constants, Flow, Flushing, Pinned, is_pure};
use waveloom_core::{Block, Body, Builder, Context, Cursor, Definition, Edge, Op, Result, Unit, Value};

pub const SCCP: PassDef = PassDef {
    name: "sccp",
    summary: "Finds the values that are constant on every path that can run, and makes them constants",
    anchor: None,
    options: &[],
    create: |_| Box::new(Everywhere(run)),
};

fn run(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let context = pass.context;
    let Some(entry) = unit.body.entry().filter(|_| !Pinned::holds(context, unit)) else {
        return Ok(Preserved::Everything);
    };
    let (states, body) = (Solver::solve(context, unit, entry), &mut unit.body);
    let mut replaced = 0;
    for (value, state) in states.into_iter().enumerate().map(|(index, state)| (Value::new(index), state)) {
        let Some(constant) =
            state.scalar(body, value).filter(|_| constant_of(context, body, value).is_none())
        else {
            continue;
        };
        let (at, op) = match body.def(value) {
            Definition::Result(op, _) => (Cursor::Before(op), op),
            Definition::Argument(block, _) => {
                let Some(first) = body.first_op(block) else { continue };
                (Cursor::Before(first), first)
            }
        };
        if body.is_used(value) {
            let loc = body.loc(op);
            let new = build_constant(&mut Builder::new(context, body, at, loc), constant);
            body.replace_all_uses(value, new);
            replaced += 1;
        }
        if body.defining_op(value).is_some() && body.results(op).len() == 1 && is_pure(context, body, op) {
            body.erase(op);
        }
    }
    let mut constants = Constants::default();
    for op in Constants::all_in(context, body) {
        if !body.is_used(body.result(op, 0)) {
            body.erase(op);
        } else if let Some(equal) = constants.place(context, body, op) {
            body.replace(op, &[equal]);
        }
    }
    pass.count("constants", replaced);
    Ok(Preserved::ControlFlow)
}

/// It only ever moves down this list.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Constant(u64),
    Varying,
}

impl State {
    fn scalar(self, body: &Body, value: Value) -> Option<Scalar> {
        let State::Constant(bits) = self else { return None };
        Some(Scalar { ty: body.ty(value), bits: bits.into() })
    }

    fn meet(self, other: State) -> State {
        match (self, other) {
            (State::Unseen, only) | (only, State::Unseen) => only,
            _ if self == other => self,
            _ => State::Varying,
        }
    }
}

const NO_LINK: u32 = u32::MAX;

struct Solver<'a> {
    context: &'a Context,
    body: &'a Body,
    flushes: bool,
    states: Vec<State>,
    is_reached: Vec<bool>,
    /// For each value, a list of the arguments and results that it is passed to on the ways that can be taken.
    first_link: Vec<u32>,
    links: Vec<(Value, u32)>,
    /// For each op, the state of its condition when its ways were last opened.
    opened: Vec<State>,
    pending_blocks: Vec<Block>,
    pending_values: Vec<Value>,
}

impl<'a> Solver<'a> {
    fn solve(context: &'a Context, unit: &'a Unit, entry: Block) -> Vec<State> {
        let body = &unit.body;
        let mut solver = Solver {
            context,
            body,
            flushes: Flushing::holds(context, unit),
            states: vec![State::Unseen; body.value_count()],
            is_reached: vec![false; body.block_count()],
            first_link: vec![NO_LINK; body.value_count()],
            links: Vec::new(),
            opened: vec![State::Unseen; body.op_count()],
            pending_blocks: Vec::new(),
            pending_values: Vec::new(),
        };
        solver.reach(entry, usize::MAX);
        loop {
            if let Some(block) = solver.pending_blocks.pop() {
                body.ops(block).for_each(|op| solver.visit(op));
            } else if let Some(value) = solver.pending_values.pop() {
                solver.spread(value);
            } else {
                return solver.states;
            }
        }
    }

    fn state(&self, value: Value) -> State {
        self.states[value.index()]
    }

    fn lower(&mut self, value: Value, state: State) {
        let state = self.state(value).meet(state);
        if std::mem::replace(&mut self.states[value.index()], state) != state {
            self.pending_values.push(value);
        }
    }

    /// Nothing is known of the block's first `unknown` arguments.
    fn reach(&mut self, block: Block, unknown: usize) {
        self.body.args(block).iter().take(unknown).for_each(|&arg| self.lower(arg, State::Varying));
        if !std::mem::replace(&mut self.is_reached[block.index()], true) {
            self.pending_blocks.push(block);
        }
    }

    fn link(&mut self, value: Value, receiver: Value) {
        let next = std::mem::replace(&mut self.first_link[value.index()], self.links.len() as u32);
        self.links.push((receiver, next));
        self.lower(receiver, self.state(value));
    }

    fn spread(&mut self, value: Value) {
        let (body, mut link) = (self.body, self.first_link[value.index()]);
        while let Some(&(receiver, next)) = self.links.get(link as usize) {
            self.lower(receiver, self.state(value));
            link = next;
        }
        for user in body.users(value) {
            // An op with no meaning looks at no operand but its condition, so one with many is not visited for each.
            let matters = body.operands(user).first() == Some(&value)
                || !self.context.op_def(body.opcode(user)).meaning.is_empty();
            if matters && body.block_of(user).is_some_and(|block| self.is_reached[block.index()]) {
                self.visit(user);
            }
        }
    }

    fn visit(&mut self, op: Op) {
        let (context, body) = (self.context, self.body);
        if let Some(flow) = Flow::of(context, body, op) {
            return self.open_passages(&flow, op);
        }
        let state = self.evaluate(op);
        body.results(op).for_each(|result| self.lower(result, state));
        let entries = body.regions(op).iter().filter_map(|&region| body.blocks(region).first());
        entries.for_each(|&entry| self.reach(entry, usize::MAX));
        if !body.edges(op).is_empty() {
            self.open_edges(op);
        } else if body.next(op).is_none()
            && let Some(flow) = body.parent_of(op).and_then(|parent| Flow::of(context, body, parent))
        {
            self.open_passages(&flow, op);
        }
    }

    fn evaluate(&self, op: Op) -> State {
        const CHOICE: &[Term] =
            &[Term::Call(Primitive::Ite, 3), Term::Input(0), Term::Input(1), Term::Input(2)];
        let (context, body) = (self.context, self.body);
        let (operands, meaning) = (body.operands(op), &*context.op_def(body.opcode(op)).meaning);
        let known =
            |scalar: Option<Scalar>| scalar.map_or(State::Varying, |it| State::Constant(it.bits as u64));
        match (body.results(op).len(), meaning) {
            (1, _) if operands.is_empty() => known(constant_of(context, body, body.result(op, 0))),
            _ if self.flushes && Flushing::affects(body, op) => State::Varying,
            (1, CHOICE) => match self.state(operands[0]) {
                State::Unseen => State::Unseen,
                State::Constant(condition) => self.state(operands[if condition != 0 { 1 } else { 2 }]),
                State::Varying => self.state(operands[1]).meet(self.state(operands[2])),
            },
            (1, [_, ..]) if operands.iter().any(|&operand| self.state(operand) == State::Unseen) => {
                State::Unseen
            }
            (1, [_, ..]) => {
                let types = body.result_types(op);
                known(fold_with(context, body.node(op, &types), |value| {
                    self.state(value).scalar(body, value)
                }))
            }
            _ => State::Varying,
        }
    }

    /// If more of an op's ways may be open than before: the value of its condition, should that be constant.
    fn news(&mut self, op: Op, has_condition: bool) -> Option<Option<Scalar>> {
        let condition = self.body.operands(op).first().copied().filter(|_| has_condition);
        let state = condition.map_or(State::Varying, |condition| self.state(condition));
        let is_new = std::mem::replace(&mut self.opened[op.index()], state) != state;
        is_new.then(|| state.scalar(self.body, condition?))
    }

    fn open_edges(&mut self, op: Op) {
        let (context, body) = (self.context, self.body);
        let branch = context.interface::<Branch>(body.opcode(op));
        let Some(condition) = self.news(op, branch.is_some()) else { return };
        let taken: &[Edge] = match branch.zip(condition) {
            Some((branch, value)) => &body.edges(op)[(branch.taken)(context, body, op, value)..][..1],
            None => body.edges(op),
        };
        for &edge in taken {
            let (target, passed) = (body.edge_target(edge), body.edge_args(edge));
            // An op that no dialect declares does not say what it passes.
            self.reach(target, if passed.is_empty() { usize::MAX } else { 0 });
            passed.iter().zip(body.args(target)).for_each(|(&value, &arg)| self.link(value, arg));
        }
    }

    fn open_passages(&mut self, flow: &Flow<'_>, source: Op) {
        let has_condition = flow.leaving(source).any(|passage| passage.transfer.condition.is_some());
        let (body, Some(condition)) = (self.body, self.news(source, has_condition)) else { return };
        for passage in flow.leaving(source).filter(|passage| passage.is_open(condition)) {
            passage
                .target
                .into_iter()
                .for_each(|block| self.reach(block, passage.transfer.skipped_arguments));
            for (index, &value) in passage.values(body).iter().enumerate() {
                self.link(value, passage.receiver(body, index));
            }
        }
    }
}
