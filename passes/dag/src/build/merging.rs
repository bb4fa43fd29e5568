//! Which loads or stores of a block become one access.
//!
//! Accesses at constant distances from one pointer gather in a group, until something that may alias them comes between.
//! The neighbours in a group form runs. A run is loaded where its first load stood, or stored where its last store did.

use smallvec::SmallVec;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Block, Body, Context, Op, Traits, Value};
use waveloom_dialects::cfg::{self, Space};

use super::bits::Pieces;
use super::objects::{Objects, may_overlap};
use super::types;

/// How many groups are open at once, and how many accesses each takes.
const OPEN_GROUPS: usize = 16;
const GROUP_SIZE: usize = 128;
/// How many ops apart the accesses of a run may stand. Their values take registers all that way.
const REACH: u32 = 512;
/// The bytes in a run: the widest vector access, or a wide scalar load.
const WIDEST: i64 = 16;
const WIDEST_INVARIANT: i64 = 32;
/// The unused bytes between two loads of a run.
const GAP: i64 = 8;

/// Accesses to neighbouring bytes.
pub(super) struct Run {
    pub bytes: u32,
    pub align: u32,
    /// How many of its accesses have not been converted yet.
    pub left: u32,
    /// What has been loaded; or what is to be stored, with the place of each part.
    pub parts: SmallVec<[(u32, Pieces); 1]>,
}

#[derive(Default)]
pub(super) struct Merging {
    /// Each access in a run: that run, and where in it the access starts.
    places: SecondaryMap<Op, Option<(u32, u32)>>,
    runs: Vec<Run>,
    open: Vec<Group>,
}

/// What the accesses of a group agree in.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Kind {
    base: Value,
    memory: (Space, u32),
    is_store: bool,
    invariant: bool,
    nontemporal: bool,
    /// Whether they move whole words. Mixing in parts of words would only misalign those.
    in_words: bool,
    /// Whether the words between two loads may be read as well: not where that could race, or find a stale cache.
    spans_gaps: bool,
}

#[derive(Clone, Copy)]
struct Member {
    op: Op,
    /// Among the ops of the block.
    position: u32,
    start: i64,
    end: i64,
    align: u32,
}

struct Group {
    kind: Kind,
    members: SmallVec<[Member; 4]>,
    /// Around the bytes that its stores write; or for loads, that stores have written since it opened.
    written: (i64, i64),
}

const NOTHING: (i64, i64) = (i64::MAX, i64::MIN);

impl Merging {
    /// The run that an access belongs to, and where in it the access starts.
    pub fn run_of(&mut self, op: Op) -> Option<(&mut Run, u32)> {
        self.places[op].map(|(run, within)| (&mut self.runs[run as usize], within))
    }

    pub fn plan(&mut self, context: &Context, body: &Body, objects: &Objects, block: Block) {
        self.runs.clear();
        for (position, op) in body.ops(block).enumerate() {
            if let Some((kind, member)) = describe(body, objects, op, position as u32) {
                self.add(kind, member);
            } else if !self.open.is_empty() && !context.traits(body.opcode(op)).contains(Traits::PURE) {
                self.close(|_| true);
            }
        }
    }

    fn add(&mut self, kind: Kind, member: Member) {
        let overlaps = |start, end| start < member.end && member.start < end;
        self.close(|group| match group.kind {
            own if own == kind && group.members.len() == GROUP_SIZE => true,
            own if own.invariant || kind.invariant => false,
            own if own.base != kind.base => {
                (own.is_store || kind.is_store) && may_overlap(own.memory, kind.memory)
            }
            own if own.is_store => group.members.iter().any(|it| overlaps(it.start, it.end)),
            own => own == kind && overlaps(group.written.0, group.written.1),
        });
        let index = self.open.iter().position(|group| group.kind == kind).unwrap_or_else(|| {
            if self.open.len() == OPEN_GROUPS {
                let oldest = self.open.remove(0);
                self.form_runs(oldest);
            }
            self.open.push(Group { kind, members: SmallVec::new(), written: NOTHING });
            self.open.len() - 1
        });
        self.open[index].members.push(member);
        if kind.is_store {
            // The earlier stores of the group may sink to here, so no later load may rise above this place either.
            let around =
                |(start, end): (i64, i64), (first, last): (i64, i64)| (start.min(first), end.max(last));
            let written = around(self.open[index].written, (member.start, member.end));
            self.open[index].written = written;
            for group in self.open.iter_mut().filter(|it| it.kind.base == kind.base && !it.kind.is_store) {
                group.written = around(group.written, written);
            }
        }
    }

