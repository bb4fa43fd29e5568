//! Whether two memory accesses of one work-item may touch the same bytes.

use waveloom_core::{Attributes, Body, Context, Definition, Op, Value};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Space, attrs};

/// How many steps of pointer arithmetic are followed.
const DEPTH: usize = 8;
/// With 16-bit indices, this keeps a sum of constant offsets from wrapping a 32-bit address.
const MAX_SCALE: u32 = 1 << 12;

/// The bytes that a load or a store touches.
#[derive(Clone, Copy)]
pub struct Footprint {
    space: Space,
    /// What all of the pointer arithmetic starts from.
    object: Value,
    /// The pointer without its constant offsets, and their sum.
    base: Value,
    offset: i64,
    size: i64,
    pub writes: bool,
}

impl Footprint {
    /// `None` for any op but a load or a store that is neither volatile nor atomic.
    pub fn of(body: &Body, op: Op) -> Option<Footprint> {
        let (pointer, value) = match (body.opcode(op), body.operands(op)) {
            (cfg::LOAD, &[pointer]) => (pointer, body.result(op, 0)),
            (cfg::STORE, &[value, pointer]) => (pointer, value),
            _ => return None,
        };
        let access = cfg::Access::from_bits(body.props(op));
        if access.volatile || access.ordering != cfg::Ordering::None {
            return None;
        }
        let (mut object, mut base, mut offset) = (pointer, pointer, 0_i64);
        for _ in 0..DEPTH {
            let Some(add) =
                body.defining_op(object).filter(|&op| body.opcode(op) == cfg::PTR_ADD).map(cfg::PtrAddOp)
            else {
                break;
            };
            let index =
                arith::as_scalar(body, add.index(body)).and_then(|index| i16::try_from(index.signed()).ok());
            if let Some(index) = index.filter(|_| base == object && add.scale(body) <= MAX_SCALE) {
                (base, offset) = (add.base(body), offset + i64::from(index) * i64::from(add.scale(body)));
            }
            object = add.base(body);
        }
        let (space, size) = (Space::of(body.ty(pointer))?, cfg::byte_size(body.ty(value)) as i64);
        Some(Footprint { space, object, base, offset, size, writes: body.opcode(op) == cfg::STORE })
    }

    /// Whether the two may give another result in the other order.
    pub fn conflicts(self, other: Footprint, context: &Context, function: &Attributes, body: &Body) -> bool {
        let memory = |space| if space == Space::Constant { Space::Global } else { space };
        if !self.writes && !other.writes
            || memory(self.space) != memory(other.space) && ![self.space, other.space].contains(&Space::Flat)
        {
            return false;
        }
        if self.base == other.base {
            return self.offset < other.offset + other.size && other.offset < self.offset + self.size;
        }
        let is_exclusive = |index| attrs::of_argument(context, function, index).has(context, attrs::NO_ALIAS);
        let are_apart = match (Origin::of(body, self.object), Origin::of(body, other.object)) {
            (Origin::Argument(first), Origin::Argument(second)) => {
                first != second && (is_exclusive(first) || is_exclusive(second))
            }
            (Origin::Alloca(first), Origin::Alloca(second)) => first != second,
            (Origin::Alloca(_), Origin::Argument(_)) | (Origin::Argument(_), Origin::Alloca(_)) => true,
            _ => false,
        };
        !are_apart
    }
}

/// Shared variables are not told apart, since those of size 0 all start at one address.
enum Origin {
    Argument(usize),
    Alloca(Op),
    Unknown,
}

impl Origin {
    fn of(body: &Body, object: Value) -> Origin {
        match body.def(object) {
            Definition::Argument(block, index)
                if Some(block) == body.entry() && body.incoming(block).is_empty() =>
            {
                Origin::Argument(index)
            }
            Definition::Result(op, _) if body.opcode(op) == cfg::ALLOCA => Origin::Alloca(op),
            _ => Origin::Unknown,
        }
    }
}
