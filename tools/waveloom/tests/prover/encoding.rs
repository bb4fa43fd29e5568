//! Each primitive on edge and random values, in z3 and in the evaluator. `WAVELOOM_SAMPLES` sets how many.

use fastrand::Rng;
use libtest_mimic::Failed;
use waveloom::Type;
use waveloom::meaning::Primitive::{self, *};
use waveloom::meaning::{Failure, Scalar, Term};
use waveloom::prove::{Answer, Encoder, Id, Precision, Program, Role, Solver, sample};

const INTEGERS: [Type; 6] = [Type::I1, Type::int(5), Type::I8, Type::I32, Type::I128, Type::NONE];
const FLOATS: [Type; 4] = [Type::F16, Type::BF16, Type::F32, Type::F64];

/// The types of each primitive's arguments. A literal or another type stands beside an integer now and then.
fn typings(primitive: Primitive, count: usize) -> Vec<Vec<Type>> {
    let pairs =
        |from: &[Type], to: &[Type]| from.iter().flat_map(|&a| to.iter().map(move |&b| vec![a, b])).collect();
    let alike = |types: &[Type]| Vec::from_iter(types.iter().map(|&ty| vec![ty; count]));
    match primitive {
        UIToFP | SIToFP => pairs(&[Type::I1, Type::I32, Type::I128], &FLOATS),
        FPToUI | FPToSI | FPToUIOverflows | FPToSIOverflows => {
            pairs(&FLOATS, &[Type::I1, Type::I32, Type::I128])
        }
        FConvert | FConvertDown | FConvertUp | FConvertToZero | FConvertAway => {
            pairs(&FLOATS[1..], &FLOATS[..3])
        }
        FScale => pairs(&FLOATS, &[Type::I32]),
        Fast => FLOATS.map(|ty| vec![Type::int(3), ty, ty]).into(),
        Ite | Pick | PoisonIf | UndefinedIf => {
            vec![vec![Type::I1, Type::I8, Type::NONE], vec![Type::int(2), Type::I1, Type::I8]]
        }
        Pow => alike(&INTEGERS[..3]),
        _ if (FAdd as usize..Ite as usize).contains(&(primitive as usize)) => {
            [alike(&FLOATS), if count == 2 { pairs(&[Type::F32], &[Type::I8]) } else { Vec::new() }].concat()
        }
        _ if count == 1 => alike(&INTEGERS),
        _ => [
            alike(&INTEGERS),
            vec![vec![Type::I8, Type::NONE], vec![Type::NONE, Type::I8], vec![Type::I8, Type::I32]],
        ]
        .concat(),
    }
}

/// The solver knows nothing of these but that they are functions.
fn is_unknown(primitive: Primitive) -> bool {
    matches!(primitive, FRem | FMantissa | FExponent | FScale)
        || (FRsqrt as usize..=FAtan2 as usize).contains(&(primitive as usize))
}

/// Adds one use of a primitive. Gives whether its arguments are the drawn ones, and whether it has the evaluator's outcome.
fn add_use(
    p: &mut Program,
    bits: &mut Vec<u128>,
    random: &mut Rng,
    primitive: Primitive,
    types: &[Type],
) -> (Id, Id) {
    let (mut pins, mut inputs, mut terms) =
        (Vec::new(), Vec::new(), vec![Term::Call(primitive, types.len() as u8)]);
    for (index, &ty) in types.iter().enumerate() {
        let drawn = [(ty, sample(random, ty, Role::Value)), (Type::I1, (random.u8(..16) == 0).into())];
        for (ty, value) in drawn {
            let (variable, wanted) = (p.variable(ty, Role::Value), p.constant(Scalar::new(ty, value)));
            pins.push(p.call(Eq, &[variable, wanted]));
            inputs.push(variable);
            bits.push(value);
        }
        let failure = if random.bool() { PoisonIf } else { UndefinedIf };
        terms.extend([
            Term::Call(failure, 2),
            Term::Input(2 * index as u8 + 1),
            Term::Input(2 * index as u8),
        ]);
    }
    let value = p.term(&terms, &inputs, &[], Type::NONE);
    let (fails, is_undefined) = (p.fails(value), p.is_undefined(value));
    let agrees = match p.run(bits, value)[value.0] {
        Ok(wanted) => {
            // Extending it shows that it has the same width.
            let (wide, wanted) = (p.convert(SExt, value, Type::NONE), p.literal(wanted.signed()));
            let is_equal = p.call(Eq, &[wide, wanted]);
            p.holds(is_equal)
        }
        Err(Failure::Undefined(_)) => p.all(&[fails, is_undefined]),
        Err(Failure::Poison) => {
            let is_defined = p.not(is_undefined);
            p.all(&[fails, is_defined])
        }
    };
    (p.all(&pins), agrees)
}

pub fn agrees() -> Result<(), Failed> {
    let samples = std::env::var("WAVELOOM_SAMPLES").map_or(Ok(6), |count| count.parse())?;
    let (mut solver, mut random, mut faults) =
        (Solver::new(&which::which("z3")?, 1000), Rng::with_seed(1), Vec::new());
    for name in Primitive::NAMES {
        let (count, primitive) =
            (1..=3).rev().find_map(|count| Some((count, Primitive::named(name, count)?))).unwrap();
        for types in typings(primitive, count) {
            let (mut p, mut bits) = (Program::default(), Vec::new());
            let uses = (0..samples).map(|_| add_use(&mut p, &mut bits, &mut random, primitive, &types));
            let (pins, agreements): (Vec<Id>, Vec<Id>) = uses.unzip();
            let (is_pinned, agrees) = (p.all(&pins), p.all(&agreements));
            let differs = p.not(agrees);
            // This has the rough forms say what they know about powers of two.
            p.call(IsPow2, &[is_pinned]);
            let mut encoder = Encoder::new(&p);
            let mut ask = |goal, precision| {
                encoder
                    .query(&[is_pinned, goal], precision)
                    .map_or(Answer::No, |query| solver.ask(query).unwrap())
            };
            if !is_unknown(primitive) && ask(differs, Precision::Exact) != Answer::No {
                faults.push(format!("{name} on {types:?} differs on one of {bits:x?}"));
            }
            if !matches!(ask(agrees, Precision::Rough), Answer::Yes(_)) {
                faults.push(format!("the rough {name} on {types:?} rules out the truth on one of {bits:x?}"));
            }
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}
