//! Reading a pipeline's text.

use pest::Parser as _;
use pest::error::{Error, ErrorVariant, InputLocation};

use self::grammar::{Grammar, Rule};
use super::{ConfiguredPass, OptionKind, OptionValue, Options, Pipeline, Registry, Step};
use crate::diagnostic::{Source, suggestion};
use crate::{Context, Diagnostic, Loc, Opcode, Result, Traits, bail};

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "pass/spec.pest"]
    pub struct Grammar;
}

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

const MAX_DEPTH: usize = 32;

impl Pipeline {
    /// Reads a spec such as `builtin.module(cfg.func(a,b{x=1 y=false}),dag.func(c))`.
    pub fn parse(context: &Context, registry: &Registry, spec: &str) -> Result<Pipeline> {
        let reader = Reader { context, registry, source: context.add_source("<pipeline>", spec.to_owned())? };
        reader.check_depth()?;
        let mut root =
            Grammar::parse(Rule::spec, &reader.source.text).map_err(|it| reader.syntax_error(it))?;
        reader.nest(root.next().expect("a spec is a nest"))
    }
}

struct Reader<'a> {
    context: &'a Context,
    registry: &'a Registry,
    source: &'a Source,
}

impl Reader<'_> {
    fn loc(&self, pair: &Pair<'_>) -> Loc {
        self.source.loc(pair.as_span().start())
    }

    /// The grammar recurses, so this comes first.
    fn check_depth(&self) -> Result<()> {
        let mut depth = 0_usize;
        for (offset, mark) in self.source.text.match_indices(['(', ')']) {
            depth = if mark == "(" { depth + 1 } else { depth.saturating_sub(1) };
            if depth > MAX_DEPTH {
                bail!(self.source.loc(offset), "a pipeline may nest only {MAX_DEPTH} deep");
            }
        }
        Ok(())
    }

    fn syntax_error(&self, error: Error<Rule>) -> Diagnostic {
        let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
        let ErrorVariant::ParsingError { positives, .. } = error.variant else {
            return Diagnostic::error(self.source.loc(offset), error.variant.message());
        };
        let words = positives.iter().map(|rule| match rule {
            Rule::open => "'('",
            Rule::close => "')'",
            Rule::comma => "','",
            Rule::close_options => "'}'",
            Rule::value => "a value",
            Rule::EOI => "the end of the pipeline",
            _ => "a name",
        });
        let mut words: Vec<&str> = words.collect();
        words.dedup();
        Diagnostic::error(self.source.loc(offset), format!("expected {}", words.join(" or ")))
            .with_note(Loc::UNKNOWN, "a pipeline is written like 'builtin.module(cfg.func(a,b{x=1}))'")
    }

    fn nest(&self, nest: Pair<'_>) -> Result<Pipeline> {
        let mut parts = nest.into_inner();
        let anchor = self.anchor(&parts.next().expect("a nest has a name"))?;
        let steps = parts.filter_map(|part| match part.as_rule() {
            Rule::nest => Some(self.nest(part).map(Step::Nest)),
            Rule::pass => Some(self.pass(part, anchor).map(Step::Pass)),
            _ => None,
        });
        Ok(Pipeline { anchor, steps: steps.collect::<Result<_>>()? })
    }

    fn anchor(&self, name: &Pair<'_>) -> Result<Option<Opcode>> {
        let (context, text) = (self.context, name.as_str());
        if text == "any" {
            return Ok(None);
        }
        let is_unit = |&opcode: &Opcode| context.traits(opcode).contains(Traits::ISOLATED);
        let dialect = text.split_once('.').and_then(|(dialect, _)| context.dialect_named(dialect));
        let mut units = dialect.into_iter().flat_map(|dialect| dialect.opcodes()).filter(is_unit);
        if let Some(opcode) = units.find(|&opcode| context.op_name(opcode) == text) {
            return Ok(Some(opcode));
        }
        let units = context.dialects().iter().flat_map(|dialect| dialect.opcodes()).filter(is_unit);
        let names: Vec<String> = units.map(|opcode| context.op_name(opcode)).chain(["any".into()]).collect();
        Err(Diagnostic::error(self.loc(name), format!("unknown anchor '{text}'{}", suggestion(text, &names)))
            .with_note(Loc::UNKNOWN, format!("passes can be nested in: {}", names.join(", "))))
    }

    fn pass(&self, pass: Pair<'_>, anchor: Option<Opcode>) -> Result<ConfiguredPass> {
        let (loc, mut parts) = (self.loc(&pass), pass.into_inner());
        let def = *self.registry.get(parts.next().expect("a pass has a name").as_str(), loc)?;
        if let Some((wanted, anchor)) = def.anchor.zip(anchor).filter(|(wanted, anchor)| wanted != anchor) {
            let (name, wanted, anchor) =
                (def.name, self.context.op_name(wanted), self.context.op_name(anchor));
            bail!(loc, "'{name}' runs on '{wanted}', not on '{anchor}': write '{wanted}({name})'");
        }
        let (mut pass, mut given) = (ConfiguredPass { def, options: Options::defaults(&def) }, Vec::new());
        for option in parts.filter(|part| part.as_rule() == Rule::option) {
            let (loc, mut words) = (self.loc(&option), option.into_inner());
            let name = words.next().expect("an option has a name").as_str();
            let Some(option) = def.options.iter().find(|option| option.name == name) else {
                let hint = suggestion(name, def.options.iter().map(|option| option.name));
                bail!(loc, "the pass '{}' has no option '{name}'{hint}", def.name);
            };
            if given.contains(&name) {
                bail!(loc, "'{name}' is given twice");
            }
            given.push(name);
            let (loc, text) = words.next().map_or((loc, "true"), |value| (self.loc(&value), value.as_str()));
            pass.set(name, option_value(self.registry, name, option.kind, text, loc)?);
        }
        Ok(pass)
    }
}

fn option_value(
    registry: &Registry,
    name: &str,
    kind: OptionKind,
    text: &str,
    loc: Loc,
) -> Result<OptionValue> {
    let (value, wanted) = match kind {
        OptionKind::Plugin(_) => return registry.plugin(name, text, loc).map(OptionValue::Plugin),
        OptionKind::Bool(_) => (text.parse().ok().map(OptionValue::Bool), "true or false".to_owned()),
        OptionKind::Int(_) => (text.parse().ok().map(OptionValue::Int), "a whole number".to_owned()),
        OptionKind::Choice(words) => (
            words.iter().find(|&&word| word == text).map(|word| OptionValue::Choice(word)),
            words.join(" or "),
        ),
    };
    value.ok_or_else(|| Diagnostic::error(loc, format!("the option '{name}' must be {wanted}")))
}
