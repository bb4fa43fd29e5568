//! Which values, and which ways through a function, may differ between the work-items of a group.

use waveloom_core::analysis::Lists;
use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Context, Op, Traits, Unit, Value};

use super::*;
use crate::cfg::{Space, attrs};

/// What a value follows from: the work-item's id, and the arguments of a device function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sources(u64);

impl Sources {
    const ID: Sources = Sources(1);

    /// Those from the 63rd on share a bit.
    fn argument(index: usize) -> Sources {
        Sources(2 << index.min(62))
    }

    pub fn has_id(self) -> bool {
        self.0 & Sources::ID.0 != 0
    }

    /// The operands of a call that these sources, which are the callee's, name.
    pub fn among(self, operands: &[Value]) -> impl Iterator<Item = Value> {
        let is_named = move |&(index, _): &(usize, &Value)| self.0 & Sources::argument(index).0 != 0;
        operands.iter().enumerate().filter(is_named).map(|(_, &operand)| operand)
    }

    pub fn add(&mut self, other: Sources) {
        self.0 |= other.0;
    }
}

/// What a caller needs to know of a device function's values.
#[derive(Clone, Debug, Default)]
pub(super) struct Outputs {
    /// None if it has branches.
    results: Vec<Sources>,
    /// Of what it stores in private memory.
    stores: Sources,
}

/// Which way to err: a transform must miss nothing that varies, and a refusal must have a reason.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Transforming,
    Refusing,
}

/// Sources spread along a graph that has a node for each value and each op. That of an op with regions stands for
/// which work-items run them.
///
/// A load from one address gives all the same value, unless the memory is private. Then it has the sources of all that
/// is stored in the buffer.
pub struct Variance {
    sources: Vec<Sources>,
    first_op: usize,
}

impl Variance {
    /// The results of each call, and whatever a branch passes, are taken to vary. `assume_uniform` is not relied on,
    /// since a front end puts it around a barrier that may never be reached.
    pub fn of(context: &Context, function: &Unit) -> Variance {
        Variance::new(context, function, Purpose::Transforming, |_| None)
    }

    /// For refusing a program: a block's argument varies only for a reason that can be seen.
    pub(super) fn with_callees<'a>(
        context: &Context,
        function: &Unit,
        callee: impl Fn(Op) -> Option<&'a Outputs>,
    ) -> Variance {
        Variance::new(context, function, Purpose::Refusing, callee)
    }

    fn new<'a>(
        context: &Context,
        function: &Unit,
        purpose: Purpose,
        callee: impl Fn(Op) -> Option<&'a Outputs>,
    ) -> Variance {
        let body = &function.body;
        let sources = vec![Sources::default(); body.value_count() + body.op_count() + 1];
        let variance = Variance { sources, first_op: body.value_count() };
        let group_size = function.attrs.ints(context, attrs::GROUP_SIZE).unwrap_or_default();
        let mut graph = Graph { context, body, group_size, purpose, variance, edges: Vec::new() };
        if let Some(entry) = body.entry().filter(|_| function.attrs.has(context, DEVICE)) {
            for (index, argument) in body.args(entry).iter().enumerate() {
                graph.variance.sources[argument.index()] = Sources::argument(index);
            }
        }
        if purpose == Purpose::Transforming {
            for argument in body.blocks(Body::ROOT).iter().skip(1).flat_map(|&block| body.args(block)) {
                graph.variance.sources[argument.index()] = Sources::ID;
            }
        }
        for op in body.walk(Body::ROOT) {
            match body.opcode(op) {
                CALL => graph.call(op, callee(op)),
                _ => graph.op(op),
            }
        }
        graph.spread()
    }

    /// Whether a value follows from the work-item's id.
    pub fn varies(&self, value: Value) -> bool {
        self.of_value(value).has_id()
    }

    /// Whether all the work-items that run the function run this op together.
    pub fn all_reach(&self, body: &Body, op: Op) -> bool {
        !has_branches(body) && self.of_control(body, op) == Sources::default()
    }

    pub(super) fn of_value(&self, value: Value) -> Sources {
        self.sources[value.index()]
    }

    /// What decides whether an op runs.
    pub(super) fn of_control(&self, body: &Body, op: Op) -> Sources {
        body.parent_of(op).map_or_else(Sources::default, |parent| self.sources[self.node(parent)])
    }

    pub(super) fn outputs(&self, body: &Body) -> Outputs {
        let end =
            body.entry().and_then(|entry| body.last_op(entry)).filter(|&end| body.opcode(end) == RETURN);
        let results = end.iter().flat_map(|&end| body.operands(end)).map(|&value| self.of_value(value));
        let stores = if has_branches(body) { Sources::ID } else { self.sources[self.stores()] };
        Outputs { results: results.collect(), stores }
    }

    fn node(&self, op: Op) -> usize {
        self.first_op + op.index()
    }

    /// The node for all private stores.
    fn stores(&self) -> usize {
        self.sources.len() - 1
    }
}

