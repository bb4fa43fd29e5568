//! Reading a pipeline's text.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

use super::pipeline::{HAS, MAX_ITERATIONS, REPEAT, WHEN};
use super::registry::Entry;
use super::syntax::{self, Kind, Piece, Tree, Trees};
use super::{ConfiguredPass, OptionDef, OptionKind, OptionValue, Options, Pipeline, Registry, Step};
use crate::diagnostic::{Source, suggestion};
use crate::{Context, Diagnostic, Loc, Opcode, Result, Traits, bail, builtin};

/// These two count what named pipelines stand for, where a few lines that each double the last would never end.
const MAX_EXPANDED_DEPTH: usize = 64;
const MAX_STEPS: usize = 10_000;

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
        Reader { context, registry, source, start: 0, depth: 0, count: &Cell::new(0), within: None }
            .pipeline()
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    context: &'a Context,
    registry: &'a Registry,
    source: &'a Source,
    /// Where in the source the text being read starts.
    start: usize,
    /// How many lists of steps are open, and how many steps have been read.
    depth: usize,
    count: &'a Cell<usize>,
    /// Where the outermost of the named pipelines that are being expanded stands.
    within: Option<Loc>,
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
    /// Its options, and then anything else.
    parts: Trees<'a>,
    /// What stands in its parentheses, if it has any.
    inner: Option<Trees<'a>>,
}

impl<'a> Written<'a> {
    /// The name of each option, with its value.
    fn options(&self) -> impl Iterator<Item = (Tree<'a>, Option<Tree<'a>>)> + use<'a> {
        let options = self.parts.take_while(|part| part.root.kind == Kind::Setting);
        options.map(|mut it| (it.children.next().expect("an option has a name"), it.children.next()))
    }
}

impl<'a> Reader<'a> {
    fn loc(&self, tree: Tree<'_>) -> Loc {
        self.source.loc(self.start + tree.span().start)
    }

    fn text(&self, span: Range<usize>) -> &'a str {
        &self.source.text[self.start..][span]
    }

    fn pipeline(&self) -> Result<Pipeline> {
        let pieces = self.parse(self.source.text.len())?;
        let mut steps = Trees(&pieces);
        if let (Some(only), None) = (steps.next(), steps.next())
            && let written @ Written { inner: Some(_), .. } = self.written(only)
            && ![REPEAT, WHEN].contains(&written.name)
        {
            return self.nest(written);
        }
        let anchor = Some(builtin::MODULE);
        Ok(Pipeline { anchor, steps: self.steps(Trees(&pieces), Place { anchor, nests_implicitly: true })? })
    }

    /// The steps from the start up to `end`.
    fn parse(&self, end: usize) -> Result<Cow<'static, [Piece]>> {
        let text = &self.source.text[self.start..end];
        match self.registry.syntax_of(text) {
            Some(pieces) => Ok(pieces.into()),
            None => Ok(syntax::parse(text, |offset| self.source.loc(self.start + offset))?.into()),
        }
    }

    fn written(&self, step: Tree<'a>) -> Written<'a> {
        let mut parts = step.children;
        let name = self.text(parts.next().expect("a step has a name").span());
        let mut rest = parts;
        let inner = rest.any(|part| part.root.kind == Kind::Open).then_some(rest);
        Written { name, loc: self.loc(step), parts, inner }
    }

    fn steps(&self, trees: Trees<'a>, place: Place) -> Result<Vec<Step>> {
        let (mut steps, inside) =
            (Vec::with_capacity(trees.count()), Reader { depth: self.depth + 1, ..*self });
        for written in trees.map(|tree| self.written(tree)) {
            let loc = self.within.unwrap_or(written.loc);
            if self.depth == MAX_EXPANDED_DEPTH {
                bail!(
                    loc,
                    "named pipelines nest more than {MAX_EXPANDED_DEPTH} deep here: does one name itself?"
                );
            }
            if self.count.replace(self.count.get() + 1) == MAX_STEPS {
                bail!(
                    loc,
                    "a pipeline has at most {MAX_STEPS} steps, with those of the pipelines that it names"
                );
            }
            match (written.name, &written.inner) {
                (REPEAT, Some(_)) | (COMPOSITE, None) => steps.push(inside.repeat(written, place)?),
                (WHEN, Some(_)) => steps.push(inside.when(written, place)?),
                (_, Some(_)) => steps.push(Step::Nest(inside.nest(written)?)),
                (_, None) => steps.extend(inside.named(&written, place)?),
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
        let pipeline = written.options().find(|(name, _)| self.text(name.span()) == "pipeline");
        let Some(Range { start, end }) = pipeline.and_then(|(_, value)| value).map(Tree::contents) else {
            bail!(written.loc, "'{COMPOSITE}' needs the option 'pipeline'");
        };
        let reader = Reader { start: self.start + start, ..*self };
        let pieces = reader.parse(self.start + end)?;
        Ok(Step::Repeat { steps: reader.steps(Trees(&pieces), place)?, max_iterations })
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
            Entry::Pipeline(def) => {
                self.options("pipeline", written, &[])?;
                let source = self.context.add_source(format!("<{name}>"), def.spec.to_owned())?;
                Reader { source, start: 0, within: self.within.or(Some(loc)), ..*self }.pipeline()?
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
        for (name, value) in written.options() {
            let (loc, name) = (self.loc(name), self.text(name.span()));
            let Some(index) = defs.iter().position(|def| def.name == name) else {
                let hint = suggestion(name, defs.iter().map(|def| def.name));
                bail!(loc, "the {what} '{}' has no option '{name}'{hint}", written.name);
            };
            if given.contains(&name) {
                bail!(loc, "'{name}' is given twice");
            }
            given.push(name);
            options.0[index].1 = match (defs[index].kind, value) {
                (OptionKind::Bool(_), None) => OptionValue::Bool(true),
                (kind, None) => bail!(loc, "the option '{name}' needs a value: {}", kind.description()),
                (OptionKind::List(&kind), Some(list)) => {
                    let items = list.children.map(|item| self.value(name, kind, item));
                    OptionValue::List(items.collect::<Result<_>>()?)
                }
                (kind, Some(value)) => self.value(name, kind, value)?,
            };
        }
        Ok(options)
    }

    fn value(&self, name: &str, kind: OptionKind, value: Tree<'_>) -> Result<OptionValue> {
        let text = self.text(value.contents());
        // No quotes could go around it when the pipeline is printed.
        if text.contains('"') && text.contains('\'') {
            bail!(self.loc(value), "the option '{name}' cannot hold both kinds of quote");
        }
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
