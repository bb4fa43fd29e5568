//! What it takes for one computation to stand for another: wherever the original has no undefined behaviour the
//! replacement has none, and each result that was not poison keeps its value. All NaNs are equal.

use rustc_hash::{FxHashMap, FxHashSet};
use waveloom_core::dialect::{FieldDef, FieldKind, OpDef};
use waveloom_core::meaning::Primitive::{self, *};
use waveloom_core::meaning::{Scalar, Term};
use waveloom_core::{Context, Opcode, Traits, Type};
use waveloom_dialects::arith::{self, FastMath};
use waveloom_dialects::{cfg, ptx};

use crate::fraction_bits;
use crate::program::{Id, Program, Role, length};

/// The flags that let an op give other results than its meaning does.
const INEXACT: FastMath =
    FastMath::REASSOC.union(FastMath::ARCP).union(FastMath::CONTRACT).union(FastMath::AFN);

/// The longest vector that is checked, which is also the longest that compiles.
const MAX_LANES: u32 = 1024;

/// A value of the IR, with a line for each lane. A tensor has one, which stands for any of its elements.
#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    pub lanes: Vec<Id>,
}

/// Something that a counterexample names.
pub enum Shown {
    Value(String, Value),
    /// The bits of an op's field.
    Field(String, Opcode, usize, Id),
    Answer(String, Id),
}

/// Each `Id` is a boolean that never fails.
pub struct Claim {
    pub program: Program,
    /// Whether the rewrite takes place.
    pub applies: Id,
    pub is_wrong: Id,
    /// Whether the original has no flags or approximations that allow other results.
    pub is_strict: Id,
    /// Whether it is wrong by more than those can excuse.
    pub is_inexcusable: Id,
    /// The ways to be wrong, each with its description.
    pub faults: Vec<(Id, String)>,
    /// Before and after.
    pub results: Vec<(Value, Value)>,
    /// The index of each lane of each result, with whether it has become poison and whether it has another value.
    pub lane_faults: Vec<(usize, [Id; 2])>,
    pub shown: Vec<Shown>,
    /// Why nothing can be said about the results.
    pub obstacle: Option<String>,
    /// An op with no meaning, which is taken to give anything. What is proved so holds, but a counterexample may not.
    pub unknown: Option<String>,
    /// An approximation in the replacement of what is exact. Its meaning does not say how good it is.
    pub approximation: Option<String>,
    pub has_floats: bool,
}

/// The ops of the original or of the replacement.
#[derive(Default)]
struct Side {
    results: Vec<Id>,
    fast_math: Vec<Id>,
    approximation: Option<String>,
}

/// A claim that is being written: first the original, and after [`Draft::turn`] the replacement.
pub struct Draft<'c> {
    pub context: &'c Context,
    pub program: Program,
    pub assumptions: Vec<Id>,
    pub faults: Vec<(Id, String)>,
    pub shown: Vec<Shown>,
    pub obstacle: Option<String>,
    /// If so an undefined `i64` is two variables, since the solver can choose a variable but not a part of one.
    pub reads_halves: bool,
    unknown: Option<String>,
    has_floats: bool,
    current: Side,
    original: Option<Side>,
    /// The bits that a register holds for a lane, even if that is poison.
    registers: FxHashMap<Id, Id>,
    float_inputs: Vec<Id>,
    /// What the replacement gets for each of the original's first lines.
    kept: Vec<Id>,
    /// The first lane of each `undef`, of which each use may see other bits.
    undefs: FxHashSet<Id>,
    /// The factors and the flags of each float product.
    products: FxHashMap<Id, [Id; 3]>,
    /// A sum, whether it may be fused with a product, and what it is then.
    fusions: Vec<(Id, Id, Id)>,
}

/// The type that terms compute a type's elements in, if they can.
pub fn lane_type(context: &Context, ty: Type) -> Option<Type> {
    let element = context.element_type(ty);
    let lane = context.type_def(element).map_or(element, |(_, definition)| definition.meaning);
    (1..=128).contains(&lane.width()).then_some(lane)
}

/// Whether [`Draft::apply`] knows what an op computes.
pub fn has_meaning(context: &Context, opcode: Opcode) -> bool {
    let definition = context.op_def(opcode);
    !definition.meaning.is_empty()
        || definition.traits.contains(Traits::CONSTANT)
        || matches!(opcode, cfg::UNDEF | ptx::UNDEF | cfg::POISON | cfg::BITCAST)
}

