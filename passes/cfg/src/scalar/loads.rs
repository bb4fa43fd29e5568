//! The `eliminate-loads` pass: a load takes the value that an earlier load or store left at its place.
//!
//! Where the ways into a block left different values, the block gets an argument. A store of what its place holds
//! already goes too. Nothing is known past a fence, a barrier, an atomic or a volatile access.
//!
//! Requires nothing, but finds only what `cse` has given one pointer. It keeps the blocks and their edges.

use waveloom_core::analysis::{Cycle, Cycles};
use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::{Pinned, remove_unreachable_blocks};
use waveloom_core::{Block, Body, Edge, Loc, Result, Unit, Value};
use waveloom_dialects::cfg;

use super::{Access, Aliasing, Place, Touch, loops, remember};

pub const ELIMINATE_LOADS: PassDef = PassDef {
    name: "eliminate-loads",
    summary: "Replaces each load whose value an earlier load or store has at hand",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(eliminate_loads),
};

/// Nothing is known at the start of a block with more ways in.
const MAX_WAYS_IN: usize = 8;

/// What a place holds, and the access that showed it.
#[derive(Clone, Copy)]
struct Known {
    access: Access,
    place: Place,
    value: Held,
}

#[derive(Clone, Copy, PartialEq)]
enum Held {
    Value(Value),
    /// Each way into this block knows a value. The argument is made only if a load asks for it.
    Merged(Block),
}

struct Finder<'a> {
    aliasing: Aliasing<'a>,
    cycles: &'a Cycles,
    /// For each loop whose effects are known: its stores.
    stores: SecondaryMap<Cycle, Option<Vec<Access>>>,
    at_end: SecondaryMap<Block, Vec<Known>>,
    /// The arguments that were made for a block, each with its place.
    arguments: SecondaryMap<Block, Vec<(Place, Value)>>,
    removed: usize,
}

fn eliminate_loads(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.entry().is_none() || Pinned::holds(pass.context, function) {
        return Ok(Preserved::Everything);
    }
    let (context, cycles, body) = (pass.context, pass.analysis::<Cycles>(function), &mut function.body);
    let is_pruned = cycles.order().len() != body.blocks(Body::ROOT).len();
    if is_pruned {
        remove_unreachable_blocks(body);
    }
    let (stores, at_end, arguments) = Default::default();
    let aliasing = Aliasing { context, function: &function.attrs };
    let mut finder = Finder { aliasing, cycles: &cycles, stores, at_end, arguments, removed: 0 };
    for cycle in loops::shallow(&cycles) {
        let accesses = loops::accesses(context, body, &cycles, cycle);
        finder.stores[cycle] = accesses.map(|all| all.into_iter().filter(|it| it.footprint.writes).collect());
    }
    cycles.order().iter().for_each(|&block| finder.visit(body, block));
    pass.count("removed", finder.removed);
    Ok(if is_pruned { Preserved::Nothing } else { Preserved::ControlFlow })
}

impl Finder<'_> {
    fn visit(&mut self, body: &mut Body, block: Block) {
        let (mut known, mut next) = (self.at_start(body, block), body.first_op(block));
        while let Some(op) = next {
            next = body.next(op);
            let access = match Touch::of(self.aliasing.context, body, op) {
                Touch::Nothing => continue,
                Touch::Anything => {
                    known.clear();
                    continue;
                }
                Touch::Plain(access) => access,
            };
            let (place, value) = (access.place(body), access.value(body));
            match known.iter_mut().find(|entry| entry.place == place) {
                Some(entry) if !access.footprint.writes => {
                    let value = self.value_of(body, *entry);
                    entry.value = Held::Value(value);
                    body.replace(op, &[value]);
                }
                Some(entry) if entry.value == Held::Value(value) => body.erase(op),
                _ => {
                    if access.footprint.writes {
                        known.retain(|entry| !self.aliasing.conflict(body, entry.access, access));
                    }
                    remember(&mut known, Known { access, place, value: Held::Value(value) });
                    continue;
                }
            }
            self.removed += 1;
        }
        self.at_end[block] = known;
    }

    /// What holds on every way in. At a loop's header that is what held before it, and the loop cannot overwrite.
    fn at_start(&self, body: &Body, block: Block) -> Vec<Known> {
        if let Some(cycle) = self.cycles.headed_by(block) {
            let (Some(stores), Some(edge)) = (&self.stores[cycle], loops::entrance(body, self.cycles, cycle))
            else {
                return Vec::new();
            };
            let lasts =
                |entry: &Known| !stores.iter().any(|&it| self.aliasing.conflict(body, entry.access, it));
            return self.at_end[body.edge_source(edge)].iter().copied().filter(lasts).collect();
        }
        // The first in the order of blocks, since text does not keep that of the edges.
        let first = body.predecessors(block).min_by_key(|&source| self.cycles.order().position(source));
        let Some(first) = first.filter(|_| body.incoming(block).len() <= MAX_WAYS_IN) else {
            return Vec::new();
        };
        let merge = |&entry: &Known| {
            body.predecessors(block).filter(|&source| source != first).try_fold(entry, |entry, source| {
                let is_same = self.find(source, entry.place)?.value == entry.value;
                Some(if is_same { entry } else { Known { value: Held::Merged(block), ..entry } })
            })
        };
        self.at_end[first].iter().filter_map(merge).collect()
    }

    fn find(&self, block: Block, place: Place) -> Option<Known> {
        self.at_end[block].iter().copied().find(|entry| entry.place == place)
    }

    /// Adds the arguments that it takes to have a value at hand.
    fn value_of(&mut self, body: &mut Body, Known { place, value, access }: Known) -> Value {
        let (mut unfilled, loc) = (Vec::new(), body.loc(access.op));
        let result = self.open(body, (place, loc), value, &mut unfilled);
        while let Some(block) = unfilled.pop() {
            let mut edges: Vec<Edge> = body.incoming(block).to_vec();
            edges.sort_by_key(|&edge| self.cycles.order().position(body.edge_source(edge)));
            for edge in edges {
                let held = self.find(body.edge_source(edge), place).expect("each way in knows it").value;
                let value = self.open(body, (place, loc), held, &mut unfilled);
                body.push_edge_arg(edge, value);
            }
        }
        result
    }

    fn open(
        &mut self,
        body: &mut Body,
        (place, loc): (Place, Loc),
        held: Held,
        unfilled: &mut Vec<Block>,
    ) -> Value {
        let block = match held {
            Held::Value(value) => return value,
            Held::Merged(block) => block,
        };
        if let Some(&(_, argument)) = self.arguments[block].iter().find(|(own, _)| *own == place) {
            return argument;
        }
        let argument = body.add_arg_at(block, place.1, loc);
        self.arguments[block].push((place, argument));
        unfilled.push(block);
        argument
    }
}
