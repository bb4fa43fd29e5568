//! llc's code for an exactly specified operation must agree with the host's, at every exponent.

use half::f16;
use libtest_mimic::Trial;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use waveloom_launch::{ElementType, round_to_f16};

use crate::{tools, trial};

const CASES: usize = 64 * 256;

/// An instruction of `%a`, `%b` and `%c`, which have type `T`, and its value.
type Operation = (&'static str, &'static str, fn(f64, f64, f64) -> f64);

const OPERATIONS: [Operation; 12] = [
    ("add", "fadd T %a, %b", |a, b, _| a + b),
    ("mul", "fmul T %a, %b", |a, b, _| a * b),
    ("div", "fdiv T %a, %b", |a, b, _| a / b),
    ("sqrt", "call T @llvm.sqrt(T %a)", |a, _, _| a.sqrt()),
    ("fma", "call T @llvm.fma(T %a, T %b, T %c)", f64::mul_add),
    ("minimum", "call T @llvm.minimumnum(T %a, T %b)", |a, b, _| libm::fminimum_num(a, b)),
    ("maximum", "call T @llvm.maximumnum(T %a, T %b)", |a, b, _| libm::fmaximum_num(a, b)),
    ("floor", "call T @llvm.floor(T %a)", |a, _, _| a.floor()),
    ("rint", "call T @llvm.rint(T %a)", |a, _, _| a.round_ties_even()),
    ("ldexp", "call T @llvm.ldexp(T %a, i32 -9)", |a, _, _| a / 512.0),
    ("compare", "select i1 %less, T %b, T %c", |a, b, c| if a >= b { c } else { b }),
    ("integer", "sitofp i64 %integer to T", |a, _, _| a as i64 as f64),
];

pub fn trials() -> Vec<Trial> {
    let types = [(ElementType::F16, "half"), (ElementType::F32, "float"), (ElementType::F64, "double")];
    let cases = types.into_iter().flat_map(|ty| OPERATIONS.map(|operation| (ty, operation)));
    cases
        .map(|((element, ty), operation)| {
            trial(format!("arithmetic::{ty}::{}", operation.0), move || check(element, ty, operation))
        })
        .collect()
}

fn check(element: ElementType, ty: &str, (name, instruction, host): Operation) {
    let instruction = instruction.replace('T', ty);
    let ir = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %buffer) {{
           %lane = call i32 @llvm.amdgcn.workitem.id.x()
           %group = call i32 @llvm.amdgcn.workgroup.id.x()
           %pa = getelementptr [64 x [3 x {ty}]], ptr addrspace(1) %buffer, i32 %group, i32 %lane
           %pb = getelementptr {ty}, ptr addrspace(1) %pa, i32 1
           %pc = getelementptr {ty}, ptr addrspace(1) %pa, i32 2
           %a = load {ty}, ptr addrspace(1) %pa
           %b = load {ty}, ptr addrspace(1) %pb
           %c = load {ty}, ptr addrspace(1) %pc
           %less = fcmp ult {ty} %a, %b
           %integer = call i64 @llvm.fptosi.sat({ty} %a)
           %result = {instruction}
           store {ty} %result, ptr addrspace(1) %pa
           ret void
         }}"
    );
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let inputs: Vec<_> = (0..3 * CASES).map(|_| interesting(&mut random, element)).collect();
    let bytes = inputs.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(element.size())).collect();
    let (_, bindings) =
        tools::run_on(&tools::compile(&ir, &["-O3"]), [CASES as u32 / 64, 64], bytes).unwrap();
    let value = |bits: u64| match element {
        ElementType::F16 => f16::from_bits(bits as u16).to_f64(),
        ElementType::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    };
    for (inputs, actual) in inputs.as_chunks().0.iter().zip(element.elements(bindings.contents(0)).step_by(3))
    {
        let [a, b, c] = inputs.map(value);
        let expected = match element {
            ElementType::F16 => round_to_f16(host(a, b, c)).into(),
            // Only here would rounding to f64 first change the result.
            ElementType::F32 if name == "fma" => (a as f32).mul_add(b as f32, c as f32).to_bits().into(),
            ElementType::F32 => (host(a, b, c) as f32).to_bits().into(),
            _ => host(a, b, c).to_bits(),
        };
        let agree = actual == expected || value(actual).is_nan() && value(expected).is_nan();
        assert!(agree, "{name}({a:e}, {b:e}, {c:e}) gave {:e}, not {:e}", value(actual), value(expected));
    }
}

/// Random bits, with exponents often at the ends of the range, and fractions often all zeros or all ones.
fn interesting(random: &mut TestRng, element: ElementType) -> u64 {
    let (exponent_bits, fraction_bits) = match element {
        ElementType::F16 => (5, 10),
        ElementType::F32 => (8, 23),
        _ => (11, 52),
    };
    let (top, fraction) = ((1u64 << exponent_bits) - 1, random.random_range(0..1u64 << fraction_bits));
    let near = random.random_range(0..4);
    let exponent =
        [near, top - near, top / 2 + near, random.random_range(0..=top)][random.random_range(0..4)];
    let few = fraction >> random.random_range(0..fraction_bits);
    let fraction = [0, few, (1 << fraction_bits) - 1 - few, fraction][random.random_range(0..4)];
    (random.random_range(0..2) << exponent_bits | exponent) << fraction_bits | fraction
}
