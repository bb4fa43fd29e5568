//! The ways to give types to a pattern: those that its checks, the verifier and the table's driver allow.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use waveloom_core::dialect::{TypeClass, TypeConstraint, TypeVariables, ValueDef, Verify};
use waveloom_core::meaning::{Primitive, Scalar, Term};
use waveloom_core::rewrite::table::{Subject, holds, kind_key};
use waveloom_core::verify::verify_types;
use waveloom_core::{Body, Context, Cursor, FloatFormat, Loc, Node, Opcode, Type, Value};

use super::host::Host;
use super::shape::{ROOT, Shape};
use crate::claim::has_meaning;

/// The most typings of one pattern, and the most types that are tried in finding them.
const MAX_TYPINGS: usize = 2048;
const MAX_TRIALS: usize = 200_000;
/// The most types of one of a dialect's kinds that are tried.
const MAX_OF_KIND: usize = 16;

/// The type of each place, and after those of each result of the root. The root's place has its first result's.
pub type Typing = Vec<Type>;

/// The integers of these widths, `index`, the floats, and a few vectors and tensors. Those behave alike at every width.
pub fn usual_types(context: &Context, widths: &[u32]) -> Vec<Type> {
    let scalars =
        widths.iter().copied().map(Type::int).chain([Type::INDEX]).chain(FloatFormat::ALL.map(Type::float));
    let elements = [Type::I1, Type::I8, Type::I16, Type::F16];
    let shaped = |element: Type| {
        [element.vector(2), context.tensor_type(&[Some(2)], element), context.tensor_type(&[None], element)]
    };
    scalars.chain(elements.into_iter().flat_map(shaped)).collect()
}

/// The types that a pattern, its ops or its condition single out.
pub fn named_types(context: &Context, shape: &Shape, condition: &[Term]) -> Vec<Type> {
    let mut types = Vec::new();
    for &(subject, key) in shape.places.iter().flat_map(|place| &place.checks) {
        match subject {
            Subject::Type(_) => types.push(Type::from_bits(key)),
            Subject::Integer(_) | Subject::Holds(..) => types.push(Type::I64),
            Subject::Kind(_) => {
                let all = context
                    .dialects()
                    .iter()
                    .flat_map(|dialect| dialect.types.iter().map(move |ty| (dialect, ty)));
                for (dialect, ty) in all.filter(|&ty| kind_key(ty) == key) {
                    types.extend(of_kind(context, &format!("{}.{}", dialect.name, ty.name)));
                }
            }
            _ => {}
        }
    }
    for definition in shape.opcodes().map(|opcode| context.op_def(opcode)) {
        for value in definition.operands.iter().chain(&*definition.results) {
            match definition.bound(&value.ty) {
                &TypeConstraint::Exactly(ty) => types.push(ty),
                TypeConstraint::Named(name) => types.extend(of_kind(context, name)),
                _ => {}
            }
        }
    }
    if condition.contains(&Term::Call(Primitive::Width, 1)) {
        let numbers = condition
            .iter()
            .filter_map(|term| if let Term::Literal(n @ 1..=128) = *term { Some(n as u32) } else { None });
        types.extend(numbers.flat_map(|width| (width - 1).max(1)..=(width + 1).min(128)).map(Type::int));
    }
    types
}

/// Integers too wide to compute with, for which some conditions may differ: those beside each number that they name.
pub fn wide_types<'t>(conditions: impl Iterator<Item = &'t Term>) -> Vec<Type> {
    let numbers =
        conditions.filter_map(|term| if let Term::Literal(n) = *term { u32::try_from(n).ok() } else { None });
    let near = numbers.flat_map(|n| [n.saturating_sub(1), n, n.saturating_add(1)]);
    let widths = near.chain([129, 256, 1 << 16]).filter(|width| (129..=Type::MAX_INT_WIDTH).contains(width));
    widths.collect::<BTreeSet<u32>>().into_iter().map(Type::int).collect()
}

/// Some of the valid types with this name, with small and with large parameters.
fn of_kind(context: &Context, name: &str) -> Vec<Type> {
    let Some((plain, (_, definition))) =
        context.type_named(name).and_then(|ty| Some((ty, context.type_def(ty)?)))
    else {
        return Vec::new();
    };
    let mut payloads = vec![0];
    for field in definition.fields.iter() {
        let with = |&payload: &u64| [0, 1, 2, 3, 8, 16, 32, u64::MAX].map(|bits| field.set(payload, bits));
        payloads = payloads.iter().flat_map(with).take(MAX_TYPINGS).collect();
    }
    let waveloom_core::TypeKind::Dialect { dialect, kind, .. } = plain.kind() else { return Vec::new() };
    let types = payloads.into_iter().map(|payload| Type::dialect(dialect, kind, payload as u32));
    let valid =
        types.filter(|&ty| definition.parameters.is_empty() && context.verify_type(ty, Loc::UNKNOWN).is_ok());
    valid.take(MAX_OF_KIND).collect()
}

/// Whether a value of this type can pass a check. `None` if the check is not about that.
pub fn passes(context: &Context, (subject, key): (Subject, u64), ty: Type) -> Option<bool> {
    Some(match subject {
        Subject::Type(_) => ty.to_bits() == key,
        Subject::Class(_, class) => TypeClass::from_bits_retain(class as _).admits(context, ty),
        Subject::Kind(_) => context.type_def(ty).map(kind_key) == Some(key),
        Subject::Holds(_, bits, as_whole) => holds(context, ty, bits, as_whole),
        Subject::IsConstant(_) => Scalar::is_inline(ty),
        Subject::Integer(_) | Subject::Float(_) => constant((subject, key), ty).is_some(),
        _ => return None,
    })
}

