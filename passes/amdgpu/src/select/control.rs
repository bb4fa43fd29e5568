//! Branches, and the flag that uniform branches and selects read.

use waveloom_core::{Build, Node, Op, Result, Value, bail};
use waveloom_dialects::machine::{self, Class, File};
use waveloom_dialects::{cfg, dag, gcn};
use waveloom_gcn_isa::Op as Row;

use super::Selection;
use super::operands::Instruction;
use super::placement::{Place, immediate, in_file, place};

pub(super) fn terminator(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    // The arguments are made first, so that nothing stands between the flag and its branch.
    selection.with_edges_of(op, |selection| branch(selection, op)).map(drop)
}

fn branch(selection: &mut Selection<'_>, op: Op) -> Result<Op> {
    let source = selection.source;
    let (opcode, condition) = match (source.opcode(op), source.operands(op)) {
        (cfg::BR, _) => (machine::BR, None),
        (cfg::COND_BR, &[condition]) if cfg::CondBrOp(op).divergent(source) => (
            machine::DIVERGENT_BR,
            Some(in_file(selection, selection.part(condition), File::Scalar, gcn::MASK_SIZE)),
        ),
        (cfg::COND_BR, &[condition]) => (dag::COND_BR, Some(flag(selection, selection.part(condition)))),
        (_, []) => (machine::RETURN, None),
        _ => bail!(selection.loc, "a kernel returns no value"),
    };
    Ok(selection.emit(Node::new(opcode, condition.as_slice(), &[])))
}

/// Glue from an instruction that sets the flag to a boolean, which all active lanes agree on.
pub(super) fn flag(selection: &mut Selection<'_>, condition: Value) -> Value {
    let body = selection.body();
    let test = if let Some(compare) = comparison_of(selection, condition) {
        Instruction::new(
            gcn::row(body.opcode(compare)).expect("glue comes from an instruction"),
            body.operands(compare),
        )
    } else if place(body, condition) == Place::In(Class::Mask) {
        Instruction::new(Row::SAndB64, &[condition, selection.state.live_ins.exec()])
    } else if let Some((row, op)) = logic_of(selection, condition) {
        Instruction::new(row, body.operands(op))
    } else {
        Instruction::new(Row::SCmpLgU64, &[condition, immediate(selection, 0)])
    };
    test.token(selection, dag::GLUE_TYPE).1
}

/// The logic that has just made a uniform boolean. It sets the flag too, so it is repeated in place of a test.
fn logic_of(selection: &Selection<'_>, condition: Value) -> Option<(Row, Op)> {
    let body = selection.body();
    let op =
        body.defining_op(condition).filter(|&op| body.block_of(op) == Some(selection.current_block()))?;
    let row = gcn::row(body.opcode(op))?;
    matches!(
        row,
        Row::SAndB64
            | Row::SOrB64
            | Row::SXorB64
            | Row::SAndn2B64
            | Row::SOrn2B64
            | Row::SNandB64
            | Row::SNorB64
            | Row::SNotB64
    )
    .then_some((row, op))
}

/// The scalar comparison that a boolean was made from.
fn comparison_of(selection: &Selection<'_>, condition: Value) -> Option<Op> {
    let body = selection.body();
    let select =
        body.defining_op(condition).filter(|&op| body.opcode(op) == gcn::opcode(Row::SCselectB64))?;
    let &[if_set, if_clear, glue] = body.operands(select) else { return None };
    let is_boolean =
        place(body, if_set) == Place::Constant(-1) && place(body, if_clear) == Place::Constant(0);
    body.defining_op(glue).filter(|&compare| is_boolean && body.results(compare).len() == 1)
}

/// A lane mask that all active lanes agree on, with all of its bits equal.
pub(super) fn uniform_boolean(selection: &mut Selection<'_>, mask: Value) -> Value {
    let operands = [immediate(selection, -1), immediate(selection, 0), flag(selection, mask)];
    Instruction::new(Row::SCselectB64, &operands).value(selection)
}
