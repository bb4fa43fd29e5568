//! The meanings that the dialects do not state: those of GCN's instructions, and of the Rust that our rules call.
//! They are text that only the prover reads, so they cost a compilation nothing.

use waveloom_core::dialect::{OpDef, TypeConstraint, ValueDef};
use waveloom_core::meaning::Primitive::*;
use waveloom_core::pass::Registry;
use waveloom_core::{Context, Type};
use waveloom_dialects::gcn::isa::{Field, Modifiers, Op, OperandInfo, ValueType};
use waveloom_gen::LoomFile;

use crate::claim::{Draft, Value};
use crate::program::{Id, Program, Role, length};

pub struct Meanings(Context);

/// The program of one instruction, for comparing with a simulator or with hardware.
pub struct Instruction {
    /// Its variables are the sources in order, with SCC last if it is read.
    pub program: Program,
    pub sources: Vec<Type>,
    /// The destinations that are described, and then SCC if that is.
    pub results: Vec<(Type, Vec<Id>)>,
}

impl Default for Meanings {
    fn default() -> Meanings {
        let mut context = Context::new();
        for (name, text) in
            [("gcn.loom", include_str!("gcn.loom")), ("externs.loom", include_str!("externs.loom"))]
        {
            let file = context.add_source(name, text.to_owned()).and_then(LoomFile::parse);
            if let Err(error) = file.and_then(|file| file.load(&mut context, &mut Registry::default())) {
                unreachable!("{}", error.render(&context));
            }
        }
        Meanings(context)
    }
}

fn declared(value: &ValueDef) -> Option<Type> {
    if let TypeConstraint::Exactly(ty) = value.ty { Some(ty) } else { None }
}

/// The type that a value has in a position of the instruction table.
fn type_at(position: &OperandInfo) -> Option<Type> {
    Some(match position.ty {
        ValueType::Mask => Type::I1,
        ValueType::B32 => Type::I32,
        ValueType::B64 | ValueType::I64 => Type::I64,
        ValueType::F16 => Type::F16,
        ValueType::F32 => Type::F32,
        ValueType::F64 => Type::F64,
        ValueType::V2F16 => Type::F16.vector(2),
        _ => return None,
    })
}

/// What an instruction finds when it reads a value as this type. Above a narrow value a register holds anything. A
/// boolean is a mask whose bits are all equal, so that what is done to each bit is done to this lane's.
pub(crate) fn as_register(draft: &mut Draft<'_>, value: &Value, ty: Type) -> Value {
    let size = |ty: Type| ty.width() * ty.lanes();
    let whole = Type::int(size(ty));
    let bits = match value.ty {
        own if own == ty => return value.clone(),
        Type::NONE => value.lanes[0],
        own => draft.reinterpret(value, Type::int(size(own))).lanes[0],
    };
    let p = &mut draft.program;
    let bits = match value.ty {
        _ if ty == Type::I1 => {
            let lowest = p.cast(bits, ty);
            let spread = p.call(SExt, &[lowest, bits]);
            let is_mixed = p.call(Ne, &[spread, bits]);
            p.call(PoisonIf, &[is_mixed, lowest])
        }
        Type::I1 if ty == Type::I64 => p.convert(SExt, bits, ty),
        own if own == Type::NONE || size(own) >= size(ty) => p.cast(bits, whole),
        own => {
            let junk = p.variable(whole, Role::Junk);
            let (above, below) = (p.with(Shl, junk, size(own).into()), p.cast(bits, whole));
            p.call(Or, &[above, below])
        }
    };
    draft.reinterpret(&Value { ty: whole, lanes: vec![bits] }, ty)
}

/// Each result of an op of ours, from one line for each operand.
fn results(program: &mut Program, definition: &OpDef, inputs: &[Id], types: &[Type]) -> Vec<Id> {
    let mut terms = &definition.meaning[..];
    let result = |&ty: &Type| {
        let value = program.term(terms, inputs, &[], ty);
        terms = &terms[length(terms)..];
        program.cast(value, ty)
    };
    types.iter().map(result).collect()
}

impl Meanings {
    fn op(&self, dialect: &str, name: &str) -> Option<&OpDef> {
        Some(self.0.op_def(self.0.dialect_named(dialect)?.opcode_named(name)?))
    }

    pub(crate) fn query(&self, draft: &mut Draft<'_>, name: &str, arguments: &[Value]) -> Option<Id> {
        let definition = self.op("externs", name)?;
        let (open, read) = definition.operands.split_last()?;
        let mut inputs: Vec<Id> =
            arguments.iter().take(read.len()).map(|it| draft.in_registers(it).lanes[0]).collect();
        let ty = declared(open).or_else(|| Some(draft.lane(arguments.first()?.ty)))?;
        inputs.push(draft.program.variable(ty, Role::Setting));
        Some(draft.program.term(&definition.meaning, &inputs, &[], Type::NONE))
    }

