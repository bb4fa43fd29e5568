//! What `tile.loom` cannot say.

use waveloom::dialect::Dialect;
use waveloom::dialects::kernel::Buffer;
use waveloom::{Body, Context, Op, Result, Type, Value, bail};

waveloom::include_loom!("tile");

/// An interface: how many floating-point operations an op stands for.
pub struct Flops(pub fn(&Body, Op) -> u32);

pub fn dialect() -> Dialect {
    declared()
        .with_verifier(&[LOAD, STORE], verify_buffer)
        .with_interface(ADD, Flops(elements))
        .with_interface(MUL, Flops(elements))
        .with_interface(SQUARE, Flops(elements))
        .with_interface(MATMUL, Flops(matmul_flops))
}

pub fn shape(body: &Body, tile: Value) -> TileType {
    TileType::of(body.ty(tile)).expect("the verifier has seen that it is a tile")
}

fn elements(body: &Body, op: Op) -> u32 {
    let TileType { rows, columns } = shape(body, body.result(op, 0));
    rows * columns
}

fn matmul_flops(body: &Body, op: Op) -> u32 {
    elements(body, op) * (2 * shape(body, MatmulOp(op).lhs(body)).columns - 1)
}

fn verify_buffer(context: &Context, body: &Body, op: Op) -> Result<()> {
    let buffer = body.operands(op).last().map(|&buffer| Buffer::of(context, body.ty(buffer)));
    if !matches!(buffer, Some(Ok(Buffer { shape: [_], layout: None, element: Type::F32, .. }))) {
        bail!(body.loc(op), "tiles are kept in a memref of f32 with one dimension");
    }
    Ok(())
}
