//! Reading a pipeline's text.

use std::ops::Range;

use pest::Parser as _;
use pest::error::{Error, ErrorVariant, InputLocation};

use self::grammar::{Grammar, Rule};
use super::pipeline::{HAS, MAX_ITERATIONS, REPEAT, WHEN};
use super::registry::Entry;
use super::{ConfiguredPass, OptionDef, OptionKind, OptionValue, Options, Pipeline, Registry, Step};
use crate::diagnostic::{Source, suggestion};
use crate::{Context, Diagnostic, Loc, Opcode, Result, Traits, bail, builtin};

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "pass/spec.pest"]
    pub struct Grammar;
}

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

const MAX_DEPTH: usize = 32;

/// MLIR's spelling of `repeat(..)`, which has the steps in an option.
pub(super) const COMPOSITE: &str = "composite-fixed-point-pass";
const COMPOSITE_OPTIONS: &[OptionDef] = &[
    MAX_ITERATIONS,
    OptionDef { name: "pipeline", summary: "", kind: OptionKind::Text("") },
    OptionDef { name: "name", summary: "", kind: OptionKind::Text("") },
];

impl Pipeline {
    /// Reads a spec such as `builtin.module(cfg.func(a,b{x=1 y=false}),dag.func(c))`. Steps with no anchor around
    /// them, as in `a,b`, are for a module, and each is nested where it runs.
    pub fn parse(context: &Context, registry: &Registry, spec: &str) -> Result<Pipeline> {
        Pipeline::read(context, registry, context.add_source("<pipeline>", spec.to_owned())?)
    }

    /// As [`Self::parse`], for a text with a name of its own.
    pub fn read(context: &Context, registry: &Registry, source: &Source) -> Result<Pipeline> {
        Reader { context, registry, source, start: 0, depth: 0 }.pipeline()
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    context: &'a Context,
    registry: &'a Registry,
    source: &'a Source,
    /// Where in the source the text being read starts.
    start: usize,
    /// How many named pipelines are being expanded.
    depth: usize,
}

/// Where a step stands.
#[derive(Clone, Copy)]
struct Place {
    anchor: Option<Opcode>,
    /// Whether a step for another anchor gets a nest, rather than an error.
    nests_implicitly: bool,
}

/// One step as written.
struct Written<'a> {
    name: &'a str,
    loc: Loc,
    options: Vec<Pair<'a>>,
    /// What stands in its parentheses, if it has any.
    inner: Option<Vec<Pair<'a>>>,
}

impl<'a> Reader<'a> {
    fn loc(&self, pair: &Pair<'_>) -> Loc {
        self.source.loc(self.start + pair.as_span().start())
    }

    fn pipeline(&self) -> Result<Pipeline> {
        let steps = self.parse(self.source.text.len())?;
        if let [only] = &steps[..]
            && let written @ Written { inner: Some(_), .. } = self.written(only.clone())
            && ![REPEAT, WHEN].contains(&written.name)
        {
            return self.nest(written);
        }
        let anchor = Some(builtin::MODULE);
        Ok(Pipeline { anchor, steps: self.steps(steps, Place { anchor, nests_implicitly: true })? })
    }

