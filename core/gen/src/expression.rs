//! The syntax tree of terms, patterns and replacements. Nodes live in an arena, so templates can share them.

use pest::Span;
use typed_arena::Arena;

use crate::error::{Result, fail};
use crate::file::{Pair, Parts, Rule};

const MAX_TEXT: usize = 1 << 14;

pub(crate) struct Expression<'a> {
    pub span: Span<'a>,
    pub form: Form<'a>,
}

pub(crate) enum Form<'a> {
    Integer(i64),
    Float(f64),
    Name(String),
    /// `x.parameter`
    Member(String, String),
    /// `(a, b)`
    Tuple(Vec<&'a Expression<'a>>),
    /// `x: i32 | i64`
    Typed(String, Vec<String>),
    /// `x @ pattern`
    Alias(String, &'a Expression<'a>),
    /// `const<type> inner`
    Constant(Vec<String>, &'a Expression<'a>),
    Call(Call<'a>),
    /// `{ let (a, b) = value; effect; .. result }`. An effect binds no names.
    Block(Vec<(Vec<String>, &'a Expression<'a>)>, &'a Expression<'a>),
}

/// `callee<types>[field: value](arguments)`
pub(crate) struct Call<'a> {
    pub callee: String,
    pub types: Vec<String>,
    pub settings: Vec<(String, &'a Expression<'a>)>,
    pub arguments: Vec<&'a Expression<'a>>,
}

/// Builds trees, filling in the `$variables` of the enclosing `for` blocks.
pub(crate) struct Reader<'a> {
    arena: &'a Arena<Expression<'a>>,
    pub variables: Vec<(&'a str, String)>,
}

impl<'a> Reader<'a> {
    pub fn new(arena: &'a Arena<Expression<'a>>) -> Reader<'a> {
        Reader { arena, variables: Vec::new() }
    }

    /// A name's text, with `$variable` and `${variable}` replaced.
    pub fn text(&self, name: &Pair<'a>) -> Result<String> {
        self.filled(name.as_str(), name.as_span())
    }

    /// A node's text from a place on, as one line with no comments.
    pub fn line(&self, node: &Pair<'a>, from: Span<'a>) -> Result<String> {
        let text = &node.as_str()[from.start() - node.as_span().start()..];
        let code = text.lines().map(|line| line.split("//").next().unwrap_or_default());
        self.filled(&code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "), from)
    }

    fn filled(&self, text: &str, span: Span<'_>) -> Result<String> {
        let mut pieces = text.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (variable, rest) = match piece.strip_prefix('{').and_then(|piece| piece.split_once('}')) {
                Some(split) => split,
                None => piece.split_at(piece.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(piece.len())),
            };
            let Some((_, value)) = self.variables.iter().rfind(|(known, _)| *known == variable) else {
                fail!(span, "no enclosing 'for' defines '${variable}'");
            };
            text.extend([value, rest]);
            if text.len() > MAX_TEXT {
                fail!(span, "this is longer than {MAX_TEXT} bytes once its variables are filled in");
            }
        }
        Ok(text)
    }

    pub fn texts(&self, names: impl IntoIterator<Item = Pair<'a>>) -> Result<Vec<String>> {
        names.into_iter().map(|name| self.text(&name)).collect()
    }

    /// The expression that ends a node.
    pub fn last(&self, node: &Pair<'a>) -> Result<&'a Expression<'a>> {
        self.read(
            node.clone().into_inner().next_back().expect("the grammar ends this node with an expression"),
        )
    }

    pub fn read(&self, node: Pair<'a>) -> Result<&'a Expression<'a>> {
        let name = || self.text(&node.the(Rule::name));
        let types =
            || self.texts(node.parts(Rule::types).flat_map(|types| types.the(Rule::type_list).into_inner()));
        let form = match node.as_rule() {
            Rule::integer | Rule::float | Rule::name => leaf(self.text(&node)?, node.as_span())?,
            Rule::typed => Form::Typed(name()?, self.texts(node.the(Rule::type_list).into_inner())?),
            Rule::member => {
                let text = self.text(&node)?;
                let (value, parameter) = text.split_once('.').expect("a member has a dot");
                Form::Member(value.to_owned(), parameter.to_owned())
            }
            Rule::tuple => {
                Form::Tuple(node.clone().into_inner().map(|part| self.read(part)).collect::<Result<_>>()?)
            }
            Rule::alias => Form::Alias(name()?, self.last(&node)?),
            Rule::constant => Form::Constant(types()?, self.last(&node)?),
            Rule::block => {
                let mut steps = node.clone().into_inner();
                if let Some(last) = steps.next_back().filter(|last| last.as_rule() == Rule::binding) {
                    fail!(last.as_span(), "a block ends with its result, or with '()'");
                }
                let bindings = steps.map(|binding| {
                    if binding.as_rule() != Rule::binding {
                        return Ok((Vec::new(), self.read(binding)?));
                    }
                    let names = if binding.has(Rule::names) {
                        binding.names()
                    } else {
                        vec![binding.the(Rule::name)]
                    };
                    Ok((self.texts(names)?, self.last(&binding)?))
                });
                Form::Block(bindings.collect::<Result<_>>()?, self.last(&node)?)
            }
            _ => {
                let settings = node.parts(Rule::settings).flat_map(Pair::into_inner);
                let settings = settings.map(|setting| Ok((setting.name().to_owned(), self.last(&setting)?)));
                let is_argument =
                    |part: &Pair| !matches!(part.as_rule(), Rule::path | Rule::types | Rule::settings);
                let arguments = node.clone().into_inner().filter(is_argument).map(|part| self.read(part));
                Form::Call(Call {
                    callee: self.text(&node.the(Rule::path))?,
                    types: types()?,
                    settings: settings.collect::<Result<_>>()?,
                    arguments: arguments.collect::<Result<_>>()?,
                })
            }
        };
        Ok(self.arena.alloc(Expression { span: node.as_span(), form }))
    }
}

/// A number or a name. A `$variable` may stand for either, so the text decides.
fn leaf<'a>(text: String, span: Span<'_>) -> Result<Form<'a>> {
    if !text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
        return Ok(Form::Name(text));
    }
    let number = match text.split_once("0x") {
        Some(("", digits)) => u64::from_str_radix(digits, 16).ok().map(|bits| Form::Integer(bits as i64)),
        Some((_, digits)) => i64::from_str_radix(digits, 16).ok().map(|value| Form::Integer(-value)),
        None if text.contains('.') => text.parse().ok().map(Form::Float),
        None => text.parse().ok().map(Form::Integer),
    };
    number.ok_or_else(|| crate::Error::at(span, format!("'{text}' is not a number of at most 64 bits")))
}