    pub(crate) fn hook(&self, draft: &mut Draft<'_>, name: &str, arguments: &[Value]) -> Option<Value> {
        let definition = self.op("externs", name)?;
        let ty = declared(&definition.results[0])
            .or(arguments.first().map(|first| first.ty))
            .filter(|ty| !ty.is_vector())?;
        let input = |(index, operand): (usize, &ValueDef)| match (arguments.get(index), declared(operand)) {
            (Some(value), wanted) => as_register(draft, value, wanted.unwrap_or(value.ty)).lanes[0],
            (None, wanted) => draft.program.variable(wanted.unwrap_or(ty), Role::Junk),
        };
        let inputs: Vec<Id> = definition.operands.iter().enumerate().map(input).collect();
        Some(Value { ty, lanes: results(&mut draft.program, definition, &inputs, &[ty]) })
    }

    /// An instruction's meaning, with the types of its operands and of its results.
    fn find(&self, row: Op, saturates: bool) -> Option<(&OpDef, Vec<Type>, Vec<Type>)> {
        fn without_width(word: &str) -> &str {
            let is_type = word.starts_with(['b', 'i', 'u', 'f']) && word[1..].parse::<u8>().is_ok();
            if is_type { &word[..1] } else { word }
        }
        let (info, suffix) = (row.info(), if saturates { "_clamp" } else { "" });
        let words = row.name().split('_').skip(if row.name().starts_with("v_pk_") { 2 } else { 1 });
        let stem = words.map(without_width).collect::<Vec<_>>().join("_");
        let definition = [row.name(), &stem]
            .iter()
            .find_map(|name| self.op("instructions", &format!("{name}{suffix}")))?;
        let types = |values: &[ValueDef], positions: &[OperandInfo]| -> Option<Vec<Type>> {
            values
                .iter()
                .enumerate()
                .map(|(at, value)| declared(value).or_else(|| type_at(positions.get(at)?)))
                .collect()
        };
        Some((
            definition,
            types(&definition.operands, info.sources())?,
            types(&definition.results, info.destinations())?,
        ))
    }

    pub(crate) fn instruction(
        &self,
        draft: &mut Draft<'_>,
        row: Op,
        modifiers: Modifiers,
        sources: &[Value],
    ) -> Option<Vec<Value>> {
        let others =
            [Field::Neg, Field::NegHi, Field::Clamp].into_iter().fold(modifiers, |rest, it| rest.with(it, 0));
        let gives_float =
            row.info().destinations().first().and_then(type_at).is_some_and(|ty| ty.element().is_float());
        let clamps = modifiers.has(Field::Clamp);
        let (definition, operands, types) = self.find(row, clamps && !gives_float)?;
        if others != Modifiers::NONE || operands.len() != sources.len() {
            return None;
        }
        let sources: Vec<Value> =
            sources.iter().zip(operands).map(|(value, ty)| as_register(draft, value, ty)).collect();
        let lanes: Vec<Type> = types.iter().map(|&ty| draft.lane(ty)).collect();
        let (p, mut values) =
            (&mut draft.program, Vec::from_iter(types.iter().map(|&ty| Value { ty, lanes: Vec::new() })));
        for (lane, negation) in
            [Field::Neg, Field::NegHi].into_iter().enumerate().take(types[0].lanes() as usize)
        {
            let source = |(index, source): (usize, &Value)| match modifiers.bit(negation, index) {
                true => p.call(FNeg, &[source.lanes[lane]]),
                false => source.lanes[lane],
            };
            let inputs: Vec<Id> = sources.iter().enumerate().map(source).collect();
            let mut own = results(p, definition, &inputs, &lanes);
            if clamps && gives_float {
                own = results(p, self.op("instructions", "clamp")?, &own, &lanes);
            }
            values.iter_mut().zip(own).for_each(|(value, lane)| value.lanes.push(lane));
        }
        Some(values)
    }

    /// `None` if nothing is stated about the instruction with these modifiers.
    pub fn of_instruction(&self, row: Op, modifiers: Modifiers) -> Option<Instruction> {
        let (mut draft, (_, types, _)) = (Draft::new(&self.0), self.find(row, false)?);
        let sources: Vec<Type> =
            types.iter().map(|&ty| if ty.is_vector() { Type::I32 } else { ty }).collect();
        let values: Vec<Value> = sources.iter().map(|&ty| draft.variable(ty, Role::Value)).collect();
        let results = self.instruction(&mut draft, row, modifiers, &values)?;
        let results = results.into_iter().map(|value| (value.ty.element(), value.lanes)).collect();
        Some(Instruction { program: draft.program, sources, results })
    }
}
