//! The patterns that `lowering.loom` declares `extern`.

use waveloom::rewrite::{Lowering, Match, Rewriter, require};
use waveloom::{Body, Build, OpView, Result, Value};

use crate::tile::{self, MatmulOp, TileType};

waveloom::include_loom!("lowering");

/// The three tiles of `(a * b) * c`, if nothing else needs the first product.
fn factors(body: &Body, op: MatmulOp) -> Option<[Value; 3]> {
    let first = MatmulOp::cast(body, body.defining_op(op.lhs(body))?)?;
    body.has_one_use(op.lhs(body)).then(|| [first.lhs(body), first.rhs(body), op.rhs(body)])
}

fn is_cheaper_from_right(r: &Rewriter, op: MatmulOp) -> Match {
    let [a, b, c] = factors(r.body(), op).ok_or("it is no chain")?.map(|it| tile::shape(r.body(), it));
    require(b.rows * c.columns <= 32, "the other product would not fit in a tile")?;
    let from_right = b.rows * c.columns * (a.rows + b.columns);
    require(from_right < a.rows * b.columns * (b.rows + c.columns), "that costs no less")
}

fn reassociate(r: &mut Rewriter, op: MatmulOp) -> Result<()> {
    let [a, b, c] = factors(r.body(), op).expect("the pattern has matched");
    let shape = TileType { rows: tile::shape(r.body(), b).rows, ..tile::shape(r.body(), c) };
    let right = tile::matmul(r, b, c, shape.ty());
    let whole = tile::matmul(r, a, right, r.ty(op.result(r.body())));
    r.replace(op.0, &[whole]);
    Ok(())
}

/// A product is a sum of outer products. The rules convert the ops that this builds.
fn matmul(c: &mut Lowering, op: MatmulOp) -> Result<()> {
    let (lhs, rhs) = (c.original(op.lhs(c.source)), c.original(op.rhs(c.source)));
    let ty = c.source.ty(op.result(c.source));
    let mut sum = None;
    for k in 0..tile::shape(c.source, op.lhs(c.source)).columns {
        let (column, row) = (tile::column(c, lhs, ty, k), tile::row(c, rhs, ty, k));
        let product = tile::mul(c, column, row);
        sum = Some(sum.map_or(product, |sum| tile::add(c, sum, product)));
    }
    c.replace(sum.as_slice())
}
