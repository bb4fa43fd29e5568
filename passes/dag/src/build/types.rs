//! The legal values that hold a value of each type, by the target's type actions; and its lanes, as numbers.

use smallvec::smallvec;
use waveloom_core::rewrite::{Parts, Types};
use waveloom_core::{Build, Result, Type, Value, bail};
use waveloom_dialects::{cfg, dag};

use super::{Lowering, bits};
use crate::TypeAction;

/// The number that one lane of a type is: itself, or an integer for a pointer or an index.
#[inline]
pub(super) fn number(ty: Type) -> Type {
    match cfg::without_pointers(ty).element() {
        Type::INDEX => Type::int(Type::INDEX_WIDTH),
        element => element,
    }
}

#[inline]
pub(super) fn is_legal(lowering: &Lowering<'_>, ty: Type) -> bool {
    matches!(ty, Type::I1 | Type::I32 | Type::I64)
        || lowering.state.target.type_action(ty) == TypeAction::Legal
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub number: Type,
    pub lanes: usize,
    /// The type that a lane is computed in.
    pub holder: Type,
    /// The legal type of the parts: the holder, half of it, or a vector of it.
    pub part: Type,
    count: usize,
}

impl Layout {
    /// Refuses a type that has no legal form.
    #[inline]
    pub fn of(lowering: &Lowering<'_>, ty: Type) -> Result<Layout> {
        match number(ty) {
            number if !ty.is_vector() && is_legal(lowering, number) => {
                Ok(Layout { number, lanes: 1, holder: number, part: number, count: 1 })
            }
            _ => Layout::by_actions(lowering, ty),
        }
    }

    #[inline(never)]
    fn by_actions(lowering: &Lowering<'_>, ty: Type) -> Result<Layout> {
        if let Some((_, layout)) = lowering.state.last_layout.get().filter(|&(last, _)| last == ty) {
            return Ok(layout);
        }
        let (number, lanes) = (number(ty), ty.lanes() as usize);
        let mut layout = Layout { number, lanes, holder: number, part: ty.with_element(number), count: 1 };
        cfg::check_lanes(ty, lowering.loc)?;
        loop {
            let part = layout.part;
            let (next, pieces) = match lowering.state.target.type_action(part) {
                TypeAction::Legal => {
                    lowering.state.last_layout.set(Some((ty, layout)));
                    return Ok(layout);
                }
                TypeAction::Promote(wider) => {
                    layout.holder = wider;
                    (wider, 1)
                }
                TypeAction::Expand => (Type::I64, 2),
                TypeAction::Split(lanes) => (part.vector(lanes), part.lanes() / lanes),
                TypeAction::Widen(lanes) => (part.vector(lanes), 1),
                TypeAction::Scalarize => (part.element(), part.lanes()),
                TypeAction::Refuse => {
                    bail!(
                        lowering.loc,
                        "the type {} is not supported in a kernel",
                        lowering.context.display(ty)
                    )
                }
            };
            (layout.part, layout.count) = (next, layout.count * pieces as usize);
        }
    }

    /// The layout of an old value.
    #[inline]
    pub fn of_value(lowering: &Lowering<'_>, value: Value) -> Result<Layout> {
        Layout::of(lowering, lowering.source.ty(value))
    }

    /// Whether it is one lane, in one part.
    #[inline]
    pub fn is_scalar(self) -> bool {
        self.lanes == 1 && self.part == self.holder
    }

    pub fn part_types(self) -> Types {
        smallvec![self.part; self.count]
    }

    /// The parts that hold these lanes.
    #[inline]
    pub fn parts(self, b: &mut impl Build, lanes: Parts) -> Parts {
        if self.part == self.holder {
            lanes
        } else if self.part.is_vector() {
            lanes.chunks(self.part.lanes() as usize).map(|lanes| bits::pack(b, lanes, self.part)).collect()
        } else {
            lanes.iter().flat_map(|&lane| [dag::wide_low(b, lane), dag::wide_high(b, lane)]).collect()
        }
    }
}

/// A converted value.
#[derive(Clone, Copy)]
pub(super) struct Held {
    pub layout: Layout,
    pub old: Value,
}

/// One lane of an operand: a number of its own type, in its holder.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub number: Type,
    pub value: Value,
}

impl Lane {
    /// An old value that is no vector, and has become one value.
    #[inline]
    pub fn of_scalar(lowering: &Lowering<'_>, old: Value) -> Option<Lane> {
        let (ty, &[value]) = (lowering.source.ty(old), lowering.parts(old)) else { return None };
        (!ty.is_vector()).then(|| Lane { number: number(ty), value })
    }
}

impl Held {
    #[inline]
    pub fn of(lowering: &Lowering<'_>, value: Value) -> Result<Held> {
        Ok(Held { layout: Layout::of_value(lowering, value)?, old: value })
    }

    /// A scalar serves every lane.
    #[inline]
    pub fn lane(&self, lowering: &mut Lowering<'_>, index: usize) -> Lane {
        let Layout { number, lanes, holder, part, .. } = self.layout;
        let index = if index < lanes { index } else { index % lanes };
        let value =
            if part == holder { lowering.parts(self.old)[index] } else { self.packed_lane(lowering, index) };
        Lane { number, value }
    }

    /// A lane that is a piece of a part, or two parts.
    fn packed_lane(&self, lowering: &mut Lowering<'_>, index: usize) -> Value {
        let (parts, per_part) = (lowering.parts(self.old), self.layout.part.lanes() as usize);
        if self.layout.part.is_vector() {
            let part = parts[index / per_part];
            bits::unpack(lowering, part, (index % per_part) as u32)
        } else {
            let (low, high) = (parts[2 * index], parts[2 * index + 1]);
            dag::wide_pair(lowering, low, high)
        }
    }

    pub fn lanes(&self, lowering: &mut Lowering<'_>) -> Parts {
        (0..self.layout.lanes).map(|index| self.lane(lowering, index).value).collect()
    }
}

/// Maps an old value to its lanes.
#[inline]
pub(super) fn map_to_lanes(lowering: &mut Lowering<'_>, value: Value, layout: Layout, lanes: Parts) {
    let parts = layout.parts(lowering, lanes);
    lowering.map(value, &parts);
}
