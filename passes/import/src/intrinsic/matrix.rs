//! `llvm.amdgcn.mfma.*`, whose names spell their shapes.

use waveloom_core::{Build, Node, Result, Type, Value, bail};
use waveloom_dialects::amdgpu::{self, Matrix};
use waveloom_dialects::gcn::isa::{Element, Field, Shape};

use crate::Reader;
use crate::instruction::Call;
use crate::lexer::Shown;

/// The shape that a name such as `llvm.amdgcn.mfma.f32.16x16x16f16` stands for.
pub(super) fn shape_named(name: &[u8]) -> Option<Shape> {
    use Element::*;
    let (sums, rest) = str::from_utf8(name.strip_prefix(b"llvm.amdgcn.mfma.")?).ok()?.split_once('.')?;
    let (sizes, inputs) = rest.split_at(rest.find(|it: char| it != 'x' && !it.is_ascii_digit())?);
    let inputs = match (sums, inputs) {
        ("f32", "f32") => [F32; 2],
        ("f64", "f64") => [F64; 2],
        ("f32", "f16") => [F16; 2],
        ("f32", "bf16.1k") => [Bf16; 2],
        ("i32", "i8" | ".i8") => [I8; 2],
        ("f32", ".fp8.fp8") => [Fp8; 2],
        ("f32", ".fp8.bf8") => [Fp8, Bf8],
        ("f32", ".bf8.fp8") => [Bf8, Fp8],
        ("f32", ".bf8.bf8") => [Bf8; 2],
        _ => return None,
    };
    let has_sizes = |shape: &Shape| {
        sizes.split('x').map(|size| size.parse().ok()).eq([shape.size, shape.size, shape.depth].map(Some))
    };
    Shape::all().map(|(_, shape)| shape).find(|shape| shape.inputs == inputs && has_sizes(shape))
}

pub(super) fn accepts(shape: Shape, inputs: &[Type], result: Type) -> bool {
    let fills = |ty: Type, dwords: usize| {
        (ty.element().is_int() || ty.element().is_float())
            && ty.width() as usize * ty.lanes() as usize == 32 * dwords
    };
    matches!(*inputs, [a, b, c, Type::I32, Type::I32, Type::I32]
        if a == b && fills(a, shape.input_dwords()) && c == result && fills(c, shape.result_dwords()))
}

impl Reader<'_> {
    pub(super) fn multiply_add(&mut self, shape: Shape, call: &Call<'_>, result: Type) -> Result<Value> {
        let mut controls = [0; 3];
        for (index, field) in [Field::Cbsz, Field::Abid, Field::Blgp].into_iter().enumerate() {
            let (value, limit) = (self.immediate(call, 3 + index)?, 1 << field.width());
            if value >= limit {
                bail!(call.loc, "the {} of '@{}' must be below {limit}", field.name(), Shown(call.callee));
            }
            controls[index] = value as u32;
        }
        let types = [result];
        let node = Node::new(amdgpu::MFMA, &call.arguments[..3], &types);
        Ok(self.out.value(node.with_props(Matrix::new(shape, controls))))
    }
}
