//! Each op on seeded constants, as one LLVM function that `opt` must fold to the same bits.

use std::fmt::Write;
use std::process::Command;

use waveloom_core::Type;
use waveloom_core::meaning::{Failure, Primitive, Scalar};

use crate::{meaning, sample};

pub const OPT: &str = "opt-22";
const SAMPLES: usize = 40;

const INTS: [Type; 6] = [Type::I1, Type::int(7), Type::I16, Type::I32, Type::I64, Type::I128];
const FLOATS: [Type; 4] = [Type::BF16, Type::F16, Type::F32, Type::F64];

/// Our op, and LLVM's instruction or `@intrinsic`.
const INT_BINARY: &str = "arith.addi add, arith.subi sub, arith.muli mul, arith.shli shl, arith.shrui lshr, \
    arith.shrsi ashr, arith.divui udiv, arith.divsi sdiv, arith.remui urem, arith.remsi srem, arith.andi and, \
    arith.ori or, arith.xori xor, arith.minsi @smin, arith.maxsi @smax, arith.minui @umin, arith.maxui @umax, \
    alu.addsatu @uadd.sat, alu.addsats @sadd.sat, alu.subsatu @usub.sat, alu.subsats @ssub.sat";
const FLOAT_BINARY: &str = "arith.addf fadd, arith.subf fsub, arith.mulf fmul, arith.divf fdiv, arith.remf frem, \
    arith.minnumf @minimumnum, arith.maxnumf @maximumnum, arith.minimumf @minimum, arith.maximumf @maximum, \
    math.copysign @copysign";
const FLOAT_UNARY: &str = "arith.negf fneg, math.absf @fabs, math.floor @floor, math.ceil @ceil, math.trunc @trunc, \
    math.round @round, math.roundeven @roundeven";
const INT_PREDICATES: &str = "eq ne slt sle sgt sge ult ule ugt uge";
const FLOAT_PREDICATES: &str = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true";

struct Case {
    instruction: String,
    result: Type,
    ours: Result<u128, Failure>,
}

struct Cases(fastrand::Rng, Vec<Case>);

fn name(ty: Type) -> String {
    let float = FLOATS.iter().position(|&float| float == ty);
    float.map_or_else(|| format!("i{}", ty.width()), |at| ["bfloat", "half", "float", "double"][at].into())
}

fn constant(Scalar { ty, bits }: Scalar) -> String {
    format!("bitcast (i{} u{bits:#x} to {})", ty.width(), name(ty))
}

impl Cases {
    /// `spell` gives the instruction from the operands, each after its type.
    fn add(
        &mut self,
        (op, props): (&str, u64),
        types: &[Type],
        result: Type,
        spell: impl Fn(&[String]) -> String,
    ) {
        for _ in 0..SAMPLES {
            let inputs: Vec<_> = types.iter().map(|&ty| Some(sample(&mut self.0, ty))).collect();
            let operands: Vec<_> = inputs
                .iter()
                .flatten()
                .map(|&input| format!("{} {}", name(input.ty), constant(input)))
                .collect();
            self.1.push(Case {
                instruction: spell(&operands),
                result,
                ours: meaning(op, props, result, &inputs),
            });
        }
    }

    /// Ops whose operands and result have one type. `extra` follows an intrinsic's operands.
    fn uniform(&mut self, table: &str, types: &[Type], arity: usize, extra: &str) {
        for (op, theirs) in table.split(", ").filter_map(|row| row.split_once(' ')) {
            for &ty in types {
                self.add((op, 0), &vec![ty; arity], ty, |operands| match theirs.strip_prefix('@') {
                    Some(callee) => {
                        format!("call {} @llvm.{callee}({}{extra})", name(ty), operands.join(", "))
                    }
                    None => instruction(theirs, operands),
                });
            }
        }
    }

    fn comparisons(&mut self, op: &str, theirs: &str, predicates: &str, types: &[Type]) {
        for (predicate, props) in predicates.split(' ').zip(0..) {
            for &ty in types {
                self.add((op, props), &[ty; 2], Type::I1, |operands| {
                    instruction(&format!("{theirs} {predicate}"), operands)
                });
            }
        }
    }

    fn casts(&mut self, op: &str, theirs: &str, from: &[Type], to: &[Type], admits: fn(u32, u32) -> bool) {
        for (&from, &to) in from.iter().flat_map(|from| to.iter().map(move |to| (from, to))) {
            if admits(from.width(), to.width()) {
                self.add((op, 0), &[from], to, |operands| {
                    format!("{theirs} {} to {}", operands[0], name(to))
                });
            }
        }
    }
}

/// An instruction names the type once.
fn instruction(opcode: &str, operands: &[String]) -> String {
    let rest = operands[1..].iter().filter_map(|operand| operand.split_once(' '));
    rest.fold(format!("{opcode} {}", operands[0]), |text, (_, value)| format!("{text}, {value}"))
}

