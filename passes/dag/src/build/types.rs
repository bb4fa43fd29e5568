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
        let (number, lanes) = (number(ty), ty.lanes() as usize);
        let mut layout = Layout { number, lanes, holder: number, part: ty.with_element(number), count: 1 };
        cfg::check_lanes(ty, lowering.loc)?;
        loop {
            let part = layout.part;
            let (next, pieces) = match lowering.state.target.type_action(part) {
                TypeAction::Legal => return Ok(layout),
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

    pub fn part_types(self) -> Types {
        smallvec![self.part; self.count]
    }

    /// One lane of the parts. A scalar serves every lane.
    #[inline]
    pub fn lane(self, b: &mut impl Build, parts: &[Value], index: usize) -> Value {
        let index = index % self.lanes;
        if self.part == self.holder {
            parts[index]
        } else if self.part.is_vector() {
            let per_part = self.part.lanes() as usize;
            bits::unpack(b, parts[index / per_part], (index % per_part) as u32)
        } else {
            dag::wide_pair(b, parts[2 * index], parts[2 * index + 1])
        }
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
pub(super) struct Held {
    pub layout: Layout,
    pub parts: Parts,
}

/// One lane of an operand: a number of its own type, in its holder.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub number: Type,
    pub value: Value,
}

impl Held {
    #[inline]
    pub fn of(lowering: &Lowering<'_>, value: Value) -> Result<Held> {
        Ok(Held {
            layout: Layout::of_value(lowering, value)?,
            parts: Parts::from_slice(lowering.parts(value)),
        })
    }

    #[inline]
    pub fn lane(&self, b: &mut impl Build, index: usize) -> Lane {
        Lane { number: self.layout.number, value: self.layout.lane(b, &self.parts, index) }
    }

    pub fn lanes(&self, b: &mut impl Build) -> Parts {
        (0..self.layout.lanes).map(|index| self.lane(b, index).value).collect()
    }
}

/// Maps an old value to its lanes.
#[inline]
pub(super) fn map_to_lanes(lowering: &mut Lowering<'_>, value: Value, layout: Layout, lanes: Parts) {
    let parts = layout.parts(lowering, lanes);
    lowering.map(value, &parts);
}
