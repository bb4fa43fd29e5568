//! How many vector registers scalar spills may come to need. The vector file is allocated first, and leaves them free.
//!
//! The wave visits blocks in layout order, so a scalar is live at most from its definition to its last use, and all
//! through any loop that holds just one of the two. The masks that do not exist yet are counted by their edges.

use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Value};
use waveloom_dialects::gcn::MASK_SIZE;
use waveloom_dialects::machine::{self, Class, File, Registers};

use super::vector::broadcast_scalar;

/// For the temporaries of mask code and of vector spills, and for the room that a wide result needs.
const MARGIN: u32 = 8;

/// The first and the last of some positions. Each block's start has a position, and so has each op.
type Stretch = (u32, u32);

/// For an allocator that spills only when more than `scalars` are live.
pub fn vectors_to_reserve(body: &Body, scalars: u32) -> u32 {
    let bound = pressure_bound(body) + MARGIN;
    // A block argument and what is passed to it can each have a slot.
    if bound <= scalars { 0 } else { (2 * bound).div_ceil(MASK_SIZE * u32::BITS) }
}

fn pressure_bound(body: &Body) -> u32 {
    let blocks = body.blocks(Body::ROOT);
    let mut extents: Vec<Stretch> = vec![(0, 0); body.block_count()];
    let mut lives: Vec<Stretch> = vec![(u32::MAX, 0); body.value_count()];
    let (mut position, mut broadcast) = (0, Vec::new());
    for &block in blocks {
        let start = position;
        for op in body.ops(block) {
            position += 1;
            body.all_operands(op).for_each(|value| lives[value.index()].1 = position);
            body.results(op).for_each(|value| lives[value.index()] = (position, position));
            broadcast.extend(broadcast_scalar(body, op));
        }
        extents[block.index()] = (start, position);
        position += 1;
    }

    // Spill code may move these to vector registers again, anywhere.
    broadcast.into_iter().for_each(|scalar| lives[scalar.index()].1 = position - 1);

    let mut branches = blocks.iter().filter_map(|&block| body.last_op(block));
    let diverges = branches.any(|op| body.opcode(op) == machine::DIVERGENT_BR);
    let (mut loops, mut masks) = (Loops::default(), Vec::new());
    for &block in blocks {
        let start = extents[block.index()].0;
        let sources = || body.predecessors(block).map(|source| extents[source.index()].1);
        let (first, last) = (sources().fold(start, u32::min), sources().fold(start, u32::max));
        for &argument in body.args(block) {
            lives[argument.index()] = (first, lives[argument.index()].1.max(last));
        }
        if last > start {
            loops.push((start, last));
        }
        if diverges && (first + 1 < start || last > start) {
            masks.push(((first, last), MASK_SIZE));
        }
    }

    let size = |value: Value| match Registers::of(body.ty(value)).filter(|it| it.file() == File::Scalar)? {
        // A mask that crosses an edge is merged into another.
        Registers { class: Class::Mask, size, .. } if body.defining_op(value).is_none() => Some(2 * size),
        Registers { size, .. } => Some(size),
    };
    let present = lives.into_iter().enumerate().filter(|(_, (first, last))| first <= last);
    let scalars = present.filter_map(|(index, life)| Some((life, size(Value::new(index))?)));
    let mut changes = vec![0_i32; position as usize + 1];
    for ((first, last), size) in scalars.chain(masks) {
        changes[loops.outermost_without(first, last).0 as usize] += size as i32;
        changes[loops.outermost_without(last, first).1 as usize + 1] -= size as i32;
    }
    (1..changes.len()).for_each(|position| changes[position] += changes[position - 1]);
    changes.into_iter().max().unwrap_or(0) as u32
}

/// In order of their starts, each with the loop around it.
#[derive(Default)]
struct Loops(Vec<(Stretch, Option<usize>)>);

impl Loops {
    fn push(&mut self, stretch: Stretch) {
        let outer = self.around(stretch.0).next();
        self.0.push((stretch, outer));
    }

    /// The loops that hold a position, from the innermost out.
    fn around(&self, position: u32) -> impl Iterator<Item = usize> {
        let latest = self.0.partition_point(|&((start, _), _)| start <= position).checked_sub(1);
        std::iter::successors(latest, |&index| self.0[index].1)
            .filter(move |&index| position <= self.0[index].0.1)
    }

    /// The outermost loop that holds `position` but not `other`; or if there is none, the position itself.
    fn outermost_without(&self, position: u32, other: u32) -> Stretch {
        let stretches = self.around(position).map(|index| self.0[index].0);
        stretches
            .take_while(|&(start, end)| !(start..=end).contains(&other))
            .last()
            .unwrap_or((position, position))
    }
}
