//! What LLVM's folder does not show: poison from flags, undefined behaviour, and the ops that it lacks.

use waveloom_core::Type;
use waveloom_core::meaning::Failure::{self, Poison, Undefined};
use waveloom_core::meaning::{Lane, Primitive, Scalar};
use waveloom_dialects::arith::{self, FastMath, Overflow};

use crate::{CONTEXT, meaning, sample};

pub const TESTS: &[(&str, fn())] = &[
    ("every_pair_of_bytes", every_pair_of_bytes),
    ("the_widest_integers", the_widest_integers),
    ("native_floats", native_floats),
    ("poison_spreads_and_stops", poison_spreads_and_stops),
    ("fast_math_gives_poison", fast_math_gives_poison),
    ("narrowing_rounds_once", narrowing_rounds_once),
    ("only_arithmetic_flushes", only_arithmetic_flushes),
    ("literals_take_the_type_beside_them", literals_take_the_type_beside_them),
    ("words_and_halves", words_and_halves),
];

const NSW: u64 = Overflow::NSW.bits();
const NUW: u64 = Overflow::NUW.bits();

fn int(width: u32, bits: u128) -> Option<Scalar> {
    Some(Scalar::new(Type::int(width), bits))
}

fn single(number: f32) -> Option<Scalar> {
    Some(Scalar::new(Type::F32, number.to_bits().into()))
}

fn every_pair_of_bytes() {
    for (a, b) in (0..=u8::MAX).flat_map(|a| (0..=u8::MAX).map(move |b| (a, b))) {
        let (x, y, count) = (a as i8, b as i8, u32::from(b));
        let ours =
            |op, props| meaning(op, props, Type::I8, &[int(8, a.into()), int(8, b.into())]).map(|n| n as u8);
        let signed = |result: Option<i8>| result.map(|n| n as u8);
        let poisonous = [
            ("arith.addi", NUW, a.checked_add(b)),
            ("arith.addi", NSW, signed(x.checked_add(y))),
            ("arith.subi", NUW, a.checked_sub(b)),
            ("arith.subi", NSW, signed(x.checked_sub(y))),
            ("arith.muli", NUW, a.checked_mul(b)),
            ("arith.muli", NSW, signed(x.checked_mul(y))),
            ("arith.shli", NUW, a.checked_shl(count).filter(|&n| n >> b == a)),
            ("arith.shli", NSW, signed(x.checked_shl(count).filter(|&n| n >> b == x))),
            ("alu.mulhiu", 0, Some(((u16::from(a) * u16::from(b)) >> 8) as u8)),
            ("alu.mulhis", 0, Some(((i16::from(x) * i16::from(y)) >> 8) as u8)),
        ];
        for (op, props, expected) in poisonous {
            assert_eq!(ours(op, props), expected.ok_or(Poison), "{op} {props} {a} {b}");
        }
        let divisions = [
            ("arith.divui", a.checked_div(b)),
            ("arith.remui", a.checked_rem(b)),
            ("arith.divsi", signed(x.checked_div(y))),
            ("arith.remsi", signed(x.checked_rem(y))),
        ];
        for (op, expected) in divisions {
            let is_undefined = |failure| matches!(failure, Undefined(_));
            assert_eq!(ours(op, 0).map_err(is_undefined), expected.ok_or(true), "{op} {a} {b}");
        }
    }
}

fn the_widest_integers() {
    let random = &mut fastrand::Rng::with_seed(2);
    for _ in 0..5000 {
        let inputs = [(); 2].map(|()| sample(random, Type::I128));
        let ([a, b], [x, y]) = (inputs.map(|n| n.bits), inputs.map(Scalar::signed));
        let ours = |op, props| meaning(op, props, Type::I128, &inputs.map(Some)).ok();
        assert_eq!(ours("arith.addi", NUW), a.checked_add(b));
        assert_eq!(ours("arith.muli", NUW), a.checked_mul(b));
        assert_eq!(ours("arith.subi", NSW), x.checked_sub(y).map(|n| n as u128));
        assert_eq!(ours("arith.muli", NSW), x.checked_mul(y).map(|n| n as u128));
        assert_eq!(ours("arith.divsi", 0), x.checked_div(y).map(|n| n as u128));
        let high = meaning("alu.mulhis", 0, Type::I64, &[int(64, a), int(64, b)]);
        assert_eq!(high, Ok((i128::from(a as i64) * i128::from(b as i64)) as u128 >> 64));
    }
}

fn native_floats() {
    let random = &mut fastrand::Rng::with_seed(3);
    for _ in 0..5000 {
        let inputs = [(); 2].map(|()| sample(random, Type::F32));
        let [a, b] = inputs.map(|n| f32::from_bits(n.bits as u32));
        let (wide, turns) = (f64::from(a), f64::from(a % 1.0) * std::f64::consts::TAU);
        // Each with how far it may be off, relatively and absolutely.
        let cases = [
            ("alu.divf_approx", a / b, 0.0),
            ("alu.native_rcp", 1.0 / a, 0.0),
            ("alu.native_sqrt", a.sqrt(), 0.0),
            ("math.sqrt", a.sqrt(), 0.0),
            ("math.rsqrt", wide.sqrt().recip() as f32, 0.0),
            ("math.exp", a.exp(), 1e-6),
            ("math.exp2", a.exp2(), 1e-6),
            ("alu.exp10", 10_f32.powf(a), 1e-6),
            ("math.powf", a.powf(b), 1e-6),
            ("math.log", a.ln(), 1e-6),
            ("math.log2", a.log2(), 1e-6),
            ("math.log10", a.log10(), 1e-6),
            ("math.sin", a.sin(), 1e-6),
            ("math.cos", a.cos(), 1e-6),
            ("alu.native_sin", turns.sin() as f32, 1e-6),
            ("alu.native_cos", turns.cos() as f32, 1e-6),
        ];
        for (op, expected, slack) in cases {
            let ours = f32::from_bits(meaning(op, 0, Type::F32, &inputs.map(Some)).unwrap() as u32);
            let is_near = (ours - expected).abs() <= slack * expected.abs().max(1e-6);
            assert!(
                ours == expected || is_near || ours.is_nan() && expected.is_nan(),
                "{op} {a} {b}: {ours}"
            );
        }
    }
}

