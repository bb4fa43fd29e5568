//! MLIR's `cf` dialect.

use waveloom_core::dialect::{Dialect, Segments};
use waveloom_core::meaning::Scalar;
use waveloom_core::text::{CustomSyntax, ImpliedProperties};
use waveloom_core::transform::Branch;
use waveloom_core::{Attr, AttrData, Attributes, Body, Context, Edge, Op, Result, Type, TypeKind, bail};

use crate::cfg;

waveloom_core::include_loom!("cf");

/// The attribute that holds the value of each case of a switch. One with no cases has none.
pub const CASE_VALUES: &str = "case_values";
const CASE_SEGMENTS: &str = "case_operand_segments";

pub fn dialect() -> Dialect {
    declared()
        .with_interface(COND_BR, ImpliedProperties { names: &[Segments::PROPERTY], of: segments })
        .with_interface(
            SWITCH,
            ImpliedProperties { names: &[Segments::PROPERTY, CASE_SEGMENTS], of: segments },
        )
        .with_interface(BR, Branch::on_condition(BR))
        .with_interface(COND_BR, Branch::on_condition(BR))
        .with_interface(SWITCH, Branch { jump: BR, taken: taken_case })
        .with_interface(SWITCH, SWITCH_SYNTAX)
        .with_verifier(&[SWITCH], verify_switch)
}

/// What a switch on this type keeps in [`CASE_VALUES`], from the bits of one case or more.
pub fn case_values(context: &Context, ty: Type, cases: &[u128]) -> Attr {
    let count = if cases.iter().all(|&case| case == cases[0]) { 1 } else { cases.len() };
    context.attr(AttrData::Dense { ty: ty.vector(cases.len() as u32), bits: cases[..count].into() })
}

impl SwitchOp {
    /// The bits of each case, in the order of `case_destinations`.
    pub fn cases(self, context: &Context, body: &Body) -> Vec<u128> {
        match self.case_values(context, body).map(|attr| context.attr_data(attr)) {
            Some(AttrData::Dense { ty, bits }) => {
                bits.iter().copied().cycle().take(ty.lanes() as usize).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn taken_case(context: &Context, body: &Body, op: Op, flag: Scalar) -> usize {
    SwitchOp(op).cases(context, body).iter().position(|&case| case == flag.bits).map_or(0, |index| index + 1)
}

const SWITCH_SYNTAX: CustomSyntax = CustomSyntax {
    parse: |parser, op| {
        let (ty, cases) = cfg::syntax::parse_cases(parser, op)?;
        if !cases.is_empty() {
            op.attrs.insert(parser.context, CASE_VALUES, case_values(parser.context, ty, &cases));
        }
        parser.optional_attributes(op)
    },
    print: |printer, op| {
        cfg::syntax::print_cases(printer, op, SwitchOp(op).cases(printer.context, printer.body));
        printer.optional_attributes(op, &[CASE_VALUES]);
    },
};

/// How MLIR shares the operands out: the op's own, those of the first edge, and those of the rest.
fn segments(context: &Context, body: &Body, op: Op) -> Attributes {
    let (size, mut attrs) = (|&edge: &Edge| body.edge_args(edge).len() as u32, Attributes::default());
    if let [first, rest @ ..] = body.edges(op) {
        attrs.set_ints(context, Segments::PROPERTY, [1, size(first), rest.iter().map(size).sum()]);
        if body.opcode(op) == SWITCH {
            attrs.set_ints(context, CASE_SEGMENTS, rest.iter().map(size));
        }
    }
    attrs
}

fn verify_switch(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (view, loc) = (SwitchOp(op), body.loc(op));
    let flag = body.ty(view.flag(body));
    if flag.is_vector() || !matches!(flag.kind(), TypeKind::Int { .. }) {
        bail!(loc, "a switch needs an integer, not '{}'", context.display(flag));
    }
    let is_typed = |attr| matches!(*context.attr_data(attr), AttrData::Dense { ty, .. } if context.element_type(ty) == flag);
    if !view.case_values(context, body).is_none_or(is_typed)
        || view.cases(context, body).len() != view.case_destinations(body).len()
    {
        bail!(loc, "a switch needs one value of '{}' for each case", context.display(flag));
    }
    Ok(())
}
