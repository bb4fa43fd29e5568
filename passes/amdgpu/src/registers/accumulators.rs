//! Moves the sums of matrix instructions from vector to accumulation registers.
//!
//! Requires lane form, with no vector value allocated. Ensures that every C and D is in accumulation registers, that
//! sums stay there through tuples, copies and block arguments, and that none of the `exposed` values is there.

use waveloom_core::entity::SecondaryMap;
use waveloom_core::rewrite::{Parts, Types};
use waveloom_core::transform::{is_pure, remove_dead_code};
use waveloom_core::{Body, Build, Builder, Context, Cursor, Op, Result, Use, Value, bail};
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine::{self, Class, Registers};
use waveloom_gcn_isa::{Allowed, Modifiers, ValueType, is_inline_constant};

use super::constraints;

pub(super) type Values = SecondaryMap<Value, bool>;

pub fn is_matrix(body: &Body, op: Op) -> bool {
    gcn::row(body.opcode(op)).is_some_and(|row| row.info().shape.is_some())
}

pub(super) fn move_sums(context: &Context, body: &mut Body, exposed: &Values) -> Result<()> {
    let ops: Vec<Op> = body.ops_in(Body::ROOT).collect();
    let mut sums = Vec::new();
    for &op in ops.iter().filter(|&&op| is_matrix(body, op)) {
        if exposed[body.result(op, 0)] {
            bail!(body.loc(op), "the result of a matrix instruction must be split before lanes wait with it");
        }
        sums.push(body.result(op, 0));
    }
    follow_results(body, sums, exposed);
    follow_sources(body, &ops, exposed);
    for &op in &ops {
        for (slot, wanted) in demands(body, op) {
            let value = body.used_value(slot);
            if let Some(wanted) = wanted.filter(|&wanted| class_of(body, value) != Some(wanted)) {
                // A value that has one use leaves the vector file at once, and returns to it only when it must.
                let source = body.defining_op(value).filter(|&source| {
                    wanted == Class::Accumulation
                        && body.has_one_use(value)
                        && body.block_of(source) == body.block_of(op)
                        && body.opcode(source) != machine::LIVE_IN
                });
                let (at, loc) = (
                    source.map_or(Cursor::Before(op), |it| Cursor::after(body, it)),
                    body.value_loc(value).or(body.loc(op)),
                );
                let moved = move_across(&mut Builder::new(context, body, at, loc), value, wanted);
                body.set_use(slot, moved);
            }
        }
    }
    remove_dead_code(body, |body, op| is_pure(context, body, op));
    Ok(())
}

fn class_of(body: &Body, value: Value) -> Option<Class> {
    Registers::of(body.ty(value)).map(|registers| registers.class)
}

fn make_accumulator(body: &mut Body, value: Value) {
    let size = Registers::of(body.ty(value)).expect("only registers are moved").size;
    body.set_type(value, Class::Accumulation.sized(size));
}

/// The results of an op that may all change their file, or none.
fn movable_results(body: &Body, op: Op, exposed: &Values) -> Parts {
    let can_move = |result: Value| class_of(body, result) == Some(Class::Vector) && !exposed[result];
    if body.results(op).all(can_move) { body.results(op).collect() } else { Parts::new() }
}

/// Makes accumulators of the sums, and of the values that only rename them.
fn follow_results(body: &mut Body, mut pending: Vec<Value>, exposed: &Values) {
    pending.iter().for_each(|&sum| make_accumulator(body, sum));
    while let Some(sum) = pending.pop() {
        for slot in body.uses(sum).collect::<Vec<Use>>() {
            let (user, is_moved) =
                (body.user(slot), |&it: &Value| class_of(body, it) == Some(Class::Accumulation));
            let names = match body.edge_of_use(slot) {
                Some((edge, index)) => {
                    let argument = body.args(body.edge_target(edge))[index];
                    [argument].into_iter().filter(|it| !is_moved(it) && !exposed[*it]).collect()
                }
                None if machine::is_move(body.opcode(user)) && body.operands(user).iter().all(is_moved) => {
                    movable_results(body, user, exposed)
                }
                None => Parts::new(),
            };
            names.iter().for_each(|&name| make_accumulator(body, name));
            pending.extend(names);
        }
    }
}

