//! What the kinds of reduction compute.

use waveloom_core::meaning::Scalar;
use waveloom_core::{Build, Node, Opcode, Type, Value};

use super::Combine;
use crate::arith;

impl Combine {
    /// The op that joins two values.
    pub fn opcode(self) -> Opcode {
        match self {
            Combine::Add => arith::ADDI,
            Combine::Mul => arith::MULI,
            Combine::And => arith::ANDI,
            Combine::Or => arith::ORI,
            Combine::Xor => arith::XORI,
            Combine::Smin => arith::MINSI,
            Combine::Smax => arith::MAXSI,
            Combine::Umin => arith::MINUI,
            Combine::Umax => arith::MAXUI,
            Combine::Fadd => arith::ADDF,
            Combine::Fmul => arith::MULF,
            Combine::Fmin => arith::MINNUMF,
            Combine::Fmax => arith::MAXNUMF,
            Combine::Fminimum => arith::MINIMUMF,
            Combine::Fmaximum => arith::MAXIMUMF,
        }
    }

    /// Builds that op.
    pub fn join(self, b: &mut impl Build, first: Value, second: Value) -> Value {
        b.value(Node::new(self.opcode(), &[first, second], &[b.ty(first)]))
    }

    pub fn takes_floats(self) -> bool {
        use Combine::*;
        matches!(self, Fadd | Fmul | Fmin | Fmax | Fminimum | Fmaximum)
    }

    /// What an exclusive scan gives where there is nothing to join.
    pub fn identity(self, ty: Type) -> Scalar {
        let sign = 1 << (ty.width() - 1);
        match self {
            Combine::Add | Combine::Or | Combine::Xor | Combine::Umax | Combine::Fadd => Scalar::new(ty, 0),
            Combine::Mul => Scalar::new(ty, 1),
            Combine::And | Combine::Umin => Scalar::new(ty, u128::MAX),
            Combine::Smin => Scalar::new(ty, sign - 1),
            Combine::Smax => Scalar::new(ty, sign),
            Combine::Fmul => Scalar::from_f64(ty, 1.0),
            Combine::Fmin | Combine::Fminimum => Scalar::from_f64(ty, f64::INFINITY),
            Combine::Fmax | Combine::Fmaximum => Scalar::from_f64(ty, f64::NEG_INFINITY),
        }
    }
}