fn has_branches(body: &Body) -> bool {
    body.blocks(Body::ROOT).len() > 1
}

struct Graph<'a> {
    context: &'a Context,
    body: &'a Body,
    group_size: &'a [u64],
    purpose: Purpose,
    variance: Variance,
    edges: Vec<(u32, u32)>,
}

impl Graph<'_> {
    fn edge(&mut self, from: usize, to: usize) {
        self.edges.push((from as u32, to as u32));
    }

    fn gather(&mut self, values: impl IntoIterator<Item = Value>, node: usize) {
        values.into_iter().for_each(|value| self.edge(value.index(), node));
    }

    fn pair(&mut self, from: &[Value], to: impl IntoIterator<Item = Value>) {
        from.iter().zip(to).for_each(|(from, to)| self.edge(from.index(), to.index()));
    }

    fn under_control(&mut self, op: Op) {
        if let Some(parent) = self.body.parent_of(op) {
            self.edge(self.variance.node(parent), self.variance.node(op));
        }
    }

    fn is_private(&self, value: Value) -> bool {
        Buffer::of(self.context, self.body.ty(value)).is_ok_and(|buffer| buffer.space == Space::Private)
    }

    /// The op's node reaches the contents of each private buffer that it takes.
    fn writes(&mut self, op: Op) {
        let node = self.variance.node(op);
        for &operand in self.body.operands(op) {
            if self.is_private(operand) {
                self.under_control(op);
                self.edge(node, operand.index());
                self.edge(node, self.variance.stores());
            }
        }
    }

    /// A private buffer that stands for others shares its contents with them.
    fn alias(&mut self, buffer: Value, others: &[Value]) {
        if self.is_private(buffer) {
            for &other in others {
                if self.is_private(other) {
                    self.edge(buffer.index(), other.index());
                }
            }
        }
    }

    /// Values that control flow passes on.
    fn pass(&mut self, from: &[Value], to: impl IntoIterator<Item = Value> + Clone) {
        self.pair(from, to.clone());
        from.iter().zip(to).for_each(|(&from, to)| self.alias(to, &[from]));
    }

    fn op(&mut self, op: Op) {
        let (body, node, opcode) = (self.body, self.variance.node(op), self.body.opcode(op));
        let (operands, results) = (body.operands(op), body.results(op));
        let region = |index: usize| {
            let block = body.blocks(body.regions(op)[index]).first();
            let end = block.and_then(|&block| body.last_op(block));
            (block.map_or(&[][..], |&block| body.args(block)), end.map_or(&[][..], |end| body.operands(end)))
        };
        match opcode {
            GROUP_REDUCE | YIELD | CONDITION => return,
            ASSUME_UNIFORM if self.purpose == Purpose::Refusing => return,
            LOCAL_ID | GLOBAL_ID if self.group_size.get(body.props(op) as usize) == Some(&1) => return,
            FOR => {
                let (arguments, yielded) = region(0);
                self.gather([operands[0], operands[2]], arguments[0].index());
                for values in [&operands[3..], yielded] {
                    self.pass(values, arguments[1..].iter().copied());
                    self.pass(values, results.clone());
                }
            }
            WHILE => {
                let ((before, decision), (after, yielded)) = (region(0), region(1));
                self.pass(operands, before.iter().copied());
                self.pass(yielded, before.iter().copied());
                self.pass(&decision[1..], after.iter().copied());
                self.pass(&decision[1..], results.clone());
            }
            IF => [0, 1].into_iter().for_each(|arm| self.pass(region(arm).1, results.clone())),
            STORE | STORE_VECTOR => self.writes(op),
            _ if !body.edges(op).is_empty() => self.branch(op),
            _ => {
                results.clone().for_each(|result| self.alias(result, operands));
                if opcode == WAVE_ID || self.depends_on_lanes(op) {
                    self.variance.sources[node] = Sources::ID;
                }
            }
        }
        if !body.regions(op).is_empty() {
            self.under_control(op);
        }
        self.gather(deciding_values(body, op).iter().copied(), node);
        results.for_each(|result| self.edge(node, result.index()));
    }

    /// A branch's node stands for which work-items take each of its edges. It reaches as far as the next join.
    fn branch(&mut self, op: Op) {
        let (body, node) = (self.body, self.variance.node(op));
        for &edge in body.edges(op) {
            let target = body.edge_target(edge);
            self.pass(body.edge_args(edge), body.args(target).iter().copied());
            body.args(target).iter().for_each(|argument| self.edge(node, argument.index()));
            if let ([_], Some(next)) = (body.incoming(target), body.last_op(target)) {
                self.edge(node, self.variance.node(next));
            }
        }
    }

    /// Whether an op's results may differ between lanes or waves even where its operands do not.
    fn depends_on_lanes(&self, op: Op) -> bool {
        let opcode = self.body.opcode(op);
        let is_own =
            |&address: &Value| matches!(Space::of(self.body.ty(address)), Some(Space::Private | Space::Flat));
        opcode == cfg::LOAD && self.body.operands(op).iter().any(is_own)
            || matches!(opcode, BALLOT | WAVE_REDUCE)
            || self.context.traits(opcode).contains(Traits::DIVERGENT)
    }

    fn call(&mut self, op: Op, callee: Option<&Outputs>) {
        let (operands, unknown) = (self.body.operands(op), Sources(u64::MAX));
        let results = self.body.results(op).enumerate();
        let results = results.map(|(at, result)| {
            (callee.and_then(|it| it.results.get(at).copied()).unwrap_or(unknown), result.index())
        });
        for (sources, node) in
            results.chain([(callee.map_or(unknown, |it| it.stores), self.variance.node(op))])
        {
            self.gather(sources.among(operands), node);
            self.variance.sources[node] = Sources(sources.0 & Sources::ID.0);
        }
        self.writes(op);
    }

    fn spread(self) -> Variance {
        let Graph { mut variance, edges, .. } = self;
        let (sources, next) = (
            &mut variance.sources,
            Lists::new(self.body.value_count() + self.body.op_count() + 1, edges.iter().copied()),
        );
        let mut pending: Vec<u32> =
            (0..sources.len() as u32).filter(|&it| sources[it as usize].0 != 0).collect();
        while let Some(node) = pending.pop() {
            for &to in next.get(node) {
                let both = Sources(sources[node as usize].0 | sources[to as usize].0);
                if std::mem::replace(&mut sources[to as usize], both) != both {
                    pending.push(to);
                }
            }
        }
        variance
    }
}

/// What decides which way a loop or an `if` goes. For any other op, its operands.
pub(super) fn deciding_values(body: &Body, op: Op) -> &[Value] {
    match body.opcode(op) {
        FOR => &body.operands(op)[..3],
        WHILE => {
            let test = body.last_op(body.blocks(body.regions(op)[0])[0]).expect("the region is verified");
            &body.operands(test)[..1]
        }
        _ => body.operands(op),
    }
}