/// Makes accumulators of what is loaded or renamed only to become one.
fn follow_sources(body: &mut Body, ops: &[Op], exposed: &Values) {
    let (mut wanted_there, mut wanted_elsewhere) = (Values::new(), Values::new());
    for &op in ops.iter().rev() {
        let is_load = body.results(op).len() == 1 && has_one_data_operand(body, op);
        if (is_load || machine::is_move(body.opcode(op)) || body.opcode(op) == machine::UNDEF)
            && body.results(op).any(|result| wanted_there[result])
            && !body.results(op).any(|result| wanted_elsewhere[result])
        {
            movable_results(body, op, exposed).into_iter().for_each(|result| make_accumulator(body, result));
        }
        for (slot, wanted) in demands(body, op) {
            wanted_there[body.used_value(slot)] |= wanted == Some(Class::Accumulation);
            wanted_elsewhere[body.used_value(slot)] |= wanted == Some(Class::Vector);
        }
    }
}

/// Whether an op is a plain load or store. Where there are several data operands, one bit gives the file of all.
fn has_one_data_operand(body: &Body, op: Op) -> bool {
    gcn::row(body.opcode(op)).map(isa::Op::info).is_some_and(|info| {
        let positions = info.destinations().iter().chain(info.sources());
        let data = positions.filter(|position| position.allowed.contains(Allowed::AGPR));
        info.unit() != isa::Unit::Vector && !info.is_returning_atomic() && data.count() == 1
    })
}

/// Each use by an op of a value that has a word for each lane, and its class there; `None` if either will do.
fn demands(body: &Body, op: Op) -> Vec<(Use, Option<Class>)> {
    let of_operand = |(index, slot)| {
        let class = match (body.opcode(op), gcn::row(body.opcode(op))) {
            (machine::COPY, _) => class_of(body, body.result(op, index)),
            (machine::COMBINE | machine::SPLIT, _) => class_of(body, body.result(op, 0)),
            _ if is_matrix(body, op) => (index == 2).then_some(Class::Accumulation),
            (_, Some(row)) => match row.info().sources().get(index).map(|position| position.allowed) {
                Some(Allowed::AGPR) => Some(Class::Accumulation),
                Some(allowed) if allowed.contains(Allowed::AGPR) && has_one_data_operand(body, op) => None,
                _ => Some(Class::Vector),
            },
            _ => Some(Class::Vector),
        };
        (slot, class)
    };
    let of_edge = |&edge| {
        let arguments = body.args(body.edge_target(edge)).iter();
        body.edge_uses(edge).zip(arguments.map(|&argument| class_of(body, argument)))
    };
    let all =
        body.operand_uses(op).enumerate().map(of_operand).chain(body.edges(op).iter().flat_map(of_edge));
    all.filter(|&(slot, _)| class_of(body, body.used_value(slot)).is_some_and(|it| it.file().is_per_lane()))
        .collect()
}

/// A copy of a value in the other file.
fn move_across(b: &mut Builder<'_>, value: Value, to: Class) -> Value {
    let Registers { class, size, .. } = Registers::of(b.ty(value)).expect("only registers are moved");
    if size > 1 {
        let words = machine::split(b, value, &Types::from_elem(class.sized(1), size as usize));
        let moved: Parts = b.body.results(words.0).map(|word| move_across(b, word, to)).collect();
        return machine::combine(b, &moved, to.sized(size));
    }
    let constant = b.body.defining_op(value).filter(|&op| {
        constraints::moved_constant(b.body, op, [isa::Op::VMovB32; 2])
            .is_some_and(|bits| is_inline_constant(bits, ValueType::B32))
    });
    let source = constant.map_or(value, |op| b.body.operands(op)[0]);
    let row = if to == Class::Vector { isa::Op::VAccvgprReadB32 } else { isa::Op::VAccvgprWriteB32 };
    let moved = gcn::build(b, row, &[to.sized(1)], &[source], Modifiers::NONE);
    b.body.result(moved, 0)
}
