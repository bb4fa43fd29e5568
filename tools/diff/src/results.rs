//! What a run left in memory, and whether two runs agree.

use std::cmp::Ordering;

use half::f16;
use waveloom_launch::check_room;
use waveloom_sim::{CodeObject, Report, RunError, Written};

use crate::Inputs;
use crate::signature::Element;

/// A dword of memory, named so that two builds agree on it wherever their variables lie.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place<'a> {
    Generated(u64),
    Variable(&'a str, u64),
}

pub struct Results<'a> {
    object: &'a CodeObject,
    inputs: &'a Inputs,
    /// In order of place.
    written: Vec<(Place<'a>, Written)>,
}

impl<'a> Results<'a> {
    pub fn new(object: &'a CodeObject, inputs: &'a Inputs, report: &Report) -> Result<Self, RunError> {
        let place = |written: &Written| {
            let offset = written.address.wrapping_sub(report.load_address);
            let mut variables = object.variables.iter().filter(|_| !object.contents(offset).is_empty());
            match variables.find(|it| offset.wrapping_sub(it.address) < it.size) {
                Some(variable) => Place::Variable(&variable.name, offset - variable.address),
                None => Place::Generated(written.address),
            }
        };
        let count = report.writes.iter().count();
        // Sorting takes up to as much again.
        check_room(2 * count * size_of::<(Place, Written)>(), "a list of what it stores")?;
        let mut written = Vec::with_capacity(count);
        written.extend(report.writes.iter().map(|written| (place(&written), written)));
        written.sort_by_key(|&(place, _)| place);
        Ok(Self { object, inputs, written })
    }

    /// Whether the run stored anything that can be compared.
    pub fn has_stores(&self) -> bool {
        self.written.iter().any(|(_, written)| written.undefined == 0)
    }

    fn find(&self, place: Place) -> Option<Written> {
        self.written.binary_search_by_key(&place, |&(place, _)| place).ok().map(|index| self.written[index].1)
    }

    /// The final contents, whether written or not.
    fn at(&self, place: Place) -> u32 {
        match (self.find(place), place) {
            (Some(written), _) => written.bits,
            (None, Place::Generated(address)) => self.inputs.initial(address),
            (None, Place::Variable(name, offset)) => {
                let variable = self.object.variables.iter().find(|it| it.name == name);
                let bytes = variable
                    .and_then(|it| self.object.contents(it.address.saturating_add(offset)).first_chunk());
                bytes.map_or(0, |&bytes| u32::from_le_bytes(bytes))
            }
        }
    }

    /// The aligned eight bytes around a place, and which half of them it is.
    fn pair_at(&self, place: Place) -> (u64, u32) {
        let (Place::Generated(offset) | Place::Variable(_, offset)) = place;
        let [low, high] = [offset & !7, offset | 4].map(|offset| match place {
            Place::Generated(_) => self.at(Place::Generated(offset)),
            Place::Variable(name, _) => self.at(Place::Variable(name, offset)),
        });
        (u64::from(high) << 32 | u64::from(low), (offset / 4 % 2) as u32)
    }

    /// Describes the first place that the two leave with different contents, calling them `names`. What this run
    /// took from uninitialised storage may be anything in the other.
    pub fn first_difference(
        &self,
        other: &Results,
        names: [&str; 2],
        tolerance: Option<f64>,
    ) -> Option<String> {
        let (mut left, mut right) = (self.written.iter().peekable(), other.written.iter().peekable());
        let mut differences = std::iter::from_fn(|| {
            loop {
                let order = match (left.peek(), right.peek()) {
                    (None, None) => return None,
                    (Some(a), Some(b)) => a.0.cmp(&b.0),
                    (a, _) => {
                        if a.is_some() {
                            Ordering::Less
                        } else {
                            Ordering::Greater
                        }
                    }
                };
                let (a, b) = (left.next_if(|_| order.is_le()), right.next_if(|_| order.is_ge()));
                let is_settled =
                    a.is_some_and(|(_, a)| a.undefined != 0 || b.is_some_and(|(_, b)| a.bits == b.bits));
                let place = a.or(b)?.0;
                if !is_settled && !self.agrees(other, place, tolerance) {
                    return Some(place);
                }
            }
        });
        let (place, more) = (differences.next()?, differences.count());
        let [a, b] = [self.describe(place), other.describe(place)];
        let more = if more == 0 { String::new() } else { format!("; {more} more dwords differ") };
        Some(format!("at {}, {} {a} and {} {b}{more}", self.name(place), names[0], names[1]))
    }

    fn element(&self, place: Place) -> Element {
        let Place::Generated(address) = place else { return Element::Unknown };
        self.inputs.locate(address).map_or(Element::Unknown, |(_, element, _)| element)
    }

    fn agrees(&self, other: &Results, place: Place, tolerance: Option<f64>) -> bool {
        let ((a, half), (b, _)) = (self.pair_at(place), other.pair_at(place));
        dwords_agree([a, b], half, self.element(place), tolerance)
    }

