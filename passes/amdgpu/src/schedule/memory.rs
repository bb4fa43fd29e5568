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
enum Kind {
    Load,
    Store,
    /// Nothing passes it: a barrier, a wait, a volatile or atomic access, or any other effect.
    Fence,
}

impl Access {
    /// `None` for an instruction that nothing but its operands holds in place.
    #[inline]
    pub fn of(body: &Body, op: Op) -> Option<Access> {
        // No other work-item sees private memory, so no fence is about that.
        let fence = Access {
            memories: SHARED | GLOBAL,
            kind: Kind::Fence,
            aliasing: Aliasing::default(),
            base: [None; 2],
            bytes: 0..0,
        };
        let Some(info) = gcn::row(body.opcode(op)).map(|row| row.info()) else {
            return (body.opcode(op) == machine::ORDER).then_some(fence);
        };
        if info.effects.contains(Effects::OTHER) || body.results(op).any(|it| body.ty(it) == gcn::M0) {
            return Some(fence);
        }
        let touches_memory = info.effects.intersects(Effects::LOAD | Effects::STORE);
        if touches_memory { Access::of_memory(body, op, info, fence) } else { None }
    }

    #[inline(never)]
    fn of_memory(body: &Body, op: Op, info: &waveloom_gcn_isa::Info, fence: Access) -> Option<Access> {
        let aliasing = Aliasing::from_bits(body.props(op));
        let kind = match info.effects & (Effects::LOAD | Effects::STORE) {
            _ if aliasing.constant => return None,
            _ if aliasing.ordered => Kind::Fence,
            Effects::LOAD => Kind::Load,
            _ => Kind::Store,
        };
        let own = match info.format {
            Format::Ds => SHARED,
            Format::Global | Format::Smem => GLOBAL,
            Format::Scratch => PRIVATE,
            _ => SHARED | GLOBAL | PRIVATE,
        };
        let memories = if kind == Kind::Fence { own | fence.memories } else { own };
        let operand = |slot| {
            let value = body.operands(op)[info.source_index(slot)?];
            body.defining_op(value).is_none_or(|own| body.opcode(own) != machine::OFF).then_some(value)
        };
        let (modifiers, data) = (Modifiers(body.props(op)), info.source_index(Slot::Data0));
        let width = data.map(|index| &info.sources()[index]).or(info.destinations().first());
        let width = 4 * i32::from(width.map_or(0, |position| position.dwords()));
        let bytes = match info.format {
            Format::Ds | Format::Global | Format::Scratch if info.fields.contains(Field::Offset) => {
                modifiers.get(Field::Offset)..modifiers.get(Field::Offset) + width
            }
            _ => i32::MIN..i32::MAX,
        };
        Some(Access { memories, kind, aliasing, base: [Slot::Address, Slot::Base].map(operand), bytes })
    }

    pub fn is_load(&self) -> bool {
        self.kind == Kind::Load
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
            let orders_all = access.kind == Kind::Fence || is_full;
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
