//! An allocated function as the instructions that it stands for, in layout order.
//!
//! Wait counts, wait states and emission all read this, so they agree on what each op becomes.

use std::ops::Range;

use waveloom_core::entity::EntityRef;
use waveloom_core::{Block, Body, Context, Name, Op, Result, Unit, Value, bail};
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine::{self, Registers};
use waveloom_gcn_isa::{Effects, Inst, Operand, ValueType};

use crate::sketch::Sketch;

/// What an instruction refers to, and gets its immediate or literal from once addresses are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    None,
    /// The target of a branch, as an index into [`Listing::labels`].
    Label(u32),
    /// The two additions that follow `s_getpc_b64` to reach a variable. Nothing may come between the three.
    AddressLow(Name),
    AddressHigh(Name),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub inst: Inst,
    /// The op that it comes from.
    pub op: Op,
    pub link: Link,
    /// Of the registers that it reads or writes, named or not.
    pub sketch: Sketch,
}

impl Entry {
    #[inline(never)]
    pub fn new(inst: Inst, op: Op, link: Link) -> Entry {
        Entry { inst, op, link, sketch: Sketch::of_instruction(&inst) }
    }
}

pub(crate) struct Listing {
    pub entries: Vec<Entry>,
    /// The entry at which each label stands. A block's label is its place in the layout.
    pub labels: Vec<u32>,
    /// Each block's label, by handle.
    block_labels: Vec<u32>,
}

impl Listing {
    pub fn of(context: &Context, function: &Unit) -> Result<Listing> {
        let body = &function.body;
        let blocks = body.blocks(Body::ROOT);
        let mut listing = Listing {
            entries: Vec::with_capacity(body.op_count()),
            labels: Vec::with_capacity(blocks.len()),
            block_labels: vec![0; body.block_count()],
        };
        for (label, block) in blocks.iter().enumerate() {
            listing.block_labels[block.index()] = label as u32;
        }
        for &block in blocks {
            listing.labels.push(listing.entries.len() as u32);
            for op in body.ops(block) {
                match gcn::row(body.opcode(op)) {
                    Some(row) => listing.instruction(body, op, row)?,
                    None if machine::is_operand(body.opcode(op)) => {}
                    None => listing.expand(context, body, op)?,
                }
            }
        }
        Ok(listing)
    }

    pub fn label_of(&self, block: Block) -> u32 {
        self.block_labels[block.index()]
    }

    /// The labels that may follow the block with this one.
    pub fn successors(&self, body: &Body, label: usize) -> impl Iterator<Item = usize> {
        body.successors(body.blocks(Body::ROOT)[label]).map(|block| self.label_of(block) as usize)
    }

    /// The entries of the block with this label.
    pub fn block(&self, label: usize) -> Range<usize> {
        self.labels[label] as usize
            ..self.labels.get(label + 1).map_or(self.entries.len(), |&end| end as usize)
    }

    /// Puts each entry before the one with its index, in that one's block. They come in order.
    pub fn insert(&mut self, added: &[(usize, Entry)]) {
        let mut end = self.entries.len();
        self.entries.extend(added.iter().map(|&(_, entry)| entry));
        for (earlier, &(index, entry)) in added.iter().enumerate().rev() {
            self.entries.copy_within(index..end, index + earlier + 1);
            (self.entries[index + earlier], end) = (entry, index);
        }
        for label in &mut self.labels {
            *label += added.partition_point(|&(index, _)| index < *label as usize) as u32;
        }
    }

    fn push(&mut self, op: Op, inst: Inst, link: Link) {
        self.entries.push(Entry::new(inst, op, link));
    }

    #[inline]
    fn instruction(&mut self, body: &Body, op: Op, row: isa::Op) -> Result<()> {
        if row.info().effects.contains(Effects::BRANCH) {
            bail!(body.loc(op), "'gcn.{}' must be written as a 'machine' terminator", row.name());
        }
        let (inst, mut sketch) =
            (gcn::without_operands(row, body.props(op)), Sketch::of_implicit(row.info()));
        let entry = self.entries.push_mut(Entry { inst, op, link: Link::None, sketch });
        gcn::add_operands(body, op, &mut entry.inst, |operand, position| {
            sketch |= Sketch::of_operand(operand, position.dwords());
        })?;
        entry.sketch = sketch;
        Ok(())
    }