    fn close(&mut self, ends: impl Fn(&Group) -> bool) {
        for index in (0..self.open.len()).rev() {
            if ends(&self.open[index]) {
                let group = self.open.remove(index);
                self.form_runs(group);
            }
        }
    }

    fn form_runs(&mut self, Group { kind, mut members, .. }: Group) {
        members.sort_unstable_by_key(|member| (member.start, member.position));
        let widest = if kind.invariant && kind.in_words { WIDEST_INVARIANT } else { WIDEST };
        let gap = if kind.spans_gaps { GAP } else { 0 };
        let mut rest = &members[..];
        while let [first, ..] = rest {
            let (mut end, mut earliest, mut latest) = (first.end, first.position, first.position);
            let joins = |member: &&Member| {
                (earliest, latest) = (earliest.min(member.position), latest.max(member.position));
                let fits = member.start <= end + gap
                    && (member.start <= end || (member.start - end) % 4 == 0)
                    && member.end.max(end) - first.start <= widest
                    && latest - earliest <= REACH;
                end = if fits { end.max(member.end) } else { end };
                fits
            };
            let run;
            (run, rest) = rest.split_at(1 + rest[1..].iter().take_while(joins).count());
            if run.len() == 1 {
                continue;
            }
            let within = |member: &Member| (member.start - first.start) as u32;
            let align =
                run.iter().fold(1, |align: u32, it| align.max(1 << (it.align | within(it)).trailing_zeros()));
            run.iter().for_each(|it| self.places[it.op] = Some((self.runs.len() as u32, within(it))));
            let bytes = (end - first.start) as u32;
            self.runs.push(Run { bytes, align, left: run.len() as u32, parts: SmallVec::new() });
        }
    }
}

/// `None` for any op but a load or a store of whole bytes that is neither volatile nor atomic.
#[inline]
fn describe(body: &Body, objects: &Objects, op: Op, position: u32) -> Option<(Kind, Member)> {
    let (pointer, is_store) = (cfg::accessed_address(body, op)?, body.opcode(op) == cfg::STORE);
    let access = cfg::Access::from_bits(body.props(op));
    let ty = body.ty(if is_store { body.operands(op)[0] } else { body.result(op, 0) });
    let (bits, space) = (types::number(ty).width().checked_mul(ty.lanes())?, Space::of(body.ty(pointer))?);
    let is_plain = access.is_plain();
    if !is_plain || !is_store && body.opcode(op) != cfg::LOAD || bits == 0 || !bits.is_multiple_of(8) {
        return None;
    }
    let (mut base, start) = without_constants(body, pointer);
    let in_words = bits.is_multiple_of(32);
    // A scalar load reads a whole word anyway, which it cannot do for a run that straddles two.
    if space == Space::Constant && !in_words && !is_store {
        base = body.result(op, 0);
    }
    let invariant = !is_store && (access.invariant || space == Space::Constant || objects.is_unwritten(op));
    let spans_gaps = !is_store
        && in_words
        && (space == Space::Constant || space == Space::Global && (!invariant || objects.is_unwritten(op)));
    let (memory, nontemporal) = ((space, objects.of(pointer)), access.nontemporal);
    let member = Member { op, position, start, end: start + i64::from(bits / 8), align: access.align };
    Some((Kind { base, memory, is_store, invariant, nontemporal, in_words, spans_gaps }, member))
}

/// A pointer without the last few constant steps, and their sum. That is too small to wrap an address.
fn without_constants(body: &Body, pointer: Value) -> (Value, i64) {
    let step = |&(base, offset): &(Value, i64)| {
        let (base, bytes) = cfg::constant_step(body, base)?;
        (bytes.unsigned_abs() < 1 << 24).then(|| (base, offset + bytes as i64))
    };
    std::iter::successors(Some((pointer, 0)), step).take(8).last().unwrap_or((pointer, 0))
}
