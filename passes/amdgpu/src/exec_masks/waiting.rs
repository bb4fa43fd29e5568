//! Where lanes may be waiting while each block runs: its thread frontier (Diamos et al., "SIMD Re-Convergence at
//! Thread Frontiers").

use smallvec::SmallVec;

use super::lane_graph::{Exit, LaneGraph, Position};

/// Blocks where lanes may be waiting, the earliest first.
#[derive(Clone, Default)]
pub(super) struct Waiting(SmallVec<[Position; 4]>);

/// What happens to the lanes that take an edge.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    /// They start the next iteration.
    Back,
    /// The wave goes with them to a block where no lanes wait.
    Enter,
    /// The wave goes with them to a block where other lanes may wait.
    Join,
    /// They wait at the target, because the wave must run an earlier block first.
    Park,
}

impl Waiting {
    pub fn first(&self) -> Option<Position> {
        self.0.first().copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = Position> + '_ {
        self.0.iter().copied()
    }

    pub fn contains(&self, at: Position) -> bool {
        self.0.binary_search(&at).is_ok()
    }

    pub fn with(&self, at: Position) -> Waiting {
        let mut all = self.clone();
        all.add(&[at]);
        all
    }

    pub fn without<'a>(&'a self, other: &'a Waiting) -> impl Iterator<Item = Position> + 'a {
        self.0.iter().copied().filter(|&at| !other.contains(at))
    }

    /// Returns whether any was new.
    fn add(&mut self, others: &[Position]) -> bool {
        let before = self.0.len();
        for &at in others {
            if let Err(index) = self.0.binary_search(&at) {
                self.0.insert(index, at);
            }
        }
        self.0.len() != before
    }

    pub fn route(&self, from: Position, to: Position) -> Route {
        match self.first() {
            _ if to <= from => Route::Back,
            Some(first) if first < to => Route::Park,
            Some(first) if first == to => Route::Join,
            _ => Route::Enter,
        }
    }
}

pub(super) struct Frontiers {
    during: Vec<Waiting>,
    /// For a block where lanes may wait: where others may, when the wave comes for them.
    beyond: Vec<Option<Waiting>>,
}

impl Frontiers {
    pub fn new(lanes: &LaneGraph<'_>) -> Frontiers {
        let count = lanes.positions().len();
        let mut frontiers = Frontiers { during: vec![Waiting::default(); count], beyond: vec![None; count] };
        // Lanes that have left a cycle wait during its next iteration, which may make others wait too.
        while lanes.positions().fold(false, |changed, at| frontiers.run(lanes, at) | changed) {}
        frontiers
    }

    /// Where lanes may wait while a block runs.
    pub fn during(&self, at: Position) -> &Waiting {
        &self.during[at as usize]
    }

    /// `None` if no lanes ever wait at the block.
    pub fn beyond(&self, at: Position) -> Option<&Waiting> {
        self.beyond[at as usize].as_ref()
    }

    /// Passes a block's frontier on. Returns whether that changed the frontier of a header already run.
    fn run(&mut self, lanes: &LaneGraph<'_>, at: Position) -> bool {
        if let Some(others) = self.beyond(at).cloned() {
            self.during[at as usize].add(&others.0);
            self.go_to_first(&others);
        }
        let mut waiting = self.during(at).clone();
        match lanes.exit(at) {
            Exit::Return => false,
            Exit::Jump(link) => {
                if link.target <= at {
                    self.go_to_first(&waiting);
                }
                self.follow(&waiting, at, link.target)
            }
            Exit::Uniform([first, second]) => {
                self.follow(&waiting, at, first.target) | self.follow(&waiting, at, second.target)
            }
            Exit::Divergent([near, far], _) => {
                waiting.add(&[far.target]);
                self.go_to_first(&waiting);
                self.follow(&waiting, at, near.target)
            }
        }
    }

    fn follow(&mut self, waiting: &Waiting, from: Position, to: Position) -> bool {
        match waiting.route(from, to) {
            Route::Back => return self.during[to as usize].add(&waiting.0),
            Route::Enter => _ = self.during[to as usize].add(&waiting.0),
            Route::Join => self.go_to_first(waiting),
            Route::Park => self.go_to_first(&waiting.with(to)),
        }
        false
    }

    /// The wave may go on to the earliest block where lanes wait.
    fn go_to_first(&mut self, waiting: &Waiting) {
        if let Some((&first, others)) = waiting.0.split_first() {
            self.beyond[first as usize].get_or_insert_default().add(others);
        }
    }
}
