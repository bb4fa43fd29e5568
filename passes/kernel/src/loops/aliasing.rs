//! Whether two buffers may share memory.

use std::iter::successors;

use waveloom_core::{Context, Definition, Unit, Value};
use waveloom_dialects::cfg::{Space, attrs};
use waveloom_dialects::kernel::{self, Buffer};

use super::footprint::Access;

const MAX_VIEWS: usize = 16;

/// Where a buffer's memory comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Allocated(Value),
    Argument { index: usize, is_exclusive: bool },
    Variable,
    Unknown,
}

fn origin(context: &Context, function: &Unit, buffer: Value) -> Origin {
    let body = &function.body;
    let viewed = |&view: &Value| {
        body.defining_op(view).filter(|&op| body.opcode(op) == kernel::VIEW).map(|op| body.operands(op)[0])
    };
    let root = successors(Some(buffer), viewed).take(MAX_VIEWS).last().unwrap_or(buffer);
    match body.def(root) {
        Definition::Result(op, _) if body.opcode(op) == kernel::ALLOC => Origin::Allocated(root),
        Definition::Result(op, _) if body.opcode(op) == kernel::VARIABLE => Origin::Variable,
        Definition::Argument(block, index) if Some(block) == body.entry() => {
            let is_exclusive =
                attrs::of_argument(context, &function.attrs, index).has(context, attrs::NO_ALIAS);
            Origin::Argument { index, is_exclusive }
        }
        _ => Origin::Unknown,
    }
}

/// Whether one access may write memory that the other's buffer holds. Nothing writes what a constant buffer does.
pub fn may_conflict(context: &Context, function: &Unit, first: &Access, second: &Access) -> bool {
    let spaces: [Space; 2] = [first.buffer.space, second.buffer.space];
    if !(first.writes || second.writes) || spaces[0] != spaces[1] {
        return false;
    }
    let origins = [first, second].map(|access| origin(context, function, access.target));
    let is_apart =
        |it: &Origin| matches!(it, Origin::Allocated(_) | Origin::Argument { is_exclusive: true, .. });
    origins[0] == origins[1] || origins.contains(&Origin::Unknown) || !origins.iter().any(is_apart)
}

/// Whether different indices always name different elements.
pub fn is_one_to_one(buffer: Buffer) -> bool {
    let Some(strides) = buffer.layout else { return true };
    let mut dimensions: Vec<_> =
        strides.iter().zip(buffer.shape).filter(|(_, size)| **size != Some(1)).collect();
    dimensions.sort();
    // Each stride must step past all that the smaller ones reach.
    let mut reach = Some(0_u64);
    dimensions.into_iter().all(|(&stride, &size)| {
        let Some((stride, so_far)) = stride.map(|stride| stride as u64).zip(reach) else { return false };
        reach = size.map(|size| so_far + stride * size.saturating_sub(1));
        stride > so_far
    })
}
