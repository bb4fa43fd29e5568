//! Copying ops within one body.

use rustc_hash::FxHashMap;
use waveloom_core::rewrite::Parts;
use waveloom_core::{Body, Cursor, Node, Op, Value};

/// What stands for each value in a copy. Any other stands for itself.
#[derive(Default)]
pub struct Copies(FxHashMap<Value, Value>);

impl Copies {
    pub fn set(&mut self, original: Value, copy: Value) {
        self.0.insert(original, copy);
    }

    pub fn get(&self, original: Value) -> Value {
        self.0.get(&original).copied().unwrap_or(original)
    }

    pub fn all(&self, originals: &[Value]) -> Parts {
        originals.iter().map(|&original| self.get(original)).collect()
    }

    /// Copies an op with its regions, each of which has at most one block.
    pub fn copy(&mut self, body: &mut Body, op: Op, at: Cursor) -> Op {
        let (operands, types) = (self.all(body.operands(op)), body.result_types(op));
        let copy = body
            .create(Node::new(body.opcode(op), &operands, &types).with_props(body.props(op)), body.loc(op));
        body.insert(copy, at);
        self.0.extend(body.results(op).zip(body.results(copy)));
        if !body.attrs(op).is_empty() {
            *body.attrs_mut(copy) = body.attrs(op).clone();
        }
        for index in 0..body.regions(op).len() {
            let region = body.add_region(copy);
            let Some(&original) = body.blocks(body.regions(op)[index]).first() else { continue };
            let block = body.add_block(region);
            for argument in Parts::from_slice(body.args(original)) {
                self.set(argument, body.add_arg_like(block, argument));
            }
            for inner in body.ops(original).collect::<Vec<_>>() {
                self.copy(body, inner, Cursor::End(block));
            }
        }
        copy
    }
}
