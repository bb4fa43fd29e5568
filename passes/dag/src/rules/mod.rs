//! The rules that the DAG builder applies to each node, with the Rust functions that they call.

mod division;

use waveloom_core::meaning::Scalar;
use waveloom_core::{Build, Value};

use crate::Nodes;

pub mod combine {
    waveloom_core::include_loom!("combine");
}

pub mod expand {
    waveloom_core::include_loom!("expand");
}

pub mod approximate {
    waveloom_core::include_loom!("approximate");
}

impl approximate::Externs for Nodes<'_, '_> {
    fn flushes(&self) -> impl Into<Scalar> {
        self.flushes_f32()
    }
}

impl combine::Externs for Nodes<'_, '_> {
    fn possible(&self, x: Value) -> impl Into<Scalar> {
        let state = &self.0.state;
        Scalar::new(self.ty(x), state.recent_bits.possible(&state.known_bits, self.body(), x).into())
    }

    fn sign_bits(&self, x: Value) -> impl Into<Scalar> {
        Scalar::literal(self.known_bits().sign_bits(self.body(), x).into())
    }

    fn divide_unsigned(&mut self, x: Value, divisor: Value) -> Value {
        let spare = self
            .known_bits()
            .possible(self.body(), x)
            .leading_zeros()
            .saturating_sub(64 - self.ty(x).width().min(64));
        division::unsigned(self, x, divisor, spare)
    }

    fn divide_signed(&mut self, x: Value, divisor: Value) -> Value {
        division::signed(self, x, divisor)
    }
}
