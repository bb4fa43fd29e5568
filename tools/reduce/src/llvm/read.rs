//! From LLVM IR to a module of ops that stand for its text.

use rustc_hash::{FxHashMap, FxHashSet};
use waveloom_core::diagnostic::Source;
use waveloom_core::entity::EntityRef;
use waveloom_core::{
    AttrData, Attributes, Block, Body, Context, Cursor, Diagnostic, Loc, Node, Op, Opaque, Opcode, Result,
    Type, TypeData, Unit, Value, bail, builtin,
};

use super::template::{Piece, Scanner, Template};
use super::tokens::{
    Token, after, entries, inside, joined, outermost, spaced, split, statements, text_at, tokens, type_end,
};
use super::{Function, LlvmIr, dialect};

type Tokens<'t, 'a> = &'t [Token<'a>];

struct Reader<'a> {
    context: &'a Context,
    source: &'a Source,
    named_types: FxHashSet<&'a str>,
}

pub fn module(context: Context, source: &Source) -> Result<(LlvmIr, Unit)> {
    let tokens = tokens(&source.text);
    let statements = statements(&tokens);
    let named_types = statements.iter().filter(|it| text_at(it, 2) == "type").map(|it| it[0].text).collect();
    let reader = Reader { context: &context, source, named_types };
    let (mut prelude, mut templates, mut functions) =
        (String::new(), vec![Vec::new(), Vec::new()], Vec::new());
    let mut module = Unit::module(source.loc(0));
    let end = Cursor::End(module.body.entry().expect("a module has a block"));
    for statement in statements {
        match statement[0].text {
            "target" => prelude += &(joined(statement) + "\n"),
            "define" => {
                let (function, mut unit) = reader.function(statement, &mut templates)?;
                unit.attrs.set_int(&context, dialect::NUMBER, functions.len() as u64);
                functions.push(function);
                module.body.insert_unit(unit, end);
            }
            _ => {
                let (template, attrs) = reader.line(statement);
                let op = module
                    .body
                    .create(node(dialect::LINE, &[], &mut templates, template), reader.loc(statement));
                *module.body.attrs_mut(op) = attrs;
                module.body.insert(op, end);
            }
        }
    }
    Ok((LlvmIr { context, prelude, templates, functions }, module))
}

fn node<'n>(
    opcode: Opcode,
    types: &'n [Type],
    templates: &mut Vec<Template>,
    template: Template,
) -> Node<'n> {
    templates.push(template);
    Node::new(opcode, &[], types).with_props(templates.len() as u64 - 1)
}

/// One instruction, without the `%name =` in front.
struct Instruction<'t, 'a> {
    block: Block,
    name: Option<String>,
    tokens: Tokens<'t, 'a>,
}

/// Gives what has no name the number that LLVM would.
#[derive(Default)]
struct Numbering(u64);

impl Numbering {
    fn name(&mut self, written: Option<&str>) -> String {
        let name = written.map_or_else(|| self.0.to_string(), str::to_owned);
        self.0 = name.parse().map_or(self.0, |number: u64| number.saturating_add(1));
        name
    }
}

/// A function's body while it is built.
struct Draft<'d> {
    body: &'d mut Body,
    function: &'d mut Function,
    values: FxHashMap<String, Value>,
    /// What a `phi` takes from a block.
    incoming: FxHashMap<(Value, String), Value>,
}

impl<'a> Reader<'a> {
    fn loc(&self, tokens: Tokens<'_, 'a>) -> Loc {
        self.source.loc(tokens[0].offset)
    }

