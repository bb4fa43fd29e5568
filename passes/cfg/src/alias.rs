//! Whether two memory accesses of one work-item may touch the same bytes.

use waveloom_core::{Attributes, Body, Context, Definition, Edge, Op, Value};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Space, attrs};

/// How many steps of pointer arithmetic are followed, and how many unknown terms an address may have.
const DEPTH: usize = 8;
const TERMS: usize = 5;

/// The bytes that a load or a store touches.
#[derive(Clone, Copy)]
pub struct Footprint {
    space: Space,
    /// What all of the pointer arithmetic starts from.
    object: Value,
    address: Sum,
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
        if !access.is_plain() {
            return None;
        }
        let base = |&pointer: &Value| {
            let add = body.defining_op(pointer).filter(|&op| body.opcode(op) == cfg::PTR_ADD)?;
            Some(cfg::PtrAddOp(add).base(body))
        };
        let object = std::iter::successors(Some(pointer), base).take(DEPTH + 1).last()?;
        let address = Sum::within(body, pointer, &mut (4 * DEPTH));
        let (space, size) = (Space::of(body.ty(pointer))?, cfg::byte_size(body.ty(value)) as i64);
        Some(Footprint { space, object, address, size, writes: body.opcode(op) == cfg::STORE })
    }

    /// Whether this seems to start where the other ends. Only the low halves of the addresses are compared.
    pub fn follows(self, other: Footprint) -> bool {
        self.address
            == Sum { constant: other.address.constant.wrapping_add(other.size as u32), ..other.address }
    }

    /// Whether the two may give another result in the other order.
    pub fn conflicts(self, other: Footprint, context: &Context, function: &Attributes, body: &Body) -> bool {
        if !self.writes && !other.writes || !self.space.overlaps(other.space) {
            return false;
        }
        if self.address.terms == other.address.terms {
            let distance = i64::from(other.address.constant.wrapping_sub(self.address.constant) as i32);
            return -other.size < distance && distance < self.size;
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

/// The low 32 bits of an address, as a sum of multiples of unknown values. Addresses that differ there are different,
/// so it does not matter whether an index wraps, or how it is extended.
#[derive(Clone, Copy, Default, PartialEq)]
struct Sum {
    terms: [Option<(Value, u32)>; TERMS],
    constant: u32,
}

impl Sum {
    /// Looks through at most so many ops.
    fn within(body: &Body, pointer: Value, steps: &mut usize) -> Sum {
        let mut sum = Sum::default();
        if sum.add(body, pointer, 1, steps).is_none() {
            sum = Sum::default();
            sum.terms[0] = Some((pointer, 1));
        }
        sum.terms.sort_unstable();
        sum
    }

    /// Adds a multiple of a value of at least 32 bits. `None` if there are too many terms.
    fn add(&mut self, body: &Body, value: Value, factor: u32, steps: &mut usize) -> Option<()> {
        let constant = |value| arith::as_scalar(body, value).map(|it| it.signed() as u32);
        if let Some(constant) = constant(value) {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
            return Some(());
        }
        // Both arms of a branch often compute the same index.
        if let Some([first, second]) = choices(body, value).filter(|_| *steps > 0) {
            *steps -= 1;
            if Sum::within(body, first, steps) == Sum::within(body, second, steps) {
                return self.add(body, first, factor, steps);
            }
        }
        let is_wide = |value| constant(value).is_some() || cfg::bit_size(body.ty(value)) >= 32;
        let parts = body.defining_op(value).filter(|_| *steps > 0).and_then(|op| {
            Some(match (body.opcode(op), body.operands(op)) {
                (cfg::PTR_ADD, &[base, index]) if is_wide(index) => {
                    [Some((base, 1)), Some((index, cfg::PtrAddOp(op).scale(body)))]
                }
                (arith::ADDI, &[left, right]) => [Some((left, 1)), Some((right, 1))],
                (arith::SUBI, &[left, right]) => [Some((left, 1)), Some((right, u32::MAX))],
                (arith::MULI, &[left, right]) => [Some((left, constant(right)?)), None],
                (arith::SHLI, &[left, right]) => [Some((left, 1_u32.checked_shl(constant(right)?)?)), None],
                (arith::EXTSI | arith::EXTUI, &[narrow]) if cfg::bit_size(body.ty(narrow)) >= 32 => {
                    [Some((narrow, 1)), None]
                }
                _ => return None,
            })
        });
        let Some(parts) = parts else {
            let term = self.terms.iter_mut().find(|term| term.is_none_or(|(own, _)| own == value))?;
            *term = Some((value, term.map_or(0, |(_, own)| own).wrapping_add(factor)));
            return Some(());
        };
        *steps -= 1;
        let mut parts = parts.into_iter().flatten();
        parts.try_for_each(|(part, own)| self.add(body, part, factor.wrapping_mul(own), steps))
    }
}

/// The two values that a select, or an argument of a join, picks from.
fn choices(body: &Body, value: Value) -> Option<[Value; 2]> {
    match body.def(value) {
        Definition::Argument(block, index) if Some(block) != body.entry() => {
            Some(<[Edge; 2]>::try_from(body.incoming(block)).ok()?.map(|edge| body.edge_args(edge)[index]))
        }
        Definition::Result(op, _) if body.opcode(op) == arith::SELECT => {
            body.operands(op)[1..].try_into().ok()
        }
        _ => None,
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
