//! Where divergence starts.

use waveloom_core::{Body, Context, Op, Traits, Unit, Value};
use waveloom_dialects::cfg::{self, Space};
use waveloom_dialects::dag;

use super::spread::Spread;

pub(super) struct Sources<'a> {
    context: &'a Context,
    body: &'a Body,
    group_size: &'a [u64],
    is_kernel: bool,
}

impl<'a> Sources<'a> {
    pub fn of(context: &'a Context, unit: &'a Unit) -> Sources<'a> {
        Sources {
            context,
            body: &unit.body,
            group_size: unit.attrs.ints(context, cfg::attrs::GROUP_SIZE).unwrap_or(&[]),
            is_kernel: unit.attrs.has(context, cfg::attrs::KERNEL),
        }
    }

    /// Marks the sources, with those that the closures add.
    pub fn seed(
        &self,
        spread: &mut Spread<'_>,
        is_source: impl Fn(&Body, Op) -> bool,
        is_source_argument: impl Fn(&Body, Value) -> bool,
    ) {
        let body = self.body;
        for (index, &block) in body.blocks(Body::ROOT).iter().enumerate() {
            let are_from_callers = index == 0 && !self.is_kernel;
            for &arg in
                body.args(block).iter().filter(|&&arg| are_from_callers || is_source_argument(body, arg))
            {
                spread.mark_value(arg);
            }
            for op in body.ops(block) {
                if self.is_source(op) || is_source(body, op) {
                    spread.mark_results(op);
                }
                if !body.is_plain(op) {
                    self.seed_regions(spread, op);
                }
            }
        }
    }

    /// Control flow within an op is not followed, so all that it defines counts as divergent.
    fn seed_regions(&self, spread: &mut Spread<'_>, op: Op) {
        let body = self.body;
        let inside = body.regions(op).iter().flat_map(|&region| body.walk(region));
        for op in inside.chain((!body.regions(op).is_empty()).then_some(op)) {
            spread.mark_results(op);
            for &block in body.regions(op).iter().flat_map(|&region| body.blocks(region)) {
                body.args(block).iter().for_each(|&arg| spread.mark_value(arg));
            }
        }
    }

    #[inline]
    fn is_source(&self, op: Op) -> bool {
        let body = self.body;
        let may_be_private = |space| matches!(space, Space::Private | Space::Flat);
        match body.opcode(op) {
            cfg::LOCAL_ID => self.group_size.get(cfg::LocalIdOp(op).axis(body) as usize) != Some(&1),
            cfg::LOAD => {
                let space = Space::of(body.ty(body.operands(op)[0]));
                space.is_none_or(may_be_private)
            }
            dag::LOAD => {
                let access = dag::Access::from_bits(body.props(op));
                may_be_private(access.space)
            }
            opcode => self.context.traits(opcode).intersects(Traits::DIVERGENT | Traits::UNREGISTERED),
        }
    }
}

/// Whether an op gives the same result wherever and whenever it runs, even after it has been lowered.
#[inline]
pub(crate) fn is_constant(context: &Context, body: &Body, op: Op) -> bool {
    let opcode = body.opcode(op);
    matches!(opcode, cfg::UNDEF | cfg::POISON) || context.traits(opcode).contains(Traits::CONSTANT)
}
