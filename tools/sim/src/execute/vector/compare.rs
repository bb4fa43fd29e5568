//! Vector comparisons.

use super::lanes::{Element, Meaning, Reusable, Unflushed, lanes};
use super::precision::{Float, Half};

pub fn meaning(condition: &str, suffix: &str) -> Option<Meaning> {
    match (condition, suffix) {
        ("class", "f16") => Some(lanes(is_in_class::<Half>)),
        ("class", "f32") => Some(lanes(is_in_class::<f32>)),
        ("class", "f64") => Some(lanes(is_in_class::<f64>)),
        (_, "f16") => compare(condition, Half::wide),
        (_, "f32") => compare(condition, |x: f32| x),
        (_, "f64") => compare(condition, |x: f64| x),
        (_, "u16") => compare(condition, |x: u16| u32::from(x)),
        (_, "i16") => compare(condition, |x: i16| i32::from(x)),
        (_, "u32") => compare(condition, |x: u32| x),
        (_, "i32") => compare(condition, |x: i32| x),
        (_, "u64") => compare(condition, |x: u64| x),
        (_, "i64") => compare(condition, |x: i64| x),
        _ => None,
    }
}

/// Every condition is one of a few tests or its negation, which is why the negated ones hold for a NaN.
fn compare<T: Element, Key: PartialOrd>(
    condition: &str,
    key: impl Fn(T) -> Key + Reusable,
) -> Option<Meaning> {
    let (test, negated) = match condition {
        "ne" => ("eq", true),
        "u" => ("o", true),
        "t" | "tru" => ("f", true),
        _ => condition.strip_prefix('n').map_or((condition, false), |test| (test, true)),
    };
    Some(match test {
        "f" => lanes(move |_: T, _: T| negated),
        "eq" => lanes(move |a, b| (key(a) == key(b)) != negated),
        "lt" => lanes(move |a, b| (key(a) < key(b)) != negated),
        "le" => lanes(move |a, b| (key(a) <= key(b)) != negated),
        "gt" => lanes(move |a, b| (key(a) > key(b)) != negated),
        "ge" => lanes(move |a, b| (key(a) >= key(b)) != negated),
        "lg" => lanes(move |a, b| key(a).partial_cmp(&key(b)).is_some_and(|order| order.is_ne()) != negated),
        "o" => lanes(move |a, b| key(a).partial_cmp(&key(b)).is_some() != negated),
        _ => return None,
    })
}

/// The bits of `classes` run: signalling NaN, quiet NaN, -inf, -normal, -denormal, -0, +0, ..., +inf.
fn is_in_class<F: Float>(Unflushed(x): Unflushed<F>, classes: u32) -> bool {
    let magnitude = x.bits() & !F::SIGN;
    let rank = u32::from(magnitude != 0) + u32::from(x.exponent() != 0) + u32::from(magnitude == F::INFINITY);
    let class = match x.bits() & F::SIGN {
        _ if x.is_not_a_number() => u32::from(!x.is_signalling()),
        0 => 6 + rank,
        _ => 5 - rank,
    };
    classes >> class & 1 != 0
}
