//! How large a module is. Each candidate is smaller than the last that was kept, so the search ends.

use waveloom_core::transform::all_regions;
use waveloom_core::{Body, Context, Op, Traits, Unit};

use crate::reductions::is_jump;

/// Compared field by field, so a reduction may add to the later counts if it takes from an earlier one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    /// Those that have operands or effects.
    working_ops: usize,
    blocks: usize,
    /// The edges of branches.
    choices: usize,
    arguments: usize,
    /// The other ops, but for constants.
    leaves: usize,
    /// Of what is not a constant.
    uses: usize,
    constants: usize,
    attributes: usize,
    property_bits: usize,
}

pub fn is_constant(context: &Context, body: &Body, op: Op) -> bool {
    context.traits(body.opcode(op)).contains(Traits::CONSTANT)
}

impl Size {
    pub fn of(context: &Context, module: &Unit) -> Size {
        let mut size = Size::default();
        size.add(context, module);
        size
    }

    fn add(&mut self, context: &Context, Unit { body, attrs, .. }: &Unit) {
        self.attributes += attrs.iter().len();
        for &block in all_regions(body).flat_map(|region| body.blocks(region)) {
            self.blocks += 1;
            self.arguments += body.args(block).len();
        }
        for op in body.walk(Body::ROOT) {
            let is_pure = context.traits(body.opcode(op)).contains(Traits::PURE);
            let is_variable =
                |&value: &_| !body.defining_op(value).is_some_and(|it| is_constant(context, body, it));
            *match op {
                _ if is_constant(context, body, op) => &mut self.constants,
                _ if is_pure && body.operands(op).is_empty() => &mut self.leaves,
                _ => &mut self.working_ops,
            } += 1;
            self.choices += if is_jump(context, body.opcode(op)) { 0 } else { body.edges(op).len() };
            self.uses += body.all_operands(op).filter(is_variable).count();
            self.attributes += body.attrs(op).iter().len();
            self.property_bits += body.props(op).count_ones() as usize;
            body.unit(op).into_iter().for_each(|nested| self.add(context, nested));
        }
    }
}
