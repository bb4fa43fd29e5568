//! Checking the legalisation of integers, much of which is Rust: `convert-cfg-to-dag` runs on a kernel with one op, and
//! the DAG that comes out must stand for that op.
//!
//! The kernel cuts its operands from 128-bit loads, so that what promotion leaves above them is any bits.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use waveloom_core::dialect::FieldKind;
use waveloom_core::meaning::{Primitive, Scalar};
use waveloom_core::pass::{Pipeline, Registry, RunOptions};
use waveloom_core::{Body, Context, Opcode, Result, Type, Unit, builtin, text};
use waveloom_dialects::{alu, arith, cfg, dag, math};

use crate::claim::{Claim, Draft, Shown, Value};
use crate::judge::Judge;
use crate::program::{Id, Role};
use crate::{Kind, Report};

pub const PASS: &str = "convert-cfg-to-dag";
const TARGETS: [&str; 2] = ["gfx942", "sm_90"];

/// A legal width of each kind, and widths that are promoted to each.
const WIDTHS: [u32; 9] = [1, 8, 16, 24, 32, 48, 64, 96, 128];
const DIVISIONS: [Opcode; 4] = [arith::DIVUI, arith::DIVSI, arith::REMUI, arith::REMSI];
/// One for each way to divide: by a shift, by a factor that fits, by one that does not, and by halving first.
const DIVISORS: [i128; 5] = [-16, 3, 7, 14, -7];

#[rustfmt::skip]
const OPS: &[Opcode] = &[
    arith::ADDI, arith::SUBI, arith::MULI, arith::SHLI, arith::SHRUI, arith::SHRSI, arith::DIVUI, arith::DIVSI,
    arith::REMUI, arith::REMSI, arith::ANDI, arith::ORI, arith::XORI, arith::MINSI, arith::MAXSI, arith::MINUI,
    arith::MAXUI, arith::CMPI, arith::SELECT, arith::EXTUI, arith::EXTSI, arith::TRUNCI, math::ABSI, math::CTLZ,
    math::CTTZ, math::CTPOP, alu::BSWAP, alu::BITREVERSE, alu::MULHIU, alu::MULHIS, alu::ADDSATU, alu::ADDSATS,
    alu::SUBSATU, alu::SUBSATS, alu::FSHL, alu::FSHR,
];

/// An op to check at each width.
#[derive(Clone, Copy)]
pub struct Operation {
    opcode: Opcode,
    props: u64,
    /// Its second operand, if that is a constant.
    divisor: Option<i128>,
}

impl Operation {
    pub fn all(context: &Context) -> Vec<Operation> {
        let variants = |&opcode: &Opcode| {
            let all_props: Vec<u64> = match context.op_def(opcode).fields.first().map(|field| field.kind) {
                Some(FieldKind::Enum(at)) => {
                    match &context.dialect(opcode.dialect()).enums[usize::from(at)] {
                        flags if flags.is_flags => vec![0, flags.all_flags()],
                        cases => (0..cases.cases.len() as u64).collect(),
                    }
                }
                _ => vec![0],
            };
            all_props.into_iter().map(move |props| Operation { opcode, props, divisor: None })
        };
        let by_constants =
            |opcode| DIVISORS.map(|divisor| Operation { opcode, props: 0, divisor: Some(divisor) });
        OPS.iter().flat_map(variants).chain(DIVISIONS.into_iter().flat_map(by_constants)).collect()
    }

    pub fn name(self, context: &Context) -> String {
        let setting = match context.op_def(self.opcode).fields.first().map(|field| field.kind) {
            Some(FieldKind::Enum(at)) => {
                context.dialect(self.opcode.dialect()).enums[usize::from(at)].words(self.props)
            }
            _ => "none".to_owned(),
        };
        let setting = if setting == "none" { String::new() } else { format!("[{setting}]") };
        let divisor = self.divisor.map(|divisor| format!(" by {divisor}")).unwrap_or_default();
        format!("{}{setting}{divisor}", context.op_name(self.opcode))
    }

