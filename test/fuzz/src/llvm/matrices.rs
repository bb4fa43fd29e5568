//! Matrix instructions, which need all the lanes of a wave.

use waveloom::dialects::gcn::isa::{Element, Shape};

use super::frame::local_id;
use super::pool::Spread;
use super::writer::Value;
use super::{Company, Generator};
use crate::dice::Dice;
use crate::types::{F32, I32, I64, Type};

/// The name of the intrinsic, and the types of a factor and of the sum.
fn signature(shape: Shape) -> (String, Type, Type) {
    let vector = |ty: Type, length: u32| Type { length: (length > 1).then_some(length), ..ty };
    let eight_bits = |element| if element == Element::Fp8 { "fp8" } else { "bf8" };
    let (inputs, factor, sum) = match shape.inputs {
        [Element::F32, _] => ("f32".into(), F32, F32),
        [Element::F64, _] => ("f64".into(), Type::float(64), Type::float(64)),
        [Element::F16, _] => ("f16".into(), vector(Type::float(16), 4), F32),
        [Element::Bf16, _] => ("bf16.1k".into(), vector(Type::int(16), 4), F32),
        [Element::I8, _] if shape.input_dwords() == 1 => ("i8".into(), I32, I32),
        [Element::I8, _] => (".i8".into(), I64, I32),
        [a, b] => (format!(".{}.{}", eight_bits(a), eight_bits(b)), I64, F32),
    };
    let (Shape { size, depth, .. }, length) = (shape, shape.result_dwords() as u32 * 32 / sum.width());
    (format!("amdgcn.mfma.{}.{size}x{size}x{depth}{inputs}", sum.suffix()), factor, vector(sum, length))
}

impl Generator {
    pub(super) fn matrix(&mut self) {
        let chip = self.plan.target.chip();
        let mut shapes: Vec<_> = Shape::all().map(|(_, shape)| shape).collect();
        // The large ones take long to run.
        let most_dwords = self.pick(&[4, 4, 4, 4, 8, 16, 32]);
        shapes
            .retain(|it| chip.is_some_and(|chip| it.op(chip).is_some()) && it.result_dwords() <= most_dwords);
        let is_full = self.company == Company::Group && self.plan.geometry.group_size().is_multiple_of(64);
        let Some(shape) = self.rng.choice(shapes).filter(|_| is_full) else { return self.float() };
        self.frame.ample_vgprs = self.frame.ample_vgprs.max(2 * shape.result_dwords() as u32 + 24);
        self.spread = Spread::Divergent;
        if !self.one_in(4) {
            return self.multiply_add(shape);
        }
        // Whole waves take this branch, though the compiler may not know it.
        let (bit, other) = (
            self.out.with_number("and", &local_id(), 64),
            self.with_spread(Spread::Uniform, |this| this.below(I32, 4)),
        );
        let condition = self.out.compare("ult", &bit, &other);
        self.when(&condition, |this| this.multiply_add(shape));
    }

    fn multiply_add(&mut self, shape: Shape) {
        let ((name, factor, ty), zero) = (signature(shape), Value::int(I32, 0));
        let mut sum = if self.one_in(4) { Value::splat(ty, 0) } else { self.variable(ty) };
        for _ in 0..self.pick(&[1, 1, 2]) {
            let [a, b] = self.operands(factor);
            sum = self.out.overloaded(ty, &name, &[], &[&a, &b, &sum, &zero, &zero, &zero]);
        }
        self.offer(sum);
    }
}
