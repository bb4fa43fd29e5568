//! The metadata nodes that describe the source: locations, scopes, files and variables.

use rustc_hash::FxHashMap;
use waveloom_core::Name;
use waveloom_core::diagnostic::{File, MOST_CALLS, Place};

use super::Text;
use crate::lexer::{Lexer, decimal, unescape};

/// How many scopes within each other are followed to their function.
const MOST_SCOPES: usize = 256;

/// Where `!N` or an inline node stands in the text.
pub type Reference = usize;

/// The fields that we read, of a node of any kind.
#[derive(Clone, Copy, Default)]
struct Node {
    is_function: bool,
    /// Also a file's.
    name: Option<Name>,
    line: u32,
    column: u32,
    file: Option<Reference>,
    scope: Option<Reference>,
    inlined_at: Option<Reference>,
    directory: Option<Name>,
    md5: Option<Name>,
    /// Where a file's embedded text stands.
    source: Option<usize>,
}

pub struct Nodes {
    /// The number of each node and where its definition starts, by number.
    definitions: Vec<(u64, usize)>,
    /// Those that have been read, by where they start.
    nodes: FxHashMap<usize, Node>,
    /// The `DISubprogram` of each scope, by where that starts.
    functions: FxHashMap<usize, Node>,
    /// The files with embedded text, of those that have been read.
    embedding: Vec<Node>,
}

impl Nodes {
    pub fn new(mut definitions: Vec<(u64, usize)>) -> Nodes {
        definitions.sort_unstable();
        Nodes {
            definitions,
            nodes: FxHashMap::default(),
            functions: FxHashMap::default(),
            embedding: Vec::new(),
        }
    }

    /// Where the node itself starts.
    pub fn resolve(&self, text: Text<'_>, reference: Reference) -> Option<usize> {
        let mut lexer = Lexer::new(text.source, reference..text.source.text.len());
        lexer.eat_word("distinct");
        let start = lexer.position();
        lexer.eat(b'!').then_some(())?;
        let Some(number) = decimal(lexer.peek_word()) else { return Some(start) };
        let index = self.definitions.binary_search_by_key(&number, |&(number, _)| number).ok()?;
        Some(self.definitions[index].1)
    }

    fn get(&mut self, text: Text<'_>, reference: Option<Reference>) -> Node {
        let Some(start) = reference.and_then(|it| self.resolve(text, it)) else { return Node::default() };
        *self.nodes.entry(start).or_insert_with(|| {
            let node = read(text, start).unwrap_or_default();
            self.embedding.extend(node.source.map(|_| node));
            node
        })
    }

    fn function_of(&mut self, text: Text<'_>, scope: Option<Reference>) -> Node {
        let Some(start) = scope.and_then(|it| self.resolve(text, it)) else { return Node::default() };
        if let Some(&function) = self.functions.get(&start) {
            return function;
        }
        let mut next = scope;
        let mut scopes = (0..MOST_SCOPES).map_while(|_| {
            let node = self.get(text, Some(next?));
            next = node.scope;
            Some(node)
        });
        let function = scopes.find(|node| node.is_function).unwrap_or_default();
        self.functions.insert(start, function);
        function
    }

    /// Of a location, a function or a variable; `None` if it has no line.
    pub fn place<'a>(&mut self, text: Text<'a>, reference: Reference) -> Option<Place<'a>> {
        let node = Some(self.get(text, Some(reference))).filter(|node| node.line > 0)?;
        let function = if node.is_function { node } else { self.function_of(text, node.scope) };
        let file = node.file.or_else(|| self.get(text, node.scope).file).or(function.file);
        Some(Place {
            file: file_of(text, self.get(text, file))?,
            line: node.line,
            column: node.column,
            function: function.name.map(|name| text.context.text(name)),
        })
    }

    /// The inlined calls that led to a location, innermost first.
    pub fn calls<'a>(&mut self, text: Text<'a>, location: Reference) -> Vec<Place<'a>> {
        let mut node = self.get(text, Some(location));
        let calls = (0..MOST_CALLS).map_while(|_| {
            let call = node.inlined_at?;
            node = self.get(text, Some(call));
            Some(self.place(text, call))
        });
        calls.flatten().collect()
    }

    pub fn name<'a>(&mut self, text: Text<'a>, variable: Reference) -> Option<&'a str> {
        Some(text.context.text(self.get(text, Some(variable)).name?)).filter(|name| !name.is_empty())
    }

    pub fn embedded<'a>(&self, text: Text<'a>, file: File<'_>) -> Option<&'a str> {
        let start = self.embedding.iter().find(|&&node| file_of(text, node) == Some(file))?.source?;
        let contents = string(text, &mut line_from(text, start))?;
        Some(text.context.text(contents)).filter(|contents| !contents.is_empty())
    }
}

fn file_of(text: Text<'_>, node: Node) -> Option<File<'_>> {
    let [name, directory, md5] = [node.name, node.directory, node.md5].map(|it| Some(text.context.text(it?)));
    Some(File { name: name?, directory: directory.unwrap_or_default(), md5 })
}

/// A node stays on one line.
pub fn line_from(text: Text<'_>, start: usize) -> Lexer<'_> {
    let rest = &text.source.text.as_bytes()[start..];
    Lexer::new(text.source, start..start + memchr::memchr(b'\n', rest).unwrap_or(rest.len()))
}

fn string(text: Text<'_>, lexer: &mut Lexer<'_>) -> Option<Name> {
    Some(text.context.name(&String::from_utf8_lossy(&unescape(lexer.string().ok()?))))
}

/// `!Kind(field: value, ..)`
fn read(text: Text<'_>, start: usize) -> Option<Node> {
    let lexer = &mut line_from(text, start);
    let mut node = Node { is_function: lexer.name(b'!').ok()? == b"DISubprogram", ..Node::default() };
    let (mut is_md5, mut checksum) = (false, None);
    let number =
        |lexer: &mut Lexer<'_>| lexer.keyword(decimal).and_then(|it| it.try_into().ok()).unwrap_or(0);
    lexer.eat(b'(').then_some(())?;
    while !lexer.eat(b')') {
        let field = lexer.word();
        lexer.eat(b':').then_some(())?;
        let reference = Some(lexer.position()).filter(|_| lexer.peek_word() != b"null");
        match field {
            b"name" | b"filename" => node.name = string(text, lexer),
            b"line" => node.line = number(lexer),
            b"column" => node.column = number(lexer),
            b"file" => node.file = reference,
            b"scope" => node.scope = reference,
            b"inlinedAt" => node.inlined_at = reference,
            b"directory" => node.directory = string(text, lexer),
            b"checksumkind" => is_md5 = lexer.eat_word("CSK_MD5"),
            b"checksum" => checksum = string(text, lexer),
            b"source" => node.source = reference,
            _ => {}
        }
        while !lexer.eat(b',') && lexer.peek() != b')' {
            match lexer.rest().first()? {
                b'"' => drop(lexer.string().ok()?),
                b'(' | b'{' => lexer.skip_brackets().ok()?,
                _ => lexer.advance(lexer.peek_word().len().max(1)),
            }
        }
    }
    Some(Node { md5: checksum.filter(|_| is_md5), ..node })
}
