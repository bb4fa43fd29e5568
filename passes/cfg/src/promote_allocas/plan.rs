//! Which variables replace which allocas.
//!
//! Memory keeps poison byte by byte, and a bitcast spreads it over a lane. So a variable's lanes are never wider than
//! those of an access to it.

use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Body, Loc, Op, Type};
use waveloom_dialects::cfg;

use super::uses::{Touch, Uses, common_power};

/// The most lanes and bytes in an array with computed indices. An access costs a select for each lane.
const ARRAY_LANES: u32 = 16;
const ARRAY_BYTES: u32 = 64;
/// The most lanes in all such arrays of a function, since each stays in registers while any part of it is needed.
const FUNCTION_LANES: u32 = 64;

#[derive(Clone, Copy, Default)]
pub enum Action {
    #[default]
    Keep,
    /// A pointer that is not needed any more.
    Drop,
    /// A pointer that becomes an offset, counted in this many bytes.
    Offset { unit: u32 },
    /// An access to these consecutive variables, which have one type.
    Slices { first: u32, count: u32 },
    /// An access to lanes of a vector. The first is the pointer's offset, shifted right.
    Lanes { variable: u32, shift: u32 },
}

#[derive(Default)]
pub struct Plan {
    pub actions: SecondaryMap<Op, Action>,
    /// The type of each variable, and the location of its alloca.
    pub variables: Vec<(Type, Loc)>,
    /// The ops to erase at the end, each after the one that it builds on.
    pub pointers: Vec<Op>,
    array_lanes: u32,
    /// That of the alloca at hand.
    loc: Loc,
}

fn lane_size(ty: Type) -> u32 {
    cfg::byte_size(ty.element()) as u32
}

/// Whether the type's lanes are 1, 2, 4 or more whole bytes, so that it can be cut up or seen as another.
fn is_regular(ty: Type) -> bool {
    let bits = cfg::bit_size(ty.element());
    bits >= 8 && bits.is_power_of_two()
}

/// The element that the accesses share if it has this size; otherwise an integer.
fn lane_type(accesses: &[Touch], size: u32) -> Type {
    let element = accesses[0].ty.element();
    let is_shared =
        lane_size(element) == size && accesses.iter().all(|access| access.ty.element() == element);
    if is_shared { element } else { Type::int(8 * size) }
}

impl Plan {
    /// Adds an alloca to the plan, if it can be promoted and that pays. Says whether it did.
    pub fn consider(&mut self, body: &Body, alloca: Op) -> bool {
        let Some(mut uses) = Uses::of(body, alloca).filter(|uses| !uses.needs_memory) else { return false };
        self.loc = body.loc(alloca);
        // The order of a use list must not show in the result.
        uses.accesses
            .sort_unstable_by_key(|access| (access.offset, lane_size(access.ty), access.ty.to_bits()));
        let is_indexed = uses.accesses.iter().any(|access| access.offset.is_none());
        let Some(action) = (if is_indexed { self.array(&uses) } else { self.slices(&uses.accesses) }) else {
            return false;
        };
        uses.pointers.iter().for_each(|&pointer| self.actions[pointer] = action);
        self.pointers.extend(uses.pointers);
        true
    }

    fn add_variables(&mut self, ty: Type, count: u32) -> u32 {
        let first = self.variables.len();
        self.variables.resize(first + count as usize, (ty, self.loc));
        first as u32
    }

    /// One vector for the whole alloca.
    fn array(&mut self, uses: &Uses) -> Option<Action> {
        let accesses = &uses.accesses;
        let size = accesses.iter().fold(8, |size, access| size.min(access.align).min(lane_size(access.ty)));
        let lanes = uses.size / size;
        let is_small =
            uses.size <= ARRAY_BYTES && lanes <= ARRAY_LANES && self.array_lanes + lanes <= FUNCTION_LANES;
        if !is_small || !accesses.iter().all(|access| is_regular(access.ty)) {
            return None;
        }
        self.array_lanes += lanes;
        let (variable, unit) =
            (self.add_variables(lane_type(accesses, size).vector(lanes), 1), uses.step.min(size));
        for access in accesses {
            self.actions[access.op] = Action::Lanes { variable, shift: (size / unit).ilog2() };
        }
        Some(Action::Offset { unit })
    }

    /// Variables for each group of accesses that overlap. They come in the order of their offsets.
    fn slices(&mut self, accesses: &[Touch]) -> Option<Action> {
        let offset = |access: &Touch| access.offset.expect("all offsets are known");
        let (mut groups, mut first) = (Vec::new(), 0);
        let mut end = 0;
        for (index, access) in accesses.iter().enumerate() {
            end = end.max(offset(access) + access.size());
            if accesses.get(index + 1).is_none_or(|next| offset(next) >= end) {
                groups.push((&accesses[first..=index], end));
                first = index + 1;
            }
        }
        let is_cut_up = |group: &[Touch]| {
            group.iter().any(|access| (access.offset, access.ty) != (group[0].offset, group[0].ty))
        };
        let can_be_cut = |access: &Touch| is_regular(access.ty) && access.size() <= Type::MAX_LANES;
        if groups.iter().any(|(group, _)| is_cut_up(group) && !group.iter().all(can_be_cut)) {
            return None;
        }
        for (group, end) in groups {
            let start = offset(&group[0]);
            let (ty, size) = if is_cut_up(group) {
                let divide = |size, access: &Touch| {
                    common_power(size, offset(access) - start).min(lane_size(access.ty))
                };
                let size = group.iter().fold(8, divide);
                (lane_type(group, size), size)
            } else {
                (group[0].ty, end - start)
            };
            let first = self.add_variables(ty, (end - start) / size);
            for access in group {
                let first = first + (offset(access) - start) / size;
                self.actions[access.op] = Action::Slices { first, count: access.size() / size };
            }
        }
        Some(Action::Drop)
    }
}
