//! Tells the branches that test for the edge of a grid from those that often part the lanes of a wave.

use smallvec::SmallVec;
use waveloom_core::{Block, Body, Definition, Traits, Type, Value};
use waveloom_dialects::{arith, cfg};

use super::kinds::Kinds;

/// The most values to look at, and the most edges into a block.
const MOST_VALUES: usize = 128;
const MOST_EDGES: usize = 8;

/// Whether these conditions depend on a work-item's place in the whole grid, and not on its data or on the lowest
/// bits of a number. Then neighbouring lanes mostly agree, and few waves run both arms.
pub(crate) fn is_boundary_test(kinds: &Kinds<'_>, conditions: impl Iterator<Item = Value>) -> bool {
    let body = kinds.body;
    let is_small = |value: Value| {
        body.ty(value) != Type::I1
            && body
                .defining_op(value)
                .is_some_and(|op| body.opcode(op) == arith::CONSTANT && body.props(op) < 8)
    };
    let mut seen: SmallVec<[Value; MOST_VALUES]> = conditions.collect();
    let (mut next, mut has_group_id) = (0, false);
    while let Some(&value) = seen.get(next) {
        next += 1;
        let is_divergent = kinds.uniformity.is_divergent(value);
        let mut sources = SmallVec::<[Value; 8]>::new();
        match body.def(value) {
            Definition::Result(op, _) => {
                let (opcode, operands) = (body.opcode(op), body.operands(op));
                let takes_low_bits =
                    matches!(opcode, arith::ANDI | arith::REMUI | arith::REMSI) && is_small(operands[1]);
                let is_data = !kinds.context.traits(opcode).contains(Traits::PURE);
                if is_divergent && (takes_low_bits || is_data) {
                    return false;
                }
                has_group_id |= opcode == cfg::GROUP_ID;
                sources.extend_from_slice(if is_data { &[] } else { operands });
            }
            Definition::Argument(block, _) if body.incoming(block).len() > MOST_EDGES => return false,
            Definition::Argument(block, place) => {
                sources.extend(body.incoming(block).iter().map(|&edge| body.edge_args(edge)[place]));
                // Which value a lane brings depends on the branches that led it here.
                for source in body.predecessors(block).filter(|_| is_divergent) {
                    let is_near =
                        condition(body, source).is_none() && body.incoming(source).len() <= MOST_EDGES;
                    let deciding = body.predecessors(source).take_while(|_| is_near).chain([source]);
                    sources.extend(deciding.filter_map(|block| condition(body, block)));
                }
            }
        }
        for source in sources {
            if !seen.contains(&source) {
                seen.push(source);
            }
        }
        if seen.len() > MOST_VALUES {
            return false;
        }
    }
    has_group_id
}

/// What a block branches on.
pub(super) fn condition(body: &Body, block: Block) -> Option<Value> {
    body.last_op(block)
        .filter(|&op| body.edges(op).len() > 1)
        .and_then(|op| body.operands(op).first().copied())
}
