//! Debug information, and the IR's own names where there is none.
//!
//! The importer skips all of it, and gives each op its position in the text. This reads the text again, a function at
//! a time, when [`Context::origin`] is asked about a position. So debug information cannot change the code, and
//! nothing in it is an error: what is malformed is unknown.

mod function;
mod loop_hints;
mod nodes;
mod statements;

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use waveloom_core::Context;
use waveloom_core::diagnostic::{Describer, File, Origin, Source};

use self::function::Function;
use self::nodes::Nodes;
use crate::lexer::{Lexer, decimal};

pub struct DebugInfo {
    part: Range<usize>,
    index: Mutex<Option<Index>>,
}

/// The text in question.
#[derive(Clone, Copy)]
struct Text<'a> {
    context: &'a Context,
    source: &'a Source,
}

struct Index {
    nodes: Nodes,
    /// Each `define` up to the next, and what it says once it has been asked about.
    functions: Vec<(Range<usize>, Option<Function>)>,
}

impl DebugInfo {
    pub fn of(part: Range<usize>) -> DebugInfo {
        DebugInfo { part, index: Mutex::new(None) }
    }

    fn with_index<T>(&self, source: &Source, ask: impl FnOnce(&mut Index) -> T) -> T {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        ask(index.get_or_insert_with(|| Index::new(source, self.part.clone())))
    }
}

impl Index {
    fn new(source: &Source, part: Range<usize>) -> Index {
        let (mut lexer, mut definitions) = (Lexer::new(source, part.clone()), Vec::new());
        let mut functions: Vec<(Range<usize>, _)> = Vec::new();
        while !lexer.rest().is_empty() {
            let start = lexer.position();
            if lexer.eat_word("define") {
                functions.last_mut().into_iter().for_each(|(last, _)| last.end = start);
                functions.push((start..part.end, None));
            } else if lexer.eat(b'!')
                && let Some(number) = lexer.keyword(decimal)
                && lexer.eat(b'=')
            {
                lexer.eat_word("distinct");
                definitions.push((number, lexer.position()));
            }
            lexer.seek(start);
            lexer.skip_line();
        }
        Index { nodes: Nodes::new(definitions), functions }
    }
}

impl Describer for DebugInfo {
    fn origin<'a>(&self, context: &'a Context, source: &'a Source, offset: usize) -> Origin<'a> {
        let text = Text { context, source };
        let found = self.with_index(source, |Index { nodes, functions }| {
            let index = functions.partition_point(|(extent, _)| extent.start <= offset).checked_sub(1)?;
            let (extent, function) = &mut functions[index];
            function
                .get_or_insert_with(|| Function::read(text, nodes, extent.clone()))
                .origin(text, nodes, offset)
        });
        found.unwrap_or_else(|| text.origin_in_ir(offset))
    }

    fn embedded<'a>(&self, context: &'a Context, source: &'a Source, file: File<'_>) -> Option<&'a str> {
        self.with_index(source, |index| index.nodes.embedded(Text { context, source }, file))
    }

    fn forbids_unrolling(&self, context: &Context, source: &Source, offset: usize) -> bool {
        self.with_index(source, |index| {
            loop_hints::forbids_unrolling(Text { context, source }, &index.nodes, offset)
        })
    }
}

impl<'a> Text<'a> {
    fn origin_in_ir(self, offset: usize) -> Origin<'a> {
        Origin { place: self.source.position(offset).into(), is_in_ir: true, ..Origin::default() }
    }
}