    fn name(&self, place: Place) -> String {
        match place {
            Place::Variable(name, offset) => format!("byte {offset} of the variable {name:?}"),
            Place::Generated(address) => match self.inputs.locate(address) {
                Some((argument, _, offset)) => format!("byte {offset} of argument {argument}"),
                None => format!("address {address:#x}"),
            },
        }
    }

    fn describe(&self, place: Place) -> String {
        let (bits, verb) = (self.at(place), if self.find(place).is_some() { "stores" } else { "leaves" });
        let value = match self.element(place) {
            Element::Float(8) => format!("{:?}", f64::from_bits(self.pair_at(place).0)),
            Element::Float(2) => format!("{:?}", [bits as u16, (bits >> 16) as u16].map(f16::from_bits)),
            Element::Float(_) => format!("{:?}", f32::from_bits(bits)),
            Element::Unknown if f32::from_bits(bits).is_normal() => format!("{:?}", f32::from_bits(bits)),
            _ => bits.cast_signed().to_string(),
        };
        format!("{verb} {bits:#010x} ({value})")
    }
}

/// Whether one half of two pairs of dwords agrees.
fn dwords_agree(pairs: [u64; 2], half: u32, element: Element, tolerance: Option<f64>) -> bool {
    let dwords = pairs.map(|pair| (pair >> (32 * half)) as u32);
    let close = |[a, b]: [f64; 2], tolerance: Option<f64>| {
        let scale = a.abs().max(b.abs()).max(1.0);
        a.is_nan() && b.is_nan()
            || tolerance.is_some_and(|tolerance| scale.is_finite() && (a - b).abs() <= tolerance * scale)
    };
    let halves_agree = |agree: &dyn Fn([u16; 2]) -> bool| {
        [0, 16]
            .into_iter()
            .map(|shift| dwords.map(|dword| (dword >> shift) as u16))
            .all(|halves| halves[0] == halves[1] || agree(halves))
    };
    let singles = dwords.map(f32::from_bits);
    dwords[0] == dwords[1]
        || match element {
            Element::Integer(_) => false,
            Element::Float(2) => {
                halves_agree(&|halves| close(halves.map(|bits| f16::from_bits(bits).to_f64()), tolerance))
            }
            Element::Float(4) => close(singles.map(f64::from), tolerance),
            Element::Float(_) => close(pairs.map(f64::from_bits), tolerance),
            // Many integers look like NaNs, so one of the two must be the hardware's default NaN, with either sign.
            // Small integers look like floats close to zero.
            Element::Unknown => {
                dwords.iter().any(|bits| bits << 1 == 0x7fc0_0000 << 1) && close(singles.map(f64::from), None)
                    || pairs.iter().any(|bits| bits << 1 == 0x7ff8 << 49)
                        && close(pairs.map(f64::from_bits), None)
                    || halves_agree(&|halves| halves.iter().all(|bits| bits << 1 == 0x7e00 << 1))
                    || singles.iter().any(|it| it.is_normal()) && close(singles.map(f64::from), tolerance)
            }
        }
}

#[cfg(test)]
mod tests {
    use super::Element::*;
    use super::dwords_agree;

    #[test]
    fn all_nans_are_equal_but_integers_are_not() {
        let (minus_one, minus_two) = (0xffff_ffff, 0xffff_fffe);
        for (pairs, element, agree) in [
            ([0x7fc0_0000, 0xffc0_0001], Float(4), true),
            ([0x7fc0_0000, 0xffc0_0001], Unknown, true),
            ([0x7fff_ffff, minus_one], Unknown, false),
            ([0x7fff_ffff << 32 | 111, 0x7fff_ffff << 32 | 222], Unknown, false),
            ([0x7fc0_0000, 0xffc0_0001], Integer(4), false),
            ([minus_one, minus_two], Float(4), true),
            ([minus_one, minus_two], Unknown, false),
            ([u64::MAX, u64::MAX - 1], Unknown, false),
            ([0x7ff8 << 48, 0xfff8 << 48 | 1], Unknown, true),
            ([0x3c00_7e00, 0x3c00_fe01], Float(2), true),
            ([0x3c00_7e00, 0x3c01_7e00], Float(2), false),
            ([0, 0x8000_0000], Float(4), false),
        ] {
            assert_eq!(dwords_agree(pairs, 0, element, None), agree, "{pairs:x?} {element:?}");
        }
    }

    #[test]
    fn a_tolerance_applies_to_finite_floats_only() {
        let agree = |a: f32, b: f32, element| {
            dwords_agree([a, b].map(|it| it.to_bits().into()), 0, element, Some(1e-5))
        };
        assert!(agree(1000.0, 1000.005, Float(4)) && agree(1000.0, 1000.005, Unknown));
        assert!(!agree(1000.0, 1000.02, Float(4)) && !agree(1000.0, 1000.005, Integer(4)));
        assert!(
            !agree(f32::INFINITY, 1.0, Float(4)) && !agree(f32::from_bits(1), f32::from_bits(2), Unknown)
        );
    }
}
