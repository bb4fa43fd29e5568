//! Reading what a file has beside its dialects: passes, pipelines and the rules for `canonicalize`.

mod conversion;

use pest::Span;
use typed_arena::Arena;
use waveloom_core::Context;
use waveloom_core::rewrite::RuleTable;
use waveloom_core::rewrite::declared::{ConversionDef, GreedyDef};

use self::conversion::Conversion;
use crate::error::{Result, fail};
use crate::file::{Pair, Parts, Rule};
use crate::rules::{self, Scope, Table};

#[derive(Default)]
pub(crate) struct Passes<'f> {
    /// The rules that stand outside any pass, and where the first is.
    pub canonicalization: RuleTable,
    pub first_rule: Option<Span<'f>>,
    pub passes: Vec<Pass<'f>>,
    /// Each with its spec.
    pub pipelines: Vec<(Heading<'f>, &'f str)>,
}

pub(crate) struct Heading<'f> {
    pub name: Span<'f>,
    pub summary: String,
}

pub(crate) struct Pass<'f> {
    pub heading: Heading<'f>,
    /// Its Rust functions do nothing. Generated code has the real ones.
    pub tables: Tables,
    pub patterns: Vec<ExternPattern>,
    pub map_type: Option<String>,
    /// Where it first names a Rust function.
    pub first_extern: Option<Span<'f>>,
}

pub(crate) enum Tables {
    Greedy(Box<GreedyDef>),
    Conversion(Box<ConversionDef>),
}

pub(crate) struct ExternPattern {
    pub rewrite: String,
    pub matches: Option<String>,
    pub benefit: u16,
}

impl<'f> Passes<'f> {
    /// The rules outside any pass are tried before those of `earlier`.
    pub fn read(items: &[Pair<'f>], context: &Context, earlier: &RuleTable) -> Result<Passes<'f>> {
        let (arena, mut all, mut table) = (Arena::new(), Passes::default(), Table::over(earlier));
        let mut tables = Vec::new();
        Scope::new(context, &arena).visit(
            items.iter().cloned(),
            &mut |scope, item| match item.as_rule() {
                Rule::rule_def => table.rule(scope, item),
                Rule::pass_def => read_pass(scope, item).map(|pass| tables.push(pass)),
                Rule::dialect
                | Rule::enumeration
                | Rule::record
                | Rule::type_def
                | Rule::op_def
                | Rule::pipeline => Ok(()),
                _ => misplaced(item),
            },
        )?;
        all.canonicalization = table.finish().table;
        let of_kind = |rule| items.iter().filter(move |item| item.as_rule() == rule);
        let is_rule = |item: &&Pair| item.as_rule() == Rule::rule_def || item.as_rule() == Rule::repeat;
        all.first_rule = items.iter().find(is_rule).map(Parts::head);
        all.pipelines = of_kind(Rule::pipeline).map(|item| (Heading::of(item), item.string())).collect();
        for (item, (tables, patterns, map_type)) in of_kind(Rule::pass_def).zip(tables) {
            let is_extern = |part: &Pair| matches!(part.as_rule(), Rule::extern_pattern | Rule::extern_type);
            let first_extern = item.clone().into_inner().flatten().find(is_extern).map(|part| part.head());
            all.passes.push(Pass { heading: Heading::of(item), tables, patterns, map_type, first_extern });
        }
        Ok(all)
    }
}

fn read_pass<'a>(
    scope: &mut Scope<'a>,
    pass: &Pair<'a>,
) -> Result<(Tables, Vec<ExternPattern>, Option<String>)> {
    let mut conversion = (pass.the(Rule::pass_kind).as_str() == "conversion").then(Conversion::default);
    let mut table = if conversion.is_some() { Table::for_conversion() } else { Table::default() };
    let (mut patterns, mut map_type) = (Vec::new(), None);
    let is_item = |part: &Pair| !matches!(part.as_rule(), Rule::docs | Rule::pass_kind | Rule::pass_name);
    scope.visit(pass.clone().into_inner().filter(is_item), &mut |scope, item| {
        let mut functions = item.parts(Rule::name).map(|name| scope.reader.text(&name));
        match (item.as_rule(), &mut conversion) {
            (Rule::rule_def, _) => table.rule(scope, item)?,
            (Rule::extern_pattern, _) => patterns.push(ExternPattern {
                rewrite: functions.next().expect("the grammar requires a name")?,
                matches: functions.next().transpose()?,
                benefit: rules::benefit(item)?,
            }),
            (Rule::extern_type, Some(_)) if map_type.is_some() => {
                fail!(item.head(), "a conversion has one 'extern type'")
            }
            (Rule::extern_type, Some(_)) => map_type = functions.next().transpose()?,
            (Rule::native, _) | (_, None) => misplaced(item)?,
            (_, Some(conversion)) => conversion.item(scope, item)?,
        }
        Ok(())
    })?;
    let rules = table.finish().table;
    let tables = match conversion {
        Some(conversion) => Tables::Conversion(Box::new(conversion.finish(scope.context, rules)?)),
        None => Tables::Greedy(Box::new(GreedyDef { rules, patterns: |_| Vec::new() })),
    };
    Ok((tables, patterns, map_type))
}

fn misplaced(item: &Pair<'_>) -> Result<()> {
    match item.as_rule() {
        Rule::native => fail!(item.head(), "queries and hooks are for a table that a driver in Rust applies"),
        Rule::extern_pattern => fail!(item.head(), "a pattern belongs in a 'pass' or a 'conversion'"),
        _ => fail!(item.head(), "this belongs in a 'conversion'"),
    }
}

impl<'f> Heading<'f> {
    fn of(item: &Pair<'f>) -> Heading<'f> {
        let docs = item.docs();
        let summary = docs.split("\n\n").next().unwrap_or_default().replace('\n', " ");
        Heading {
            name: item.the(Rule::pass_name).as_span(),
            summary: summary.trim_end_matches('.').to_owned(),
        }
    }
}