fn poison_spreads_and_stops() {
    let (one, no) = (int(32, 1), int(1, 0));
    assert_eq!(meaning("arith.andi", 0, Type::I32, &[None, int(32, 0)]), Err(Poison));
    assert_eq!(meaning("arith.select", 0, Type::I32, &[no, None, one]), Ok(1));
    assert_eq!(meaning("arith.select", 0, Type::I32, &[None, one, one]), Err(Poison));
    assert_eq!(meaning("alu.freeze", 0, Type::I32, &[None]), Ok(0));
    assert_eq!(meaning("arith.divui", 0, Type::I32, &[None, one]), Err(Poison));
    assert_eq!(meaning("arith.divui", 0, Type::I32, &[one, None]), Err(Undefined("division by poison")));
    assert_eq!(meaning("arith.remsi", 0, Type::I32, &[None, int(32, 0)]), Err(Undefined("division by zero")));
}

fn fast_math_gives_poison() {
    let min =
        |flags: FastMath, a, b| meaning("arith.minnumf", flags.bits(), Type::F32, &[single(a), single(b)]);
    let one = Ok(1.0_f32.to_bits().into());
    assert_eq!(min(FastMath::NINF, f32::NAN, 1.0), one);
    assert_eq!(min(FastMath::NNAN, f32::NAN, 1.0), Err(Poison));
    assert_eq!(min(FastMath::NNAN, 1.0, f32::INFINITY), one);
    assert_eq!(min(FastMath::NINF, 1.0, f32::INFINITY), Err(Poison));
    let overflow = meaning("arith.mulf", FastMath::NINF.bits(), Type::F32, &[single(f32::MAX), single(2.0)]);
    assert_eq!(overflow, Err(Poison));
}

/// Just above the tie between 1 and the next half, by less than an `f32` can show.
fn narrowing_rounds_once() {
    let number = 1.0 + 2_f64.powi(-11) + 2_f64.powi(-50);
    let input = Scalar::new(Type::F64, number.to_bits().into());
    assert_eq!(meaning("arith.truncf", 0, Type::F16, &[Some(input)]), Ok(0x3c01));
}

fn only_arithmetic_flushes() {
    let flushed = |opcode, a: f32, b| -> Result<u32, Failure> {
        let (definition, inputs) = (CONTEXT.op_def(opcode), &[single(a), single(b)]);
        Ok(Lane { definition, props: 0, result: Type::F32, inputs, flushes_f32: true, has_poison: true }
            .value()?
            .bits as u32)
    };
    let (tiny, minus_zero) = (f32::from_bits(1), 1 << 31);
    assert_eq!(flushed(arith::MULF, -tiny, 1e30), Ok(minus_zero));
    assert_eq!(flushed(arith::MULF, f32::MIN_POSITIVE, 0.5), Ok(0));
    assert_eq!(flushed(arith::NEGF, tiny, 0.0), Ok(minus_zero | 1));
}

fn literals_take_the_type_beside_them() {
    let (byte, literal) = (|bits| Scalar::new(Type::I8, bits), Scalar::literal);
    assert_eq!(Primitive::Add.of(&[literal(-1), byte(0)]), Ok(byte(255)));
    assert_eq!(Primitive::Eq.of(&[byte(255), literal(-1)]), Ok(Scalar::bool(true)));
    assert_eq!(Primitive::Shl.of(&[byte(1), literal(256)]), Ok(byte(0)));
    assert_eq!(Primitive::SDiv.of(&[literal(-7), literal(2)]), Ok(literal(-3)));
    assert_eq!(Primitive::SExt.of(&[literal(-2), byte(0)]), Ok(byte(254)));
    assert_eq!(Primitive::Log2.of(&[byte(40)]), Ok(byte(5)));
    assert_eq!(Primitive::FDiv.of(&[literal(-1), single(4.0).unwrap()]).ok(), single(-0.25));
}

fn words_and_halves() {
    assert_eq!(meaning("dag.pair", 0, Type::I64, &[int(32, 0x8000_0001), int(32, 2)]), Ok(0x2_8000_0001));
    assert_eq!(meaning("dag.low", 0, Type::I32, &[int(64, 0x2_8000_0001)]), Ok(0x8000_0001));
    assert_eq!(meaning("dag.high", 0, Type::I32, &[int(64, 0x2_8000_0001)]), Ok(2));
    assert_eq!(meaning("dag.word_to_half", 0, Type::F16, &[int(32, 0x1234_fc01)]), Ok(0xfc01));
    assert_eq!(
        meaning("dag.half_to_word", 0, Type::I32, &[Some(Scalar::new(Type::F16, 0xfc01))]),
        Ok(0xfc01)
    );
}
