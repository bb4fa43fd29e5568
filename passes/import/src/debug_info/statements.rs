//! A rough reading of a function: what each line defines and mentions, and its `!dbg`. It needs no valid IR.

use std::ops::Range;

use smallvec::SmallVec;

use super::nodes::Reference;
use crate::lexer::Lexer;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// The function's own line.
    Header,
    Parameter,
    Phi,
    /// It makes a pointer to the same object as its first operand.
    Pointer,
    Load,
    Store,
    /// A `memset`, `memcpy` or `memmove`.
    Transfer,
    #[default]
    Other,
}

#[derive(Default)]
pub struct Statement {
    pub start: usize,
    pub kind: Kind,
    /// The `%name` that it defines.
    pub name: Option<Range<usize>>,
    /// Each other `%name` in it, of a value, a label or a type.
    pub mentions: SmallVec<[Range<usize>; 2]>,
    pub location: Option<Reference>,
}

/// A `#dbg_value` or one of its kin, or a call of `llvm.dbg.value`.
pub struct Record {
    /// The `%name` of the value, or of the variable's address.
    pub value: Range<usize>,
    pub is_address: bool,
    pub variable: Reference,
    pub expression: Reference,
    pub location: Option<Reference>,
}

#[derive(Default)]
pub struct Statements {
    /// The function's, with its `@`.
    pub symbol: Range<usize>,
    /// The header, the parameters and the instructions, in order.
    pub all: Vec<Statement>,
    pub records: Vec<Record>,
    pub end: usize,
}

/// What stands between two commas in the first brackets of a statement.
#[derive(Default)]
struct Argument {
    start: usize,
    /// The last `%name` outside any brackets of its own, unless it starts with that.
    value: Option<Range<usize>>,
    node: Option<Reference>,
}

impl Statements {
    /// The lexer is at a `define`.
    pub fn read(mut lexer: Lexer<'_>) -> Statements {
        let mut found = Statements::default();
        // Where the text stops making sense, what came before still stands.
        _ = found.header(&mut lexer).and_then(|()| found.body(&mut lexer));
        Statements { end: lexer.position(), ..found }
    }

    fn header(&mut self, lexer: &mut Lexer<'_>) -> Option<()> {
        let mut header = Statement { start: lexer.position(), kind: Kind::Header, ..Statement::default() };
        while lexer.peek() != b'@' {
            token(lexer)?;
        }
        self.symbol = token(lexer)?;
        let parameters = arguments(lexer)?;
        while !lexer.eat(b'{') {
            header.location = attachment(lexer).or(header.location);
            token(lexer)?;
        }
        self.all.push(header);
        self.all.extend(parameters.into_iter().map(|Argument { start, value, .. }| Statement {
            start,
            kind: Kind::Parameter,
            name: value,
            ..Statement::default()
        }));
        Some(())
    }

    fn body(&mut self, lexer: &mut Lexer<'_>) -> Option<()> {
        while lexer.peek() != b'}' {
            if lexer.label().ok()?.is_none() {
                self.statement(lexer)?;
            }
        }
        Some(())
    }

    fn statement(&mut self, lexer: &mut Lexer<'_>) -> Option<()> {
        let mut statement = Statement { start: lexer.position(), ..Statement::default() };
        if lexer.peek() == b'%' {
            statement.name = Some(token(lexer)?);
            lexer.eat(b'=');
        }
        statement.kind = match lexer.peek_word() {
            b"phi" => Kind::Phi,
            b"getelementptr" | b"addrspacecast" | b"bitcast" => Kind::Pointer,
            b"load" => Kind::Load,
            b"store" => Kind::Store,
            _ => Kind::Other,
        };
        let (mut open, mut record) = (0_usize, None);
        loop {
            statement.location = attachment(lexer).or(statement.location);
            let (first, rest) = (lexer.peek(), lexer.rest());
            let token = token(lexer)?;
            match first {
                b'%' => statement.mentions.push(token),
                b'(' | b'[' | b'{' => open += 1,
                b')' | b']' | b'}' => open = open.saturating_sub(1),
                b'@' if rest.starts_with(b"@llvm.mem") => statement.kind = Kind::Transfer,
                _ if let Some(kind) = rest.strip_prefix(b"#dbg_").or(rest.strip_prefix(b"@llvm.dbg.")) => {
                    record = Some((kind, arguments(lexer)?));
                }
                _ => {}
            }
            if open == 0 && (!lexer.continues_line() || lexer.peek() == b'}') {
                break;
            }
        }
        match record {
            Some((kind, arguments)) => _ = self.record(kind, &arguments, statement.location),
            None => self.all.push(statement),
        }
        Some(())
    }

    /// `kind` starts with `value`, `declare` or the like. A call has its location attached, and a record has it last.
    fn record(&mut self, kind: &[u8], arguments: &[Argument], attached: Option<Reference>) -> Option<()> {
        let [value, variable, expression, rest @ ..] = arguments else { return None };
        let (variable, expression) = (variable.node?, expression.node?);
        let location = attached.or_else(|| rest.last()?.node);
        let is_address = kind.starts_with(b"declare(") || kind.starts_with(b"addr(");
        let address = rest.get(1).filter(|_| kind.starts_with(b"assign("));
        for (argument, is_address) in [(value, is_address)].into_iter().chain(address.map(|it| (it, true))) {
            let record = |value| Record { value, is_address, variable, expression, location };
            self.records.extend(argument.value.clone().map(record));
        }
        Some(())
    }
}

/// Passes a word or a string with any sigil, or else one byte.
pub fn token(lexer: &mut Lexer<'_>) -> Option<Range<usize>> {
    let start = lexer.position();
    let sigil = usize::from(b"%@!#".contains(lexer.rest().first()?));
    lexer.seek(lexer.position() + sigil);
    let length = match lexer.rest() {
        [b'"', inside @ ..] => memchr::memchr(b'"', inside)? + 2,
        _ => lexer.peek_word().len().max(1 - sigil),
    };
    lexer.advance(length);
    Some(start..start + sigil + length)
}

/// Passes `!dbg` if that comes next, and gives the node after it.
fn attachment(lexer: &mut Lexer<'_>) -> Option<Reference> {
    lexer.eat_word("!dbg").then_some(lexer.position())
}

/// `(a, b, ..)`
fn arguments(lexer: &mut Lexer<'_>) -> Option<Vec<Argument>> {
    lexer.eat(b'(').then_some(())?;
    let (mut all, mut open) = (Vec::new(), 0_usize);
    while !lexer.eat(b')') {
        let mut argument = Argument { start: lexer.position(), ..Argument::default() };
        while open > 0 || (!lexer.eat(b',') && lexer.peek() != b')') {
            let (first, token) = (lexer.peek(), token(lexer)?);
            match first {
                b'(' | b'[' | b'{' => open += 1,
                b')' | b']' | b'}' => open = open.saturating_sub(1),
                b'%' if open == 0 && token.start > argument.start => argument.value = Some(token),
                b'!' => argument.node = argument.node.or(Some(token.start)),
                _ => {}
            }
        }
        all.push(argument);
    }
    Some(all)
}