    fn scanner<'s>(&'s self, is_value: &'s dyn Fn(&str) -> bool) -> Scanner<'s, 'a> {
        Scanner::new(self.context, &self.named_types, is_value)
    }

    fn ty(&self, text: String) -> Type {
        self.context.intern_type(TypeData::Opaque(Opaque { text: text.into(), aliases: Box::default() }))
    }

    /// A line outside the functions. It is a symbol if others can name it.
    fn line(&self, tokens: Tokens<'_, 'a>) -> (Template, Attributes) {
        let mut scanner = self.scanner(&|_| false);
        let (name, template) = match tokens[0].text {
            "declare" => (tokens.iter().find(|token| token.text.starts_with('@')), scanner.template(tokens)),
            "attributes" if text_at(tokens, 3) == "{" => {
                let list = inside(tokens, 3);
                let each =
                    split(list, |at| list[at].is_spaced).into_iter().map(|entry| scanner.optional(entry));
                let mut template: Template = each.collect();
                template.insert(0, Piece::Text(joined(&tokens[..4])));
                template.push(Piece::Text(" }".into()));
                (tokens.get(1), template)
            }
            name if name.starts_with('@') => (tokens.first(), scanner.template(tokens)),
            name => {
                (tokens.first().filter(|_| name.starts_with(['%', '!', '$'])), vec![scanner.text(tokens)])
            }
        };
        let mut attrs = scanner.attributes();
        name.into_iter().for_each(|name| attrs.set_string(self.context, builtin::SYMBOL_NAME, name.text));
        (template, attrs)
    }

    fn function(&self, tokens: Tokens<'_, 'a>, templates: &mut Vec<Template>) -> Result<(Function, Unit)> {
        let name =
            outermost(tokens).find(|&at| tokens[at].text.starts_with('@') && text_at(tokens, at + 1) == "(");
        let brace = outermost(tokens).last().filter(|&at| tokens[at].text == "{" && Some(at) > name);
        let Some((name, brace)) = name.zip(brace) else {
            bail!(self.loc(tokens), "expected a function's name, its parameters and its body");
        };
        let (mut unit, mut scanner) =
            (Unit::new(dialect::DEFINE, self.loc(tokens)), self.scanner(&|_| false));
        let mut head = scanner.template(&tokens[..name]);
        // Its own name is no mention.
        head.push(Piece::Text(spaced(&tokens[name..name + 2])));
        let mut function = Function {
            head,
            tail: scanner.template(&tokens[after(tokens, name + 1) - 1..=brace]),
            ..Function::default()
        };
        let (values, incoming, mut numbering) = Default::default();
        let mut draft = Draft { body: &mut unit.body, function: &mut function, values, incoming };
        let (entry, mut inputs) = (draft.body.add_block(Body::ROOT), Vec::new());
        for parameter in entries(inside(tokens, name + 1)) {
            if parameter[0].text == "..." {
                draft.function.is_variadic = true;
                continue;
            }
            let written = parameter[1..].last().and_then(Token::local);
            scanner.first_type = None;
            draft
                .function
                .parameters
                .push(scanner.template(&parameter[..parameter.len() - written.iter().len()]));
            inputs.push(self.ty(scanner.first_type.take().unwrap_or_default()));
            let argument = draft.body.add_arg(entry, inputs[inputs.len() - 1]);
            draft.define(Numbering::name(&mut numbering, written), argument);
        }
        let instructions = self.blocks(&mut draft, &mut numbering, inside(tokens, brace));
        self.instructions(&mut draft, &instructions, templates, &mut scanner)?;

        unit.attrs = scanner.attributes();
        unit.attrs.set_string(self.context, builtin::SYMBOL_NAME, tokens[name].text);
        unit.attrs.set(
            self.context,
            builtin::FUNCTION_TYPE,
            AttrData::Type(self.context.function_type(&inputs, &[])),
        );
        Ok((function, unit))
    }

    /// Makes the blocks after the first, and gives every block and result its name.
    fn blocks<'t>(
        &self,
        draft: &mut Draft<'_>,
        numbering: &mut Numbering,
        body: Tokens<'t, 'a>,
    ) -> Vec<Instruction<'t, 'a>> {
        let (mut instructions, mut is_open) = (Vec::new(), false);
        for statement in statements(body) {
            let label = (text_at(statement, 1) == ":").then_some(statement[0].text);
            if label.is_some() || !is_open {
                if !draft.function.labels.is_empty() {
                    draft.body.add_block(Body::ROOT);
                }
                draft.function.labels.push(numbering.name(label));
            }
            let statement = &statement[2 * label.iter().len()..];
            let written = statement
                .first()
                .and_then(Token::local)
                .filter(|_| statement.len() > 2 && statement[1].text == "=");
            let tokens = &statement[2 * written.iter().len()..];
            is_open = !matches!(text_at(tokens, 0), "br" | "switch" | "ret" | "unreachable");
            if !tokens.is_empty() {
                let has_result = written.is_some() || is_open && self.gives_value(tokens);
                let block = Block::new(draft.function.labels.len() - 1);
                instructions.push(Instruction {
                    block,
                    name: has_result.then(|| numbering.name(written)),
                    tokens,
                });
            }
        }
        instructions
    }

    fn gives_value(&self, tokens: Tokens<'_, 'a>) -> bool {
        let is_void = outermost(tokens).any(|at| matches!(tokens[at].text, "void" | "store" | "fence"));
        !is_void && !tokens[0].text.starts_with('#')
    }

    /// A value's type is learnt from its uses, so no instruction needs to be understood.
    fn instructions(
        &self,
        draft: &mut Draft<'_>,
        instructions: &[Instruction<'_, 'a>],
        templates: &mut Vec<Template>,
        header: &mut Scanner<'_, 'a>,
    ) -> Result<()> {
        let mut names: FxHashSet<String> = draft.values.keys().cloned().collect();
        names.extend(instructions.iter().filter_map(|instruction| instruction.name.clone()));
        let (is_value, unknown) = (|name: &str| names.contains(name), [self.ty(String::new())]);
        let (mut ops, mut phis) = (Vec::new(), Vec::new());
        for Instruction { block, name, tokens } in instructions {
            let value = if tokens[0].text == "phi" {
                phis.push((draft.body.add_arg_at(*block, unknown[0], self.loc(tokens)), *tokens));
                draft.body.args(*block).last().copied()
            } else {
                let mut scanner = self.scanner(&is_value);
                let (opcode, template, attrs) = self.instruction(&mut scanner, tokens, name.is_some());
                let node = node(opcode, &unknown[..name.iter().len()], templates, template);
                let op = draft.body.create(node, self.loc(tokens));
                *draft.body.attrs_mut(op) = attrs;
                draft.body.insert(op, Cursor::End(*block));
                ops.push((op, scanner.operands, scanner.successors));
                draft.body.results(op).next()
            };
            name.iter().zip(value).for_each(|(name, value)| draft.define(name.clone(), value));
        }
        for (phi, tokens) in phis {
            self.phi(draft, phi, tokens, templates, header)?;
        }
        let blocks: FxHashMap<String, Block> =
            draft.function.labels.iter().cloned().zip((0..).map(Block::new)).collect();
        for (op, operands, successors) in ops {
            let mut values = Vec::new();
            for (name, ty) in operands {
                // A constant or an argument of this type may come to stand where no instruction names it.
                if ty.contains('%') {
                    header.mention(&self.named_in(&ty));
                }
                values.push(draft.used(&name.text[1..], self.ty(ty)).expect("an operand is a value"));
            }
            draft.body.set_operands(op, &values);
            successors.into_iter().try_for_each(|label| self.edge(draft, &blocks, op, label))?;
        }
        Ok(())
    }

    /// The module's types that the text of a type names.
    fn named_in(&self, ty: &str) -> Vec<Token<'a>> {
        let named = tokens(ty).into_iter().filter_map(|token| self.named_types.get(token.text).copied());
        named.map(|text| Token { text, offset: 0, is_spaced: false, starts_line: false }).collect()
    }

    fn instruction(
        &self,
        scanner: &mut Scanner<'_, 'a>,
        tokens: Tokens<'_, 'a>,
        has_result: bool,
    ) -> (Opcode, Template, Attributes) {
        if let Some(list) = outermost(tokens).find(|&at| tokens[0].text == "switch" && tokens[at].text == "[")
        {
            let (mut template, cases) = (scanner.template(&tokens[..=list]), inside(tokens, list));
            let cases = split(cases, |at| cases[at - 1].local().is_some());
            scanner.successors.extend(cases.iter().filter_map(|case| case.last()));
            template.push(Piece::Cases(cases.iter().map(|case| joined(&case[..case.len() - 1])).collect()));
            template.extend(scanner.template(&tokens[after(tokens, list)..]));
            let mut attrs = scanner.attributes();
            attrs.set_ints(self.context, dialect::CASES, 0..cases.len() as u32);
            return (dialect::SWITCH, template, attrs);
        }
        let template = scanner.template(tokens);
        let words = || outermost(tokens).map(|at| tokens[at].text);
        let calls_intrinsic = words().any(|word| word.starts_with("@llvm."));
        let has_effect = words().any(|word| {
            matches!(word, "atomicrmw" | "cmpxchg" | "volatile") || word == "call" && !calls_intrinsic
        });
        let opcode = match (tokens[0].text, scanner.successors.len()) {
            ("ret" | "unreachable", _) => dialect::EXIT,
            (_, 0) if has_result && !has_effect => dialect::VALUE,
            (_, 0) => dialect::EFFECT,
            (_, 1) => dialect::JUMP,
            _ => dialect::BRANCH,
        };
        (opcode, template, scanner.attributes())
    }

    fn phi(
        &self,
        draft: &mut Draft<'_>,
        phi: Value,
        tokens: Tokens<'_, 'a>,
        templates: &mut Vec<Template>,
        header: &mut Scanner<'_, 'a>,
    ) -> Result<()> {
        let typed = |at| Some((at, type_end(tokens, at, |name| self.named_types.contains(name))?));
        let Some((start, end)) = (1..tokens.len()).find_map(typed) else {
            bail!(self.loc(tokens), "expected a type")
        };
        let ty = self.ty(joined(&tokens[start..end]));
        header.mention(&tokens[start..end]);
        draft.body.set_type(phi, ty);
        for pair in entries(&tokens[end..]).into_iter().filter(|pair| pair[0].text == "[") {
            let [value, [label]] = entries(inside(pair, 0))[..] else {
                bail!(self.loc(pair), "expected '[ value, %block ]'")
            };
            let value = value[0].local().and_then(|name| draft.used(name, ty)).unwrap_or_else(|| {
                header.mention(value);
                let (types, template) = ([ty], vec![Piece::Text(joined(value))]);
                let constant =
                    draft.body.create(node(dialect::CONSTANT, &types, templates, template), self.loc(value));
                draft.body.insert(constant, Cursor::start(draft.body, Block::new(0)));
                draft.body.result(constant, 0)
            });
            draft.incoming.insert((phi, label.local().unwrap_or_default().to_owned()), value);
        }
        Ok(())
    }

    fn edge(
        &self,
        draft: &mut Draft<'_>,
        blocks: &FxHashMap<String, Block>,
        op: Op,
        label: Token<'a>,
    ) -> Result<()> {
        let Some(&target) = label.local().and_then(|name| blocks.get(name)) else {
            bail!(self.loc(&[label]), "no block is named '{}'", label.text);
        };
        let own = &draft.function.labels[draft.body.block_of(op).expect("the op was inserted").index()];
        let passed = |&phi: &Value| {
            let missing =
                || Diagnostic::error(draft.body.value_loc(phi), format!("this has no value for '%{own}'"));
            draft.incoming.get(&(phi, own.clone())).copied().ok_or_else(missing)
        };
        let arguments = draft.body.args(target).iter().map(passed).collect::<Result<Vec<Value>>>()?;
        draft.body.add_edge(op, target, &arguments);
        Ok(())
    }
}

impl Draft<'_> {
    fn define(&mut self, name: String, value: Value) {
        self.function.names.resize(value.index(), String::new());
        self.function.names.push(name.clone());
        self.values.insert(name, value);
    }

    /// The value of a name, which a use gives this type.
    fn used(&mut self, name: &str, ty: Type) -> Option<Value> {
        let value = *self.values.get(name)?;
        if self.body.defining_op(value).is_some() {
            self.body.set_type(value, ty);
        }
        Some(value)
    }
}
