//! How often each block runs and each edge is taken, for each run of the function.

use super::{Cycle, Cycles, Dominance};
use crate::diagnostic::BranchCounts;
use crate::entity::EntityRef;
use crate::pass::{Analyses, Analysis, Preserved};
use crate::{Block, Body, Context, Edge, Unit};

/// How many turns a cycle is taken to make.
const TURNS: f32 = 8.0;
/// No block is taken to run less often than this, for each turn of its cycle. Tests rarely halve a count each.
const LEAST_SHARE: f32 = 1.0 / 8.0;
/// The same with a profile: other inputs may run what the recorded ones did not.
const LEAST_MEASURED_SHARE: f32 = 1.0 / 256.0;
/// Keeps deep nests, and sums over them, finite.
const MOST: f32 = 1e18;

/// Whatever weighs code by how often it runs asks this analysis. It is measured if there is a profile, and else a guess.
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

            let odds = |edge| odds(body, cycles, own, edge);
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

    /// How often a wave has lanes in each block, by the counts of the branches; `None` if no branch has any.
    /// A wave that parts takes both edges, so the edges of a block may add up to more than it.
    pub fn measured(context: &Context, body: &Body, cycles: &Cycles) -> Option<Frequencies> {
        if !context.has_counts() || cycles.order().iter().all(|&block| counts(context, body, block).is_none())
        {
            return None;
        }
        let (turns, dominance) = (measured_turns(context, body, cycles), Dominance::new(body, Body::ROOT));
        let mut blocks = vec![0.0_f32; body.block_count()];
        let mut edges = vec![0.0; body.edge_count()];
        for (position, &block) in (0..).zip(cycles.order().iter()) {
            let (own, headed) = (cycles.innermost(block), cycles.headed_by(block));
            let around = headed.map_or(own, |cycle| cycles.parent(cycle));
            // However many edges bring it lanes, a block runs once for each run of its dominator or of that one's loop.
            let most = dominance.immediate_dominator(block).map_or(1.0, |above| {
                let left = cycles.around(above).take_while(|&cycle| !cycles.contains(cycle, block)).last();
                match (left.map(|cycle| cycles.header(cycle)), around) {
                    (_, Some(cycle)) if !cycles.contains(cycle, above) => {
                        blocks[cycles.header(cycle).index()]
                    }
                    (Some(header), _) => blocks[header.index()] / turns[header.index()],
                    (None, _) => blocks[above.index()],
                }
            });
            let arriving = if position == 0 { most } else { blocks[block.index()] };
            let frequency =
                (arriving.clamp(most * LEAST_MEASURED_SHARE, most) * turns[block.index()]).min(MOST);
            blocks[block.index()] = frequency;

            let total: f32 = body.outgoing(block).iter().map(|&edge| odds(body, cycles, own, edge)).sum();
            for (way, &edge) in body.outgoing(block).iter().enumerate() {
                let share = counts(context, body, block).map(|counts| counts.share(counts.went(way)));
                edges[edge.index()] =
                    frequency * share.unwrap_or_else(|| odds(body, cycles, own, edge) / total);
                if cycles.order().position(body.edge_target(edge)) > Some(position) {
                    blocks[body.edge_target(edge).index()] += edges[edge.index()];
                }
            }
        }
        Some(Frequencies { blocks, edges })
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

/// The guess for an edge from a block whose innermost cycle is `own`.
fn odds(body: &Body, cycles: &Cycles, own: Option<Cycle>, edge: Edge) -> f32 {
    if own.is_some_and(|cycle| cycles.contains(cycle, body.edge_target(edge))) { TURNS - 1.0 } else { 1.0 }
}

fn counts(context: &Context, body: &Body, block: Block) -> Option<BranchCounts> {
    context.counts(body.loc(body.last_op(block).filter(|&op| body.edges(op).len() == 2)?))
}

/// For a cycle's header, the waves at its busiest exit for each wave that leaves for good. For other blocks, 1.
fn measured_turns(context: &Context, body: &Body, cycles: &Cycles) -> Vec<f32> {
    let mut exits = vec![(0, 0.0_f32); body.block_count()];
    for &block in cycles.order().iter() {
        let Some((cycle, counts)) = cycles.innermost(block).zip(counts(context, body, block)) else {
            continue;
        };
        let stays = |way: usize| cycles.contains(cycle, body.edge_target(body.outgoing(block)[way]));
        if stays(0) != stays(1) {
            let (busiest, leaving) = &mut exits[cycles.header(cycle).index()];
            *busiest = counts.waves().max(*busiest);
            *leaving += if stays(0) { counts.none } else { counts.all } as f32;
        }
    }
    let mut turns = vec![1.0; body.block_count()];
    for header in cycles.iter().map(|cycle| cycles.header(cycle).index()) {
        let (busiest, leaving) = exits[header];
        turns[header] = if leaving > 0.0 { (busiest as f32 / leaving).max(1.0) } else { TURNS };
    }
    turns
}

impl Analysis for Frequencies {
    const NEEDS: Preserved = Preserved::ControlFlow;

    fn compute(context: &Context, unit: &Unit, analyses: &mut Analyses) -> Frequencies {
        let (body, cycles) = (&unit.body, analyses.get::<Cycles>(context, unit));
        Frequencies::measured(context, body, &cycles).unwrap_or_else(|| Frequencies::estimate(body, &cycles))
    }
}
