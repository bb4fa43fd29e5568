//! Matrix multiply-adds, which a DAG has on words.

use smallvec::smallvec;
use waveloom_core::rewrite::{Parts, Pattern, Types};
use waveloom_core::{Build, Node, Op, Result, Type};
use waveloom_dialects::amdgpu;

use super::Lowering;
use super::bits::{self, Piece, Pieces, word_widths};
use super::types::{Held, Layout};

pub(super) fn pattern<'a>() -> Pattern<Lowering<'a>> {
    Pattern::new("matrix", &[amdgpu::MFMA], multiply_add)
}

fn multiply_add(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let source = lowering.source;
    let mut pieces = Pieces::new();
    for &operand in source.operands(op) {
        let held = Held::of(lowering, operand)?;
        pieces.extend(bits::split(lowering, &held));
    }
    let total = pieces.iter().map(|piece| piece.width).sum();
    let words: Parts = bits::regroup(lowering, &pieces, word_widths(total));
    let types: Types =
        smallvec![Type::I32; amdgpu::Matrix::from_bits(source.props(op)).shape().result_dwords()];
    let node = lowering.emit(Node::new(amdgpu::MFMA, &words, &types).with_props(source.props(op)));

    let sums: Pieces = lowering.body().results(node).map(|word| Piece { word, width: 32 }).collect();
    let mut rest = &sums[..];
    for result in source.results(op) {
        let (layout, own);
        layout = Layout::of_value(lowering, result)?;
        (own, rest) = rest.split_at(layout.number.width() as usize * layout.lanes / 32);
        let parts = bits::join(lowering, layout, own);
        lowering.map(result, &parts);
    }
    Ok(())
}