    /// The steps from the start up to `end`.
    fn parse(&self, end: usize) -> Result<Vec<Pair<'a>>> {
        let text = &self.source.text[self.start..end];
        let parse = |rule| Grammar::parse(rule, text).map_err(|error| self.syntax_error(error));
        let mut depth = 0_usize;
        // Every compilation reads its pipeline, and few have enough parentheses to need this.
        let marks = (text.matches('(').count() > MAX_DEPTH).then(|| parse(Rule::parentheses)).transpose()?;
        for mark in marks.into_iter().flatten() {
            depth += usize::from(mark.as_rule() == Rule::open);
            depth = depth.saturating_sub(usize::from(mark.as_rule() == Rule::close));
            if depth > MAX_DEPTH {
                bail!(self.loc(&mark), "a pipeline may nest only {MAX_DEPTH} deep");
            }
        }
        Ok(parse(Rule::spec)?.filter(|part| part.as_rule() == Rule::step).collect())
    }

    fn syntax_error(&self, error: Error<Rule>) -> Diagnostic {
        let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
        let loc = self.source.loc(self.start + offset);
        let ErrorVariant::ParsingError { positives, .. } = error.variant else {
            return Diagnostic::error(loc, error.variant.message());
        };
        let words = positives.iter().map(|rule| match rule {
            Rule::open => "'('",
            Rule::close => "')'",
            Rule::comma => "','",
            Rule::close_options => "'}'",
            Rule::value | Rule::quoted | Rule::word => "a value",
            Rule::EOI => "the end of the pipeline",
            _ => "a name",
        });
        let mut words: Vec<&str> = words.collect();
        words.dedup();
        Diagnostic::error(loc, format!("expected {}", words.join(" or ")))
            .with_note(Loc::UNKNOWN, "a pipeline is written like 'builtin.module(cfg.func(a,b{x=1 y=2}))'")
    }

    fn written(&self, step: Pair<'a>) -> Written<'a> {
        let (loc, mut parts) = (self.loc(&step), step.into_inner());
        let name = parts.next().expect("a step has a name").as_str();
        let all = |rule| parts.clone().filter(|part| part.as_rule() == rule).collect::<Vec<_>>();
        let inner = (!all(Rule::open).is_empty()).then(|| all(Rule::step));
        Written { name, loc, options: all(Rule::option), inner }
    }

    fn steps(&self, pairs: Vec<Pair<'a>>, place: Place) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for written in pairs.into_iter().map(|pair| self.written(pair)) {
            match (written.name, &written.inner) {
                (REPEAT, Some(_)) | (COMPOSITE, None) => steps.push(self.repeat(written, place)?),
                (WHEN, Some(_)) => steps.push(self.when(written, place)?),
                (_, Some(_)) => steps.push(Step::Nest(self.nest(written)?)),
                (_, None) => steps.extend(self.named(&written, place)?),
            }
        }
        Ok(steps)
    }

    fn nest(&self, written: Written<'a>) -> Result<Pipeline> {
        let anchor = self.anchor(written.name, written.loc)?;
        self.options("anchor", &written, &[])?;
        let place = Place { anchor, nests_implicitly: false };
        Ok(Pipeline { anchor, steps: self.steps(written.inner.unwrap_or_default(), place)? })
    }

    fn anchor(&self, name: &str, loc: Loc) -> Result<Option<Opcode>> {
        let context = self.context;
        if name == "any" {
            return Ok(None);
        }
        let is_unit = |&opcode: &Opcode| context.traits(opcode).contains(Traits::ISOLATED);
        let dialect = name.split_once('.').and_then(|(dialect, _)| context.dialect_named(dialect));
        let mut units = dialect.into_iter().flat_map(|dialect| dialect.opcodes()).filter(is_unit);
        if let Some(opcode) = units.find(|&opcode| context.op_name(opcode) == name) {
            return Ok(Some(opcode));
        }
        if self.registry.get(name, loc).is_ok() {
            bail!(loc, "'{name}' is a pass, not an anchor: its options go in braces");
        }
        let units = context.dialects().iter().flat_map(|dialect| dialect.opcodes()).filter(is_unit);
        let names: Vec<String> = units.map(|opcode| context.op_name(opcode)).chain(["any".into()]).collect();
        let hint = suggestion(name, names.iter().map(String::as_str).chain([REPEAT, WHEN]));
        Err(Diagnostic::error(loc, format!("unknown anchor '{name}'{hint}"))
            .with_note(Loc::UNKNOWN, format!("passes can be nested in: {}", names.join(", "))))
    }

    fn repeat(&self, written: Written<'a>, place: Place) -> Result<Step> {
        let defs = if written.name == REPEAT { &COMPOSITE_OPTIONS[..1] } else { COMPOSITE_OPTIONS };
        let max_iterations = self.options("step", &written, defs)?.int(MAX_ITERATIONS.name);
        if max_iterations == 0 {
            bail!(written.loc, "the option '{}' must be at least 1", MAX_ITERATIONS.name);
        }
        if let Some(inner) = written.inner {
            return Ok(Step::Repeat { steps: self.steps(inner, place)?, max_iterations });
        }
        let mut options = written.options.into_iter().map(Pair::into_inner);
        let pipeline =
            options.find_map(|mut parts| (parts.next()?.as_str() == "pipeline").then(|| parts.next())?);
        let Some(Range { start, end }) = pipeline.as_ref().map(text_span) else {
            bail!(written.loc, "'{COMPOSITE}' needs the option 'pipeline'");
        };
        let reader = Reader { start: self.start + start, ..*self };
        Ok(Step::Repeat { steps: reader.steps(reader.parse(self.start + end)?, place)?, max_iterations })
    }

    fn when(&self, written: Written<'a>, place: Place) -> Result<Step> {
        let attribute = self.options("step", &written, &[HAS])?.text(HAS.name).to_owned();
        if attribute.is_empty()
            || !attribute.chars().all(|it| it.is_ascii_alphanumeric() || "_.".contains(it))
        {
            bail!(
                written.loc,
                "'{WHEN}' needs the name of an attribute: write '{WHEN}{{{}=name}}(..)'",
                HAS.name
            );
        }
        Ok(Step::When { steps: self.steps(written.inner.unwrap_or_default(), place)?, attribute })
    }

    /// The steps that the name of a pass or of a pipeline stands for.
    fn named(&self, written: &Written<'a>, place: Place) -> Result<Vec<Step>> {
        let &Written { name, loc, .. } = written;
        let own = match self.registry.entry(name, loc)? {
            Entry::Pass(&def) => {
                let options = self.options("pass", written, def.options)?;
                Pipeline { anchor: def.anchor, steps: vec![Step::Pass(ConfiguredPass { def, options })] }
            }
            Entry::Pipeline(_) if self.depth == MAX_DEPTH => bail!(loc, "the pipeline '{name}' names itself"),
            Entry::Pipeline(def) => {
                self.options("pipeline", written, &[])?;
                let source = self.context.add_source(format!("<{name}>"), def.spec.to_owned())?;
                Reader { source, start: 0, depth: self.depth + 1, ..*self }.pipeline()?
            }
        };
        match own.anchor.zip(place.anchor).filter(|(wanted, anchor)| wanted != anchor) {
            None => Ok(own.steps),
            Some(_) if place.nests_implicitly => Ok(vec![Step::Nest(own)]),
            Some((wanted, anchor)) => {
                let (wanted, anchor) = (self.context.op_name(wanted), self.context.op_name(anchor));
                bail!(loc, "'{name}' runs on '{wanted}', not on '{anchor}': write '{wanted}({name})'")
            }
        }
    }

    /// `what` is the kind of step that has them.
    fn options(&self, what: &str, written: &Written<'a>, defs: &[OptionDef]) -> Result<Options> {
        let (mut options, mut given) = (Options::of(defs), Vec::new());
        for option in &written.options {
            let (loc, mut parts) = (self.loc(option), option.clone().into_inner());
            let name = parts.next().expect("an option has a name").as_str();
            let Some(index) = defs.iter().position(|def| def.name == name) else {
                let hint = suggestion(name, defs.iter().map(|def| def.name));
                bail!(loc, "the {what} '{}' has no option '{name}'{hint}", written.name);
            };
            if given.contains(&name) {
                bail!(loc, "'{name}' is given twice");
            }
            given.push(name);
            options.0[index].1 = match (defs[index].kind, parts.next()) {
                (OptionKind::Bool(_), None) => OptionValue::Bool(true),
                (kind, None) => bail!(loc, "the option '{name}' needs a value: {}", kind.description()),
                (OptionKind::List(&kind), Some(list)) => {
                    let items = list.into_inner().filter(|item| item.as_rule() != Rule::close_options);
                    OptionValue::List(items.map(|item| self.value(name, kind, &item)).collect::<Result<_>>()?)
                }
                (kind, Some(value)) => self.value(name, kind, &value)?,
            };
        }
        Ok(options)
    }

    fn value(&self, name: &str, kind: OptionKind, value: &Pair<'_>) -> Result<OptionValue> {
        let text = &value.get_input()[text_span(value)];
        if let OptionKind::Plugin(_) = kind {
            return self.registry.plugin(name, text, self.loc(value)).map(OptionValue::Plugin);
        }
        kind.parse(text).ok_or_else(|| {
            let hint =
                if let OptionKind::Choice(words) = kind { suggestion(text, words) } else { String::new() };
            Diagnostic::error(
                self.loc(value),
                format!("the option '{name}' must be {}{hint}", kind.description()),
            )
        })
    }
}

/// Where the text of a value or of a list's item is, without the quotes or the braces around it.
fn text_span(value: &Pair<'_>) -> Range<usize> {
    let own = (value.as_rule() != Rule::value).then(|| value.clone());
    let items: Vec<Pair<'_>> = own
        .into_iter()
        .chain(value.clone().into_inner())
        .filter(|it| it.as_rule() != Rule::close_options)
        .collect();
    match &items[..] {
        [] => value.as_span().start()..value.as_span().start(),
        [only] if only.as_rule() == Rule::quoted => only.as_span().start() + 1..only.as_span().end() - 1,
        [first, ..] => first.as_span().start()..items[items.len() - 1].as_span().end(),
    }
}
