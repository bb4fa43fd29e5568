//! Compiling rules into a table.

mod pattern;
mod replacement;
mod tree;
pub(crate) mod types;

use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::HashSet;

use typed_arena::Arena;
use waveloom_core::diagnostic::counted;
use waveloom_core::rewrite::table::Run;
use waveloom_core::rewrite::{DEFAULT_BENEFIT, RuleTable};
use waveloom_core::{Context, builtin};

use self::pattern::Pattern;
pub(crate) use self::pattern::opcode;
use self::replacement::Replacement;
use self::tree::Row;
use crate::LoomFile;
use crate::error::{Result, fail};
use crate::expression::{Expression, Form, Reader};
use crate::file::{Pair, Parts, Rule, located};

/// How many items a file may have once its `for` blocks are unrolled. A table numbers its rules in 16 bits.
const MAX_ITEMS: usize = 20_000;
/// How many checks their patterns may make, counting each order of commutative operands and each choice of types.
const MAX_CHECKS: usize = 500_000;
/// Each condition is evaluated within the one before.
const MAX_CONDITIONS: usize = 64;

/// The rules of a file, with the Rust functions that it declares.
#[derive(Default)]
pub struct RuleSet {
    pub table: RuleTable,
    pub(crate) queries: Vec<Extern>,
    pub(crate) hooks: Vec<Extern>,
}

pub(crate) struct Extern {
    pub name: String,
    pub doc: String,
    pub parameters: Vec<String>,
}

/// `def name(parameters) = body`: a piece of replacement that is built wherever it is called.
struct Template<'a> {
    name: String,
    parameters: Vec<String>,
    body: &'a Expression<'a>,
}

/// What a rule can name at its place in a file.
pub(crate) struct Scope<'a> {
    pub context: &'a Context,
    pub reader: Reader<'a>,
    templates: Vec<Template<'a>>,
    items: usize,
    checks: Cell<usize>,
}

/// A table that is being filled.
#[derive(Default)]
pub(crate) struct Table {
    rules: RuleSet,
    rows: Vec<Row>,
    names: HashSet<String>,
    lines: u16,
    /// Whether it is for a conversion, in which a value may become several.
    splits_values: bool,
}

impl RuleSet {
    /// Compiles the rules of several files into one table, on the dialects of a context. Earlier rules come first.
    pub fn read(files: &[LoomFile], context: &Context) -> waveloom_core::Result<RuleSet> {
        let arena = Arena::new();
        let (mut scope, mut table) = (Scope::new(context, &arena), Table::for_conversion());
        let mut add = |scope: &mut _, item: &_| match Pair::as_rule(item) {
            Rule::rule_def => table.rule(scope, item),
            Rule::native => table.native(scope, item),
            _ => {
                fail!(item.head(), "a table of rules holds only 'rule', 'def', 'for' and 'extern' functions")
            }
        };
        let items = files.iter().flat_map(LoomFile::items).cloned();
        located(files, scope.visit(items, &mut add))?;
        Ok(table.finish())
    }

    pub(crate) fn has_externs(&self) -> bool {
        !self.queries.is_empty() || !self.hooks.is_empty()
    }
}