/// The constant of this type that a check asks for.
pub fn constant((subject, key): (Subject, u64), ty: Type) -> Option<Scalar> {
    match subject {
        _ if !Scalar::is_inline(ty) => None,
        Subject::Integer(_) if !ty.is_float() => {
            Some(Scalar::new(ty, key.into())).filter(|it| it.signed() as u64 == key)
        }
        Subject::Float(_) if ty.is_float() => Some(Scalar::from_f64(ty, f64::from_bits(key)))
            .filter(|it| it.as_f64().map(f64::to_bits) == Some(key)),
        _ => None,
    }
}

/// The verifier, for the types of one op.
pub struct Verifier<'c> {
    pub context: &'c Context,
    host: Host,
    known: FxHashMap<(Opcode, usize, Vec<Type>), Option<String>>,
}

impl<'c> Verifier<'c> {
    pub fn new(context: &'c Context, host: Host) -> Verifier<'c> {
        Verifier { context, host, known: FxHashMap::default() }
    }

    pub fn complaint(&mut self, opcode: Opcode, operands: &[Type], results: &[Type]) -> Option<String> {
        let (context, host) = (self.context, self.host);
        let verify = || {
            let mut body = Body::new();
            let block = body.add_block(Body::ROOT);
            let values: Vec<Value> = operands.iter().map(|&ty| body.add_arg(block, ty)).collect();
            let op = body.create(Node::new(opcode, &values, results), Loc::UNKNOWN);
            body.insert(op, Cursor::End(block));
            // The verifier of an op with no meaning may look at its fields or its surroundings.
            let own = context
                .interface(opcode)
                .filter(|_| has_meaning(context, opcode) && !host.excuses(opcode, operands, results));
            let verdict = verify_types(context, &body, op)
                .and_then(|()| own.map_or(Ok(()), |Verify(own)| own(context, &body, op)));
            verdict.err().map(|error| error.message().to_owned())
        };
        self.known
            .entry((opcode, operands.len(), [operands, results].concat()))
            .or_insert_with(verify)
            .clone()
    }
}

struct Search<'s, 'c> {
    verifier: &'s mut Verifier<'c>,
    shape: &'s Shape,
    candidates: &'s [Type],
    types: Vec<Option<Type>>,
    found: Vec<Typing>,
    trials: usize,
}

/// `None` if there are too many.
pub fn typings(verifier: &mut Verifier<'_>, shape: &Shape, candidates: &[Type]) -> Option<Vec<Typing>> {
    let types = vec![None; shape.places.len() + shape.results];
    let mut search = Search { verifier, shape, candidates, types, found: Vec::new(), trials: 0 };
    let ops: Vec<usize> =
        shape.order.iter().rev().copied().filter(|&at| shape.places[at].opcode.is_some()).collect();
    search.extend(&ops)?;
    Some(search.found)
}

impl Search<'_, '_> {
    /// Tries each type for the first value of these ops that has none.
    fn extend(&mut self, ops: &[usize]) -> Option<()> {
        let (context, host, shape) = (self.verifier.context, self.verifier.host, self.shape);
        let Some(&at) = ops.first() else {
            let mut typing: Typing = self.types.iter().map(|ty| ty.unwrap_or(Type::NONE)).collect();
            typing[ROOT] = typing.get(shape.places.len()).copied().unwrap_or(Type::NONE);
            self.found.push(typing);
            return (self.found.len() <= MAX_TYPINGS).then_some(());
        };
        let (operands, opcode) = (&shape.places[at].operands, shape.places[at].opcode?);
        let results: Vec<usize> =
            if at == ROOT { (shape.places.len()..self.types.len()).collect() } else { vec![at] };
        let definition = context.op_def(opcode);
        let slots: Vec<(usize, &TypeConstraint)> =
            declared(&definition.operands, operands).chain(declared(&definition.results, &results)).collect();
        let Some(&(open, constraint)) = slots.iter().find(|slot| self.types[slot.0].is_none()) else {
            let [operands, results] = [operands, &results]
                .map(|all| all.iter().filter_map(|&it| self.types[it]).collect::<Vec<_>>());
            let is_valid = host.meets(opcode, &operands, &results, at == ROOT)
                && self.verifier.complaint(opcode, &operands, &results).is_none();
            return if is_valid { self.extend(&ops[1..]) } else { Some(()) };
        };
        let mut variables = TypeVariables::default();
        slots.iter().for_each(|&(at, constraint)| {
            self.types[at].into_iter().for_each(|ty| variables.bind(constraint, ty))
        });
        let inferred = variables.infer(context, constraint);
        let place =
            if open == shape.places.len() { Some(&shape.places[ROOT]) } else { shape.places.get(open) };
        for &ty in if inferred.is_some() { inferred.as_slice() } else { self.candidates } {
            let is_in_class = !matches!(definition.bound(constraint), TypeConstraint::Class(class) if !class.admits(context, ty));
            let mut checks = place.iter().flat_map(|place| &place.checks);
            if is_in_class
                && host.has_type(ty)
                && checks.all(|&check| passes(context, check, ty) != Some(false))
            {
                (self.types[open], self.trials) = (Some(ty), self.trials + 1);
                (self.trials <= MAX_TRIALS).then_some(())?;
                self.extend(ops)?;
            }
        }
        self.types[open] = None;
        Some(())
    }
}

fn declared<'d>(
    definitions: &'d [ValueDef],
    places: &[usize],
) -> impl Iterator<Item = (usize, &'d TypeConstraint)> {
    let own = move |(index, definition): (usize, &'d ValueDef)| {
        places[ValueDef::range(definitions, places.len(), index)].iter().map(move |&at| (at, &definition.ty))
    };
    definitions.iter().enumerate().flat_map(own)
}
