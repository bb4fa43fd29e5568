//! Cuts up the scalar loads that are too wide for a tiny budget, so that each part can be spilled before the next arrives.

use waveloom_core::rewrite::Parts;
use waveloom_core::{Body, Builder, Context, Op};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Class, Registers};
use waveloom_gcn_isa::{Field, Format, Modifiers};

use super::arguments::{LOADS, WORD_BYTES};

/// A load's result must stay clear of its base and its offset.
const FOR_ADDRESS: u32 = 3;

pub fn narrow(context: &Context, body: &mut Body, budget: u32) {
    let widest = budget.saturating_sub(FOR_ADDRESS).max(1).ilog2() as usize;
    let Some(too_wide @ [_, ..]) = LOADS.get(widest + 1..) else { return };
    let is_too_wide = |&op: &Op| gcn::row(body.opcode(op)).is_some_and(|row| too_wide.contains(&row));
    for load in body.ops_in(Body::ROOT).filter(is_too_wide).collect::<Vec<Op>>() {
        cut(&mut Builder::before(context, body, load), load, widest);
    }
}

/// `width` is the logarithm of each part's words.
fn cut(b: &mut Builder<'_>, load: Op, width: usize) -> Option<()> {
    let (old, modifiers) = (b.body.result(load, 0), Modifiers(b.body.props(load)));
    let whole = Registers::of(b.body.ty(old)).filter(|it| it.at.is_none())?;
    let first = modifiers.get(Field::Offset);
    let offsets = (0..whole.size).step_by(1 << width).map(|word| first + (word * WORD_BYTES) as i32);
    offsets.clone().next_back().filter(|last| Format::Smem.offset_range().contains(last))?;

    let (sources, ty) = (Parts::from_slice(b.body.operands(load)), Class::Scalar.sized(1 << width));
    let mut parts = Parts::new();
    for offset in offsets {
        let part = gcn::build(b, LOADS[width], &[ty], &sources, modifiers.with(Field::Offset, offset));
        parts.push(b.body.result(part, 0));
    }
    let new = machine::combine(b, &parts, whole.ty());
    b.body.replace_all_uses(old, new);
    b.body.erase(load);
    Some(())
}
