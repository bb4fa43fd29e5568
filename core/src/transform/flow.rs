//! How control and values pass between an op and its regions.

use smallvec::SmallVec;

use crate::meaning::Scalar;
use crate::{Block, Body, Context, Op, Traits, Value};

/// An interface for an op that does nothing but run its regions, so that its effects are those of the ops inside.
/// It holds while each region is one block, or empty; to go to an empty region is to leave the op.
#[derive(Clone, Copy)]
pub struct RegionFlow {
    /// Those with one source skip the same number of its operands.
    pub transfers: &'static [Transfer],
    /// A loop that ends: its first operands are a lower bound, an upper bound and a positive step.
    pub is_counted: bool,
    /// The region that may be empty, if the op has no results.
    pub optional_region: Option<usize>,
}

/// One way for control to go. The operands of the source become the arguments of the target.
#[derive(Clone, Copy)]
pub struct Transfer {
    /// The region whose terminator is the source, or `None` for the op itself.
    pub from: Option<usize>,
    /// `None` for leaving the op, whose results are then the arguments.
    pub to: Option<usize>,
    /// How many operands come before those that are passed.
    pub skipped_operands: usize,
    /// How many arguments come before those that are passed, such as a counter.
    pub skipped_arguments: usize,
    /// If it depends on the source's first operand: the value for which control goes this way.
    pub condition: Option<bool>,
}

impl Transfer {
    pub const fn new(from: Option<usize>, to: Option<usize>) -> Transfer {
        Transfer { from, to, skipped_operands: 0, skipped_arguments: 0, condition: None }
    }

    pub const fn when(self, condition: bool) -> Transfer {
        Transfer { condition: Some(condition), skipped_operands: 1, ..self }
    }

    pub const fn skipping(self, skipped_operands: usize, skipped_arguments: usize) -> Transfer {
        Transfer { skipped_operands, skipped_arguments, ..self }
    }
}

impl RegionFlow {
    /// As for `scf.execute_region`.
    pub const ONCE: RegionFlow =
        RegionFlow::new(&[Transfer::new(None, Some(0)), Transfer::new(Some(0), None)]);
    /// As for `scf.if`.
    pub const IF: RegionFlow = RegionFlow {
        optional_region: Some(1),
        ..RegionFlow::new(&[
            Transfer::new(None, Some(0)).when(true),
            Transfer::new(None, Some(1)).when(false),
            Transfer::new(Some(0), None),
            Transfer::new(Some(1), None),
        ])
    };
    /// As for `scf.for`.
    pub const FOR: RegionFlow = RegionFlow {
        is_counted: true,
        ..RegionFlow::new(&[
            Transfer::new(None, Some(0)).skipping(3, 1),
            Transfer::new(None, None).skipping(3, 0),
            Transfer::new(Some(0), Some(0)).skipping(0, 1),
            Transfer::new(Some(0), None),
        ])
    };
    /// As for `scf.while`.
    pub const WHILE: RegionFlow = RegionFlow::new(&[
        Transfer::new(None, Some(0)),
        Transfer::new(Some(0), Some(1)).when(true),
        Transfer::new(Some(0), None).when(false),
        Transfer::new(Some(1), Some(0)),
    ]);

    /// The regions are numbered so that only a loop has a transfer to the same region or an earlier one.
    pub const fn new(transfers: &'static [Transfer]) -> RegionFlow {
        RegionFlow { transfers, is_counted: false, optional_region: None }
    }
}

/// The [`RegionFlow`] of one op, as it stands.
pub struct Flow<'a> {
    pub declared: &'a RegionFlow,
    pub passages: SmallVec<[Passage; 4]>,
}

/// A [`Transfer`] of one op.
#[derive(Clone, Copy)]
pub struct Passage {
    pub transfer: &'static Transfer,
    pub owner: Op,
    /// The owner, or the terminator of one of its regions.
    pub source: Op,
    /// `None` if it leaves the owner.
    pub target: Option<Block>,
}

impl<'a> Flow<'a> {
    /// `None` if the op has no such interface, or does not fit it.
    #[inline]
    pub fn of(context: &'a Context, body: &Body, op: Op) -> Option<Flow<'a>> {
        if body.regions(op).is_empty() { None } else { Flow::resolve(context, body, op) }
    }

    fn resolve(context: &'a Context, body: &Body, owner: Op) -> Option<Flow<'a>> {
        let (declared, regions) = (context.interface::<RegionFlow>(body.opcode(owner))?, body.regions(owner));
        if regions.iter().any(|&region| body.blocks(region).len() > 1) {
            return None;
        }
        let block = |index: usize| body.blocks(*regions.get(index)?).first().copied();
        let mut passages = SmallVec::new();
        for transfer in declared.transfers {
            let source = match transfer.from.map(block) {
                None => owner,
                Some(None) => continue,
                Some(Some(block)) => body
                    .last_op(block)
                    .filter(|&op| context.traits(body.opcode(op)).contains(Traits::TERMINATOR))?,
            };
            let passage = Passage { transfer, owner, source, target: transfer.to.and_then(block) };
            let passed = body.operands(source).len().checked_sub(transfer.skipped_operands)?;
            let taken = passage.target.map_or(body.results(owner).len(), |block| body.args(block).len());
            if passed + transfer.skipped_arguments != taken {
                return None;
            }
            passages.push(passage);
        }
        Some(Flow { declared, passages })
    }

    pub fn is_loop(&self) -> bool {
        let goes_back = |&Transfer { from, to, .. }: &Transfer| from.is_some() && to.is_some() && to <= from;
        self.declared.transfers.iter().any(goes_back)
    }

    pub fn leaving(&self, source: Op) -> impl Iterator<Item = &Passage> {
        self.passages.iter().filter(move |passage| passage.source == source)
    }

    pub fn entering(&self, target: Option<Block>) -> impl Iterator<Item = &Passage> {
        self.passages.iter().filter(move |passage| passage.target == target)
    }
}

impl Passage {
    pub fn values<'b>(&self, body: &'b Body) -> &'b [Value] {
        &body.operands(self.source)[self.transfer.skipped_operands..]
    }

    /// The argument or the result that one of [`Self::values`] becomes.
    pub fn receiver(&self, body: &Body, index: usize) -> Value {
        match self.target {
            Some(block) => body.args(block)[self.transfer.skipped_arguments + index],
            None => body.result(self.owner, index),
        }
    }

    /// Whether control may go this way, given the value of the source's first operand if that is known.
    pub fn is_open(&self, condition: Option<Scalar>) -> bool {
        self.transfer.condition.zip(condition).is_none_or(|(wanted, value)| wanted == (value.bits != 0))
    }
}
