//! What a `conversion` says beside its rules: legality, renamings, types and materialisations.

use pest::Span;
use waveloom_core::diagnostic::suggestion;
use waveloom_core::dialect::{FieldDef, FieldKind};
use waveloom_core::rewrite::declared::{ConversionDef, Target, TypeMapping, TypeSet};
use waveloom_core::rewrite::{Legality, RuleTable};
use waveloom_core::{Context, Opcode, Traits, Type};

use crate::error::{Result, fail};
use crate::file::{Pair, Parts, Rule};
use crate::rules::{Scope, Table, opcode, types};

/// The most values that one may become.
const MAX_PARTS: usize = 256;

#[derive(Default)]
pub(super) struct Conversion<'a> {
    dynamic: Table,
    verdicts: Vec<Legality>,
    fixed: Vec<(Opcode, Legality)>,
    others: Option<Legality>,
    types: Vec<(TypeSet, Vec<Type>, Span<'a>)>,
    materializations: Table,
}

impl<'a> Conversion<'a> {
    pub fn item(&mut self, scope: &Scope<'a>, item: &Pair<'a>) -> Result<()> {
        match item.as_rule() {
            Rule::legality => self.legality(scope, item),
            Rule::mapping => self.mapping(scope, item),
            Rule::renaming => self.renaming(scope, item),
            _ => self.materializations.rule(scope, item),
        }
    }

    fn legality(&mut self, scope: &Scope<'a>, item: &Pair<'a>) -> Result<()> {
        let legality = match item.the(Rule::legality_kind).as_str() {
            "legal" => Legality::Legal,
            "illegal" => Legality::Illegal,
            _ => Legality::Retyped,
        };
        if item.has(Rule::call) {
            self.verdicts.push(legality);
            return self.dynamic.rule(scope, item);
        }
        for path in item.parts(Rule::path) {
            let (context, name, span) = (scope.context, scope.reader.text(&path)?, path.as_span());
            match context.dialect_named(&name) {
                _ if name == "_" => self.others = Some(legality),
                _ if name.contains('.') => self.fix(opcode(context, &name, span)?, legality, span)?,
                Some(dialect) => self.fix(Opcode::every(dialect.tag), legality, span)?,
                None => {
                    let hint = suggestion(&name, context.dialects().iter().map(|dialect| &dialect.name));
                    fail!(span, "unknown dialect '{name}'{hint}")
                }
            }
        }
        Ok(())
    }

    fn fix(&mut self, opcode: Opcode, legality: Legality, span: Span<'_>) -> Result<()> {
        match self.fixed.iter_mut().find(|entry| entry.0 == opcode) {
            None => self.fixed.push((opcode, legality)),
            // Renaming an op makes it illegal, so saying both is no conflict.
            Some(entry) => match (entry.1, legality) {
                (Legality::Illegal, Legality::Renamed(_)) => entry.1 = legality,
                (Legality::Renamed(_), Legality::Illegal) => {}
                _ => fail!(span, "the conversion has already said what becomes of '{}'", span.as_str()),
            },
        }
        Ok(())
    }

    fn renaming(&mut self, scope: &Scope<'a>, item: &Pair<'a>) -> Result<()> {
        let (context, paths) = (scope.context, item.parts(Rule::path).collect::<Vec<_>>());
        let named = |path: &Pair<'a>| opcode(context, &scope.reader.text(path)?, path.as_span());
        let (from, to) = (named(&paths[0])?, named(&paths[1])?);
        if let Some(difference) = difference(context, from, to) {
            let (from, to) = (context.op_name(from), context.op_name(to));
            fail!(paths[1].as_span(), "'{from}' cannot be renamed '{to}', since their {difference} differ");
        }
        self.fix(from, Legality::Renamed(to), paths[0].as_span())
    }

    fn mapping(&mut self, scope: &Scope<'a>, item: &Pair<'a>) -> Result<()> {
        let exact = |word: Pair<'a>| types::exact(scope.context, &scope.reader.text(&word)?, word.as_span());
        let to = item.parts(Rule::type_word).map(exact).collect::<Result<Vec<Type>>>()?;
        for word in item.the(Rule::type_list).into_inner() {
            let (text, span) = (scope.reader.text(&word)?, word.as_span());
            let from = types::set(scope.context, &text, span)?;
            if self.types.iter().any(|known| known.0 == from) {
                fail!(span, "the conversion has already said what becomes of '{text}'");
            }
            if self.types.len() == MAX_PARTS {
                fail!(span, "a conversion maps at most {MAX_PARTS} types");
            }
            self.types.push((from, to.clone(), span));
        }
        Ok(())
    }

    pub fn finish(mut self, context: &Context, rules: RuleTable) -> Result<ConversionDef> {
        // A type with its parameters is more specific than its kind.
        self.types.sort_by_key(|mapping| matches!(mapping.0, TypeSet::Kind(_)));
        let mapping = |&(from, ref to, span): &(TypeSet, Vec<Type>, Span)| {
            Ok(TypeMapping { from, to: self.settled(context, to.clone(), span)?.into() })
        };
        let types = self.types.iter().map(mapping).collect::<Result<_>>()?;
        let target = Target {
            dynamic: self.dynamic.finish().table,
            verdicts: self.verdicts.into(),
            fixed: self.fixed.into(),
            others: self.others.unwrap_or(Legality::Unknown),
        };
        let materializations = self.materializations.finish().table;
        Ok(ConversionDef {
            rules,
            patterns: |_| Vec::new(),
            target,
            types,
            map_type: |_, _| None,
            materializations,
        })
    }

    /// What types become once none of them converts further.
    fn settled(&self, context: &Context, mut types: Vec<Type>, span: Span<'_>) -> Result<Vec<Type>> {
        for _ in 0..=self.types.len() {
            let step = |ty: &Type| match self.types.iter().find(|mapping| mapping.0.contains(context, *ty)) {
                Some((_, to, _)) => to.clone(),
                None => vec![*ty],
            };
            let next: Vec<Type> = types.iter().flat_map(step).collect();
            if next == types {
                return Ok(types);
            }
            if next.len() > MAX_PARTS {
                break;
            }
            types = next;
        }
        fail!(span, "'{}' converts in a cycle, or to more than {MAX_PARTS} values", span.as_str())
    }
}

/// What keeps an op's parts from serving another op as they are.
fn difference(context: &Context, from: Opcode, to: Opcode) -> Option<&'static str> {
    let (old, new) = (context.op_def(from), context.op_def(to));
    let layout = |opcode: Opcode, field: &FieldDef| match field.kind {
        FieldKind::Enum(index) => {
            let choice = &context.dialect(opcode.dialect()).enums[usize::from(index)];
            (field.width, None, Some((choice.is_flags, choice.cases.clone())))
        }
        kind => (field.width, Some(kind), None),
    };
    let (kept, added) = new.fields.split_at(old.fields.len().min(new.fields.len()));
    let fields_agree = old.fields.iter().map(|it| layout(from, it)).eq(kept.iter().map(|it| layout(to, it)))
        && added.iter().all(|field| field.has_default);
    let kinds = Traits::ISOLATED | Traits::FUNCTION | Traits::TERMINATOR | Traits::SEGMENTED;
    let differences = [
        (old.traits & kinds != new.traits & kinds, "kinds"),
        (old.segments().map(|it| it.mask()) != new.segments().map(|it| it.mask()), "operands"),
        (old.regions.len() != new.regions.len(), "regions"),
        (old.successors.len() != new.successors.len(), "successors"),
        (!fields_agree, "fields"),
    ];
    differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
}
