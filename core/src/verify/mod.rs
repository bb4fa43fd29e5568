//! The verifier. Passes may assume all that it checks.
//!
//! It checks each op against its declaration, then the structure of blocks and regions, symbols and dominance. Only
//! then come the dialects' [`Verify`] interfaces, so those may look at any op of the unit.

mod declared;
mod order;
mod structure;

use self::declared::KnownTypes;
use crate::dialect::{Verify, VerifyUnit};
use crate::transform::all_regions;
use crate::{Body, Context, Op, Result, SymbolTable, Traits, Unit};

/// An interface: checks an op against the unit that holds it and the symbols that it can name.
pub struct VerifyInUnit(pub fn(&Surroundings<'_>, Op) -> Result<()>);

/// A unit, with what it can see.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub context: &'a Context,
    pub unit: &'a Unit,
    /// Those of the nearest symbol table, which may be the unit itself.
    pub symbols: &'a SymbolTable,
}

/// Verifies an outermost unit with everything inside it, and gives the first error.
pub fn verify(context: &Context, unit: &Unit) -> Result<()> {
    verify_nested(context, unit, &SymbolTable::default())
}

/// Verifies a unit whose parent has these symbols.
pub fn verify_nested(context: &Context, unit: &Unit, symbols: &SymbolTable) -> Result<()> {
    verify_unit(context, unit, symbols, &mut KnownTypes::default())
}

/// Checks only the types of an op that has as many operands and results as it declares.
pub fn verify_types(context: &Context, body: &Body, op: Op) -> Result<()> {
    declared::types(context, body, op, context.op_def(body.opcode(op)))
}

/// Whether a unit defines its own values before it uses them. `None` if its blocks are too broken to tell.
pub(crate) fn is_in_order(context: &Context, unit: &Unit) -> Option<bool> {
    all_regions(&unit.body).try_for_each(|region| structure::region(context, unit, region)).ok()?;
    Some(order::unit(context, unit).is_ok())
}

fn verify_unit(context: &Context, unit: &Unit, symbols: &SymbolTable, known: &mut KnownTypes) -> Result<()> {
    let own =
        context.traits(unit.opcode).contains(Traits::SYMBOL_TABLE).then(|| SymbolTable::of(context, unit));
    let own = own.transpose()?;
    let (around, body) =
        (Surroundings { context, unit, symbols: own.as_ref().unwrap_or(symbols) }, &unit.body);

    declared::unit(context, unit)?;
    structure::region(context, unit, Body::ROOT)?;
    for op in body.walk(Body::ROOT).filter(|&op| body.unit(op).is_none()) {
        declared::op(&around, op, known)?;
        body.regions(op).iter().try_for_each(|&region| structure::region(context, unit, region))?;
    }
    order::unit(context, unit)?;

    for op in body.walk(Body::ROOT) {
        if let Some(nested) = body.unit(op) {
            let unknown = is_in_unregistered(context, body, op).then(SymbolTable::unknown);
            verify_unit(context, nested, unknown.as_ref().unwrap_or(around.symbols), known)?;
        }
        if let Some(Verify(verify)) = context.interface(body.opcode(op)) {
            verify(context, body, op)?;
        }
        if let Some(VerifyInUnit(verify)) = context.interface(body.opcode(op)) {
            verify(&around, op)?;
        }
    }
    context.interface(unit.opcode).map_or(Ok(()), |VerifyUnit(verify)| verify(context, unit))
}

/// Whether an op stands directly in one that no dialect declares, which may be a module of some kind.
fn is_in_unregistered(context: &Context, body: &Body, op: Op) -> bool {
    body.parent_of(op)
        .is_some_and(|parent| context.traits(body.opcode(parent)).contains(Traits::UNREGISTERED))
}

/// Fails unless two lists of types agree. `what` and `whose` complete "what are (..), but whose are (..)".
pub fn same_types(
    context: &Context,
    loc: crate::Loc,
    (what, actual): (&str, impl Iterator<Item = crate::Type> + Clone),
    (whose, wanted): (&str, impl Iterator<Item = crate::Type> + Clone),
) -> Result<()> {
    if actual.clone().eq(wanted.clone()) {
        return Ok(());
    }
    let display = |ty| context.display(ty);
    let (actual, wanted): (Vec<_>, Vec<_>) = (actual.map(display).collect(), wanted.map(display).collect());
    crate::bail!(loc, "{what} are ({}), but {whose} are ({})", actual.join(", "), wanted.join(", "))
}
