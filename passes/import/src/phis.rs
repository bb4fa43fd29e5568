//! Phis, which become block arguments. Edges get their arguments once the whole function is read.

use std::ops::Range;

use waveloom_core::entity::EntityRef;
use waveloom_core::{Block, Body, Loc, Result, Value, bail};

use crate::Reader;
use crate::locals::{LocalId, Locals};
use crate::operand::Parts;
use crate::types::Ty;

#[derive(Default)]
pub struct Phis {
    /// Those of one block are together.
    phis: Vec<Phi>,
    inputs: Vec<Input>,
}

struct Phi {
    block: Block,
    loc: Loc,
    /// Its places among the block's arguments.
    arguments: Range<usize>,
    inputs: Range<usize>,
}

struct Input {
    loc: Loc,
    label: LocalId,
    /// `None` for a constant.
    local: Option<LocalId>,
    first_part: usize,
}

impl Reader<'_> {
    /// `phi T [ value, %label ], ..`
    pub(crate) fn phi(&mut self, parts: &mut Parts) -> Result<Ty> {
        let (block, loc) = (self.out.block, self.out.loc);
        if block == self.out.entry {
            bail!(loc, "the entry block cannot have a phi");
        }
        if !self.function.allows_phi {
            bail!(loc, "a phi must come before the other instructions of its block");
        }
        self.fast_math();
        let ty = self.value_type()?;
        let (first_argument, first_input) = (self.out.body.args(block).len(), self.phis.inputs.len());
        self.add_arguments(block, ty, loc, parts);
        let mut has_input = self.lexer.peek() == b'[';
        while has_input {
            let input = self.phi_input(ty)?;
            self.phis.inputs.push(input);
            has_input = self.lexer.eat_operand_comma();
        }
        let arguments = first_argument..first_argument + parts.len();
        self.phis.phis.push(Phi { block, loc, arguments, inputs: first_input..self.phis.inputs.len() });
        Ok(ty)
    }

    fn phi_input(&mut self, ty: Ty) -> Result<Input> {
        self.lexer.expect(b'[')?;
        let loc = self.lexer.loc();
        let (local, first_part) = if self.lexer.peek() == b'%' {
            let name = self.lexer.local()?;
            let (local, parts) = self.mention_value(name, loc, ty)?;
            (Some(local), parts.start)
        } else {
            let mut parts = Parts::new();
            self.parts(ty, &mut parts)?;
            (None, self.locals.keep_parts(&parts))
        };
        self.lexer.expect(b',')?;
        let (label_loc, name) = (self.lexer.loc(), self.lexer.local()?);
        let (label, _) = self.mention_label(name, label_loc, None)?;
        self.lexer.expect(b']')?;
        Ok(Input { loc, label, local, first_part })
    }
}

/// What one block passes to the block whose phis are being connected.
#[derive(Clone, Copy, Default)]
struct Source {
    target: Option<Block>,
    /// Its row in the table of arguments.
    row: usize,
    edges: usize,
    /// The inputs that name it, over all the phis so far.
    inputs: usize,
}

impl Phis {
    /// Gives every edge its arguments. Each phi must have one input for each edge into its block.
    pub fn connect(&mut self, body: &mut Body, locals: &mut Locals<'_>) -> Result<()> {
        let mut sources = vec![Source::default(); if self.phis.is_empty() { 0 } else { body.block_count() }];
        let mut table: Vec<Value> = Vec::new();
        for phis in self.phis.chunk_by(|first, second| first.block == second.block) {
            let block = phis[0].block;
            let (edges, width) = (body.incoming(block).len(), body.args(block).len());
            if let Some(Phi { loc, inputs, .. }) = phis.iter().find(|phi| phi.inputs.len() != edges) {
                bail!(
                    *loc,
                    "a phi needs one input for each edge into its block: expected {edges}, found {}",
                    inputs.len()
                );
            }
            table.clear();
            for predecessor in body.predecessors(block) {
                let source = &mut sources[predecessor.index()];
                if source.target != Some(block) {
                    *source = Source { target: Some(block), row: table.len(), edges: 0, inputs: 0 };
                    table.extend(body.args(block));
                }
                source.edges += 1;
            }
            for (earlier, phi) in phis.iter().enumerate() {
                for input in &self.inputs[phi.inputs.clone()] {
                    let (from, name) = (locals.last_block(input.label), || locals.name(input.label));
                    let source = &mut sources[from.index()];
                    if source.target != Some(block) {
                        bail!(input.loc, "'{}' does not branch to the block of this phi", name());
                    }
                    let repeats = source.inputs - earlier * source.edges;
                    if repeats == source.edges {
                        bail!(input.loc, "this phi has more inputs from '{}' than there are edges", name());
                    }
                    source.inputs += 1;
                    for (slot, part) in
                        table[source.row..][phi.arguments.clone()].iter_mut().zip(input.first_part..)
                    {
                        if std::mem::replace(slot, locals.part(part)) != locals.part(part) && repeats > 0 {
                            bail!(input.loc, "this phi has different inputs from '{}'", name());
                        }
                    }
                    if let Some(local) = input.local {
                        locals.use_at_end(local, input.loc, from);
                    }
                }
            }
            for index in 0..edges {
                let edge = body.incoming(block)[index];
                let row = sources[body.edge_source(edge).index()].row;
                body.set_edge_args(edge, &table[row..row + width]);
            }
        }
        self.phis.clear();
        self.inputs.clear();
        Ok(())
    }
}
