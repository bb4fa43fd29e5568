//! Reading regions, blocks and successors.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Argument, OperationState, Parser};
use crate::{Block, Body, Cursor, Diagnostic, Loc, Node, Op, Opcode, Region, Result, Traits, bail};

/// The blocks of a region being read.
pub(super) struct Labels<'a> {
    region: Region,
    by_name: FxHashMap<&'a str, Label>,
    /// Ops in generic form, whose operands can be shared out among their edges once the targets are known.
    pub generic_branches: Vec<(Op, SmallVec<[Block; 2]>)>,
    /// How many names there were when the region opened.
    outer_names: usize,
}

struct Label {
    block: Block,
    /// Of the definition, or until then of the first use.
    loc: Loc,
    is_defined: bool,
}

impl<'a> Parser<'a> {
    /// `{ blocks }`. With `arguments`, the entry block has those and no label.
    pub fn region(&mut self, arguments: &[Argument<'a>]) -> Result<Region> {
        self.nested(|parser| {
            parser.expect("{")?;
            let (region, mut blocks) = (parser.open_region(), Vec::new());
            if !arguments.is_empty() || !matches!(parser.peek(), b'^' | b'}') {
                if parser.peek() == b'^' {
                    bail!(parser.loc(), "an entry block whose arguments are named before it has no label");
                }
                let entry = parser.scope.body.add_block(region);
                arguments.iter().try_for_each(|&argument| parser.add_argument(entry, argument))?;
                blocks.push(entry);
                parser.operations(entry)?;
            }
            while !parser.eat("}") {
                let block = parser.block_header()?;
                blocks.push(block);
                parser.operations(block)?;
            }
            parser.close_region(region, blocks)?;
            Ok(region)
        })
    }

    /// Gives a region a block if it has none, and ends that with this op if it has no terminator. Gives the op if
    /// it is new.
    pub fn ensure_terminator(&mut self, region: Region, terminator: Opcode, loc: Loc) -> Option<Op> {
        let block = self.ensure_block(region);
        let body = &mut self.scope.body;
        let ends = |op| self.context.traits(body.opcode(op)).contains(Traits::TERMINATOR);
        (!body.last_op(block).is_some_and(ends)).then(|| {
            let op = body.create(Node::new(terminator, &[], &[]), loc);
            body.insert(op, Cursor::End(block));
            op
        })
    }

    /// A region's last block, which is new if it had none.
    pub fn ensure_block(&mut self, region: Region) -> Block {
        let body = &mut self.scope.body;
        body.blocks(region).last().copied().unwrap_or_else(|| body.add_block(region))
    }

    /// `^name` or `^name(%a, %b : i32, f32)`, as the op's next edge.
    pub fn successor(&mut self, op: &mut OperationState) -> Result<()> {
        let (target, mut values) = (self.block_use()?, SmallVec::new());
        if self.eat("(") {
            self.typed_operands(&mut values)?;
            self.expect(")")?;
        }
        op.edges.push((target, values));
        Ok(())
    }

    pub(super) fn block_use(&mut self) -> Result<Block> {
        self.label().map(|(_, label)| label.block)
    }

    fn label(&mut self) -> Result<(&'a str, &mut Label)> {
        let (loc, name) = (self.loc(), self.name(b'^', "a block, such as '^name'")?);
        let Some(Labels { region, by_name, .. }) = self.scope.labels.last_mut() else {
            bail!(loc, "an isolated op has no successors");
        };
        let new = || Label { block: self.scope.body.add_block(*region), loc, is_defined: false };
        Ok((name, by_name.entry(name).or_insert_with(new)))
    }

    fn block_header(&mut self) -> Result<Block> {
        let (loc, (name, label)) = (self.loc(), self.label()?);
        if label.is_defined {
            return Err(Diagnostic::error(loc, format!("redefinition of block '^{name}'"))
                .with_note(label.loc, "it is first defined here"));
        }
        (label.is_defined, label.loc) = (true, loc);
        let block = label.block;
        if self.peek() == b'(' {
            self.delimited("(", ")", |parser| {
                let argument = parser.argument()?;
                parser.add_argument(block, argument)
            })?;
        }
        self.expect(":")?;
        Ok(block)
    }

    fn add_argument(&mut self, block: Block, Argument { name, ty }: Argument<'a>) -> Result<()> {
        let value = self.scope.body.add_arg_at(block, ty, name.loc);
        self.define(name, value, 1)
    }

    fn operations(&mut self, block: Block) -> Result<()> {
        while !matches!(self.peek(), b'^' | b'}') {
            if self.at == self.text.len() {
                return Err(self.expected("'}'"));
            }
            self.operation(block)?;
        }
        Ok(())
    }

    pub(super) fn open_region(&mut self) -> Region {
        let scope = &mut self.scope;
        let region = if scope.has_root { scope.body.create_region() } else { Body::ROOT };
        scope.has_root = true;
        scope.labels.push(Labels {
            region,
            by_name: FxHashMap::default(),
            generic_branches: Vec::new(),
            outer_names: scope.names.len(),
        });
        region
    }

    pub(super) fn close_region(&mut self, region: Region, blocks: Vec<Block>) -> Result<()> {
        let labels = self.scope.labels.pop().expect("the region is open");
        let undefined = labels.by_name.iter().filter(|(_, label)| !label.is_defined);
        if let Some((name, label)) = undefined.min_by_key(|(_, label)| label.block) {
            bail!(label.loc, "use of undefined block '^{name}'");
        }
        if region != Body::ROOT {
            self.scope.names.truncate(labels.outer_names);
        }
        self.scope.body.set_blocks(region, blocks);
        labels.generic_branches.into_iter().try_for_each(|(op, targets)| self.add_generic_edges(op, &targets))
    }

    /// Moves an op's last operands to its edges. An unregistered op keeps them all, since we cannot know better.
    fn add_generic_edges(&mut self, op: Op, targets: &[Block]) -> Result<()> {
        let body = &mut self.scope.body;
        let passes_arguments = !self.context.traits(body.opcode(op)).contains(Traits::UNREGISTERED);
        let count = |body: &Body, target| if passes_arguments { body.args(target).len() } else { 0 };
        let (values, wanted) = (body.operands(op).to_vec(), targets.iter().map(|&to| count(body, to)).sum());
        let Some(mut start) = values.len().checked_sub(wanted) else {
            bail!(body.loc(op), "this op has too few operands for the {wanted} arguments of its successors");
        };
        body.set_operands(op, &values[..start]);
        for &target in targets {
            let end = start + count(body, target);
            body.add_edge(op, target, &values[start..end]);
            start = end;
        }
        self.drop_implied_properties(op)
    }
}
