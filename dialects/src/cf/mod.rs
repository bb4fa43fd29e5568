//! MLIR's `cf` dialect.

use waveloom_core::dialect::{Dialect, Segments};
use waveloom_core::meaning::Scalar;
use waveloom_core::rewrite::{CanonicalPattern, CanonicalPatterns, require};
use waveloom_core::text::{CustomSyntax, FitsCustomSyntax, ImpliedProperties};
use waveloom_core::transform::Branch;
use waveloom_core::{Attr, Attributes, Body, Build, Context, Edge, Op, Result, Type, TypeKind, bail};

use crate::{arith, cfg};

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
        .with_interface(SWITCH, FitsCustomSyntax(has_usual_cases))
        .with_interface(ASSERT, SURE_ASSERTION)
        .with_verifier(&[SWITCH], verify_switch)
}

/// What a switch on this type keeps in [`CASE_VALUES`], from the bits of one case or more.
pub fn case_values(context: &Context, ty: Type, cases: &[u128]) -> Attr {
    context.dense(context.vector_type(&[(cases.len() as u64, false)], ty), cases)
}

impl SwitchOp {
    /// The bits of each case, in the order of `case_destinations`.
    pub fn cases(self, context: &Context, body: &Body) -> Vec<u128> {
        let bits = self.case_values(context, body).and_then(|attr| context.dense_bits(attr));
        bits.unwrap_or_default().into_iter().cycle().take(self.case_destinations(body).len()).collect()
    }
}

fn taken_case(context: &Context, body: &Body, op: Op, flag: Scalar) -> usize {
    SwitchOp(op).cases(context, body).iter().position(|&case| case == flag.bits).map_or(0, |index| index + 1)
}

const SURE_ASSERTION: CanonicalPatterns = CanonicalPatterns(&[CanonicalPattern {
    name: "assertion-holds",
    matches: |it, op| {
        require(arith::as_scalar(it.body(), AssertOp(op).arg(it.body())) == Some(true.into()), "it may fail")
    },
    rewrite: |it, op| {
        it.erase(op);
        Ok(())
    },
}]);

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

/// The generic form may also have them in a tensor, or in several dimensions.
fn has_usual_cases(context: &Context, body: &Body, op: Op) -> bool {
    let (ty, cases) = (body.ty(body.operands(op)[0]), SwitchOp(op).cases(context, body));
    body.attrs(op).get(context, CASE_VALUES) == (!cases.is_empty()).then(|| case_values(context, ty, &cases))
}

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
    let count = view.case_destinations(body).len();
    let fits = |ty| context.element_type(ty) == flag && context.element_count(ty) == Some(count as u64);
    let values = view.case_values(context, body).map(|attr| context.attr_data(attr));
    if !values.is_none_or(|data| data.ty().is_some_and(fits)) || view.cases(context, body).len() != count {
        bail!(loc, "a switch needs one value of '{}' for each case", context.display(flag));
    }
    Ok(())
}