    #[inline(never)]
    fn expand(&mut self, context: &Context, body: &Body, op: Op) -> Result<()> {
        match body.opcode(op) {
            machine::LIVE_IN | machine::ORDER => {}
            machine::COPY | machine::COMBINE | machine::SPLIT => {
                if !moves_nothing(body, body.operands(op).iter().copied(), body.results(op)) {
                    bail!(body.loc(op), "'{}' still moves registers", context.op_name(body.opcode(op)));
                }
            }
            machine::ADDRESS => self.address(body, op)?,
            machine::RETURN => self.push(op, Inst::new(isa::Op::SEndpgm, &[], &[]), Link::None),
            machine::BR => self.branch(body, op, [isa::Op::SBranch; 2])?,
            machine::COND_BR => self.branch(body, op, [isa::Op::SCbranchScc1, isa::Op::SCbranchScc0])?,
            machine::ACTIVE_BR => self.branch(body, op, [isa::Op::SCbranchExecnz, isa::Op::SCbranchExecz])?,
            other => bail!(body.loc(op), "'{}' has not been lowered to instructions", context.op_name(other)),
        }
        Ok(())
    }

    fn address(&mut self, body: &Body, op: Op) -> Result<()> {
        let result = body.result(op, 0);
        let is_pair = Registers::of(body.ty(result)).is_some_and(|registers| registers.size == 2);
        let (Some(low @ Operand::Sgpr(first)), true) = (gcn::operand(body, result, ValueType::B64), is_pair)
        else {
            bail!(body.loc(op), "an address needs two allocated scalar registers");
        };
        let (high, variable) = (Operand::Sgpr(first.saturating_add(1)), machine::AddressOp(op).global(body));
        let add = |op, register| Inst::new(op, &[register], &[register, Operand::Literal(0)]);
        self.push(op, Inst::new(isa::Op::SGetpcB64, &[low], &[]), Link::None);
        self.push(op, add(isa::Op::SAddU32, low), Link::AddressLow(variable));
        self.push(op, add(isa::Op::SAddcU32, high), Link::AddressHigh(variable));
        Ok(())
    }

    /// `jumps` are the instructions that take the first and the second edge. The next block needs none.
    fn branch(&mut self, body: &Body, op: Op, jumps: [isa::Op; 2]) -> Result<()> {
        let next = self.labels.len() as u32;
        let edges = body.edges(op);
        for &edge in edges {
            let arguments = body.args(body.edge_target(edge));
            if !moves_nothing(body, body.edge_args(edge).iter().copied(), arguments.iter().copied()) {
                bail!(body.loc(op), "a branch still moves registers to its target's arguments");
            }
        }
        let [first, last] = [0, edges.len() - 1].map(|index| self.label_of(body.edge_target(edges[index])));
        let mut jump = |jump, label| {
            if label != next {
                self.push(op, Inst::new(jump, &[], &[]), Link::Label(label));
            }
        };
        if first == last {
            jump(isa::Op::SBranch, first);
        } else if first == next {
            jump(jumps[1], last);
        } else {
            jump(jumps[0], first);
            jump(isa::Op::SBranch, last);
        }
        Ok(())
    }
}

/// Whether the sources' registers, one after another, are those of the results. Undefined ones match any.
#[inline]
pub(crate) fn moves_nothing(
    body: &Body,
    sources: impl Iterator<Item = Value>,
    mut results: impl Iterator<Item = Value>,
) -> bool {
    // What is left of the latest result.
    let mut wanted = Run { first: Run::NOWHERE, size: 0 };
    for source in sources {
        let mut found = Run::of(body, source);
        while found.size > 0 {
            if wanted.size == 0 {
                let Some(result) = results.next() else { return false };
                wanted = Run::of(body, result);
            }
            let is_undefined =
                || body.defining_op(source).is_some_and(|op| body.opcode(op) == machine::UNDEF);
            if (found.first >= Run::NOWHERE || found.first != wanted.first) && !is_undefined() {
                return false;
            }
            let shared = found.size.min(wanted.size);
            (found, wanted) = (found.after(shared), wanted.after(shared));
        }
    }
    wanted.size == 0 && results.next().is_none()
}

/// Consecutive registers, numbered through all the files.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    size: u32,
}

impl Run {
    /// Those that have yet to be allocated are numbered from here on.
    const NOWHERE: u32 = 1 << 31;

    #[inline(always)]
    fn of(body: &Body, value: Value) -> Run {
        match Registers::of(body.ty(value)) {
            Some(it) => Run {
                first: it.at.map_or(Run::NOWHERE, |at| (it.file() as u32) << u16::BITS | at),
                size: it.size,
            },
            None => Run { first: Run::NOWHERE, size: 1 },
        }
    }

    fn after(self, count: u32) -> Run {
        Run { first: self.first + count, size: self.size - count }
    }
}