    /// The types of the operands and of the result, in each case whose widest type is this one.
    fn typings(self, context: &Context, ty: Type) -> Vec<(Vec<Type>, Type)> {
        let narrower = WIDTHS.into_iter().filter(|&width| width < ty.width()).map(Type::int);
        match self.opcode {
            arith::EXTUI | arith::EXTSI => narrower.map(|from| (vec![from], ty)).collect(),
            arith::TRUNCI => narrower.map(|to| (vec![ty], to)).collect(),
            arith::CMPI => vec![(vec![ty; 2], Type::I1)],
            arith::SELECT => vec![(vec![Type::I1, ty, ty], ty)],
            alu::BSWAP if !ty.width().is_multiple_of(16) => Vec::new(),
            _ if self.divisor.is_some() && !matches!(ty.width(), 8 | 16 | 32 | 64) => Vec::new(),
            _ => vec![(vec![ty; context.op_def(self.opcode).operands.len()], ty)],
        }
    }

    /// A report for each width.
    pub fn check(self, registry: &Registry, judge: &mut Judge<'_>) -> Result<Vec<Report>> {
        let context = judge.context;
        let pipeline = Pipeline::parse(context, registry, &format!("builtin.module(cfg.func({PASS}))"))?;
        let (mut reports, mut tally) = (Vec::new(), judge.tally());
        for width in WIDTHS {
            let typings = self.typings(context, Type::int(width));
            // A legal width is easier than a promoted one, but no division is.
            if matches!(width, 32 | 64) && !DIVISIONS.contains(&self.opcode) {
                tally = judge.tally();
            }
            for ((operands, result), target) in
                typings.iter().flat_map(|it| TARGETS.map(|target| (it, target)))
            {
                let mut module = self.kernel(context, operands, *result, target)?;
                pipeline.run(context, &mut module, RunOptions::default())?;
                let (_, kernel) = module.children().next().expect("the module has its kernel");
                if !tally.is_settled() {
                    judge.weigh(&self.claim(context, operands, *result, &kernel.body), width, &mut tally)?;
                }
            }
            let (name, cases, samples) =
                (format!("{} on i{width}", self.name(context)), tally.cases, tally.samples);
            let (text, verdict) = (String::new(), tally.verdict());
            let report = Report {
                pass: PASS,
                name,
                text,
                origin: None,
                kind: Kind::Legalization,
                verdict,
                cases,
                samples,
            };
            reports.extend((!typings.is_empty()).then_some(report));
            tally = tally.next();
        }
        Ok(reports)
    }

