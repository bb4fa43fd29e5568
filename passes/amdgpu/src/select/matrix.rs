//! Matrix multiply-adds. All their operands are in vector registers here; `regalloc` may move the sums.

use waveloom_core::{Build, Op, Result, Type, Value, bail};
use waveloom_dialects::amdgpu::Matrix;
use waveloom_dialects::machine::File;
use waveloom_gcn_isa::{ValueType, is_inline_constant};

use super::Selection;
use super::operands::Instruction;
use super::placement::{Place, immediate, place, tuple, words};

pub(super) fn multiply_add(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, chip) = (selection.source, selection.state.chip);
    let matrix = Matrix::from_bits(source.props(op));
    let shape = matrix.shape();
    let Some(row) = shape.op(chip) else {
        bail!(selection.loc, "{} has no matrix instruction for {matrix}", chip.name);
    };
    if source.operands(op).iter().copied().chain(source.results(op)).any(|it| source.ty(it) != Type::I32) {
        bail!(selection.loc, "in a DAG, 'amdgpu.mfma' takes and gives only 'i32' words");
    }
    let operands = selection.all_parts(source.operands(op));
    let (factors, sums) = operands.split_at(2 * shape.input_dwords());
    let (a, b) = factors.split_at(shape.input_dwords());
    let [a, b] = [a, b].map(|factor| tuple(selection, factor, File::Vector, 1));
    let c = match repeated_constant(selection, sums, shape.sum_dwords(), row.info().sources()[2].ty) {
        Some(bits) => immediate(selection, bits as i64),
        None => tuple(selection, sums, File::Vector, 1),
    };
    let instruction = Instruction::new(row, &[a, b, c]).with(matrix.modifiers());
    let result = instruction.value(selection);
    for (old, word) in source.results(op).zip(words(selection, result)) {
        selection.map(old, &[word]);
    }
    selection.state.has_matrices = true;
    Ok(())
}

/// The inline constant that every element, of so many words, is or may be taken to be.
fn repeated_constant(selection: &Selection<'_>, words: &[Value], size: usize, ty: ValueType) -> Option<u64> {
    let bits_of = |element: &[Value]| {
        element.iter().try_rfold(0, |bits, &word| match place(selection.body(), word) {
            Place::Constant(word) => Some(bits << 32 | u64::from(word as u32)),
            Place::Undefined => Some(bits << 32),
            _ => None,
        })
    };
    let first = bits_of(&words[..size]).filter(|&bits| is_inline_constant(bits, ty))?;
    words.chunks(size).all(|element| bits_of(element) == Some(first)).then_some(first)
}
