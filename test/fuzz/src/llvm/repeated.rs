//! A row of branches, at any depth, whose conditions repeat, invert, imply or share half of one another.

use super::Generator;
use super::pool::Spread;
use super::writer::Value;
use crate::dice::Dice;
use crate::types::{BOOL, I32};

/// What the branches of a row test.
#[derive(Clone)]
pub struct Theme {
    /// A small number, and a comparison of it.
    number: Value,
    condition: Value,
    spread: Spread,
    /// The one way in which all conditions derive from it, or any.
    variation: Option<u8>,
}

const VARIATIONS: u8 = 5;

impl Generator {
    pub(super) fn repeated_branches(&mut self) {
        let (spread, any) = (self.spread, self.variable(I32));
        let number = self.out.with_number("and", &any, 7);
        let condition = if self.one_in(3) { self.condition(BOOL) } else { self.small_comparison(&number) };
        let variation = self.one_in(2).then(|| self.rng.u8(..VARIATIONS));
        self.theme = Some(Theme { number, condition, spread, variation });
        for _ in 0..self.rng.u32(2..10) {
            self.spread = if self.one_in(3) { spread.max(self.any_spread()) } else { spread };
            self.control();
        }
        self.theme = None;
    }

    fn small_comparison(&mut self, number: &Value) -> Value {
        let (predicate, bound) =
            (self.word("eq ne ult ule ugt uge slt sle sgt sge"), Value::int(I32, self.rng.i64(-1..9)));
        let (left, right) = if self.one_in(4) { (&bound, number) } else { (number, &bound) };
        self.out.compare(predicate, left, right)
    }

    /// A branch's condition that differs between work-items no more than `spread` allows.
    pub(super) fn branch_condition(&mut self, spread: Spread) -> Value {
        let Some(theme) = self.theme.clone().filter(|theme| theme.spread <= spread && !self.one_in(8)) else {
            return self.condition(BOOL);
        };
        match theme.variation.unwrap_or_else(|| self.rng.u8(..VARIATIONS)) {
            0 => theme.condition,
            1 if self.one_in(2) => self.out.with_number("xor", &theme.condition, 1),
            1 | 2 => self.small_comparison(&theme.number),
            3 => {
                let other = self.variable(BOOL);
                self.out.select(&other, &theme.condition, &Value::int(BOOL, 0))
            }
            _ if self.one_in(3) => self.formula(&theme),
            _ => {
                let (other, op) = (self.variable(BOOL), self.word("and and or"));
                self.out.binary(op, &theme.condition, &other)
            }
        }
    }

    /// The theme's condition beneath several levels of logic, which may be more than a pass looks through.
    fn formula(&mut self, theme: &Theme) -> Value {
        let (mut whole, mut is_or) = (theme.condition.clone(), self.one_in(2));
        for _ in 0..self.rng.u32(2..7) {
            let other =
                if self.one_in(3) { self.small_comparison(&theme.number) } else { self.variable(BOOL) };
            let [first, second] = if self.one_in(3) { [&other, &whole] } else { [&whole, &other] };
            whole = match self.rng.u8(..12) {
                0 => {
                    is_or = !is_or;
                    self.out.with_number("xor", &whole, 1)
                }
                1 => self.out.value(BOOL, format_args!("freeze {whole}")),
                2..6 if is_or => self.out.select(first, &Value::int(BOOL, 1), second),
                2..6 => self.out.select(first, second, &Value::int(BOOL, 0)),
                _ => self.out.binary(if is_or { "or" } else { "and" }, first, second),
            };
            is_or ^= self.one_in(6);
        }
        whole
    }
}
