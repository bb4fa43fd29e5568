//! Compiling the rules of a file into a table.

mod pattern;
mod replacement;
mod tree;

use std::borrow::Cow;

use typed_arena::Arena;
use waveloom_core::Context;
use waveloom_core::rewrite::RuleTable;
use waveloom_core::rewrite::table::Run;

use self::pattern::Pattern;
use self::replacement::Replacement;
use self::tree::Row;
use crate::LoomFile;
use crate::error::{Result, fail};
use crate::expression::{Expression, Reader};
use crate::file::{Pair, Parts, Rule};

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

struct Compiler<'a> {
    context: &'a Context,
    reader: Reader<'a>,
    templates: Vec<Template<'a>>,
    names: Vec<String>,
    rows: Vec<Row>,
    rules: RuleSet,
}

impl RuleSet {
    /// Compiles the rules of several files into one table, on the dialects of a context. Earlier rules come first.
    pub fn read(files: &[LoomFile], context: &Context) -> Result<RuleSet> {
        let arena = Arena::new();
        let mut compiler = Compiler {
            context,
            reader: Reader::new(&arena),
            templates: Vec::new(),
            names: Vec::new(),
            rows: Vec::new(),
            rules: RuleSet::default(),
        };
        for file in files {
            file.read(|items| items.iter().try_for_each(|item| compiler.item(item)))?;
        }
        tree::build(compiler.rows, &mut compiler.rules.table);
        Ok(compiler.rules)
    }
}

impl<'a> Compiler<'a> {
    fn item(&mut self, item: &Pair<'a>) -> Result<()> {
        let name = || self.reader.text(&item.the(Rule::name));
        match item.as_rule() {
            Rule::rule_def => self.rule(item)?,
            Rule::repeat => self.repeat(item)?,
            Rule::template => {
                let (parameters, body) = (self.reader.texts(item.names())?, self.reader.last(item)?);
                self.templates.push(Template { name: name()?, parameters, body });
            }
            Rule::native => {
                let native =
                    Extern { name: name()?, doc: item.docs(), parameters: self.reader.texts(item.names())? };
                match item.the(Rule::native_kind).as_str() {
                    "hook" => self.rules.hooks.push(native),
                    _ if native.parameters.len() <= 2 => self.rules.queries.push(native),
                    _ => fail!(item.as_span(), "a query takes at most two values"),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn repeat(&mut self, item: &Pair<'a>) -> Result<()> {
        let (variables, outer) = (item.names(), self.reader.variables.len());
        for row in item.parts(Rule::row) {
            let words = self.reader.texts(row.clone().into_inner())?;
            if words.len() != variables.len() {
                fail!(row.as_span(), "expected {} words in this row", variables.len());
            }
            self.reader.variables.extend(variables.iter().map(Pair::as_str).zip(words));
            item.clone().into_inner().try_for_each(|inner| self.item(&inner))?;
            self.reader.variables.truncate(outer);
        }
        Ok(())
    }

    fn rule(&mut self, item: &Pair<'a>) -> Result<()> {
        let name = self.reader.text(&item.the(Rule::name))?;
        if self.names.contains(&name) {
            fail!(item.as_span(), "there is already a rule called '{name}'");
        }
        let root = self.reader.read(item.clone().into_inner().nth(2).expect("a rule has a pattern"))?;
        let conditions =
            item.parts(Rule::condition).flat_map(Pair::into_inner).map(|term| self.reader.read(term));
        let (conditions, body) = (conditions.collect::<Result<Vec<_>>>()?, self.reader.last(item)?);
        for pattern in Pattern::variants(self.context, root)? {
            let rule = Replacement::new(self.context, &self.templates, &mut self.rules, &pattern)
                .rule(&conditions, body)?;
            let table = &mut self.rules.table;
            self.rows.push(Row {
                opcode: pattern.opcode,
                checks: pattern.checks,
                rule: table.rules.len() as u32,
            });
            table.rules.to_mut().push(rule);
            table.names.to_mut().extend([&name, " "]);
        }
        self.names.push(name);
        Ok(())
    }
}

/// Appends entries to a table, and gives their place.
fn append<T: Clone>(table: &mut Cow<'static, [T]>, entries: impl IntoIterator<Item = T>) -> Run {
    let start = table.len() as u32;
    table.to_mut().extend(entries);
    Run(start, table.len() as u32)
}
