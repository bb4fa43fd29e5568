//! The function's control flow as one lane sees it, with blocks named by their positions in the layout.

use waveloom_core::analysis::{BlockOrder, Cycles, layout_fault};
use waveloom_core::{Block, Body, Edge, Loc, Result, bail};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, File, Registers};

pub(super) type Position = u32;

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub edge: Edge,
    pub target: Position,
}

/// How a block ends.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    Return,
    Jump(Link),
    /// The edge for true, then the one for false.
    Uniform([Link; 2]),
    /// The edge with the earlier target, then the other; and the value of the condition that takes the first.
    Divergent([Link; 2], bool),
}

pub(super) struct LaneGraph<'a> {
    pub cycles: &'a Cycles,
    exits: Vec<Exit>,
    /// For each block, the earliest one with an edge to it.
    first_sources: Vec<Position>,
}

impl<'a> LaneGraph<'a> {
    pub fn new(body: &Body, cycles: &'a Cycles) -> Result<LaneGraph<'a>> {
        if let Some((block, fault)) = layout_fault(body, cycles) {
            let loc = body.last_op(block).map_or(Loc::UNKNOWN, |op| body.loc(op));
            bail!(loc, "{fault}; exec masks need the layout that 'structurize' gives");
        }
        let order = cycles.order();
        let exits = order.iter().map(|&block| Exit::of(body, order, block)).collect::<Result<Vec<Exit>>>()?;
        let mut first_sources = vec![0; exits.len()];
        for (source, exit) in exits.iter().enumerate().rev() {
            exit.links().iter().for_each(|link| first_sources[link.target as usize] = source as Position);
        }
        Ok(LaneGraph { cycles, exits, first_sources })
    }

    pub fn positions(&self) -> std::ops::Range<Position> {
        0..self.exits.len() as Position
    }

    pub fn block(&self, at: Position) -> Block {
        self.cycles.order().at(at)
    }

    pub fn exit(&self, at: Position) -> &Exit {
        &self.exits[at as usize]
    }

    pub fn first_source(&self, at: Position) -> Position {
        self.first_sources[at as usize]
    }

    /// The last block of the cycle that this one heads.
    pub fn latch(&self, at: Position) -> Option<Position> {
        self.cycles.headed_by(self.block(at)).map(|cycle| self.cycles.span(cycle).end - 1)
    }
}

impl Exit {
    fn of(body: &Body, order: &BlockOrder, block: Block) -> Result<Exit> {
        let link =
            |edge| Link { edge, target: order.position(body.edge_target(edge)).expect("it is laid out") };
        Ok(match *body.outgoing(block) {
            [edge] => Exit::Jump(link(edge)),
            [if_true, if_false] => {
                let op = body.edge_op(if_true);
                let (if_true, if_false) = (link(if_true), link(if_false));
                if body.opcode(op) == machine::COND_BR {
                    return Ok(Exit::Uniform([if_true, if_false]));
                }
                let condition = Registers::of(body.ty(machine::DivergentBrOp(op).condition(body)));
                if condition.is_none_or(|found| found.file() != File::Scalar || found.size != gcn::MASK_SIZE)
                {
                    bail!(
                        body.loc(op),
                        "the condition of 'machine.divergent_br' must have a scalar bit for each lane"
                    );
                }
                match if_true.target < if_false.target {
                    true => Exit::Divergent([if_true, if_false], true),
                    false => Exit::Divergent([if_false, if_true], false),
                }
            }
            _ => Exit::Return,
        })
    }

    pub fn links(&self) -> &[Link] {
        match self {
            Exit::Return => &[],
            Exit::Jump(link) => std::slice::from_ref(link),
            Exit::Uniform(links) | Exit::Divergent(links, _) => links,
        }
    }
}
