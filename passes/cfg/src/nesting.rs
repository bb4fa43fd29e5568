//! `check-nesting`: refuses loops and `if`s, made of branches, that nest too deep.
//!
//! Each level keeps a lane mask or a counter alive through all those within it, so a nest costs the square of its depth.
//! Requires nothing, and changes nothing.

use waveloom_core::analysis::{Cycles, Dominance};
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Block, Body, Result, Unit, bail};

pub const CHECK_NESTING: PassDef = PassDef {
    name: "check-nesting",
    summary: "Refuses loops and ifs, made of branches, that nest too deep to compile",
    anchor: None,
    options: &[],
    create: |_| Box::new(check_nesting),
};

const MAX_DEPTH: usize = 4096;

fn check_nesting(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let body = &unit.body;
    // Each level takes a block of its own.
    if body.blocks(Body::ROOT).len() <= MAX_DEPTH {
        return Ok(Preserved::Everything);
    }
    let place = |block: Block| body.last_op(block).map_or(unit.loc, |op| body.loc(op));
    let cycles = pass.analysis::<Cycles>(unit);
    let mut headers = cycles.iter().map(|cycle| cycles.header(cycle));
    if let Some(header) = headers.find(|&header| cycles.depth(header) as usize > MAX_DEPTH) {
        bail!(place(header), "loops may nest only {MAX_DEPTH} deep");
    }
    if let Some(branch) = too_deep_branch(body, &cycles, &pass.analysis::<Dominance>(unit)) {
        bail!(place(branch), "branches may nest only {MAX_DEPTH} deep");
    }
    Ok(Preserved::Everything)
}

/// A branch is open up to the last join that it immediately dominates. So a `switch`, or a row of exits to one block,
/// is a single level. The joins of a nest also lie on one path, unlike those of a row of `if (a || b) return`.
#[inline(never)]
fn too_deep_branch(body: &Body, cycles: &Cycles, dominance: &Dominance) -> Option<Block> {
    let order = cycles.order();
    let is_join = |&block: &Block| {
        let sources = body.predecessors(block).filter_map(|source| order.position(source));
        sources.filter(|&source| Some(source) < order.position(block)).count() > 1
    };
    // By position, the most joins on a path from there that takes no back edge.
    let mut joins_ahead = vec![0; order.len()];
    for (position, block) in order.iter().enumerate().rev() {
        let next = body.successors(*block).filter_map(|target| order.position(target));
        let most = next.map(|at| joins_ahead[at as usize]).max().unwrap_or(0);
        joins_ahead[position] = most + usize::from(is_join(block));
    }
    let (mut closes, mut depth) = (vec![false; order.len()], 0);
    (0..).zip(order.iter().copied()).find_map(|(position, block)| {
        depth -= usize::from(closes[position]);
        let end = dominance.children(block).filter(is_join).filter_map(|join| order.position(join)).max()?;
        closes[end as usize] = true;
        depth += 1;
        (depth.min(joins_ahead[end as usize]) > MAX_DEPTH).then_some(block)
    })
}
