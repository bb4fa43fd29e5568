//! How often each block runs and each edge is taken, for each run of the function.

use super::Cycles;
use crate::entity::EntityRef;
use crate::pass::{Analyses, Analysis, Preserved};
use crate::{Block, Body, Context, Edge, Unit};

/// How many turns a cycle is taken to make.
const TURNS: f32 = 8.0;
/// No block is taken to run less often than this, for each turn of its cycle. Tests rarely halve a count each.
const LEAST_SHARE: f32 = 1.0 / 8.0;
/// Keeps deep nests, and sums over them, finite.
const MOST: f32 = 1e18;

/// Whatever weighs code by how often it runs asks this analysis, so measured counts need to replace only it.
pub struct Frequencies {
    blocks: Vec<f32>,
    edges: Vec<f32>,
}

impl Frequencies {
    /// A guess from the shape of the graph: branches go both ways alike, unless just one of them leaves a cycle.
    pub fn estimate(body: &Body, cycles: &Cycles) -> Frequencies {
        let mut blocks = vec![0.0_f32; body.block_count()];
        let mut edges = vec![0.0; body.edge_count()];
        for (position, &block) in (0..).zip(cycles.order().iter()) {
            let (own, headed) = (cycles.innermost(block), cycles.headed_by(block));
            let around = headed.map_or(own, |cycle| cycles.parent(cycle));
            let turn = around.map_or(1.0, |cycle| blocks[cycles.header(cycle).index()]);
            let arriving = if position == 0 { turn } else { blocks[block.index()] };
            let arriving = arriving.clamp(turn * LEAST_SHARE, turn);
            let frequency = if headed.is_some() { (arriving * TURNS).min(MOST) } else { arriving };
            blocks[block.index()] = frequency;

            let odds = |edge: Edge| {
                let stays = own.is_some_and(|cycle| cycles.contains(cycle, body.edge_target(edge)));
                if stays { TURNS - 1.0 } else { 1.0 }
            };
            let total: f32 = body.outgoing(block).iter().map(|&edge| odds(edge)).sum();
            for &edge in body.outgoing(block) {
                edges[edge.index()] = frequency * odds(edge) / total;
                if cycles.order().position(body.edge_target(edge)) > Some(position) {
                    blocks[body.edge_target(edge).index()] += edges[edge.index()];
                }
            }
        }
        Frequencies { blocks, edges }
    }

    /// 1 for the entry, and 0 for a block that cannot be reached.
    #[inline]
    pub fn of_block(&self, block: Block) -> f32 {
        self.blocks.get(block.index()).copied().unwrap_or(0.0)
    }

    #[inline]
    pub fn of_edge(&self, edge: Edge) -> f32 {
        self.edges.get(edge.index()).copied().unwrap_or(0.0)
    }
}

impl Analysis for Frequencies {
    const NEEDS: Preserved = Preserved::ControlFlow;

    fn compute(context: &Context, unit: &Unit, analyses: &mut Analyses) -> Frequencies {
        Frequencies::estimate(&unit.body, &analyses.get::<Cycles>(context, unit))
    }
}
