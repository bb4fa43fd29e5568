//! Runs a function along one random path, and records all that its instructions read.
//!
//! Before allocation it follows the values, and after it the registers. It judges the checker, so it shares nothing with it.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Op, Value};
use waveloom_dialects::machine::{self, File, Registers};
use waveloom_regalloc::{Recipe, SpillAccess, Target};

use crate::toy::Toy;

/// How many of the original function's branches a run takes.
const BRANCHES: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Part(Value, u32),
    Register(u32),
    Slot(u32),
}

/// What each read gave, in order; `None` where it was undefined.
pub type Trace = Vec<Option<u64>>;

pub fn run(body: &Body, original: &Body, toy: &Toy, seed: u64) -> Trace {
    let is_allocated = !std::ptr::eq(body, original);
    let cells = |values: &mut dyn Iterator<Item = Value>| -> Vec<Cell> {
        let placed = values.filter_map(|value| Some((value, Registers::of(body.ty(value))?)));
        let own = placed
            .filter(|(_, it)| it.file() == File::Scalar && it.at.is_none_or(|at| toy.budget().contains(at)));
        own.flat_map(|(value, it)| {
            (0..it.size).map(move |offset| match it.at.filter(|_| is_allocated) {
                Some(at) => Cell::Register(at + offset),
                None => Cell::Part(value, offset),
            })
        })
        .collect()
    };
    let mut memory: HashMap<Cell, Option<u64>> = HashMap::new();
    let (mut trace, mut rng, mut branches) = (Trace::new(), Rng::with_seed(seed), 0);
    let mut next = body.first_op(body.entry().unwrap());
    while let Some(op) = next.filter(|_| branches < BRANCHES) {
        let read =
            |cells: Vec<Cell>| cells.iter().map(|it| memory.get(it).copied().flatten()).collect::<Trace>();
        let mut written = cells(&mut body.results(op));
        let mut contents = read(cells(&mut body.operands(op).iter().copied()));
        next = body.next(op);
        match (body.opcode(op), toy.spill_access(body, op), toy.recipe(body, op)) {
            (_, Some(SpillAccess::Store { slot, .. }), _) => written = slots(slot, contents.len()),
            (_, Some(SpillAccess::Load { slot, .. }), _) => contents = read(slots(slot, written.len())),
            (_, _, Some(Recipe::Constant(bits))) => {
                contents = vec![Some(bits & 0xffff_ffff), Some(bits >> 32)]
            }
            (_, _, Some(Recipe::Words(first))) => {
                contents = (first..).take(written.len()).map(|word| Some(!u64::from(word))).collect()
            }
            (machine::COPY, ..) if let Some(bits) = immediate(body, op) => contents = vec![Some(bits)],
            (machine::COPY | machine::COMBINE | machine::SPLIT, ..) if contents.len() == written.len() => {
                if is_allocated {
                    // An undefined source leaves its destination as it is.
                    let is_undefined =
                        |value| body.defining_op(value).is_some_and(|it| body.opcode(it) == machine::UNDEF);
                    let sources = body
                        .operands(op)
                        .iter()
                        .flat_map(|&it| cells(&mut [it].into_iter()).into_iter().map(move |cell| (it, cell)));
                    contents = read(
                        sources
                            .zip(&written)
                            .map(|((value, from), &to)| if is_undefined(value) { to } else { from })
                            .collect(),
                    );
                }
            }
            (machine::UNDEF | machine::IMM | machine::REG, ..) => {}
            _ => {
                trace.append(&mut contents);
                contents = (0..written.len()).map(|index| Some(fresh(op, index, branches))).collect();
            }
        }
        if let edges @ [_, ..] = body.edges(op) {
            let edge = if edges.len() == 1 { edges[0] } else { edges[rng.usize(..edges.len())] };
            if op.index() < original.op_count() {
                branches += 1;
            }
            next = body.first_op(body.edge_target(edge));
            if !is_allocated {
                contents = read(cells(&mut body.edge_args(edge).iter().copied()));
                written = cells(&mut body.args(body.edge_target(edge)).iter().copied());
            }
        }
        memory.extend(written.into_iter().zip(contents));
    }
    trace
}

fn slots(first: u32, count: usize) -> Vec<Cell> {
    (first..).take(count).map(Cell::Slot).collect()
}

fn immediate(body: &Body, copy: Op) -> Option<u64> {
    body.defining_op(body.operands(copy)[0])
        .filter(|&op| body.opcode(op) == machine::IMM)
        .map(|op| body.props(op))
}

/// A value that no other execution of an instruction gives.
fn fresh(op: Op, index: usize, time: usize) -> u64 {
    let mut hasher = DefaultHasher::new();
    (op, index, time).hash(&mut hasher);
    hasher.finish()
}

/// Whether the allocated function read the same wherever the original read anything defined.
pub fn agree(before: &Trace, after: &Trace) -> bool {
    before.len() == after.len() && before.iter().zip(after).all(|(old, new)| old.is_none() || old == new)
}
