//! Turns a function on one lane's values into a loop over all of them.

use super::precision::{Half, Precision};
use crate::wave::{LANES, Lanes};

/// An operand in every lane.
#[repr(align(64))]
pub struct Value {
    /// The low dwords of all lanes, then the next, and so on.
    pub dwords: [Lanes; 4],
    /// A lane mask, with all ones for a set bit.
    pub flags: Lanes,
}

impl Default for Value {
    fn default() -> Self {
        Self { dwords: [[0; LANES]; 4], flags: [0; LANES] }
    }
}

/// The operands of the instruction being executed.
#[derive(Default)]
pub struct Alu {
    pub sources: [Value; 4],
    pub result: Value,
}

/// A type that a lane's operand can be seen as. A 16-bit result is zero-extended.
pub trait Element: Copy + 'static {
    /// Set for floats, which the denormal mode and the result modifiers then apply to.
    const PRECISION: Option<Precision> = None;

    fn get(value: &Value, lane: usize) -> Self;
    fn put(self, value: &mut Value, lane: usize);
}

/// Implements [`Element`] for a type by way of another.
macro_rules! element {
    ($type:ty as $inner:ty, $precision:expr, $from:expr, $into:expr) => {
        impl Element for $type {
            const PRECISION: Option<Precision> = $precision;

            #[inline(always)]
            fn get(value: &Value, lane: usize) -> Self {
                $from(<$inner>::get(value, lane))
            }

            #[inline(always)]
            fn put(self, value: &mut Value, lane: usize) {
                <$inner>::put($into(self), value, lane);
            }
        }
    };
}

element!(u16 as u32, None, |bits| bits as u16, u32::from);
element!(i16 as u16, None, u16::cast_signed, i16::cast_unsigned);
element!(i32 as u32, None, u32::cast_signed, i32::cast_unsigned);
element!(i64 as u64, None, u64::cast_signed, i64::cast_unsigned);
element!(Half as u16, Some(Precision::Half), Half, |Half(bits)| bits);
element!(f32 as u32, Some(Precision::Single), f32::from_bits, f32::to_bits);
element!(f64 as u64, Some(Precision::Double), f64::from_bits, f64::to_bits);

impl Element for u32 {
    #[inline(always)]
    fn get(value: &Value, lane: usize) -> Self {
        value.dwords[0][lane]
    }

    #[inline(always)]
    fn put(self, value: &mut Value, lane: usize) {
        value.dwords[0][lane] = self;
    }
}

impl Element for u64 {
    #[inline(always)]
    fn get(value: &Value, lane: usize) -> Self {
        u64::from(value.dwords[1][lane]) << 32 | u64::from(value.dwords[0][lane])
    }

    #[inline(always)]
    fn put(self, value: &mut Value, lane: usize) {
        value.dwords[0][lane] = self as u32;
        value.dwords[1][lane] = (self >> 32) as u32;
    }
}

impl Element for [u32; 4] {
    fn get(value: &Value, lane: usize) -> Self {
        value.dwords.each_ref().map(|lanes| lanes[lane])
    }

    fn put(self, value: &mut Value, lane: usize) {
        value.dwords.iter_mut().zip(self).for_each(|(lanes, dword)| lanes[lane] = dword);
    }
}

impl Element for bool {
    #[inline(always)]
    fn get(value: &Value, lane: usize) -> Self {
        value.flags[lane] != 0
    }

    #[inline(always)]
    fn put(self, value: &mut Value, lane: usize) {
        value.flags[lane] = if self { u32::MAX } else { 0 };
    }
}

/// A result with a lane mask beside it.
impl<T: Element> Element for (T, bool) {
    const PRECISION: Option<Precision> = T::PRECISION;

    #[inline(always)]
    fn get(value: &Value, lane: usize) -> Self {
        (T::get(value, lane), bool::get(value, lane))
    }

    #[inline(always)]
    fn put(self, value: &mut Value, lane: usize) {
        self.0.put(value, lane);
        self.1.put(value, lane);
    }
}

/// A value that the denormal mode does not apply to.
#[derive(Clone, Copy)]
pub struct Unflushed<T>(pub T);

impl<T: Element> Element for Unflushed<T> {
    #[inline(always)]
    fn get(value: &Value, lane: usize) -> Self {
        Self(T::get(value, lane))
    }

    #[inline(always)]
    fn put(self, value: &mut Value, lane: usize) {
        self.0.put(value, lane);
    }
}

/// What an op computes, from the sources of an [`Alu`] into its result.
pub struct Meaning {
    pub run: Box<dyn Fn(&mut Alu) + Send + Sync>,
    pub sources: [Option<Precision>; 4],
    pub result: Option<Precision>,
}

/// A function that can be copied into a meaning, which all threads share.
pub trait Reusable: Copy + Send + Sync + 'static {}

impl<T: Copy + Send + Sync + 'static> Reusable for T {}

/// A function on one lane's values. The types of its parameters say how the sources are read.
pub trait PerLane<Signature> {
    fn into_meaning(self) -> Meaning;
}

pub fn lanes<Signature>(function: impl PerLane<Signature>) -> Meaning {
    function.into_meaning()
}

macro_rules! per_lane {
    ($($source:ident $index:literal),*) => {
        impl<Function, $($source: Element,)* R: Element> PerLane<($($source,)* R)> for Function
        where
            Function: Fn($($source),*) -> R + Reusable,
        {
            fn into_meaning(self) -> Meaning {
                let mut sources = [None; 4];
                $(sources[$index] = $source::PRECISION;)*
                let run = Box::new(move |alu: &mut Alu| {
                    let function = self;
                    for lane in 0..LANES {
                        function($($source::get(&alu.sources[$index], lane)),*).put(&mut alu.result, lane);
                    }
                });
                Meaning { run, sources, result: R::PRECISION }
            }
        }
    };
}

per_lane!(A 0);
per_lane!(A 0, B 1);
per_lane!(A 0, B 1, C 2);
per_lane!(A 0, B 1, C 2, D 3);
