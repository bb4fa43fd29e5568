//! The reference, as Markdown. It is made from the tables that a context and a registry hold, so it covers any
//! dialect and pass, however that was declared.

mod declarations;

use waveloom_core::dialect::Dialect;
use waveloom_core::pass::{PassDef, Registry};
use waveloom_core::rewrite::{CanonicalPatterns, Canonicalization};
use waveloom_core::{Context, Opcode, builtin};

use self::declarations::Writer;

const PASSES: &str = "passes";

/// The topics that together cover every op and pass.
pub fn main_topics(context: &Context) -> Vec<String> {
    let mut dialects: Vec<String> = context.dialects().iter().map(|it| it.name.to_string()).collect();
    dialects.sort();
    dialects.into_iter().chain([PASSES.to_owned()]).collect()
}

pub fn all_topics(context: &Context, registry: &Registry) -> Vec<String> {
    let ops = context.dialects().iter().flat_map(opcodes).map(|opcode| context.op_name(opcode));
    main_topics(context).into_iter().chain(ops).chain(registry.iter().map(|it| it.name.to_owned())).collect()
}

/// The page of a dialect, an op, a pass or `passes`.
pub fn page(context: &Context, registry: &Registry, topic: &str) -> Option<String> {
    let parts = if topic == PASSES {
        passes(context, registry)
    } else if let Some(dialect) = context.dialect_named(topic) {
        dialect_parts(context, dialect)
    } else if let Some(opcode) = context.opcode_named(topic) {
        op_parts(context, context.dialect(opcode.dialect()), &[opcode])
    } else {
        let pass = registry.iter().find(|pass| pass.name == topic)?;
        let tables = registry.rules().iter().filter(|rules| rules.pass == topic);
        vec![pass_entry(context, pass), rules("Rules", tables.flat_map(|it| it.table.text.lines()))]
    };
    let parts = parts.iter().filter(|part| !part.is_empty());
    Some(parts.fold(format!("# {topic}\n"), |page, part| page + "\n" + part.trim_end() + "\n"))
}

fn opcodes(dialect: &Dialect) -> impl Iterator<Item = Opcode> {
    dialect.opcodes().filter(|&opcode| opcode != builtin::UNIT)
}

fn section(title: &str, entries: impl Iterator<Item = String>) -> String {
    let entries: String = entries.collect();
    if entries.is_empty() { entries } else { format!("## {title}\n\n{entries}") }
}

fn rules<'a>(title: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let lines: String = lines.flat_map(|line| [line, "\n"]).collect();
    section(title, (!lines.is_empty()).then(|| format!("```\n{lines}```\n")).into_iter())
}

/// An entry of a list, with its documentation on the same line.
fn entry(code: &str, doc: &str) -> String {
    let doc = doc.split_whitespace().fold(String::new(), |all, word| all + " " + word);
    format!("- `{code}`{}{doc}\n", if doc.is_empty() { "" } else { ":" })
}

fn dialect_parts(context: &Context, dialect: &Dialect) -> Vec<String> {
    let writer = Writer { context, dialect };
    let types = dialect.types.iter().map(|ty| entry(&writer.type_or_attr('!', ty), &ty.doc));
    let attrs = dialect.attrs.iter().map(|attr| entry(&writer.type_or_attr('#', attr), &attr.doc));
    let enums =
        dialect.enums.iter().filter(|it| it.owner == dialect.name).map(|it| entry(&writer.choice(it), ""));
    let head = [dialect.doc.to_string(), section("Types and attributes", types.chain(attrs).chain(enums))];
    head.into_iter().chain(op_parts(context, dialect, &opcodes(dialect).collect::<Vec<_>>())).collect()
}

/// Some ops of a dialect, and what `canonicalize` does to them.
fn op_parts(context: &Context, dialect: &Dialect, opcodes: &[Opcode]) -> Vec<String> {
    let writer = Writer { context, dialect };
    // Ops that differ only in name, as instructions do, share an entry.
    let mut groups: Vec<(Vec<&str>, _)> = Vec::new();
    let mut lines: Vec<String> = Vec::new();
    for &opcode in opcodes {
        let (op, name) = (context.op_def(opcode), context.op_name(opcode));
        let text = (writer.signature(op), writer.clauses(op), &*op.doc);
        match groups.iter_mut().find(|group| group.1 == text) {
            Some(group) => group.0.push(&op.name),
            None => groups.push((vec![&op.name], text)),
        }
        let is_for_op =
            |line: &&str| line.split(['(', '<', '[', ' ']).find(|word| word.contains('.')) == Some(&name);
        let table =
            context.interface(opcode).into_iter().flat_map(|Canonicalization(table)| table.text.lines());
        let patterns = context.interface(opcode).into_iter().flat_map(|CanonicalPatterns(all)| *all);
        lines.extend(table.filter(is_for_op).map(str::to_owned));
        lines.extend(patterns.map(|pattern| format!("{}: {name}, in Rust", pattern.name)));
    }
    let entries = groups.iter().map(|(names, (signature, clauses, doc))| {
        let head = entry(&format!("{}{signature}", names.join(", ")), doc);
        if clauses.is_empty() { head } else { format!("{}<br>`{clauses}`\n", head.trim_end()) }
    });
    vec![section("Ops", entries), rules("Canonicalization", lines.iter().map(String::as_str))]
}

fn passes(context: &Context, registry: &Registry) -> Vec<String> {
    let mut passes: Vec<&PassDef> = registry.iter().collect();
    passes.sort_by_key(|pass| pass.name);
    let pipelines = registry.pipelines().map(|it| entry(it.name, it.summary));
    let entries = passes.iter().map(|pass| pass_entry(context, pass)).collect();
    vec![
        "`waveloom reference PASS` prints a pass's rules too.".to_owned(),
        entries,
        section("Pipelines", pipelines),
    ]
}

fn pass_entry(context: &Context, pass: &PassDef) -> String {
    let anchor = pass.anchor.map(|anchor| format!(" (on `{}`)", context.op_name(anchor)));
    let options = pass.options.iter().map(|option| {
        let setting = format!("{}={}", option.name, option.kind.default_value());
        format!("  {}", entry(&setting, &format!("{} ({})", option.summary, option.kind.description())))
    });
    options.fold(entry(pass.name, &format!("{}{}", pass.summary, anchor.unwrap_or_default())), |all, it| {
        all + &it
    })
}
