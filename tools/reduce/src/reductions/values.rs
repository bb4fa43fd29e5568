//! Replacing ops, block arguments and operands with simpler values.

use std::cell::RefCell;
use std::iter::successors;

use rustc_hash::FxHashMap;
use waveloom_core::analysis::Dominance;
use waveloom_core::transform::{Effect, all_regions};
use waveloom_core::{
    Block, Body, Cursor, Definition, Node, Op, Opcode, Region, Traits, Type, Unit, Use, Value,
};

use super::Cut;
use crate::Language;
use crate::size::is_constant;

/// How many ops and blocks are searched for an earlier value.
const LOOK_BACK: usize = 256;

/// Where a value's replacement comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Zero,
    One,
    /// Of the op's operands that have the value's type, this one. For a block argument, of what is passed to it.
    Operand(usize),
    /// The nearest value of that type before it. A whole run of ops thus gives way to the value before the run.
    Earlier,
    NewArgument,
    /// See [`Language::stand_in`].
    StandIn,
}

#[derive(Clone, Copy)]
pub enum Replacement {
    Value(Value),
    Leaf(Opcode, u64),
    NewArgument,
}

impl Replacement {
    /// A new op goes before `user`, or with no such op to the start of the block that defines `old`.
    pub fn build(self, body: &mut Body, old: Value, user: Option<Op>) -> Value {
        let ty = body.ty(old);
        match self {
            Replacement::Value(value) => value,
            Replacement::NewArgument => body.add_arg(body.entry().expect("the function has a body"), ty),
            Replacement::Leaf(opcode, props) => {
                let start =
                    || Cursor::start(body, body.defining_block(old).expect("the value is in a block"));
                let at = user.map_or_else(start, Cursor::Before);
                let op = body.create(Node::new(opcode, &[], &[ty]).with_props(props), body.value_loc(old));
                body.insert(op, at);
                body.result(op, 0)
            }
        }
    }
}

/// Finds replacements in one body, whose blocks stay as they are.
pub struct Finder<'a> {
    language: &'a dyn Language,
    dominance: RefCell<FxHashMap<Region, Dominance>>,
}

