//! Which of a block's instructions must keep their order for the sake of memory.

use std::ops::Range;

use waveloom_core::{Body, Op, Value};
use waveloom_dialects::gcn::{self, Aliasing};
use waveloom_dialects::machine;
use waveloom_gcn_isa::{Effects, Field, Format, Modifiers, Slot};

use super::graph::CellId;

/// With this many accesses to one memory unordered, the next store orders them all. That keeps the work linear.
const MOST_UNORDERED: usize = 48;

const SHARED: u8 = 1;
const GLOBAL: u8 = 2;
const PRIVATE: u8 = 4;
/// No other work-item sees private memory, so no fence is about that.
const FENCED: u8 = SHARED | GLOBAL;

/// What an instruction does to memory.
#[derive(Clone)]
pub struct Access {
    /// A bit for each memory that it may reach.
    memories: u8,
    kind: Kind,
    aliasing: Aliasing,
    /// The operands of its address, and the bytes from there that it stays within.
    base: [Option<Value>; 2],
    bytes: Range<i32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    /// A volatile or atomic access. It is a fence, and one for its own memory too.
    Ordered,
    /// Nothing passes it: a barrier, a wait, or any other effect.
    Fence,
}

impl Kind {
    /// `None` for an instruction that nothing but its operands holds in place.
    #[inline]
    pub fn of(body: &Body, op: Op) -> Option<Kind> {
        let Some(info) = gcn::row(body.opcode(op)).map(|row| row.info()) else {
            return (body.opcode(op) == machine::ORDER).then_some(Kind::Fence);
        };
        if info.effects.contains(Effects::OTHER) || body.results(op).any(|it| body.ty(it) == gcn::M0) {
            return Some(Kind::Fence);
        }
        let aliasing = Aliasing::from_bits(body.props(op));
        match info.effects & (Effects::LOAD | Effects::STORE) {
            effects if effects.is_empty() || aliasing.constant => None,
            _ if aliasing.ordered => Some(Kind::Ordered),
            Effects::LOAD => Some(Kind::Load),
            _ => Some(Kind::Store),
        }
    }
}

impl Access {
    #[inline]
    pub fn of(body: &Body, op: Op) -> Option<Access> {
        let kind = Kind::of(body, op)?;
        let mut access = Access {
            memories: FENCED,
            kind,
            aliasing: Aliasing::default(),
            base: [None; 2],
            bytes: i32::MIN..i32::MAX,
        };
        let Some(row) = gcn::row(body.opcode(op)).filter(|_| kind != Kind::Fence) else {
            return Some(access);
        };
        let (info, modifiers) = (row.info(), Modifiers(body.props(op)));
        let own = match info.format {
            Format::Ds => SHARED,
            Format::Global | Format::Smem => GLOBAL,
            Format::Scratch => PRIVATE,
            _ => SHARED | GLOBAL | PRIVATE,
        };
        access.memories = if kind == Kind::Ordered { own | FENCED } else { own };
        access.aliasing = Aliasing::from_bits(modifiers.0);
        let mut data = info.destinations().first();
        for (source, &value) in info.sources().iter().zip(body.operands(op)) {
            let is_given = || body.defining_op(value).is_none_or(|own| body.opcode(own) != machine::OFF);
            match source.slot {
                Slot::Address if is_given() => access.base[0] = Some(value),
                Slot::Base if is_given() => access.base[1] = Some(value),
                Slot::Data0 => data = Some(source),
                _ => {}
            }
        }
        if matches!(info.format, Format::Ds | Format::Global | Format::Scratch)
            && info.fields.contains(Field::Offset)
        {
            let offset = modifiers.get(Field::Offset);
            access.bytes = offset..offset + 4 * i32::from(data.map_or(0, |position| position.dwords()));
        }
        Some(access)
    }

    /// Whether one of the two may be a store to what the other touches. Each work-item is taken alone, as other
    /// work-items' accesses are ordered only by fences.
    fn overlaps(&self, other: &Access) -> bool {
        let is_beside = self.base == other.base
            && (self.bytes.end <= other.bytes.start || other.bytes.end <= self.bytes.start);
        !is_beside && !self.aliasing.is_apart_from(other.aliasing)
    }
}

/// The accesses to one memory that a later one may have to follow, each with the cell that stands for its being done.
#[derive(Default)]
struct Recent {
    /// All the others follow this one.
    fence: Option<CellId>,
    stores: Vec<(Access, CellId)>,
    loads: Vec<(Access, CellId)>,
}

#[derive(Default)]
pub struct MemoryOrder([Recent; 3]);

impl MemoryOrder {
    pub fn enter_block(&mut self) {
        self.0.iter_mut().for_each(|recent| recent.restart(None));
    }

    /// Adds an access, and gives `follow` the cell of each earlier one that it must stay behind, perhaps twice.
    pub fn add(&mut self, access: Access, cell: CellId, mut follow: impl FnMut(CellId)) {
        for (_, recent) in (0..).zip(&mut self.0).filter(|(bit, _)| access.memories >> bit & 1 != 0) {
            let Recent { fence, stores, loads } = recent;
            fence.iter().copied().for_each(&mut follow);
            // It still follows a fence, since whoever marked it may have thought of one work-item alone.
            if access.kind == Kind::Load && access.aliasing.invariant {
                loads.push((access.clone(), cell));
                continue;
            }
            let is_full = access.kind == Kind::Store && stores.len() + loads.len() >= MOST_UNORDERED;
            let orders_all = matches!(access.kind, Kind::Ordered | Kind::Fence) || is_full;
            let earlier = stores.iter().chain(if access.kind == Kind::Load { &[][..] } else { &loads[..] });
            earlier.filter(|(other, _)| orders_all || other.overlaps(&access)).for_each(|it| follow(it.1));
            match access.kind {
                _ if orders_all => recent.restart(Some(cell)),
                Kind::Load => loads.push((access.clone(), cell)),
                _ => stores.push((access.clone(), cell)),
            }
        }
    }
}

impl Recent {
    fn restart(&mut self, fence: Option<CellId>) {
        self.fence = fence;
        self.stores.clear();
        self.loads.clear();
    }
}