fn cases() -> Vec<Case> {
    let mut cases = Cases(fastrand::Rng::with_seed(4), Vec::new());
    cases.uniform(INT_BINARY, &INTS, 2, "");
    cases.uniform("math.absi @abs, math.ctlz @ctlz, math.cttz @cttz", &INTS, 1, ", i1 false");
    cases.uniform("math.ctpop @ctpop, alu.bitreverse @bitreverse", &INTS, 1, "");
    cases.uniform("alu.bswap @bswap", &INTS[2..], 1, "");
    cases.uniform("alu.fshl @fshl, alu.fshr @fshr", &INTS, 3, "");
    cases.uniform(FLOAT_BINARY, &FLOATS, 2, "");
    // LLVM folds few of these for bf16.
    cases.uniform(FLOAT_UNARY, &FLOATS[1..], 1, "");
    cases.uniform("math.fma @fma", &FLOATS, 3, "");
    cases.comparisons("arith.cmpi", "icmp", INT_PREDICATES, &INTS);
    cases.comparisons("arith.cmpf", "fcmp", FLOAT_PREDICATES, &FLOATS);
    cases.casts("arith.extui", "zext", &INTS, &INTS, |from, to| from < to);
    cases.casts("arith.extsi", "sext", &INTS, &INTS, |from, to| from < to);
    cases.casts("arith.trunci", "trunc", &INTS, &INTS, |from, to| from > to);
    cases.casts("arith.extf", "fpext", &FLOATS, &FLOATS, |from, to| from < to);
    cases.casts("arith.truncf", "fptrunc", &FLOATS, &FLOATS, |from, to| from > to);
    cases.casts("arith.uitofp", "uitofp", &INTS, &FLOATS, |_, _| true);
    cases.casts("arith.sitofp", "sitofp", &INTS, &FLOATS, |_, _| true);
    cases.casts("arith.fptoui", "fptoui", &FLOATS, &INTS, |_, _| true);
    cases.casts("arith.fptosi", "fptosi", &FLOATS, &INTS, |_, _| true);
    for ty in FLOATS {
        let float = name(ty);
        cases.add(("alu.ldexp", 0), &[ty, Type::I32], ty, |all| {
            format!("call {float} @llvm.ldexp({})", all.join(", "))
        });
        for (op, result, index) in [("alu.frexp_mantissa", ty, 0), ("alu.frexp_exponent", Type::I32, 1)] {
            // `%r` starts as the pair, so the second instruction gives the result.
            cases.add((op, 0), &[ty], result, |all| {
                format!(
                    "call {{{float}, i32}} @llvm.frexp({})\n%r = extractvalue {{{float}, i32}} %p, {index}",
                    all[0]
                )
            });
        }
        for classes in (0..10).map(|bit| 1 << bit) {
            let spell = |all: &[String]| format!("call i1 @llvm.is.fpclass({}, i32 {classes})", all[0]);
            cases.add(("alu.is_class", classes), &[ty], Type::I1, spell);
        }
    }
    cases.1
}

pub fn folds_alike() {
    let (cases, mut module) = (cases(), String::new());
    for (index, Case { instruction, result, .. }) in cases.iter().enumerate() {
        let (first, width) = (if instruction.contains('\n') { "%p" } else { "%r" }, result.width());
        let ending = format!("%bits = bitcast {} %r to i{width}\nret i{width} %bits", name(*result));
        writeln!(module, "define i{width} @f{index}() {{\n{first} = {instruction}\n{ending}\n}}").unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, module).unwrap();
    let output = Command::new(OPT).args(["-S", "-passes=instsimplify"]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let folded = String::from_utf8(output.stdout).unwrap();
    let results: Vec<&str> = folded
        .lines()
        .filter(|line| line.starts_with("  ret "))
        .filter_map(|line| line.rsplit(' ').next())
        .collect();
    assert_eq!(results.len(), cases.len());
    let mut failures = String::new();
    for (case, theirs) in cases.iter().zip(results).filter(|(case, theirs)| !agrees(case, theirs)) {
        writeln!(failures, "{}: LLVM gives {theirs}, and we give {:?}", case.instruction, case.ours).unwrap();
    }
    assert!(failures.is_empty(), "{failures}");
}

fn agrees(case: &Case, theirs: &str) -> bool {
    let number = theirs.parse::<i128>().ok().or(theirs.parse::<bool>().ok().map(i128::from));
    let is_nan =
        |bits| Primitive::FUnordered.of(&[Scalar::new(case.result, bits); 2]) == Ok(Scalar::bool(true));
    match (case.ours, number.map(|number| Scalar::new(case.result, number as u128).bits)) {
        (Ok(ours), Some(theirs)) => ours == theirs || is_nan(ours) && is_nan(theirs),
        (Err(Failure::Poison), _) => theirs == "poison",
        // LLVM may make anything of it.
        (Err(Failure::Undefined(_)), _) => true,
        (Ok(_), None) => false,
    }
}
