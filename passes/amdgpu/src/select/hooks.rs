//! The Rust functions that the selection rules call.

use waveloom_core::meaning::Scalar;
use waveloom_core::{Body, Build, Type, Value};
use waveloom_dialects::machine::{self, Class, File};
use waveloom_dialects::{alu, arith, math};
use waveloom_gcn_isa::{Op as Row, ValueType};

use super::operands::Instruction;
use super::placement::{Place, halves, immediate, in_file, is_scalar, place, tuple};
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
fn root(selection: &Selection<'_>) -> Value {
    selection.source.result(selection.current.expect("a rule is running"), 0)
}

impl Externs for Selection<'_> {
    fn scalar(&self) -> impl Into<Scalar> {
        let operands = self.source.operands(self.current.expect("a rule is running"));
        !self.state.uniformity.is_divergent(root(self))
            && operands.iter().all(|&value| is_scalar(self.body(), self.part(value)))
    }

    fn folds(&self, x: Value) -> impl Into<Scalar> {
        let is_here = self.source.defining_block(x) == self.current.and_then(|op| self.source.block_of(op));
        // Work on the scalar unit is better left there than folded into a vector instruction.
        let is_same_unit =
            || is_scalar(self.body(), self.part(x)) != self.state.uniformity.is_divergent(root(self));
        self.source.has_one_use(x) && is_here && (self.source.ty(x).element().is_float() || is_same_unit())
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
        let body = self.body();
        let is_undefined = |&value: &Value| place(body, value) == Place::Undefined;
        let pair = body.defining_op(x).filter(|&op| body.opcode(op) == machine::COMBINE);
        if pair.is_some_and(|op| body.operands(op).iter().any(is_undefined)) {
            let [low, high] = halves(self, x).map(|half| self.freeze(half));
            return self.pair(low, high);
        }
        if is_undefined(&x) { immediate(self, 0) } else { x }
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

/// Arithmetic quiets a NaN, and changing the sign keeps it so.
fn is_quiet(body: &Body, mut value: Value) -> bool {
    for _ in 0..3 {
        let Some(op) = body.defining_op(value) else { break };
        match body.opcode(op) {
            arith::NEGF | math::ABSF => value = body.operands(op)[0],
            arith::CONSTANT => {
                return arith::as_scalar(body, value).and_then(Scalar::as_f64).is_some_and(|c| !c.is_nan());
            }
            arith::SELECT | arith::BITCAST | alu::FREEZE => break,
            opcode => return [arith::TAG, math::TAG, alu::TAG].contains(&opcode.dialect()),
        }
    }
    false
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
    let before = selection.state.signed.get(&x).copied().filter(|before| before.ty == ty).unwrap_or(plain);
    let after = Signed { negated: !clears && !before.negated, absolute: clears || before.absolute, ..before };
    selection.state.signed.insert(changed, after);
    changed
}
