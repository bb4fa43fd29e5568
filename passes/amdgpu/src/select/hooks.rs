//! The Rust functions that the selection rules call.

use waveloom_core::meaning::Scalar;
use waveloom_core::{Body, Build, Type, Value};
use waveloom_dialects::machine::{self, Class, File};
use waveloom_dialects::{alu, arith, math};
use waveloom_gcn_isa::{Op as Row, ValueType, is_inline_constant};

use super::operands::Instruction;
use super::origins::holds_throughout;
use super::placement::{Place, halves, immediate, in_file, is_scalar, place, shared, tuple};
use super::{Selection, control, dwords};

waveloom_core::include_loom!("select");

/// A float as another with its sign changed: first cleared if `absolute`, then flipped if `negated`.
#[derive(Clone, Copy)]
pub(super) struct Signed {
    pub of: Value,
    pub ty: ValueType,
    pub negated: bool,
    pub absolute: bool,
}

/// The result of the node that is being selected.
#[inline]
fn root(selection: &Selection<'_>) -> Value {
    selection.source.result(selection.current.expect("a rule is running"), 0)
}

impl Externs for Selection<'_> {
    fn scalar(&self) -> impl Into<Scalar> {
        let operands = || self.source.operands(self.current.expect("a rule is running"));
        !self.state.uniformity.is_divergent(root(self))
            && operands().iter().all(|&value| is_scalar(self.body(), self.part(value)))
    }

    fn folds(&self, x: Value) -> impl Into<Scalar> {
        // Work on the scalar unit is better left there than folded into a vector instruction.
        let is_same_unit =
            || is_scalar(self.body(), self.part(x)) != self.state.uniformity.is_divergent(root(self));
        is_used_here_alone(self, x) && (self.source.ty(x).element().is_float() || is_same_unit())
    }

    fn joins(&self, inner: Value, other: Value) -> impl Into<Scalar> {
        let takes_bus = |&value: &Value| match place(self.body(), value) {
            Place::Constant(bits) => !is_inline_constant(bits as u64, ValueType::B32),
            from => from == Place::In(Class::Scalar),
        };
        self.source.defining_op(inner).filter(|_| is_used_here_alone(self, inner)).is_some_and(|op| {
            let operands = self.source.operands(op).iter().chain([&other]);
            let mut scalars = operands.map(|&operand| self.part(operand)).filter(takes_bus);
            scalars.next().is_none_or(|first| scalars.all(|value| value == first))
        })
    }

    fn fuses(&self, product: Value) -> impl Into<Scalar> {
        const MOST_USES: usize = 4;
        let source = self.source;
        let fuses = |op| {
            matches!(source.opcode(op), arith::ADDF | arith::SUBF)
                && arith::AddfProps::from_bits(source.props(op)).fastmath.contains(arith::FastMath::CONTRACT)
                && source.block_of(op) == source.defining_block(product)
        };
        source.users(product).enumerate().all(|(index, op)| index < MOST_USES && fuses(op))
    }

    fn is_scalar(&self, x: Value) -> impl Into<Scalar> {
        is_scalar(self.body(), self.part(x))
    }

    fn multiplies_fast(&self) -> impl Into<Scalar> {
        self.state.chip.latency(Row::VMadU64U32) == self.state.chip.latency(Row::VAddU32)
    }

    fn sign_bits(&self, x: Value) -> impl Into<Scalar> {
        Scalar::literal(self.state.known_bits.sign_bits(self.source, x).into())
    }

    fn any(&self, _: Value) -> impl Into<Scalar> {
        true
    }

    fn widen(&mut self, x: Value) -> Value {
        match place(self.body(), x) {
            Place::Constant(bits) if is_inline_constant(bits as u64, ValueType::B64) => x,
            _ => {
                let high = machine::undef(self, Class::Scalar.sized(1));
                self.pair(x, high)
            }
        }
    }

    fn quiet(&mut self, x: Value) -> Value {
        let ty = self.source.ty(root(self));
        let row = match ty {
            Type::F16 => Row::VMaxF16,
            Type::F32 => Row::VMaxF32,
            _ => Row::VMaxF64,
        };
        shared(self, (x, ty, 0), |selection| Instruction::new(row, &[x, x]).value(selection))
    }

    fn possible(&self, x: Value) -> impl Into<Scalar> {
        Scalar::new(self.source.ty(x), self.state.known_bits.possible(self.source, x).into())
    }

    fn is_quiet(&self, x: Value) -> impl Into<Scalar> {
        is_quiet(self.source, x)
    }

    fn pair(&mut self, low: Value, high: Value) -> Value {
        let is_uniform = is_scalar(self.body(), low) && is_scalar(self.body(), high);
        tuple(self, &[low, high], if is_uniform { File::Scalar } else { File::Vector }, 1)
    }

    fn low(&mut self, x: Value) -> Value {
        halves(self, x)[0]
    }

    fn high(&mut self, x: Value) -> Value {
        halves(self, x)[1]
    }

    fn flag(&mut self, condition: Value) -> Value {
        control::flag(self, condition)
    }

    fn freeze(&mut self, x: Value) -> Value {
        let result = root(self);
        super::freeze::freeze(self, x, result)
    }

    fn ballot(&mut self, condition: Value) -> Value {
        let active = Instruction::new(Row::SAndB64, &[condition, self.state.live_ins.exec()]).value(self);
        let ty = Class::Scalar.sized(dwords(Type::I64));
        self.body_mut().set_type(active, ty);
        active
    }

    fn first_lane(&mut self, x: Value) -> Value {
        in_file(self, x, File::Scalar, 1)
    }

    fn scalar_if_uniform(&mut self, x: Value) -> Value {
        if self.state.uniformity.is_divergent(root(self)) { x } else { self.first_lane(x) }
    }

    fn negate(&mut self, x: Value) -> Value {
        change_sign(self, x, false)
    }

    fn absolute(&mut self, x: Value) -> Value {
        change_sign(self, x, true)
    }
}

