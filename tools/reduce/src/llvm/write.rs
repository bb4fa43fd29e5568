//! From a module of ops that stand for LLVM IR back to its text. Each function gives `None` for what LLVM would refuse.

use rustc_hash::FxHashMap;
use waveloom_core::entity::EntityRef;
use waveloom_core::{Attributes, Block, Body, Edge, Op, Unit, Value};

use super::template::Piece;
use super::tokens::is_number;
use super::{Function, LlvmIr, dialect};

pub fn module(language: &LlvmIr, module: &Unit) -> Option<String> {
    let (mut out, body) = (language.prelude.clone(), &module.body);
    for op in body.ops_in(Body::ROOT) {
        let text = match body.unit(op) {
            Some(unit) => {
                let function =
                    &language.functions[unit.attrs.int(&language.context, dialect::NUMBER)? as usize];
                format!("\n{}\n", Writer::new(language, function, &unit.body).function(&unit.attrs)?)
            }
            None => fill(language, &language.templates[body.props(op) as usize], body.attrs(op), |_| None)?,
        };
        if text.starts_with("attributes") && text.ends_with("{ }") {
            return None;
        }
        out.extend([&text, "\n"]);
    }
    Some(out)
}

/// `hole` gives the text of each piece that is not the template's own.
fn fill(
    language: &LlvmIr,
    template: &[Piece],
    attrs: &Attributes,
    mut hole: impl FnMut(&Piece) -> Option<String>,
) -> Option<String> {
    let mut out = String::new();
    for piece in template {
        match piece {
            Piece::Text(text) => out += text,
            Piece::Optional { attribute, text } if attrs.has(&language.context, attribute) => out += text,
            Piece::Optional { .. } => {}
            _ => out += &hole(piece)?,
        }
    }
    Some(out.trim_start().to_owned())
}

struct Writer<'a> {
    language: &'a LlvmIr,
    function: &'a Function,
    body: &'a Body,
    /// How each value is written where it is used.
    values: Vec<String>,
    /// Each block's place in the function, and its label.
    blocks: Vec<(usize, String)>,
}

impl<'a> Writer<'a> {
    fn new(language: &'a LlvmIr, function: &'a Function, body: &'a Body) -> Writer<'a> {
        let (mut values, mut blocks) =
            (vec![String::new(); body.value_count()], vec![Default::default(); body.block_count()]);
        let mut numbers = 0..;
        let mut name = |old: Option<&String>| match old.filter(|old| !old.is_empty() && !is_number(old)) {
            Some(old) => old.clone(),
            None => numbers.next().unwrap_or(0).to_string(),
        };
        for (place, &block) in body.blocks(Body::ROOT).iter().enumerate() {
            // The parameters come before the first block, and a `phi` after the label of its own.
            let (parameters, phis) =
                if place == 0 { (body.args(block), &[][..]) } else { (&[][..], body.args(block)) };
            for &value in parameters {
                values[value.index()] = format!("%{}", name(function.names.get(value.index())));
            }
            blocks[block.index()] = (place, name(function.labels.get(block.index())));
            for value in phis.iter().copied().chain(body.ops(block).flat_map(|op| body.results(op))) {
                values[value.index()] =
                    match body.defining_op(value).filter(|&op| body.opcode(op) == dialect::CONSTANT) {
                        Some(op) => match &language.templates[body.props(op) as usize][..] {
                            [Piece::Text(text)] => text.clone(),
                            _ => language
                                .literal(body.ty(value), body.props(op) == 1)
                                .unwrap_or_default()
                                .to_owned(),
                        },
                        None => format!("%{}", name(function.names.get(value.index()))),
                    };
            }
        }
        Writer { language, function, body, values, blocks }
    }

    fn label(&self, block: Block) -> String {
        format!("%{}", self.blocks[block.index()].1)
    }

    fn function(&self, attrs: &Attributes) -> Option<String> {
        let Writer { language, function, body, .. } = *self;
        let own = |template: &[Piece]| fill(language, template, attrs, |_| None);
        let parameter = |&value: &Value| {
            let new = || Some(language.type_text(body.ty(value)).to_owned()).filter(|ty| ty != "token");
            let ty = function.parameters.get(value.index()).map_or_else(new, |template| own(template))?;
            Some(format!("{ty} {}", self.values[value.index()]))
        };
        let mut parameters =
            body.args(body.entry()?).iter().map(parameter).collect::<Option<Vec<String>>>()?;
        parameters.extend(function.is_variadic.then(|| "...".to_owned()));
        let mut lines = vec![[own(&function.head)?, parameters.join(", "), own(&function.tail)?].concat()];
        for &block in body.blocks(Body::ROOT) {
            let (place, label) = &self.blocks[block.index()];
            if *place > 0 || !is_number(label) {
                lines.push(format!("{label}:"));
            }
            for position in (0..body.args(block).len()).filter(|_| *place > 0) {
                lines.push(self.phi(block, position)?);
            }
            for op in body.ops(block).filter(|&op| body.opcode(op) != dialect::CONSTANT) {
                lines.push(self.instruction(op)?);
            }
        }
        Some(lines.join("\n") + "\n}")
    }

    /// It needs a predecessor, and one value from each, however many edges come from there.
    fn phi(&self, block: Block, position: usize) -> Option<String> {
        let (body, mut edges) = (self.body, self.body.incoming(block).to_vec());
        edges.sort_by_key(|&edge| self.blocks[body.edge_source(edge).index()].0);
        let mut from = FxHashMap::default();
        let pair = |edge: Edge| {
            let (source, value) =
                (body.edge_source(edge), &self.values[body.edge_args(edge)[position].index()]);
            (*from.entry(source).or_insert(value) == value)
                .then(|| format!("[ {value}, {} ]", self.label(source)))
        };
        let pairs =
            edges.into_iter().map(pair).collect::<Option<Vec<String>>>().filter(|pairs| !pairs.is_empty())?;
        let phi = body.args(block)[position];
        Some(format!(
            "  {} = phi {} {}",
            self.values[phi.index()],
            self.language.type_text(body.ty(phi)),
            pairs.join(", ")
        ))
    }

    fn instruction(&self, op: Op) -> Option<String> {
        let Writer { language, body, .. } = *self;
        let (mut operands, mut targets) =
            (body.operands(op).iter(), body.edges(op).iter().map(|&it| self.label(body.edge_target(it))));
        let template = &language.templates[body.props(op) as usize];
        if template.is_empty() {
            return Some(format!("  br label {}", targets.next()?));
        }
        let text = fill(language, template, body.attrs(op), |piece| match piece {
            Piece::Cases(cases) => {
                let left = body.attrs(op).ints(&language.context, dialect::CASES)?.iter().zip(&mut targets);
                Some(
                    left.map(|(&case, target)| format!("\n    {} {target}", cases[case as usize]))
                        .collect::<String>()
                        + "\n  ]",
                )
            }
            Piece::Successor => targets.next(),
            _ => Some(self.values[operands.next()?.index()].clone()),
        })?;
        let result = body.results(op).next().map(|result| format!("{} = ", self.values[result.index()]));
        Some(format!("  {}{text}", result.unwrap_or_default()))
    }
}
