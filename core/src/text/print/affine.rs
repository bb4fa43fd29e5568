//! Writing affine maps, integer sets and strided layouts.

use super::attrs::Writer;
use crate::{AffineMap, AffineTerm, IntegerSet};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Atom,
}

/// With parentheses where MLIR puts them.
fn expression(terms: &[AffineTerm]) -> String {
    let mut stack: Vec<(String, Binding)> = Vec::new();
    for &term in terms {
        let mut operand = |least| match stack.pop().expect("an operator follows its operands") {
            (text, binding) if binding < least => format!("({text})"),
            (text, _) => text,
        };
        let mut binary = |word, binding| {
            let (left, right) = match binding {
                Binding::Sum => (Binding::Sum, Binding::Product),
                _ => (Binding::Atom, Binding::Atom),
            };
            let right = operand(right);
            (operand(left) + word + &right, binding)
        };
        let part = match term {
            AffineTerm::Constant(value) => (value.to_string(), Binding::Atom),
            AffineTerm::Dimension(index) => (format!("d{index}"), Binding::Atom),
            AffineTerm::Symbol(index) => (format!("s{index}"), Binding::Atom),
            AffineTerm::Add => binary(" + ", Binding::Sum),
            AffineTerm::Subtract => binary(" - ", Binding::Sum),
            AffineTerm::Multiply => binary(" * ", Binding::Product),
            AffineTerm::FloorDiv => binary(" floordiv ", Binding::Product),
            AffineTerm::CeilDiv => binary(" ceildiv ", Binding::Product),
            AffineTerm::Mod => binary(" mod ", Binding::Product),
            AffineTerm::Negate => (format!("-{}", operand(Binding::Atom)), Binding::Product),
        };
        stack.push(part);
    }
    stack.pop().map(|whole| whole.0).unwrap_or_default()
}

impl Writer<'_> {
    fn affine_inputs(&mut self, map: &AffineMap) {
        self.list("(", 0..map.dimensions, ")", |it, index| it.text(&format!("d{index}")));
        if map.symbols > 0 {
            self.list("[", 0..map.symbols, "]", |it, index| it.text(&format!("s{index}")));
        }
    }

    pub fn affine_map(&mut self, map: &AffineMap) {
        self.text("affine_map<");
        self.affine_inputs(map);
        self.list(" -> (", map.results.iter(), ")>", |it, terms| it.text(&expression(terms)));
    }

    pub fn integer_set(&mut self, IntegerSet { constraints, is_equality }: &IntegerSet) {
        self.text("affine_set<");
        self.affine_inputs(constraints);
        self.list(" : (", constraints.results.iter().zip(is_equality), ")>", |it, (terms, &is_equality)| {
            it.text(&expression(terms));
            it.text(if is_equality { " == 0" } else { " >= 0" });
        });
    }

    pub fn strided_layout(&mut self, strides: &[Option<i64>], offset: Option<i64>) {
        self.list("strided<[", strides.iter().copied(), "]", Self::size);
        if offset != Some(0) {
            self.list(", offset: ", [offset], "", Self::size);
        }
        self.text(">");
    }
}