impl<'a> Scope<'a> {
    pub fn new(context: &'a Context, arena: &'a Arena<Expression<'a>>) -> Scope<'a> {
        Scope { context, reader: Reader::new(arena), templates: Vec::new(), items: 0, checks: Cell::new(0) }
    }

    /// Unrolls each `for` and keeps each `def` until the end of the items, and shows the rest to `visitor`.
    pub fn visit(
        &mut self,
        mut items: impl Iterator<Item = Pair<'a>>,
        visitor: &mut dyn FnMut(&mut Self, &Pair<'a>) -> Result<()>,
    ) -> Result<()> {
        let outer = self.templates.len();
        items.try_for_each(|item| self.item(&item, visitor))?;
        self.templates.truncate(outer);
        Ok(())
    }

    fn item(
        &mut self,
        item: &Pair<'a>,
        visitor: &mut dyn FnMut(&mut Self, &Pair<'a>) -> Result<()>,
    ) -> Result<()> {
        self.count(item)?;
        match item.as_rule() {
            Rule::repeat => {
                let (variables, outer) = (item.names(), self.reader.variables.len());
                let is_item = |inner: &Pair| !matches!(inner.as_rule(), Rule::names | Rule::row);
                let items: Vec<Pair> = item.clone().into_inner().filter(is_item).collect();
                for row in item.parts(Rule::row) {
                    self.count(&row)?;
                    let words = self.reader.texts(row.clone().into_inner())?;
                    if words.len() != variables.len() {
                        fail!(row.as_span(), "expected {} in this row", counted(variables.len(), "word"));
                    }
                    self.reader.variables.extend(variables.iter().map(Pair::as_str).zip(words));
                    items.iter().try_for_each(|inner| self.item(inner, visitor))?;
                    self.reader.variables.truncate(outer);
                }
            }
            Rule::template => {
                let (parameters, body) = (self.reader.texts(item.names())?, self.reader.last(item)?);
                self.templates.push(Template {
                    name: self.reader.text(&item.the(Rule::name))?,
                    parameters,
                    body,
                });
            }
            _ => visitor(self, item)?,
        }
        Ok(())
    }

    fn count(&mut self, item: &Pair<'a>) -> Result<()> {
        self.items += 1;
        if self.items > MAX_ITEMS {
            fail!(item.head(), "there are more than {MAX_ITEMS} items once each 'for' is unrolled");
        }
        Ok(())
    }
}

impl Table {
    pub fn for_conversion() -> Table {
        Table { splits_values: true, ..Table::default() }
    }

    /// For rules that are tried before those of another table.
    pub fn over(table: &RuleTable) -> Table {
        let rules = RuleSet { table: table.clone(), ..RuleSet::default() };
        Table { rules, lines: table.text.lines().count() as u16, ..Table::default() }
    }

    pub fn finish(mut self) -> RuleSet {
        let table = &mut self.rules.table;
        self.rows.sort_by_key(|row| Reverse(table.rules[row.rule as usize].benefit));
        tree::build(self.rows, table);
        table.queries.to_mut().extend(self.rules.queries.iter().flat_map(|query| [&query.name, " "]));
        table.hooks.to_mut().extend(self.rules.hooks.iter().flat_map(|hook| [&hook.name, " "]));
        self.rules
    }

    fn native<'a>(&mut self, scope: &Scope<'a>, item: &Pair<'a>) -> Result<()> {
        let (name, parameters) =
            (scope.reader.text(&item.the(Rule::name))?, scope.reader.texts(item.names())?);
        let native = Extern { name, doc: item.docs(), parameters };
        match item.the(Rule::native_kind).as_str() {
            "hook" => self.rules.hooks.push(native),
            _ if native.parameters.len() <= 2 => self.rules.queries.push(native),
            _ => fail!(item.head(), "a query takes at most two values"),
        }
        Ok(())
    }

    /// Adds a `rule`; a `materialize`, which is a rule on a cast; or the pattern of a `legal`, which builds nothing.
    pub fn rule<'a>(&mut self, scope: &Scope<'a>, item: &Pair<'a>) -> Result<()> {
        let Scope { context, ref reader, .. } = *scope;
        if let Some(name) = item.part(Rule::name).filter(|_| item.as_rule() == Rule::rule_def) {
            let text = reader.text(&name)?;
            if !self.names.insert(text.clone()) {
                fail!(name.as_span(), "there is already a rule called '{text}'");
            }
        }
        let root = reader.read(item.the(Rule::call))?;
        let Form::Call(call) = &root.form else { unreachable!("the grammar has a call here") };
        let opcode = match item.as_rule() {
            Rule::materialization => builtin::UNREALIZED_CONVERSION_CAST,
            _ => opcode(context, &call.callee, root.span)?,
        };
        let conditions = item.parts(Rule::condition).flat_map(Pair::into_inner).map(|term| reader.read(term));
        let conditions = conditions.collect::<Result<Vec<_>>>()?;
        if let Some(excess) = conditions.get(MAX_CONDITIONS) {
            fail!(excess.span, "a rule has at most {MAX_CONDITIONS} conditions");
        }
        let body = (item.as_rule() != Rule::legality).then(|| reader.last(item)).transpose()?;
        let (definition, benefit) = (context.op_def(opcode), benefit(item)?);
        if body.is_some() && !(definition.successors.is_empty() && definition.regions.is_empty()) {
            fail!(root.span, "a rule cannot replace '{}', which has regions or successors", call.callee);
        }
        for pattern in Pattern::variants(context, opcode, call, root.span)? {
            if !self.splits_values && !pattern.parts.is_empty() {
                fail!(root.span, "values have parts only in the rules of a conversion");
            }
            scope.checks.update(|checks| checks + pattern.choices() * pattern.checks.len());
            if scope.checks.get() > MAX_CHECKS {
                fail!(root.span, "the patterns of this file make more than {MAX_CHECKS} checks in all");
            }
            let replacement = Replacement::new(context, &scope.templates, &mut self.rules, &pattern);
            let (mut rule, checks) = replacement.rule(&conditions, body)?;
            let (given, wanted) = ((rule.results.1 - rule.results.0) as usize, definition.results.len());
            if let Some(body) = body.filter(|_| !self.splits_values && pattern::is_fixed(&definition.results))
                && given != wanted
            {
                fail!(
                    body.span,
                    "'{}' has {}, but this gives {given}",
                    call.callee,
                    counted(wanted, "result")
                );
            }
            let table = &mut self.rules.table;
            (rule.line, rule.start, rule.benefit) = (self.lines, table.text.len() as u32, benefit);
            table.origins.to_mut().push_str(&format!("{}{}\n", item.head().start(), pattern.bindings()));
            let checks = [pattern.checks, checks].concat();
            self.rows.push(Row { opcode, checks, rule: table.rules.len() as u32 });
            table.rules.to_mut().push(rule);
        }
        self.rules.table.text.to_mut().extend([&reader.line(item, item.head())?, "\n"]);
        let Some(lines) = self.lines.checked_add(1) else { fail!(item.head(), "there are too many rules") };
        self.lines = lines;
        Ok(())
    }
}

/// The benefit that a rule or a pattern states, or the usual one.
pub(crate) fn benefit(item: &Pair<'_>) -> Result<u16> {
    let Some(number) = item.part(Rule::benefit).map(|it| it.the(Rule::integer)) else {
        return Ok(DEFAULT_BENEFIT);
    };
    number.as_str().parse().or_else(|_| fail!(number.as_span(), "a benefit is from 0 to {}", u16::MAX))
}

/// Appends entries to a table, and gives their place.
fn append<T: Clone>(table: &mut Cow<'static, [T]>, entries: impl IntoIterator<Item = T>) -> Run {
    let start = table.len() as u32;
    table.to_mut().extend(entries);
    Run(start, table.len() as u32)
}
