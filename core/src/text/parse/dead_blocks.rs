//! MLIR lets an unreachable block use a value before its definition, even in a cycle. Passes could not follow such
//! uses to an end, so the verifier refuses them, and the parser drops the blocks.

use crate::transform::remove_unreachable_blocks_throughout;
use crate::verify::is_in_order;
use crate::{Context, Unit};

/// Removes a unit's unreachable blocks if only they have uses that are out of order.
#[cold]
pub(super) fn drop_if_disordered(context: &Context, unit: &mut Unit) {
    if !unit.body.has_branching_region() || is_in_order(context, unit) != Some(false) {
        return;
    }
    let mut pruned = unit.clone();
    remove_unreachable_blocks_throughout(context, &mut pruned.body);
    if is_in_order(context, &pruned) == Some(true) {
        *unit = pruned;
    }
}
