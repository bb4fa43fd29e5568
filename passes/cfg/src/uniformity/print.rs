//! `print-uniformity`: writes the analysis into the IR as attributes, so that printing the IR shows it.

use waveloom_core::analysis::Cycles;
use waveloom_core::pass::{OptionDef, OptionKind, PassContext, PassDef, Preserved};
use waveloom_core::{AttrData, Body, Context, Op, Unit};

use super::Uniformity;

/// On an op whose results, or on a branch whose choice, may differ between lanes.
const DIVERGENT: &str = "uniformity.divergent";
/// On a terminator: the positions of its own block's divergent arguments.
const DIVERGENT_ARGUMENTS: &str = "uniformity.divergent_arguments";
/// On the terminator of the header of a cycle that lanes may leave in different iterations.
const DIVERGENT_EXIT: &str = "uniformity.divergent_exit";

pub const PRINT_UNIFORMITY: PassDef = PassDef {
    name: "print-uniformity",
    summary: "Marks divergent values, branches and cycles with `uniformity.*` attributes",
    anchor: None,
    options: &[OptionDef {
        name: "among",
        summary: "The work-items that must agree",
        kind: OptionKind::Choice(&["wave", "group"]),
    }],
    create: |options| {
        let analyse =
            if options.choice("among") == "group" { Uniformity::across_group } else { Uniformity::new };
        Box::new(move |unit: &mut Unit, pass: &mut PassContext<'_>| {
            let uniformity = analyse(pass.context, unit, &pass.analysis::<Cycles>(unit));
            annotate(pass.context, &mut unit.body, &uniformity);
            Ok(Preserved::ControlFlow)
        })
    },
};

fn annotate(context: &Context, body: &mut Body, uniformity: &Uniformity) {
    for op in body.ops_in(Body::ROOT).collect::<Vec<Op>>() {
        let ended = body.block_of(op).filter(|_| body.next(op).is_none());
        if body.results(op).any(|result| uniformity.is_divergent(result))
            || ended.is_some_and(|block| uniformity.has_divergent_branch(block))
        {
            body.attrs_mut(op).set(context, DIVERGENT, AttrData::Unit);
        }
        let Some(block) = ended else { continue };
        let divergent = (0..).zip(body.args(block)).filter(|&(_, &arg)| uniformity.is_divergent(arg));
        let positions: Vec<u32> = divergent.map(|(position, _)| position).collect();
        if !positions.is_empty() {
            body.attrs_mut(op).set_ints(context, DIVERGENT_ARGUMENTS, positions);
        }
        if uniformity.has_divergent_exit(block) {
            body.attrs_mut(op).set(context, DIVERGENT_EXIT, AttrData::Unit);
        }
    }
}
