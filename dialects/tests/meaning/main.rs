//! The `means` clauses, against Rust's own arithmetic and against LLVM's constant folder.

mod llvm;
mod rust;

use std::process::Command;
use std::sync::LazyLock;

use libtest_mimic::{Arguments, Trial};
use waveloom_core::meaning::{Failure, Primitive, Scalar, apply};
use waveloom_core::{Context, Traits, Type};

static CONTEXT: LazyLock<Context> = LazyLock::new(|| {
    let mut context = Context::new();
    waveloom_dialects::register(&mut context).unwrap();
    context
});

fn main() {
    let lacks_llvm = std::env::var_os("WAVELOOM_NO_SKIP").is_none()
        && Command::new(llvm::OPT).arg("--version").output().is_err();
    let trial = |(name, test): (&str, fn())| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    let mut trials: Vec<Trial> = rust::TESTS.iter().copied().map(trial).collect();
    trials.push(trial(("every_op_has_one_that_never_panics", every_op_has_one_that_never_panics)));
    trials.push(trial(("llvm_folds_alike", llvm::folds_alike)).with_ignored_flag(lacks_llvm));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// The bits of an op's result.
fn meaning(op: &str, props: u64, result: Type, inputs: &[Option<Scalar>]) -> Result<u128, Failure> {
    let opcode = CONTEXT.opcode_named(op).unwrap_or_else(|| panic!("no op is named {op}"));
    apply(CONTEXT.op_def(opcode), props, result, inputs).map(|value| value.bits)
}

/// Often a value at an edge: small, a run of ones, or for a float an extreme exponent.
fn sample(random: &mut fastrand::Rng, ty: Type) -> Scalar {
    let width = Scalar::new(ty, 0).width();
    let bits = match random.u8(..8) {
        0 => random.u128(..3),
        1 => random.u128(..=u128::from(width)),
        2 => u128::MAX << random.u32(..width),
        3 => u128::MAX >> (127 - random.u32(..width)),
        4 if ty.is_float() => {
            let numbers = [0.0, 0.5, 1.0, 1.5, 2.5, 255.5, 32768.0, 2147483648.0, f64::INFINITY];
            let number = random.choice(numbers).unwrap() * if random.bool() { 1.0 } else { -1.0 };
            return Primitive::FConvert
                .of(&[Scalar::new(Type::F64, number.to_bits().into()), Scalar::new(ty, 0)])
                .unwrap();
        }
        // A float near 1.
        5 if ty.is_float() => {
            (random.u128(..) >> (134 - width)) | 1 << (width - 2) | random.u128(..2) << (width - 1)
        }
        _ => random.u128(..),
    };
    Scalar::new(ty, bits)
}

fn every_op_has_one_that_never_panics() {
    let ints = [0, 1, 7, 32, 128, 200].map(Type::int);
    let types = [&ints[..], &[Type::NONE, Type::INDEX, Type::F16, Type::BF16, Type::F32, Type::F64]].concat();
    let random = &mut fastrand::Rng::with_seed(1);
    for dialect in ["arith", "math", "alu"] {
        for op in CONTEXT.dialect_named(dialect).unwrap().ops.iter() {
            let has_none = op.traits.contains(Traits::CONSTANT) || op.name.starts_with("scaling_");
            assert_eq!(op.meaning.is_empty(), has_none, "{dialect}.{}", op.name);
            for _ in 0..500 {
                let [result, a, b, c] = [(); 4].map(|()| *random.choice(&types).unwrap());
                let inputs = [a, b, c].map(|ty| Some(sample(random, ty)).filter(|_| random.u8(..10) > 0));
                if let Ok(value) = apply(op, random.u64(..), result, &inputs) {
                    assert_eq!(value, Scalar::new(result, value.bits));
                }
            }
        }
    }
}
