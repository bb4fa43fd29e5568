//! The properties of `amdgpu.mfma`, in the terms of the instruction table.

use std::fmt;

use waveloom_core::{Body, Context, Op, Result, Value, bail};
use waveloom_gcn_isa::{self as isa, Field, Modifiers, Shape};

use super::{Element, Matrix};

/// In the order of both enums.
const ELEMENTS: [(Element, isa::Element, &str); 7] = [
    (Element::F32, isa::Element::F32, "f32"),
    (Element::F64, isa::Element::F64, "f64"),
    (Element::F16, isa::Element::F16, "f16"),
    (Element::Bf16, isa::Element::Bf16, "bf16"),
    (Element::I8, isa::Element::I8, "i8"),
    (Element::Fp8, isa::Element::Fp8, "fp8"),
    (Element::Bf8, isa::Element::Bf8, "bf8"),
];

impl Matrix {
    /// `cbsz`, `abid` and `blgp` must fit their fields.
    pub fn new(shape: Shape, [cbsz, abid, blgp]: [u32; 3]) -> Matrix {
        let [size, depth, blocks] = [shape.size, shape.depth, shape.blocks].map(u32::from);
        let [a, b] = shape.inputs.map(|input| ELEMENTS[input as usize].0);
        Matrix { size, depth, blocks, a, b, cbsz, abid, blgp }
    }

    pub fn shape(self) -> Shape {
        let inputs = [self.a, self.b].map(|input| ELEMENTS[input as usize].1);
        Shape { size: self.size as u8, depth: self.depth as u8, blocks: self.blocks as u8, inputs }
    }

    pub fn modifiers(self) -> Modifiers {
        let fields = [(Field::Cbsz, self.cbsz), (Field::Abid, self.abid), (Field::Blgp, self.blgp)];
        fields.into_iter().fold(Modifiers::NONE, |all, (field, value)| all.with(field, value as i32))
    }
}

impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([a, b], Matrix { size, depth, blocks, .. }) =
            ([self.a, self.b].map(|it| ELEMENTS[it as usize].2), self);
        write!(f, "{size}x{size}x{depth} products of {a} and {b}, {blocks} at a time")
    }
}

pub(super) fn verify(_: &Context, body: &Body, op: Op) -> Result<()> {
    let (matrix, loc) = (Matrix::from_bits(body.props(op)), body.loc(op));
    let shape = matrix.shape();
    if Shape::all().all(|(_, known)| known != shape) {
        bail!(loc, "no chip has a matrix instruction for {matrix}");
    }
    let add_dwords = |total: usize, value: Value| {
        let bits = body.ty(value).width() as usize * body.ty(value).lanes() as usize;
        (bits > 0 && bits.is_multiple_of(32)).then_some(total + bits / 32)
    };
    let (takes, gives) = (2 * shape.input_dwords() + shape.result_dwords(), shape.result_dwords());
    if body.operands(op).iter().copied().try_fold(0, add_dwords) != Some(takes)
        || body.results(op).try_fold(0, add_dwords) != Some(gives)
    {
        bail!(loc, "this 'amdgpu.mfma' takes {takes} words and gives {gives}, in values of whole words");
    }
    Ok(())
}
