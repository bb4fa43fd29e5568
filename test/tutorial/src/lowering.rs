//! The patterns that `lowering.loom` declares `extern`.

use waveloom::Result;
use waveloom::rewrite::Lowering;

use crate::tile::{self, MatmulOp};

waveloom::include_loom!("lowering");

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
