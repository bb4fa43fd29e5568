//! The everyday part of MLIR's `vector` dialect.

mod fold;
mod syntax;
mod verify;

use waveloom_core::dialect::Dialect;
use waveloom_core::{Body, Op, Value};

waveloom_core::include_loom!("vector");

pub fn dialect() -> Dialect {
    let mut dialect = declared();
    dialect.is_partial = true;
    let shaping = [BROADCAST, FROM_ELEMENTS, TO_ELEMENTS, SHUFFLE, TRANSPOSE, SHAPE_CAST, BITCAST];
    dialect
        .with_verifier(&shaping, verify::shapes)
        .with_verifier(&[CREATE_MASK, CONSTANT_MASK, REDUCTION, MULTI_REDUCTION], verify::shapes)
        .with_verifier(&[EXTRACT, INSERT], verify::position)
        .with_verifier(
            &[LOAD, STORE, MASKEDLOAD, MASKEDSTORE, GATHER, TRANSFER_READ, TRANSFER_WRITE],
            verify::access,
        )
        .with_interface(TO_ELEMENTS, syntax::TO_ELEMENTS)
        .with_interface(SHUFFLE, syntax::SHUFFLE)
        .with_interface(TRANSFER_READ, syntax::TRANSFER)
        .with_interface(TRANSFER_WRITE, syntax::TRANSFER)
        .with_interface(loom::Opcode::every(TAG), fold::PATTERNS)
}

/// What an op that reads or writes a vector works on.
pub struct Access<'a> {
    pub base: Value,
    pub indices: &'a [Value],
    /// What it reads or writes.
    pub vector: Value,
}

impl<'a> Access<'a> {
    /// For a load or a store of any kind, a gather or a transfer.
    pub fn of(body: &'a Body, op: Op) -> Access<'a> {
        let (operands, result) = (body.operands(op), || body.result(op, 0));
        let (base, indices, vector) = match body.opcode(op) {
            LOAD => (0, LoadOp(op).indices(body), result()),
            STORE => (1, StoreOp(op).indices(body), operands[0]),
            MASKEDLOAD => (0, MaskedloadOp(op).indices(body), result()),
            MASKEDSTORE => (0, MaskedstoreOp(op).indices(body), MaskedstoreOp(op).value_to_store(body)),
            GATHER => (0, GatherOp(op).offsets(body), result()),
            TRANSFER_READ => (0, TransferReadOp(op).indices(body), result()),
            _ => (1, TransferWriteOp(op).indices(body), operands[0]),
        };
        Access { base: operands[base], indices, vector }
    }
}
