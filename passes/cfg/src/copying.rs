//! Copying part of a function for the paths that are led into the copy.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use waveloom_core::analysis::Cycles;
use waveloom_core::transform::{SsaUpdater, UseSite};
use waveloom_core::{Block, Body, Builder, Context, Cursor, Node, Value};
use waveloom_dialects::cfg;

/// A copy of some blocks, whose edges to the rest lead where the originals' do.
pub(crate) struct Copy {
    blocks: FxHashMap<Block, Block>,
    /// Each value that the blocks define, with its copy.
    values: Vec<(Value, Value)>,
}

impl Copy {
    /// The blocks must be reachable ones that the analysis knows.
    pub fn of(body: &mut Body, cycles: &Cycles, blocks: &[Block]) -> Copy {
        let mut blocks = blocks.to_vec();
        blocks.sort_by_key(|&block| cycles.order().position(block));
        let mut copy = Copy {
            blocks: blocks.iter().map(|&block| (block, body.add_block(Body::ROOT))).collect(),
            values: Vec::new(),
        };
        for &block in &blocks {
            for index in 0..body.args(block).len() {
                let arg = body.args(block)[index];
                copy.values.push((arg, body.add_arg_like(copy.block(block), arg)));
            }
        }
        let mut renamed: FxHashMap<Value, Value> = copy.values.iter().copied().collect();
        for op in blocks.iter().flat_map(|&block| body.ops(block)).collect::<Vec<_>>() {
            let rename = |values: &[Value]| -> SmallVec<[Value; 8]> {
                values.iter().map(|value| *renamed.get(value).unwrap_or(value)).collect()
            };
            let (operands, types) = (rename(body.operands(op)), body.result_types(op));
            let new = body.create(
                Node { opcode: body.opcode(op), operands: &operands, types: &types, props: body.props(op) },
                body.loc(op),
            );
            body.insert(new, Cursor::End(copy.block(body.block_of(op).expect("the op is in a block"))));
            if !body.attrs(op).is_empty() {
                *body.attrs_mut(new) = body.attrs(op).clone();
            }
            for index in 0..body.edges(op).len() {
                let edge = body.edges(op)[index];
                body.add_edge(new, copy.block(body.edge_target(edge)), &rename(body.edge_args(edge)));
            }
            copy.values.extend(body.results(op).zip(body.results(new)));
            renamed.extend(body.results(op).zip(body.results(new)));
        }
        copy
    }

    /// The copy of a block; any other block itself.
    pub fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }

    /// Once the edges are as they should be, makes each later use take whichever version of its value reaches it.
    pub fn repair(&self, context: &Context, body: &mut Body, updater: &mut SsaUpdater) {
        for &(original, copy) in &self.values {
            let outside = body.uses(original).filter_map(|slot| {
                let block =
                    body.block_of(body.user(slot)).filter(|block| !self.blocks.contains_key(block))?;
                Some((block, UseSite::of(body, slot)))
            });
            let (uses, ty): (Vec<_>, _) = (outside.collect(), body.ty(original));
            if uses.is_empty() {
                continue;
            }
            let loc = body.value_loc(original);
            updater.begin_at(ty, loc);
            for value in [original, copy] {
                updater.define(body.defining_block(value).expect("the value is in a block"), value);
            }
            let undef = |body: &mut Body, block| {
                cfg::undef(&mut Builder::new(context, body, Cursor::start(body, block), loc), ty)
            };
            for (block, site) in uses {
                let value = updater.value_at_start(body, block, undef);
                site.set(body, value);
            }
        }
    }
}