/// Whether hardware and libraries only come close to an op's meaning.
fn is_approximate(definition: &OpDef) -> bool {
    let elementary = FRsqrt as usize..=FAtan2 as usize;
    ["approx", "native_"].iter().any(|mark| definition.name.contains(mark))
        || definition
            .meaning
            .iter()
            .any(|term| matches!(*term, Term::Call(it, _) if elementary.contains(&(it as usize))))
}

/// Whether the sign of a zero operand can change more than the sign of a zero result.
fn tells_zeros_apart(definition: &OpDef) -> bool {
    let is_blind = |it| matches!(it, Fast | FAdd | FSub | FMul | Fma | FMin | FMax | FNeg | FAbs | FSqrt);
    definition.meaning.iter().any(|term| matches!(*term, Term::Call(it, _) if !is_blind(it)))
}

impl<'c> Draft<'c> {
    pub fn new(context: &'c Context) -> Draft<'c> {
        Draft {
            context,
            program: Program::default(),
            assumptions: Vec::new(),
            faults: Vec::new(),
            shown: Vec::new(),
            obstacle: None,
            reads_halves: false,
            unknown: None,
            has_floats: false,
            current: Side::default(),
            original: None,
            registers: FxHashMap::default(),
            float_inputs: Vec::new(),
            kept: Vec::new(),
            undefs: FxHashSet::default(),
            products: FxHashMap::default(),
            fusions: Vec::new(),
        }
    }

    pub fn turn(&mut self) {
        self.original = Some(std::mem::take(&mut self.current));
    }

    pub fn give_up(&mut self, reason: String) {
        self.obstacle.get_or_insert(reason);
    }

    /// As [`lane_type`]. Any other value can only be passed on, for which 64 bits serve.
    pub fn lane(&mut self, ty: Type) -> Type {
        let lane = lane_type(self.context, ty).unwrap_or(Type::I64);
        self.has_floats |= lane.is_float();
        lane
    }

    /// How many lines a value has. One stands in for a vector that is too long to check.
    fn lanes(&mut self, ty: Type) -> usize {
        if ty.lanes() <= MAX_LANES {
            return ty.lanes() as usize;
        }
        self.give_up(format!("it has a vector of over {MAX_LANES} lanes"));
        1
    }

    pub fn variable(&mut self, ty: Type, role: Role) -> Value {
        let lane = self.lane(ty);
        let lanes: Vec<Id> = (0..self.lanes(ty)).map(|_| self.program.variable(lane, role)).collect();
        self.float_inputs
            .extend(lanes.iter().filter(|_| lane.is_float() && matches!(role, Role::Value | Role::Constant)));
        Value { ty, lanes }
    }

    /// Any value, or poison, in each lane.
    pub fn operand(&mut self, ty: Type) -> Value {
        let mut value = self.variable(ty, Role::Value);
        for lane in &mut value.lanes {
            let (bits, is_poison) = (*lane, self.program.variable(Type::I1, Role::Poison));
            *lane = self.program.call(PoisonIf, &[is_poison, bits]);
            self.registers.insert(*lane, bits);
        }
        value
    }

    /// The low bits of a line, in each lane.
    pub fn splat(&mut self, ty: Type, bits: Id) -> Value {
        let lane = self.lane(ty);
        Value { ty, lanes: vec![self.program.cast(bits, lane); self.lanes(ty)] }
    }

    /// A matched value that the replacement uses. Its op stays, and may choose otherwise than suits the original.
    pub fn kept(&mut self, value: &Value) -> Value {
        let lanes = value.lanes.iter().map(|&lane| self.program.without_choices(lane, &mut self.kept));
        let kept = Value { ty: value.ty, lanes: lanes.collect() };
        if self.is_undef(value) {
            self.undefs.insert(kept.lanes[0]);
        }
        kept
    }

    fn undef(&mut self, ty: Type, role: Role) -> Value {
        let value = if ty == Type::I64 && self.reads_halves {
            let halves = self.variable(Type::I32.vector(2), role);
            self.reinterpret(&halves, ty)
        } else {
            self.variable(ty, role)
        };
        self.undefs.extend(value.lanes.first());
        value
    }

    fn is_undef(&self, value: &Value) -> bool {
        value.lanes.first().is_some_and(|lane| self.undefs.contains(lane))
    }

    /// What an op with these flags may take a lane to be, or give for it.
    fn with_nsz(&mut self, lane: Id, ty: Type, flags: Option<Id>) -> Id {
        let Some(flags) = flags.filter(|_| self.lane(ty).is_float()) else { return lane };
        let (role, p) = (if self.original.is_some() { Role::Junk } else { Role::Sign }, &mut self.program);
        let is_allowed = p.with(Has, flags, FastMath::NSZ.bits().into());
        p.with_either_zero(lane, is_allowed, role)
    }

    /// A value as the machine has it, where poison is just some bits.
    pub fn in_registers(&mut self, value: &Value) -> Value {
        let ty = self.lane(value.ty);
        let mut held = |&lane: &Id| {
            *self.registers.entry(lane).or_insert_with(|| {
                let junk = self.program.variable(ty, Role::Junk);
                self.program.or_else(lane, junk)
            })
        };
        Value { ty: value.ty, lanes: value.lanes.iter().map(&mut held).collect() }
    }

    /// The same bits as another type, with the first lane lowest.
    pub fn reinterpret(&mut self, value: &Value, ty: Type) -> Value {
        let (from, to, p) = (self.lane(value.ty).width(), self.lane(ty), &mut self.program);
        let whole = Type::int(from * value.ty.lanes());
        let mut all = p.cast(value.lanes[0], whole);
        for (index, &lane) in value.lanes.iter().enumerate().skip(1) {
            let wide = p.cast(lane, whole);
            let moved = p.with(Shl, wide, i128::from(from) * index as i128);
            all = p.call(Or, &[all, moved]);
        }
        let lane = |index: u32| {
            let moved = if index == 0 { all } else { p.with(LShr, all, (index * to.width()).into()) };
            p.cast(moved, to)
        };
        Value { ty, lanes: (0..ty.lanes()).map(lane).collect() }
    }

    /// The number that a field's bits stand for, as `FieldDef::number` gives it; -1 if it is absent.
    pub fn field_number(&mut self, field: &FieldDef, bits: Id) -> Id {
        let p = &mut self.program;
        let number = p.convert(if field.kind == FieldKind::Signed { SExt } else { Bits }, bits, Type::NONE);
        match field.kind {
            FieldKind::Optional => p.with(Sub, number, 1),
            FieldKind::PowerOfTwo => {
                p.term(&[Term::Call(Shl, 2), Term::Literal(1), Term::Input(0)], &[number], &[], Type::NONE)
            }
            _ => number,
        }
    }

    /// The bits of an op's fields.
    pub fn fields(&mut self, opcode: Opcode, props: u64) -> Vec<Id> {
        let bits = |field: &FieldDef| Scalar::new(Type::int(field.width.into()), field.get(props).into());
        self.context.op_def(opcode).fields.iter().map(|field| self.program.constant(bits(field))).collect()
    }

    /// The results of the original's root or of an op of the replacement, whose fields have these bits.
    pub fn apply(&mut self, opcode: Opcode, operands: &[Value], types: &[Type], bits: &[Id]) -> Vec<Value> {
        let open = if self.original.is_some() { Role::Junk } else { Role::Choice };
        self.apply_as(open, opcode, operands, types, bits)
    }

    /// The result of a matched op below the root. It may stay for other users, who must see the value that the root
    /// does, so what it makes of poison or of an `undef` cannot be chosen. The root's own use of an `undef` can.
    pub fn apply_inner(&mut self, opcode: Opcode, operands: &[Value], ty: Type, bits: &[Id]) -> Value {
        let open = if matches!(opcode, cfg::UNDEF | ptx::UNDEF) { Role::Choice } else { Role::Junk };
        self.apply_as(open, opcode, operands, &[ty], bits).remove(0)
    }

    /// `open` is the role of what the op leaves open.
    fn apply_as(
        &mut self,
        open: Role,
        opcode: Opcode,
        operands: &[Value],
        types: &[Type],
        bits: &[Id],
    ) -> Vec<Value> {
        let seen = |it: &Value| {
            if open == Role::Junk && self.is_undef(it) { self.variable(it.ty, open) } else { it.clone() }
        };
        let operands = &operands.iter().map(seen).collect::<Vec<_>>()[..];
        let (context, definition) = (self.context, self.context.op_def(opcode));
        let fields: Vec<Id> =
            definition.fields.iter().zip(bits).map(|(it, &bits)| self.field_number(it, bits)).collect();
        self.check(opcode, operands, types, &fields);
        let all_types = || operands.iter().map(|operand| operand.ty).chain(types.iter().copied());
        let size = |ty: Type| lane_type(context, ty).map(|lane| lane.width() * ty.lanes());
        match opcode {
            cfg::UNDEF | ptx::UNDEF => return vec![self.undef(types[0], open)],
            cfg::POISON => {
                let always = self.program.truth(true);
                let poison = self.program.call(PoisonIf, &[always, always]);
                return vec![self.splat(types[0], poison)];
            }
            cfg::BITCAST if all_types().all(|ty| size(ty).is_some_and(|size| size <= 128)) => {
                return vec![self.reinterpret(&operands[0], types[0])];
            }
            _ if definition.traits.contains(Traits::CONSTANT) && Scalar::is_inline(types[0]) => {
                return vec![self.splat(types[0], bits[0])];
            }
            _ => {}
        }
        let is_lanewise = definition.traits.contains(Traits::ELEMENTWISE)
            || all_types().all(|ty| context.element_type(ty) == ty);
        if definition.meaning.is_empty() || !is_lanewise || all_types().any(|ty| size(ty).is_none()) {
            let what = format!("'{}' has no meaning", context.op_name(opcode));
            let what =
                if definition.meaning.is_empty() { what } else { format!("{what} on some of its types") };
            if self.original.is_some() {
                self.give_up(what.clone());
            }
            self.unknown.get_or_insert(what);
            return types.iter().map(|&ty| self.variable(ty, Role::Junk)).collect();
        }
        let is_fast_math = |field: &FieldDef| matches!(field.kind, FieldKind::Enum(at) if context.dialect(opcode.dialect()).enums[usize::from(at)].name == "FastMath");
        let flags = definition.fields.iter().position(is_fast_math).map(|at| fields[at]);
        self.current.fast_math.extend(flags);
        let operand_flags = flags.filter(|_| tells_zeros_apart(definition));
        if is_approximate(definition) {
            self.current.approximation.get_or_insert_with(|| context.op_name(opcode));
        }
        let mut terms = &definition.meaning[..];
        let result = |&ty: &Type| {
            let own = terms;
            terms = &terms[length(terms)..];
            let count = self.lanes(ty);
            let lane = |index: usize| {
                let input =
                    |it: &Value| self.with_nsz(it.lanes[index % it.lanes.len()], it.ty, operand_flags);
                let mut inputs: Vec<Id> = operands.iter().map(input).collect();
                let own = self.with_open_freezes(own, operands, &mut inputs, open);
                let lane = self.lane(ty);
                let value = self.program.term(&own, &inputs, &fields, lane);
                self.current.results.push(value);
                let value = self.program.cast(value, lane);
                let value = self.with_nsz(value, ty, flags);
                self.note_fusions(opcode, &inputs, &fields, value, ty);
                value
            };
            Value { ty, lanes: (0..count).map(lane).collect() }
        };
        types.iter().map(result).collect()
    }

    /// The evaluator freezes poison to 0, but it may be any value: each `freeze(operand)` becomes an input that says so.
    fn with_open_freezes(
        &mut self,
        terms: &[Term],
        operands: &[Value],
        inputs: &mut Vec<Id>,
        role: Role,
    ) -> Vec<Term> {
        let mut terms = terms[..length(terms)].to_vec();
        while let Some(at) =
            terms.windows(2).position(|it| matches!(it, [Term::Call(Freeze, _), Term::Input(_)]))
        {
            let Term::Input(index) = terms.remove(at + 1) else { unreachable!("it matched") };
            let ty = self.lane(operands[usize::from(index)].ty);
            let open = self.program.variable(ty, role);
            terms[at] = Term::Input(inputs.len() as u8);
            inputs.push(self.program.or_else(inputs[usize::from(index)], open));
        }
        terms
    }

    /// An op's `verify` clauses, and that its enums have their cases. The original meets them, and the replacement must.
    fn check(&mut self, opcode: Opcode, operands: &[Value], types: &[Type], fields: &[Id]) {
        let (context, definition, p) = (self.context, self.context.op_def(opcode), &mut self.program);
        let all: Vec<Type> = operands.iter().map(|operand| operand.ty).chain(types.iter().copied()).collect();
        let mut conditions = Vec::new();
        for (field, &number) in definition.fields.iter().zip(fields) {
            if let FieldKind::Enum(index) = field.kind
                && let cases = &context.dialect(opcode.dialect()).enums[usize::from(index)]
                && !cases.is_flags
            {
                conditions.push((
                    p.with(ULt, number, cases.cases.len() as i128),
                    format!("'{}' has no such case", field.name),
                ));
            }
        }
        for check in definition
            .checks
            .iter()
            .filter(|_| all.len() == definition.operands.len() + definition.results.len())
        {
            let input = |input: &waveloom_core::dialect::CheckInput| match (
                all[usize::from(input.value)],
                input.parameter,
            ) {
                (ty, Some(index)) => p.literal(context.type_parameter(ty, index.into()).unwrap_or(-1)),
                (ty, None) => p.constant(Scalar { ty: ty.element(), bits: 0 }),
            };
            let inputs: Vec<Id> = check.inputs.iter().map(input).collect();
            let result = types.first().map_or(Type::NONE, |ty| ty.element());
            conditions.push((p.term(&check.condition, &inputs, fields, result), check.message.to_string()));
        }
        for (condition, message) in conditions {
            let holds = p.holds(condition);
            match self.original {
                None => self.assumptions.push(holds),
                Some(_) => self.faults.push((
                    p.not(holds),
                    format!("it builds an invalid '{}': {message}", context.op_name(opcode)),
                )),
            }
        }
    }

    /// A sum and a product that both have the flag `contract` may be rounded once.
    fn note_fusions(&mut self, opcode: Opcode, inputs: &[Id], fields: &[Id], result: Id, ty: Type) {
        match opcode {
            _ if self.original.is_some() => {}
            arith::MULF => drop(self.products.insert(result, [inputs[0], inputs[1], fields[0]])),
            arith::ADDF | arith::SUBF => {
                for side in 0..2 {
                    let Some(&[a, b, flags]) = self.products.get(&inputs[side]) else { continue };
                    let (mut operands, p) = ([a, b, inputs[1 - side]], &mut self.program);
                    if opcode == arith::SUBF {
                        operands[2 - 2 * side] = p.call(FNeg, &[operands[2 - 2 * side]]);
                    }
                    let common = p.call(And, &[flags, fields[0]]);
                    let is_allowed = p.with(Has, common, FastMath::CONTRACT.bits().into());
                    let fused = p.call(Fma, &operands);
                    let fused = self.with_nsz(fused, ty, Some(fields[0]));
                    self.fusions.push((result, is_allowed, fused));
                }
            }
            _ => {}
        }
    }

    /// `can_trap` says whether the replacement's undefined behaviour matters, or only the results that come of it.
    pub fn finish(mut self, results: Vec<(Value, Value)>, can_trap: bool) -> Claim {
        let (before, after) = (self.original.take().unwrap_or_default(), std::mem::take(&mut self.current));
        let assumptions = std::mem::take(&mut self.assumptions);
        let p = &mut self.program;
        let applies = p.all(&assumptions);
        let [granted, claimed] = [&before, &after].map(|side| {
            let none = p.literal(0);
            side.fast_math.iter().fold(none, |all, &flags| p.call(Or, &[all, flags]))
        });
        let has_any = |p: &mut Program, flags: Id, wanted: FastMath| {
            let common = p.with(And, flags, wanted.bits().into());
            p.holds(common)
        };
        let withheld = p.call(Not, &[granted]);
        let invented = p.call(And, &[claimed, withheld]);
        let message = "it gives an op a fast-math flag that no matched op has";
        self.faults.push((has_any(p, invented, INEXACT | FastMath::NSZ), message.to_owned()));
        let has_flags = has_any(p, granted, INEXACT);
        let is_approximate = p.truth(before.approximation.is_some());
        let is_loose = p.any(&[has_flags, is_approximate]);
        let is_strict = p.not(is_loose);

        let [was_undefined, is_undefined] =
            [&before.results[..], if can_trap { &after.results } else { &[] }].map(|all| {
                let each: Vec<Id> = all.iter().map(|&result| p.is_undefined(result)).collect();
                p.any(&each)
            });
        let (mut poisons, mut differences, mut distances) = (Vec::new(), Vec::new(), Vec::new());
        let mut lane_faults = Vec::new();
        for (old, new) in &results {
            let ty = self.lane(old.ty);
            for (index, (&old, &new)) in old.lanes.iter().zip(&new.lanes).enumerate() {
                let (differs, p) = (self.differs(ty, old, new), &mut self.program);
                let (was_poison, is_poison) = (p.fails(old), p.fails(new));
                let had_value = p.not(was_poison);
                let is_lost = p.all(&[had_value, is_poison]);
                lane_faults.push((index, [is_lost, differs]));
                poisons.push(is_lost);
                differences.push(differs);
                if ty.is_float() {
                    let (is_far, p) = (self.is_far(ty, old, new), &mut self.program);
                    distances.push(p.all(&[differs, is_far]));
                }
            }
        }
        let (is_ordinary, p) = (self.is_ordinary(has_flags), &mut self.program);
        let (is_poison, differs, was_defined) = (p.any(&poisons), p.any(&differences), p.not(was_undefined));
        let invalid = self.faults.iter().map(|fault| fault.0).collect::<Vec<_>>();
        let invalid = p.any(&invalid);
        let is_far = p.any(&distances);
        let is_far = p.any(&[is_far, is_poison]);
        let is_far = p.all(&[is_ordinary, is_far]);
        let [is_wrong, is_inexcusable] = [p.any(&[is_poison, differs]), is_far].map(|is_off| {
            let fails = p.any(&[is_undefined, is_off]);
            let fails = p.all(&[was_defined, fails]);
            p.any(&[invalid, fails])
        });
        self.faults.extend([
            (is_undefined, "the replacement has undefined behaviour".to_owned()),
            (is_poison, "the replacement is poison".to_owned()),
            (differs, "the replacement has another value".to_owned()),
        ]);
        let Draft { program, faults, shown, obstacle, unknown, has_floats, .. } = self;
        let approximation = after.approximation.filter(|_| before.approximation.is_none());
        Claim {
            program,
            applies,
            is_wrong,
            is_strict,
            is_inexcusable,
            faults,
            results,
            lane_faults,
            shown,
            obstacle,
            unknown,
            approximation,
            has_floats,
        }
    }

    /// Whether both have values, and the new one is none that the old one allows.
    fn differs(&mut self, ty: Type, old: Id, new: Id) -> Id {
        let p = &mut self.program;
        let always = p.truth(true);
        let fused = self.fusions.iter().filter(|fusion| fusion.0 == old).map(|fusion| (fusion.1, fusion.2));
        let mut agreements = Vec::new();
        for (is_allowed, allowed) in [(always, old)].into_iter().chain(fused) {
            let mut ways = vec![p.call(Eq, &[allowed, new])];
            if ty.is_float() {
                let [was_nan, is_nan] = [allowed, new].map(|x| p.call(FUnordered, &[x, x]));
                ways.push(p.call(And, &[was_nan, is_nan]));
            }
            let agrees =
                ways.into_iter().reduce(|any, next| p.call(Or, &[any, next])).expect("bits can be equal");
            let agrees = p.or_else(agrees, always);
            agreements.push(p.all(&[is_allowed, agrees]));
        }
        let (was_poison, agrees) = (p.fails(old), p.any(&agreements));
        let is_fine = p.any(&[was_poison, agrees]);
        p.not(is_fine)
    }

    /// Whether two floats differ in the first two fifths of their digits, counted from the point if they are small.
    fn is_far(&mut self, ty: Type, old: Id, new: Id) -> Id {
        let p = &mut self.program;
        let error = p.call(FSub, &[old, new]);
        let [error, size] = [error, old].map(|x| p.call(FAbs, &[x]));
        let size = p.with(FMax, size, 1);
        let tolerance = p.with(FDiv, size, 1 << (2 * fraction_bits(ty) / 5));
        let is_within = p.call(FLt, &[error, tolerance]);
        let is_within = p.holds(is_within);
        p.not(is_within)
    }

    /// Whether each float operand has a size from 1/16 to 16; or without such flags is a zero, an infinity or NaN.
    fn is_ordinary(&mut self, has_flags: Id) -> Id {
        const SPECIAL: i128 = 0x267;
        let p = &mut self.program;
        let (lacks_flags, mut each) = (p.not(has_flags), Vec::new());
        for &input in &self.float_inputs {
            let (size, class, sixteen) = (p.call(FAbs, &[input]), p.call(FClass, &[input]), p.literal(16));
            let (scaled, one, special) = (p.with(FMul, size, 16), p.literal(1), p.with(And, class, SPECIAL));
            let bounds = [(one, scaled), (size, sixteen)].map(|(a, b)| p.call(Primitive::FLe, &[a, b]));
            let is_special = p.holds(special);
            let ways = [p.all(&bounds), p.all(&[lacks_flags, is_special])];
            each.push(p.any(&ways));
        }
        p.all(&each)
    }
}
