//! Tells the branches that test for the edge of a grid from those that often part the lanes of a wave.

use smallvec::SmallVec;
use waveloom_core::analysis::Cycles;
use waveloom_core::{Definition, Traits, Type, Value};
use waveloom_dialects::{arith, cfg};

use super::kinds::Kinds;

/// The most values to look at.
const MOST_VALUES: usize = 96;

/// Whether these conditions depend on a work-item's place in the whole grid, and not on its data or on the lowest
/// bits of a number. Then neighbouring lanes mostly agree, and few waves run both arms.
pub(super) fn is_boundary_test(
    kinds: &Kinds<'_>,
    cycles: &Cycles,
    conditions: impl Iterator<Item = Value>,
) -> bool {
    let body = kinds.body;
    let mut seen: SmallVec<[Value; MOST_VALUES]> = conditions.collect();
    let (mut next, mut has_group_id, mut varies) = (0, false, false);
    let is_small = |value: Value| {
        let constant = body.defining_op(value).filter(|&op| body.opcode(op) == arith::CONSTANT);
        body.ty(value) != Type::I1 && body.ty(value).is_int() && constant.is_some_and(|op| body.props(op) < 8)
    };
    while let Some(&value) = seen.get(next) {
        next += 1;
        let sources: SmallVec<[Value; 4]> = match body.def(value) {
            Definition::Result(op, _) => {
                let (opcode, operands) = (body.opcode(op), body.operands(op));
                let takes_low_bits =
                    matches!(opcode, arith::ANDI | arith::REMUI | arith::REMSI) && is_small(operands[1]);
                let is_data = !kinds.context.traits(opcode).contains(Traits::PURE);
                varies |= kinds.uniformity.is_divergent(value) && (takes_low_bits || is_data);
                has_group_id |= opcode == cfg::GROUP_ID;
                if is_data { SmallVec::new() } else { operands.into() }
            }
            Definition::Argument(block, _) if body.incoming(block).len() > MOST_VALUES => return false,
            Definition::Argument(block, place) => {
                // Where lanes meet within a loop, they bring the results of having parted.
                varies |= kinds.uniformity.is_divergent(value)
                    && cycles.headed_by(block).is_none()
                    && cycles.innermost(block).is_some();
                body.incoming(block).iter().map(|&edge| body.edge_args(edge)[place]).collect()
            }
        };
        for source in sources {
            if !seen.contains(&source) {
                seen.push(source);
            }
        }
        // What was found so far depends on the order of a block's edges, so it does not count.
        if seen.len() > MOST_VALUES {
            return false;
        }
    }
    has_group_id && !varies
}
