//! Candidates as some of the lines of any text, for a failure on input that is not valid IR.

use waveloom_core::{Body, Context, Cursor, Loc, Node, Unit};

use crate::Language;

/// Each line is an op that may do anything, whose properties are its number.
pub struct Lines<'a> {
    context: Context,
    lines: Vec<&'a str>,
}

impl<'a> Lines<'a> {
    pub fn read(text: &'a str) -> (Lines<'a>, Unit) {
        let (context, mut module) = (Context::new(), Unit::module(Loc::UNKNOWN));
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let opcode = context.unregistered_opcode("text.line").expect("the context is new");
        let end = Cursor::End(module.body.entry().expect("a module has a block"));
        for number in 0..lines.len() as u64 {
            let line = module.body.create(Node::new(opcode, &[], &[]).with_props(number), Loc::UNKNOWN);
            module.body.insert(line, end);
        }
        (Lines { context, lines }, module)
    }
}

impl Language for Lines<'_> {
    fn context(&self) -> &Context {
        &self.context
    }

    fn text(&self, module: &Unit) -> Option<String> {
        Some(module.body.ops_in(Body::ROOT).map(|op| self.lines[module.body.props(op) as usize]).collect())
    }
}
