//! Rematerialisation and sinking: a cheap value is made again where it is used, and not kept through a crowded block.
//!
//! It is done only if it gains a wave for few instructions, or saves spills. A value that only later blocks use is
//! thereby sunk.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use waveloom_core::analysis::{BlockOrder, Frequencies, Liveness};
use waveloom_core::entity::EntityRef;
use waveloom_core::{Block, Body, Cursor, Node, Op, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Registers};
use waveloom_gcn_isa::{Chip, Unit};

use super::facts::{is_free, size_of, works_anywhere};
use super::graph::{SCALAR, VECTOR};
use super::survey::Survey;

/// The most ops that are copied for one value.
const LONGEST_RECIPE: usize = 4;

/// A set of the most crowded blocks, by rank. They stand for all the others.
type Crowd = u64;

struct Candidate {
    value: Value,
    size: i32,
    /// Each after those that it uses.
    recipe: SmallVec<[Op; LONGEST_RECIPE]>,
    /// The blocks that it would leave.
    relieves: Crowd,
    /// The instructions that would run more.
    cost: f32,
}

pub struct Remaker {
    /// The vector pressure of the crowded blocks, highest first.
    peaks: Vec<i32>,
    /// Cheapest first.
    candidates: Vec<Candidate>,
}

/// Some candidates, and what taking them comes to.
pub struct Plan {
    chosen: Vec<usize>,
    pub cost: f32,
    pub peak: i32,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.chosen.is_empty()
    }
}

impl Remaker {
    /// Looks at the blocks whose vector pressure is above `floor`.
    #[inline(never)]
    pub fn new(body: &Body, chip: &Chip, survey: &Survey, frequencies: &Frequencies, floor: i32) -> Remaker {
        let blocks =
            survey.graph.stretches.iter().zip(&survey.peaks).map(|(it, peak)| (it.block, peak[VECTOR]));
        let mut crowded: Vec<(Block, i32)> = blocks.filter(|&(_, peak)| peak > floor).collect();
        crowded.sort_by_key(|&(_, peak)| Reverse(peak));
        crowded.truncate(Crowd::BITS as usize);

        let layout = BlockOrder::layout(body, Body::ROOT);
        let mut ranks: Vec<Crowd> = vec![0; body.block_count()];
        crowded.iter().enumerate().for_each(|(rank, (block, _))| ranks[block.index()] = 1 << rank);
        let (mut values, mut crowds) = (Vec::new(), vec![0; body.value_count()]);
        let mut exits = crowds.clone();
        let counts = |value| Registers::of(body.ty(value)).inspect(|_| values.push(value)).is_some();
        Liveness::visit(body, &layout, counts, |at, [live_in, live_out]| {
            if let rank @ 1.. = ranks[layout.at(at).index()] {
                live_in.for_each(|value| crowds[value.index()] |= rank);
                live_out.for_each(|value| exits[value.index()] |= rank);
            }
        });
        // Of candidates that cost the same, those in the most crowded block go first.
        values.retain(|value| crowds[value.index()] != 0);
        values.sort_by_key(|value| crowds[value.index()].trailing_zeros());
        let candidate = |value: Value| {
            let (size, mut recipe) = (size_of(body, value)[VECTOR], SmallVec::new());
            // Where the value ends, an operand may take its place.
            let through = crowds[value.index()] & exits[value.index()];
            (size > 0).then(|| add_recipe(body, chip, &crowds, value, through, &mut recipe, 0))??;
            let mut blocks: Vec<Block> = body.users(value).filter_map(|user| body.block_of(user)).collect();
            // Sums of floats depend on their order, and so would the output on that of the uses.
            blocks.sort_by(|&a, &b| {
                frequencies.of_block(a).total_cmp(&frequencies.of_block(b)).then(a.cmp(&b))
            });
            let (mut relieves, mut runs) = (crowds[value.index()], 0.0);
            for uses in blocks.chunk_by(Block::eq) {
                runs += frequencies.of_block(uses[0]);
                // Between several uses it stays in its register.
                if uses.len() > 1 {
                    relieves &= !ranks[uses[0].index()];
                }
            }
            let length = recipe.iter().filter(|&&op| !is_free(body, op)).count() as f32;
            let cost = (runs - frequencies.of_block(body.defining_block(value)?)).max(0.0) * length;
            (length > 0.0).then_some(Candidate { value, size, recipe, relieves, cost })
        };
        let mut candidates: Vec<Candidate> = values.into_iter().filter_map(candidate).collect();
        candidates.sort_by(|a, b| (a.cost / a.size as f32).total_cmp(&(b.cost / b.size as f32)));
        Remaker { peaks: crowded.into_iter().map(|(_, peak)| peak).collect(), candidates }
    }

