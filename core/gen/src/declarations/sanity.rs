//! What the rest of the framework takes for granted of a declaration.

use waveloom_core::dialect::{Arity, FieldKind, OpDef, Traits, ValueDef};

use super::MAX_ENTRIES;

/// What is wrong with an op, if anything.
pub(super) fn fault(op: &OpDef) -> Option<&'static str> {
    let has = |traits| op.traits.intersects(traits);
    let has_attr = |name| op.attrs.iter().any(|attr| attr.name == name);
    let are_single = |values: &[ValueDef]| values.iter().all(|value| value.arity == Arity::One);
    let has_one_result = op.results.len() == 1 && are_single(&op.results);
    let holds_constant = op.fields.iter().any(|field| field.kind == FieldKind::Constant);
    let is_unit = op.regions.len() == 1
        && op.operands.len() + op.results.len() + op.fields.len() + op.successors.len() == 0
        && !has(Traits::VARIADIC_REGIONS | Traits::TERMINATOR | Traits::PURE);
    let has_lists = op.operands.iter().filter(|value| value.arity != Arity::One).count() > 1;
    let faults = [
        (has(Traits::UNREGISTERED), "a declared op cannot be 'unregistered'"),
        (has(Traits::SEGMENTED) != has_lists, "'segmented' follows from the operands"),
        (has(Traits::VARIADIC_REGIONS) && op.regions.is_empty(), "'variadic_regions' needs a region"),
        (
            has(Traits::VARIADIC_SUCCESSORS) && op.successors.is_empty(),
            "'variadic_successors' needs a successor",
        ),
        (
            op.regions.len().max(op.successors.len()) > MAX_ENTRIES,
            "the op has too many regions or successors",
        ),
        (
            !op.successors.is_empty() && !has(Traits::TERMINATOR),
            "an op with successors needs the trait 'terminator'",
        ),
        (
            has(Traits::TERMINATOR) && has(Traits::PURE),
            "a terminator cannot be 'pure', or it would be removed",
        ),
        (
            has(Traits::PURE) && has(Traits::READS_MEMORY | Traits::WRITES_MEMORY | Traits::ALLOCATES),
            "an op that touches memory cannot be 'pure'",
        ),
        (holds_constant && !has_one_result, "an op with a field of the kind 'constant' has one result"),
        (
            has(Traits::CONSTANT) && !(holds_constant && op.operands.is_empty()),
            "the trait 'constant' is for an op with a field of the kind 'constant', and no operands",
        ),
        (
            has(Traits::COMMUTATIVE) && !op.operands.get(..2).is_some_and(are_single),
            "a commutative op starts with two operands",
        ),
        (
            has(Traits::ISOLATED) && !is_unit,
            "an isolated op has one region, and no operands, results, fields or successors",
        ),
        (has(Traits::SYMBOL_TABLE) && !has(Traits::ISOLATED), "a symbol table needs the trait 'isolated'"),
        (
            has(Traits::FUNCTION)
                && !(op.traits.contains(Traits::ISOLATED | Traits::SYMBOL) && has_attr("function_type")),
            "a function needs the traits 'isolated' and 'symbol', and a 'function_type: attr<type>'",
        ),
    ];
    faults.into_iter().find_map(|(holds, fault)| holds.then_some(fault))
}