impl<'a> Finder<'a> {
    pub fn new(cut: &Cut<'a>) -> Finder<'a> {
        Finder { language: cut.language, dominance: RefCell::default() }
    }

    pub fn find(&self, body: &Body, value: Value, source: Source) -> Option<Replacement> {
        let (language, ty) = (self.language, body.ty(value));
        match source {
            Source::Zero | Source::One => language
                .constant(ty, source == Source::One)
                .map(|(opcode, props)| Replacement::Leaf(opcode, props)),
            Source::Operand(index) => self.operand(body, value, index).map(Replacement::Value),
            Source::Earlier => self.earlier(body, body.defining_op(value)?, ty).map(Replacement::Value),
            Source::NewArgument => Some(Replacement::NewArgument),
            Source::StandIn if language.constant(ty, false).is_some() => None,
            Source::StandIn => language.stand_in(ty).map(|opcode| Replacement::Leaf(opcode, 0)),
        }
    }

    /// For a value that is in the way: whatever will do.
    pub fn find_any(&self, body: &Body, value: Value) -> Option<Replacement> {
        [Source::Zero, Source::Operand(0), Source::Earlier]
            .into_iter()
            .find_map(|it| self.find(body, value, it))
    }

    fn dominance<T>(&self, body: &Body, block: Block, ask: impl FnOnce(&Dominance) -> T) -> T {
        let region = body.region_of(block);
        ask(self.dominance.borrow_mut().entry(region).or_insert_with(|| Dominance::new(body, region)))
    }

    fn operand(&self, body: &Body, value: Value, index: usize) -> Option<Value> {
        let fits = |&other: &Value| other != value && body.ty(other) == body.ty(value);
        let (block, position) = match body.def(value) {
            Definition::Result(op, _) => return body.operands(op).iter().copied().filter(fits).nth(index),
            Definition::Argument(block, position) => (block, position),
        };
        if body.incoming(block).is_empty() {
            // An op passes its last operands to its region, as a loop does with the values that it carries.
            let owner = body.region_parent(body.region_of(block)).filter(|_| index == 0)?;
            return body
                .operands(owner)
                .iter()
                .rev()
                .nth(body.args(block).len() - 1 - position)
                .copied()
                .filter(fits);
        }
        let is_visible = |&passed: &Value| match body.defining_block(passed) {
            Some(home) if body.region_of(home) == body.region_of(block) => {
                let is_constant =
                    body.defining_op(passed).is_some_and(|op| is_constant(self.language.context(), body, op));
                is_constant
                    || self.dominance(body, block, |dominance| dominance.strictly_dominates(home, block))
            }
            _ => true,
        };
        let passed =
            body.incoming(block).iter().filter_map(|&edge| body.edge_args(edge).get(position).copied());
        passed.filter(fits).filter(is_visible).nth(index)
    }

    /// Constants are passed by, since other reductions try those.
    fn earlier(&self, body: &Body, op: Op, ty: Type) -> Option<Value> {
        let (context, fits) = (self.language.context(), |&value: &Value| body.ty(value) == ty);
        // A block, and the op in it to look at next.
        let step = |&(block, op): &(Block, Option<Op>)| match op {
            Some(op) => Some((block, body.previous(op))),
            None if body.blocks(body.region_of(block))[0] == block => {
                let owner = body.region_parent(body.region_of(block))?;
                Some((body.block_of(owner)?, body.previous(owner)))
            }
            None => {
                let above = self.dominance(body, block, |dominance| dominance.immediate_dominator(block))?;
                Some((above, body.last_op(above)))
            }
        };
        let mut places = successors(Some((body.block_of(op)?, body.previous(op))), step).take(LOOK_BACK);
        places.find_map(|(block, op)| match op {
            Some(op) => body.results(op).rfind(fits).filter(|_| !is_constant(context, body, op)),
            None => body.args(block).iter().copied().rfind(fits),
        })
    }
}

/// Whether an op can go without a change to the control flow or the symbols.
fn is_inner(cut: &Cut<'_>, body: &Body, op: Op) -> bool {
    !cut.context.traits(body.opcode(op)).contains(Traits::TERMINATOR)
        && body.edges(op).is_empty()
        && body.symbol_name(cut.context, op).is_none()
}

/// Removes stores, calls and all else that does more than give values.
pub fn remove_effects(unit: &mut Unit, cut: &mut Cut<'_>) {
    let (finder, context) = (Finder::new(cut), cut.context);
    let has_effect = |body: &Body, op| Effect::of(context, body, op) == Effect::Anything;
    replace_chosen(&mut unit.body, cut, has_effect, |body, value, _| finder.find_any(body, value));
}

pub fn replace_ops(unit: &mut Unit, cut: &mut Cut<'_>, source: Source) {
    let (finder, context) = (Finder::new(cut), cut.context);
    // Any source would do for an op whose results are unused, so it is the target of only one.
    let is_target = |body: &Body, op| match body.results(op).any(|result| body.is_used(result)) {
        true => !is_constant(context, body, op),
        false => source == Source::Zero && Effect::of(context, body, op) != Effect::Anything,
    };
    replace_chosen(&mut unit.body, cut, is_target, |body, value, has_others| {
        finder
            .find(body, value, source)
            .or_else(|| has_others.then(|| finder.find_any(body, value)).flatten())
    });
}

/// `find` gives the replacement of a result, and is told whether the op has other results in use.
fn replace_chosen(
    body: &mut Body,
    cut: &mut Cut<'_>,
    is_target: impl Fn(&Body, Op) -> bool,
    find: impl Fn(&Body, Value, bool) -> Option<Replacement>,
) {
    let plan = |body: &Body, op: Op| -> Option<Vec<(Value, Replacement)>> {
        let used = body.results(op).filter(|&result| body.is_used(result));
        let has_several = used.clone().count() > 1;
        used.map(|result| Some((result, find(body, result, has_several)?))).collect()
    };
    let is_spared = cut.spared(body);
    let can_go = |&op: &Op| {
        is_inner(cut, body, op)
            && !body.results(op).any(&is_spared)
            && is_target(body, op)
            && plan(body, op).is_some()
    };
    let targets: Vec<Op> = body.walk(Body::ROOT).filter(can_go).collect();
    for op in cut.choose(targets.into_iter()) {
        // It may have gone with an op around it.
        let Some(plan) = body.block_of(op).and_then(|_| plan(body, op)) else { continue };
        for (result, replacement) in plan {
            let value = replacement.build(body, result, Some(op));
            body.replace_all_uses(result, value);
        }
        body.erase(op);
    }
}

/// Replaces the uses of block arguments, and removes those that edges pass.
pub fn replace_arguments(unit: &mut Unit, cut: &mut Cut<'_>, source: Source) {
    let (finder, context, body) = (Finder::new(cut), cut.context, &mut unit.body);
    let blocks = all_regions(body).flat_map(|region| body.blocks(region));
    let arguments = blocks.flat_map(|&block| body.args(block).iter().map(move |&argument| (block, argument)));
    let is_spared = cut.spared(body);
    let is_target = |&(block, argument): &(Block, Value)| match body.is_used(argument) {
        true => !is_spared(argument) && finder.find(body, argument, source).is_some(),
        false => source == Source::Zero && !body.incoming(block).is_empty(),
    };
    for (block, argument) in cut.choose(arguments.filter(is_target)) {
        if let Some(mut replacement) = finder.find(body, argument, source).filter(|_| body.is_used(argument))
        {
            // A constant need not be where the block can see it.
            if let Replacement::Value(value) = replacement
                && let Some(op) = body.defining_op(value).filter(|&op| is_constant(context, body, op))
                && body.is_plain(op)
            {
                replacement = Replacement::Leaf(body.opcode(op), body.props(op));
            }
            let value = replacement.build(body, argument, None);
            body.replace_all_uses(argument, value);
        }
        if !body.is_used(argument) && !body.incoming(block).is_empty() {
            body.retain_args(block, |_, other| other != argument);
        }
    }
}

/// Replaces single uses with 0.
pub fn replace_operands(unit: &mut Unit, cut: &mut Cut<'_>) {
    let (finder, context, body) = (Finder::new(cut), cut.context, &mut unit.body);
    let of_edges = |op| body.edges(op).iter().flat_map(|&edge| body.edge_uses(edge));
    let uses = body.walk(Body::ROOT).flat_map(|op| body.operand_uses(op).chain(of_edges(op)));
    let with_zero = |slot: Use| {
        let value = body.used_value(slot);
        let is_constant = body.defining_op(value).is_some_and(|op| is_constant(context, body, op));
        Some((slot, finder.find(body, value, Source::Zero).filter(|_| !is_constant)?))
    };
    for (slot, zero) in cut.choose(uses.filter_map(with_zero)) {
        let value = zero.build(body, body.used_value(slot), Some(body.user(slot)));
        body.set_use(slot, value);
    }
}