    /// The cheapest way toward a pressure.
    pub fn plan(&self, target: i32) -> Plan {
        let (mut peaks, mut chosen, mut cost) = (self.peaks.clone(), Vec::new(), 0.0);
        for (index, candidate) in self.candidates.iter().enumerate() {
            let relieved = (0..peaks.len()).filter(|rank| candidate.relieves >> rank & 1 != 0);
            if relieved.clone().any(|rank| peaks[rank] > target) {
                relieved.for_each(|rank| peaks[rank] -= candidate.size);
                chosen.push(index);
                cost += candidate.cost;
            }
        }
        Plan { chosen, cost, peak: peaks.into_iter().max().unwrap_or(0) }
    }

    /// What is no longer used is left in place.
    #[inline(never)]
    pub fn carry_out(&self, body: &mut Body, plan: &Plan) {
        let mut chosen: Vec<Option<&Candidate>> = vec![None; body.value_count()];
        for candidate in plan.chosen.iter().map(|&index| &self.candidates[index]) {
            chosen[candidate.value.index()] = Some(candidate);
        }
        // A recipe is read as it was, though its own operands come to be made again too.
        let originals = plan.chosen.iter().flat_map(|&index| &self.candidates[index].recipe);
        let originals: FxHashMap<Op, SmallVec<[Value; 3]>> =
            originals.map(|&op| (op, body.operands(op).into())).collect();
        let mut remade = FxHashMap::default();
        for block in body.blocks(Body::ROOT).to_vec() {
            remade.clear();
            let mut next = body.first_op(block);
            while let Some(op) = next {
                let slots =
                    body.operand_uses(op).chain(body.edges(op).iter().flat_map(|&it| body.edge_uses(it)));
                let slots: SmallVec<[_; 4]> = slots.collect();
                next = body.next(op);
                for slot in slots {
                    let value = body.used_value(slot);
                    let is_foreign = |_: &_| body.defining_block(value) != Some(block);
                    let Some(candidate) = chosen.get(value.index()).copied().flatten().filter(is_foreign)
                    else {
                        continue;
                    };
                    let copy = *remade.entry(value).or_insert_with(|| {
                        let (first, copy) = copy_recipe(body, &candidate.recipe, &originals, op);
                        next = Some(first);
                        copy
                    });
                    body.set_use(slot, copy);
                }
            }
        }
    }
}

/// Adds the ops that make a value from what is live in all of `crowd` anyway.
fn add_recipe(
    body: &Body,
    chip: &Chip,
    crowds: &[Crowd],
    value: Value,
    crowd: Crowd,
    recipe: &mut SmallVec<[Op; LONGEST_RECIPE]>,
    depth: usize,
) -> Option<()> {
    let op = body.defining_op(value).filter(|&op| body.results(op).len() == 1 && works_anywhere(body, op))?;
    let is_quick = |row: gcn::isa::Op| {
        chip.latency(row) == 1 && (row.info().unit() == Unit::Vector || row.info().writes.is_empty())
    };
    let reads_flag = body.operands(op).iter().any(|&it| body.ty(it) == machine::FLAG_TYPE);
    if recipe.contains(&op) {
        return Some(());
    }
    if depth == LONGEST_RECIPE || reads_flag || !gcn::row(body.opcode(op)).map_or(is_free(body, op), is_quick)
    {
        return None;
    }
    for &operand in body.operands(op) {
        let size = size_of(body, operand);
        if crowd & !crowds[operand.index()] != 0 && size[VECTOR] + size[SCALAR] > 0 {
            add_recipe(body, chip, crowds, operand, crowd, recipe, depth + 1)?;
        }
    }
    (recipe.len() < LONGEST_RECIPE).then(|| recipe.push(op))
}

/// Gives the first of the copies, and the value of the last.
fn copy_recipe(
    body: &mut Body,
    recipe: &[Op],
    originals: &FxHashMap<Op, SmallVec<[Value; 3]>>,
    before: Op,
) -> (Op, Value) {
    let mut copies: SmallVec<[Op; LONGEST_RECIPE]> = SmallVec::new();
    for &op in recipe {
        let copy_of = |&value: &Value| {
            let made = recipe.iter().zip(&copies).find(|&(&own, _)| body.defining_op(value) == Some(own));
            made.map_or(value, |(_, &copy)| body.result(copy, 0))
        };
        let (operands, types): (SmallVec<[Value; 3]>, _) =
            (originals[&op].iter().map(copy_of).collect(), body.result_types(op));
        let node = Node::new(body.opcode(op), &operands, &types).with_props(body.props(op));
        let copy = body.create(node, body.loc(op));
        body.insert(copy, Cursor::Before(before));
        copies.push(copy);
    }
    (copies[0], body.result(copies[copies.len() - 1], 0))
}