/// Arithmetic quiets a NaN, and changing the sign or passing it on keeps it so.
fn is_quiet(body: &Body, value: Value) -> bool {
    holds_throughout::<12>(body, value, |op, result| match body.opcode(op) {
        arith::NEGF | math::ABSF => Some(body.operands(op)),
        arith::SELECT => Some(&body.operands(op)[1..]),
        arith::CONSTANT => (!arith::as_scalar(body, result)?.as_f64()?.is_nan()).then_some(&[]),
        arith::BITCAST | alu::FREEZE => None,
        opcode => [arith::TAG, math::TAG, alu::TAG].contains(&opcode.dialect()).then_some(&[]),
    })
}

fn is_used_here_alone(selection: &Selection<'_>, x: Value) -> bool {
    let source = selection.source;
    source.has_one_use(x) && source.defining_block(x) == selection.current.and_then(|op| source.block_of(op))
}

/// Builds the bit operation, for the users that take no modifiers, and notes what the others may do instead.
fn change_sign(selection: &mut Selection<'_>, x: Value, clears: bool) -> Value {
    let (ty, sign) = match selection.source.ty(root(selection)) {
        Type::F16 => (ValueType::F16, 0x8000),
        Type::F32 => (ValueType::F32, i32::MIN.into()),
        _ => (ValueType::F64, i32::MIN.into()),
    };
    let row = match (place(selection.body(), x) == Place::In(Class::Vector), clears) {
        (true, true) => Row::VAndB32,
        (true, false) => Row::VXorB32,
        (false, true) => Row::SAndB32,
        (false, false) => Row::SXorB32,
    };
    let mask = immediate(selection, if clears { !sign } else { sign });
    let changed = if ty == ValueType::F64 {
        let [low, high] = halves(selection, x);
        let high = Instruction::new(row, &[mask, high]).value(selection);
        selection.pair(low, high)
    } else {
        Instruction::new(row, &[mask, x]).value(selection)
    };
    let plain = Signed { of: x, ty, negated: false, absolute: false };
    let before = selection.state.signed[x].filter(|before| before.ty == ty).unwrap_or(plain);
    let after = Signed { negated: !clears && !before.negated, absolute: clears || before.absolute, ..before };
    selection.state.signed[changed] = Some(after);
    changed
}
