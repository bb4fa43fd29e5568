//! Reading one op's declaration.

use typed_arena::Arena;
use waveloom_core::Type;
use waveloom_core::bitflags::Flags;
use waveloom_core::dialect::{Arity, FieldKind, OpDef, Text, Traits, TypeClass, TypeConstraint, ValueDef};
use waveloom_core::meaning::Term;

use super::fields::Fields;
use super::{Declarations, syntax};
use crate::error::{Result, fail};
use crate::expression::{Expression, Form, Reader};
use crate::file::{Pair, Parts, Rule};
use crate::term;

impl Declarations {
    pub(super) fn op(
        &mut self,
        item: &Pair<'_>,
        families: &[Pair<'_>],
        earlier: &[Declarations],
    ) -> Result<()> {
        let name = item.name().to_owned() + item.part(Rule::name_tail).map_or("", |tail| tail.as_str());
        if self.dialect.ops.iter().any(|op| op.name == name) {
            fail!(item.as_span(), "the op '{name}' is declared twice");
        }
        // The op, then its family, then that one's family, up to the one with a signature.
        let mut lineage = vec![item.clone()];
        let mut candidates = families;
        while let Some(parent) = lineage.last().and_then(|last| last.parts(Rule::name).nth(1)) {
            let Some(index) = candidates.iter().position(|family| family.name() == parent.as_str()) else {
                fail!(parent.as_span(), "no family '{}' is declared before this", parent.as_str());
            };
            lineage.push(candidates[index].clone());
            candidates = &candidates[..index];
        }

        let signature = lineage[lineage.len() - 1].the(Rule::signature);
        let (record, Fields { fields, attrs, .. }) =
            match (signature.part(Rule::path), signature.part(Rule::fields)) {
                (Some(path), _) => self.record(&path, earlier).map(|(name, fields)| (Some(name), fields))?,
                (_, Some(list)) => (None, self.fields(&list, u64::BITS, earlier)?),
                _ => (None, Fields::default()),
            };
        let variables: Vec<Pair> = signature.parts(Rule::variables).flat_map(Pair::into_inner).collect();
        let mut op = OpDef {
            name: name.into(),
            doc: item.docs().into(),
            operands: values(signature.part(Rule::operands), &variables)?.into(),
            results: values(signature.part(Rule::results), &variables)?.into(),
            type_variables: variables
                .iter()
                .map(|v| flags(v.the(Rule::classes).into_inner()))
                .collect::<Result<_>>()?,
            fields: fields.into(),
            attrs: attrs.into(),
            ..OpDef::named("")
        };

        let several = |list: &[ValueDef]| list.iter().filter(|value| value.arity != Arity::One).count() > 1;
        if several(&op.results) {
            fail!(signature.as_span(), "only one of the results can be optional or variadic");
        }
        op.traits.set(Traits::SEGMENTED, several(&op.operands));
        let field_bits = op.fields.iter().fold(1, |bits, field| field.set(bits, u64::MAX));
        if op.segments().is_some_and(|segments| segments.mask() & field_bits != 0) {
            fail!(
                signature.as_span(),
                "the fields and the sizes of the operand lists take more than 64 bits"
            );
        }

        let clauses = || lineage.iter().rev().flat_map(|item| item.clone().into_inner());
        let names =
            |clause: &Pair| clause.names().iter().map(|name| Text::from(name.as_str().to_owned())).collect();
        for clause in clauses() {
            match clause.as_rule() {
                Rule::traits => op.traits |= flags(clause.names())?,
                Rule::regions => {
                    op.regions = names(&clause);
                    op.traits.set(Traits::VARIADIC_REGIONS, clause.has(Rule::variadic));
                }
                Rule::successors => {
                    op.successors = names(&clause);
                    op.traits.set(Traits::VARIADIC_SUCCESSORS, clause.has(Rule::variadic));
                }
                Rule::means => op.meaning = self.meaning(&op, &clause)?.into(),
                _ => {}
            }
        }
        if let Some(clause) = clauses().rfind(|clause| clause.as_rule() == Rule::syntax) {
            op.syntax = syntax::read(&op, &clause)?.into();
        }
        self.dialect.ops.to_mut().push(op);
        self.op_records.push(record);
        Ok(())
    }

    fn meaning(&self, op: &OpDef, clause: &Pair<'_>) -> Result<Vec<Term>> {
        if op.results.len() != 1
            || op.operands.iter().chain(&*op.results).any(|value| value.arity != Arity::One)
        {
            fail!(clause.as_span(), "'means' needs an op with one result and a fixed number of operands");
        }
        let named = |name: &str| {
            let operand =
                op.operands.iter().position(|operand| operand.name == name).map(|at| Term::Input(at as u8));
            let field =
                || op.fields.iter().position(|field| field.name == name).map(|at| Term::Field(at as u8));
            let case = || {
                op.fields.iter().find_map(|field| match field.kind {
                    FieldKind::Enum(index) => term::case_value(&self.dialect.enums[usize::from(index)], name),
                    _ => None,
                })
            };
            operand.or_else(field).or_else(|| case().map(Term::Literal))
        };
        let (arena, mut terms) = (Arena::new(), Vec::new());
        let mut special = |expression: &Expression| match &expression.form {
            Form::Name(name) => Ok(named(name)),
            _ => Ok(None),
        };
        term::compile(Reader::new(&arena).last(clause)?, &mut special, &mut terms)?;
        Ok(terms)
    }
}

/// The operands or the results. A result with no name is called `result`.
fn values(list: Option<Pair<'_>>, variables: &[Pair<'_>]) -> Result<Vec<ValueDef>> {
    let mut values: Vec<ValueDef> = Vec::new();
    for value in list.into_iter().flat_map(Pair::into_inner) {
        if value.as_rule() != Rule::value {
            return Ok(vec![ValueDef {
                name: "result".into(),
                ty: constraint(&value, variables)?,
                arity: Arity::One,
            }]);
        }
        let arity = match (value.has(Rule::optional), value.has(Rule::variadic)) {
            (true, _) => Arity::Optional,
            (_, true) => Arity::Variadic,
            _ => Arity::One,
        };
        let ty =
            constraint(&value.clone().into_inner().nth(1).expect("a value has a constraint"), variables)?;
        values.push(ValueDef { name: value.name().to_owned().into(), ty, arity });
    }
    Ok(values)
}

