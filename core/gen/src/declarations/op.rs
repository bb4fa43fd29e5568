//! Reading one op's declaration.

use waveloom_core::Type;
use waveloom_core::bitflags::Flags;
use waveloom_core::diagnostic::suggestion;
use waveloom_core::dialect::{Arity, OpDef, Text, Traits, TypeClass, TypeConstraint, ValueDef};
use waveloom_core::meaning::{Primitive, Term};

use super::fields::Fields;
use super::{Declarations, check_names, sanity, syntax};
use crate::error::{Result, fail};
use crate::file::{Pair, Parts, Rule};

/// Far more than any instruction set has, and few enough to search one by one.
const MAX_OPS: usize = 8192;

impl Declarations {
    pub(super) fn op(
        &mut self,
        item: &Pair<'_>,
        families: &[Pair<'_>],
        earlier: &[Declarations],
    ) -> Result<()> {
        let name = super::dotted_name(item);
        if self.dialect.ops.iter().any(|op| op.name == name) {
            fail!(item.the(Rule::name).as_span(), "the op '{name}' is declared twice");
        }
        if self.dialect.ops.len() == MAX_OPS {
            fail!(item.head(), "a dialect has at most {MAX_OPS} ops");
        }
        check_names([item], "op")?;
        // The op, then its family, then that one's family, up to the one with a signature.
        let mut lineage = vec![item.clone()];
        let mut candidates = families;
        while let Some(parent) = lineage.last().and_then(|last| last.parts(Rule::name).nth(1)) {
            let Some(index) = candidates.iter().position(|family| family.name() == parent.as_str()) else {
                let hint = suggestion(parent.as_str(), candidates.iter().map(Parts::name));
                fail!(parent.as_span(), "no family '{}' is declared before this{hint}", parent.as_str());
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
        let lists = signature.parts(Rule::operands).chain(signature.parts(Rule::results));
        check_names(
            &lists.flat_map(Pair::into_inner).filter(|it| it.as_rule() == Rule::value).collect::<Vec<_>>(),
            "value",
        )?;
        check_names(&variables, "type variable")?;
        self.check_types(&signature, earlier)?;
        let mut op = OpDef {
            name: name.into(),
            doc: item.docs().into(),
            operands: values(signature.part(Rule::operands), &variables)?.into(),
            results: values(signature.part(Rule::results), &variables)?.into(),
            type_variables: variables
                .iter()
                .map(|variable| match variable.part(Rule::dialect_type) {
                    Some(named) => constraint(&named, &[]),
                    None => flags(variable.the(Rule::classes).into_inner()).map(TypeConstraint::Class),
                })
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
                Rule::verify => {
                    let check = self.check(&op, &clause, earlier)?;
                    op.checks.to_mut().push(check);
                }
                _ => {}
            }
        }
        let divides = |term: &Term| {
            matches!(
                term,
                Term::Call(Primitive::UDiv | Primitive::SDiv | Primitive::URem | Primitive::SRem, _)
            )
        };
        if op.meaning.iter().any(divides) {
            op.traits |= Traits::MAY_TRAP;
        }
        if let Some(fault) = sanity::fault(&op) {
            fail!(item.the(Rule::name).as_span(), "{fault}");
        }
        if let Some(clause) = clauses().rfind(|clause| clause.as_rule() == Rule::syntax) {
            let has_parameters = |path: &str| {
                self.type_named(path, earlier).is_some_and(|ty| ty.fields.len() + ty.parameters.len() > 0)
            };
            op.syntax = syntax::read(&op, &clause, &has_parameters)?.into();
        }
        self.dialect.ops.to_mut().push(op);
        self.op_records.push(record);
        Ok(())
    }

    /// Fails unless each dialect's type that a signature names is declared.
    fn check_types(&self, signature: &Pair<'_>, earlier: &[Declarations]) -> Result<()> {
        let mut paths =
            signature.clone().into_inner().flatten().filter(|it| it.as_rule() == Rule::dialect_type);
        paths.try_for_each(|ty| {
            let path = ty.the(Rule::path).as_str();
            if self.type_named(path, earlier).is_none() {
                let hint = suggestion(path, self.types(earlier).map(|(name, _)| name));
                fail!(ty.as_span(), "unknown type '!{path}'{hint}");
            }
            Ok(())
        })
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
            match suggestion(word.as_str(), &known) {
                hint if hint.is_empty() => {
                    fail!(word.as_span(), "'{}' is not one of: {}", word.as_str(), known.join(", "))
                }
                hint => fail!(word.as_span(), "unknown word '{}'{hint}", word.as_str()),
            }
        }
    })
}