    fn kernel(self, context: &Context, operands: &[Type], result: Type, target: &str) -> Result<Unit> {
        const POINTER: &str = "!cfg.ptr<global>";
        let resized = |op: &str, value: &str, from: Type, to: Type| {
            let (from, to) = (context.display(from), context.display(to));
            if from == to {
                format!("arith.bitcast {value} : {from} to {to}")
            } else {
                format!("arith.{op} {value} : {from} to {to}")
            }
        };
        let mut body = String::new();
        for (index, &ty) in operands.iter().enumerate() {
            let _ = match self.divisor.filter(|_| index == 1) {
                Some(divisor) => {
                    writeln!(body, "%x{index} = arith.constant {divisor} : {}", context.display(ty))
                }
                None => writeln!(
                    body,
                    "%i{index} = arith.constant {index} : i32
                    %p{index} = cfg.ptr_add %in, %i{index} * 16 : {POINTER}, i32
                    %w{index} = cfg.load %p{index} {{align = 16}} : {POINTER} -> i128
                    %x{index} = {}",
                    resized("trunci", &format!("%w{index}"), Type::I128, ty)
                ),
            };
        }
        let names: Vec<String> = (0..operands.len()).map(|index| format!("%x{index}")).collect();
        let types: Vec<String> = operands.iter().map(|&ty| context.display(ty)).collect();
        let text = format!(
            "module attributes {{waveloom.target = \"{target}\"}} {{
                cfg.func @kernel(%in: {POINTER}, %out: {POINTER}) attributes {{kernel}} {{
                    {body}
                    %y = builtin.unrealized_conversion_cast {} : {} to {}
                    %z = {}
                    cfg.store %z, %out {{align = 16}} : i128, {POINTER}
                    cfg.return
                }}
            }}",
            names.join(", "),
            types.join(", "),
            context.display(result),
            resized("extui", "%y", result, Type::I128),
        );
        let mut module = text::parse(context, "<legalisation>", text)?;
        let body = &mut module.body.units_mut().swap_remove(0).body;
        // The cast holds the op's place, since each op has a syntax of its own.
        let op = body
            .ops_in(Body::ROOT)
            .find(|&op| body.opcode(op) == builtin::UNREALIZED_CONVERSION_CAST)
            .expect("the text has one");
        body.set_opcode(op, self.opcode);
        body.set_props(op, self.props);
        Ok(module)
    }

    fn claim(self, context: &Context, types: &[Type], result: Type, body: &Body) -> Claim {
        let mut draft = Draft::new(context);
        let (mut operands, mut memory) = (Vec::new(), Vec::new());
        for (index, &ty) in types.iter().enumerate() {
            let p = &mut draft.program;
            let bits = match self.divisor.filter(|_| index == 1) {
                Some(divisor) => p.constant(Scalar::new(ty, divisor as u128)),
                None => p.variable(ty, Role::Value),
            };
            let (junk, low) = (p.variable(Type::I128, Role::Junk), p.cast(bits, Type::I128));
            let above = p.with(Primitive::Shl, junk, ty.width().into());
            let whole = Value { ty: Type::I128, lanes: vec![p.call(Primitive::Or, &[above, low])] };
            memory.extend(draft.reinterpret(&whole, Type::I32.vector(4)).lanes);
            operands.push(Value { ty, lanes: vec![bits] });
            draft.shown.push(Shown::Value(
                context.op_def(self.opcode).operands[index].name.to_string(),
                operands[index].clone(),
            ));
        }
        let fields = draft.fields(self.opcode, self.props);
        let old = draft.apply(self.opcode, &operands, &[result], &fields).remove(0);
        let old = draft.splat(Type::I128, old.lanes[0]);
        draft.turn();
        let Some(words) = stored(&mut draft, body, &memory) else {
            draft.give_up("the DAG does not store a function of its loads".to_owned());
            return draft.finish(Vec::new(), true);
        };
        let new = draft.reinterpret(&Value { ty: Type::I32.vector(4), lanes: words }, Type::I128);
        draft.finish(vec![(old, new)], true)
    }
}

/// The four words that a DAG stores, given those that it can load. Addresses are taken to be right.
fn stored(draft: &mut Draft<'_>, body: &Body, memory: &[Id]) -> Option<Vec<Id>> {
    let (mut values, mut words) = (FxHashMap::<_, Value>::default(), [None; 4]);
    for op in body.ops_in(Body::ROOT) {
        let (opcode, props) = (body.opcode(op), body.props(op));
        let first = || dag::Access::from_bits(props).offset as usize / 4;
        match opcode {
            dag::LOAD if dag::Access::from_bits(props).space == cfg::Space::Global => {
                let loaded =
                    memory.get(first()..)?.iter().map(|&word| Value { ty: Type::I32, lanes: vec![word] });
                values.extend(body.results(op).skip(1).zip(loaded));
            }
            dag::STORE => {
                for (word, operand) in words.get_mut(first()..)?.iter_mut().zip(&body.operands(op)[2..]) {
                    *word = Some(values.get(operand)?.lanes[0]);
                }
            }
            _ if crate::claim::has_meaning(draft.context, opcode)
                && let Some(operands) = body
                    .operands(op)
                    .iter()
                    .map(|it| values.get(it).cloned())
                    .collect::<Option<Vec<_>>>() =>
            {
                let fields = draft.fields(opcode, props);
                values.extend(body.results(op).zip(draft.apply(
                    opcode,
                    &operands,
                    &body.result_types(op),
                    &fields,
                )));
            }
            _ => {}
        }
    }
    words.into_iter().collect()
}
