//! A target's own ops with effects, which join the chain as they are.

use waveloom_core::rewrite::{Match, Parts, Pattern, Types, require};
use waveloom_core::{Build, Node, Op, Result};
use waveloom_dialects::dag::CHAIN_TYPE;

use super::{Lowering, chains};
use crate::{Action, TypeAction};

pub(super) fn pattern<'a>() -> Pattern<Lowering<'a>> {
    Pattern::new("target-effect", &[], chain).when(is_effect)
}

fn is_effect(lowering: &Lowering<'_>, op: Op) -> Match {
    let (source, target) = (lowering.source, lowering.state.target);
    let takes_chain = target.action(source.opcode(op), CHAIN_TYPE, CHAIN_TYPE) == Action::Legal;
    require(takes_chain, "the target does not take it with a chain")?;
    let mut values = source.all_operands(op).chain(source.results(op));
    let is_legal = values.all(|value| target.type_action(source.ty(value)) == TypeAction::Legal);
    require(is_legal, "its types are not legal")
}

fn chain(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let source = lowering.source;
    let types: Types = [CHAIN_TYPE].into_iter().chain(source.result_types(op)).collect();
    let node = chains::effect(lowering, |lowering, chain| {
        let operands: Parts = [chain].into_iter().chain(lowering.all_parts(source.operands(op))).collect();
        lowering.emit(Node::new(source.opcode(op), &operands, &types).with_props(source.props(op)))
    });
    for (index, result) in source.results(op).enumerate() {
        lowering.map(result, &[lowering.body().result(node, 1 + index)]);
    }
    Ok(())
}
