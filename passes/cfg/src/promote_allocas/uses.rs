//! How an alloca is used: every pointer into it, and every access through them.

use waveloom_core::{Body, Op, Props, Type};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Access, AllocaProps, PtrAddProps, Space};

pub struct Uses {
    pub size: u32,
    /// The alloca and the ops that derive pointers from it, each after the one that it builds on.
    pub pointers: Vec<Op>,
    pub accesses: Vec<Touch>,
    /// The largest power of two that divides each step by which a pointer is moved.
    pub step: u32,
    /// Whether an access is volatile or atomic.
    pub needs_memory: bool,
}

/// A load or a store.
#[derive(Clone, Copy)]
pub struct Touch {
    pub op: Op,
    pub ty: Type,
    /// `None` if it is known only at run time.
    pub offset: Option<u32>,
    /// A power of two that divides the offset.
    pub align: u32,
}

impl Touch {
    pub fn size(&self) -> u32 {
        cfg::byte_size(self.ty) as u32
    }
}

/// The largest power of two that divides both; 0 is divided by any.
pub fn common_power(first: u32, second: u32) -> u32 {
    1 << (first | second | 1 << 31).trailing_zeros()
}

impl Uses {
    /// `None` if the address escapes, or an access is out of bounds.
    pub fn of(body: &Body, alloca: Op) -> Option<Uses> {
        let AllocaProps { size, align } = AllocaProps::unpack(body.props(alloca));
        let mut uses = Uses {
            size,
            pointers: Vec::new(),
            accesses: Vec::new(),
            step: common_power(0, 0),
            needs_memory: false,
        };
        // Offsets wrap at 32 bits, like private addresses. Each comes with a power of two that divides it.
        let mut pending = vec![(alloca, Some(0_u32), uses.step)];
        while let Some((definition, offset, divisor)) = pending.pop() {
            uses.pointers.push(definition);
            let pointer = body.result(definition, 0);
            for op in body.users(pointer) {
                let ty = match (body.opcode(op), body.operands(op)) {
                    _ if body.parent_of(op).is_some() => return None,
                    (cfg::LOAD, _) => body.ty(body.result(op, 0)),
                    (cfg::STORE, &[value, _]) if value != pointer => body.ty(value),
                    (cfg::PTR_ADD, &[_, index]) if !body.ty(index).is_vector() => {
                        let scale = PtrAddProps::unpack(body.props(op)).scale;
                        let bytes = arith::as_scalar(body, index)
                            .map(|index| (index.signed() as u32).wrapping_mul(scale));
                        let step = bytes.unwrap_or(scale);
                        uses.step = common_power(uses.step, step);
                        let offset = offset.zip(bytes).map(|(offset, bytes)| offset.wrapping_add(bytes));
                        pending.push((op, offset, common_power(divisor, step)));
                        continue;
                    }
                    (cfg::SPACE_CAST, _)
                        if matches!(
                            Space::of(body.ty(body.result(op, 0))),
                            Some(Space::Flat | Space::Private)
                        ) =>
                    {
                        pending.push((op, offset, divisor));
                        continue;
                    }
                    _ => return None,
                };
                let access = Access::unpack(body.props(op));
                let align =
                    offset.map_or(divisor.max(access.align.min(align)), |offset| common_power(offset, 0));
                let touch = Touch { op, ty, offset, align };
                let end = offset.unwrap_or(0).checked_add(touch.size())?;
                uses.needs_memory |= !access.is_plain();
                if touch.size() == 0 || end > size {
                    return None;
                }
                uses.accesses.push(touch);
            }
        }
        Some(uses)
    }
}