fn constraint(node: &Pair<'_>, variables: &[Pair<'_>]) -> Result<TypeConstraint> {
    let variable = |name: &Pair| variables.iter().position(|v| v.name() == name.as_str()).map(|at| at as u8);
    let words: Vec<Pair> = node.clone().into_inner().collect();
    Ok(match (node.as_rule(), &words[..]) {
        (Rule::dialect_type, [path]) => TypeConstraint::Named(path.as_str().to_owned().into()),
        (Rule::derived_type, [function, argument]) => match (function.as_str(), variable(argument)) {
            ("bool", Some(variable)) => TypeConstraint::BoolOf(variable),
            ("element", Some(variable)) => TypeConstraint::ElementOf(variable),
            _ => fail!(node.as_span(), "expected bool(T) or element(T), for a type variable T"),
        },
        (_, [word]) if let Some(variable) = variable(word) => TypeConstraint::Variable(variable),
        (_, [word]) if let Some(ty) = Type::from_keyword(word.as_str()) => TypeConstraint::Exactly(ty),
        _ => TypeConstraint::Class(flags::<TypeClass>(words)?),
    })
}

/// The union of the flags that these lower-case words name.
fn flags<'a, F: Flags>(words: impl IntoIterator<Item = Pair<'a>>) -> Result<F> {
    words.into_iter().try_fold(F::empty(), |all, word| match F::from_name(&word.as_str().to_uppercase()) {
        Some(flag) => Ok(all.union(flag)),
        None => {
            let known: Vec<String> = F::FLAGS.iter().map(|flag| flag.name().to_lowercase()).collect();
            fail!(word.as_span(), "'{}' is not one of: {}", word.as_str(), known.join(", "))
        }
    })
}
