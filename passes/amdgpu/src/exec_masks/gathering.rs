//! Chooses, for each block where lanes may wait, the cheapest way to know which lanes they are.

use waveloom_core::Body;

use super::lane_graph::{Exit, LaneGraph, Position};
use super::waiting::{Frontiers, Route};

/// How exec is set when the wave comes to a block where lanes may wait.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gathering {
    /// It is not: no lanes wait there, or the block does nothing but return.
    Nothing,
    /// The lanes are those that ran an earlier block, or that entered the cycle which it heads.
    Restore { from: Position, before_cycle: bool },
    /// The block is an `else`: the lanes are those that ran the branch and are not active now.
    Complement { branch: Position },
    /// Each lane is recorded in a mask when it starts to wait. If `joined`, others may arrive active.
    Pending { joined: bool },
}

/// The edges on which lanes come to wait at a block, or to meet those that do.
#[derive(Clone, Copy)]
struct Arrivals {
    first_source: Position,
    joined: bool,
}

pub(super) fn choose(body: &Body, lanes: &LaneGraph<'_>, frontiers: &Frontiers) -> Vec<Gathering> {
    let mut arrivals: Vec<Option<Arrivals>> = vec![None; lanes.positions().len()];
    for at in lanes.positions() {
        let exit = lanes.exit(at);
        for (index, link) in exit.links().iter().enumerate() {
            let is_far = index == 1 && matches!(exit, Exit::Divergent(..));
            let route = if is_far { Route::Park } else { frontiers.during(at).route(at, link.target) };
            if matches!(route, Route::Join | Route::Park) {
                let all = arrivals[link.target as usize]
                    .get_or_insert(Arrivals { first_source: at, joined: false });
                all.joined |= route == Route::Join;
            }
        }
    }
    let gathering = |(at, arrivals): (Position, Option<Arrivals>)| {
        let block = lanes.block(at);
        let only_returns = matches!(lanes.exit(at), Exit::Return)
            && body.first_op(block) == body.last_op(block)
            && body.args(block).is_empty();
        let Some(Arrivals { first_source, joined }) = arrivals.filter(|_| !only_returns) else {
            return Gathering::Nothing;
        };
        restore(lanes, first_source, at).unwrap_or_else(|| {
            match body.incoming(block).len() == 1 && is_else(lanes, first_source, at) {
                true => Gathering::Complement { branch: first_source },
                false => Gathering::Pending { joined },
            }
        })
    };
    lanes.positions().zip(arrivals).map(gathering).collect()
}

/// Looks for a range of blocks from `latest` or before up to `end`, with one way in and no way out but to `end`.
fn restore(lanes: &LaneGraph<'_>, latest: Position, end: Position) -> Option<Gathering> {
    let (mut start, mut first_header) = (latest, end);
    for at in (0..end).rev() {
        for link in lanes.exit(at).links() {
            if link.target > end {
                return None;
            } else if link.target <= at {
                first_header = first_header.min(link.target);
            }
        }
        start = start.min(first_header);
        if at == start {
            return Some(Gathering::Restore { from: start, before_cycle: first_header == start });
        }
        if lanes.latch(at) >= Some(end) {
            return None;
        }
        start = start.min(lanes.first_source(at));
    }
    None
}

/// Whether the blocks between a divergent branch and its far target are its near arm and nothing else, and the arm's
/// lanes all leave it together, from its last block.
fn is_else(lanes: &LaneGraph<'_>, branch: Position, far: Position) -> bool {
    let (arm, last) = (branch + 1..far, far - 1);
    matches!(lanes.exit(branch), Exit::Divergent([near, _], _) if arm.contains(&near.target))
        && matches!(lanes.exit(last), Exit::Jump(link) if link.target > far)
        && arm.clone().all(|at| {
            let stays = at == last || lanes.exit(at).links().iter().all(|link| arm.contains(&link.target));
            stays && lanes.first_source(at) >= branch && lanes.latch(at) < Some(far)
        })
}
