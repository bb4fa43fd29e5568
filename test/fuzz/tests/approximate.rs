//! The f32 functions that may be inexact, against the host's f64 results, within OpenCL's bounds.

use fastrand::Rng;
use waveloom::{CompileOptions, Compiler, Language};
use waveloom_launch::{Argument, Buffer, ElementType, Launch};
use waveloom_sim::CodeObject;

const COUNT: usize = 1 << 16;
const GROUP_SIZE: usize = 256;

/// An instruction on `%x` and `%y`, what it approximates, and by how many ulp it may err.
type Function = (&'static str, fn(f64, f64) -> f64, f64);

const FUNCTIONS: [Function; 8] = [
    ("call float @llvm.exp.f32(float %x)", |x, _| x.exp(), 3.0),
    ("call float @llvm.exp2.f32(float %x)", |x, _| x.exp2(), 3.0),
    ("call float @llvm.log.f32(float %x)", |x, _| x.ln(), 3.0),
    ("call float @llvm.log2.f32(float %x)", |x, _| x.log2(), 3.0),
    ("call float @llvm.log10.f32(float %x)", |x, _| x.log10(), 3.0),
    ("call float @llvm.sqrt.f32(float %x), !fpmath !0", |x, _| x.sqrt(), 2.5),
    ("fdiv float %x, %y, !fpmath !0", |x, y| x / y, 2.5),
    ("fdiv float 1.0, %x, !fpmath !0", |x, _| 1.0 / x, 2.5),
];

/// Any bits, moderate numbers, and the neighbours of those where a function overflows, underflows or crosses 0.
fn operand(rng: &mut Rng) -> f32 {
    let ends = [
        0.0,
        f32::MIN_POSITIVE,
        1.0,
        f32::MAX,
        f32::INFINITY,
        87.336_55,
        88.722_84,
        103.972_08,
        126.0,
        128.0,
        150.0,
    ];
    let magnitude = match rng.u8(..4) {
        0 => f32::from_bits(rng.u32(..)),
        1 => rng.f32() * 160.0,
        _ => {
            let distance = rng.i32(..) >> rng.u32(8..32);
            f32::from_bits(ends[rng.usize(..ends.len())].to_bits().saturating_add_signed(distance))
        }
    };
    if rng.bool() { magnitude } else { -magnitude }
}

fn run(instruction: &str, denormals: &str, operands: &[[f32; 2]]) -> Vec<f32> {
    let declarations = ["exp", "exp2", "log", "log2", "log10", "sqrt"]
        .map(|name| format!("declare float @llvm.{name}.f32(float)"));
    let ir = format!(
        "target triple = \"amdgcn-amd-amdhsa\"
        define amdgpu_kernel void @k(ptr addrspace(1) %pairs) \"denormal-fp-math-f32\"=\"{denormals}\" {{
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %first = getelementptr [{GROUP_SIZE} x [2 x float]], ptr addrspace(1) %pairs, i32 %group, i32 %item
          %second = getelementptr float, ptr addrspace(1) %first, i32 1
          %x = load float, ptr addrspace(1) %first
          %y = load float, ptr addrspace(1) %second
          %result = {instruction}
          store float %result, ptr addrspace(1) %first
          ret void
        }}
        declare i32 @llvm.amdgcn.workitem.id.x()
        declare i32 @llvm.amdgcn.workgroup.id.x()
        {}
        !0 = !{{float 2.5}}",
        declarations.join("\n")
    );
    let context = waveloom::standard_context();
    let mut compiler =
        Compiler::new(&context, &waveloom::standard_passes(), CompileOptions::default()).unwrap();
    let object = CodeObject::parse(&compiler.compile("k.ll", ir, Language::LlvmIr).unwrap().bytes).unwrap();

    let bytes = operands.as_flattened().iter().flat_map(|operand| operand.to_le_bytes()).collect();
    let launch = Launch {
        kernel: "k".into(),
        grid: [(COUNT / GROUP_SIZE) as u32, 1, 1],
        block: [GROUP_SIZE as u32, 1, 1],
        arguments: vec![Argument::Buffer(Buffer { element: ElementType::F32, bytes, expectation: None })],
    };
    let mut bindings = launch.bind();
    waveloom_sim::run(&object, &launch, &mut bindings, &Default::default()).unwrap();
    ElementType::F32
        .elements(bindings.contents(0))
        .step_by(2)
        .map(|bits| f32::from_bits(bits as u32))
        .collect()
}

/// In units of the last place. Infinity counts as the number after the largest, unless it is exact.
fn error(actual: f32, exact: f64) -> f64 {
    if !exact.is_finite() || actual.is_nan() || actual.is_sign_negative() != exact.is_sign_negative() {
        let is_same = f64::from(actual) == exact && exact != 0.0 || actual.is_nan() && exact.is_nan();
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    let [actual, exact] = [actual.into(), exact].map(|value: f64| value.abs().min(2_f64.powi(128)));
    (actual - exact).abs() / (exact.log2().floor().clamp(-126.0, 127.0) - 23.0).exp2()
}

fn check(denormals: &str, flush: fn(f32) -> f32) {
    let mut rng = Rng::with_seed(0);
    let operands: Vec<_> = (0..COUNT).map(|_| [operand(&mut rng), operand(&mut rng)]).collect();
    for (instruction, function, bound) in FUNCTIONS {
        for (&[x, y], actual) in operands.iter().zip(run(instruction, denormals, &operands)) {
            // An op may flush its operands and its result, or not.
            let is_near = |x: f32, y: f32| {
                let exact = function(x.into(), y.into());
                let least_allowed = (exact * (1.0 - bound * f64::from(f32::EPSILON))) as f32;
                error(actual, exact) <= bound
                    || actual == 0.0 && actual.to_bits() == flush(least_allowed).to_bits()
            };
            assert!(
                is_near(x, y) || is_near(flush(x), flush(y)),
                "{instruction} gives {actual:e} for {x:e} and {y:e}"
            );
        }
    }
}

#[test]
fn with_subnormals() {
    check("ieee", |x| x);
}

#[test]
fn with_subnormals_flushed() {
    check("preserve-sign", |x| if x.is_subnormal() { 0_f32.copysign(x) } else { x });
}
