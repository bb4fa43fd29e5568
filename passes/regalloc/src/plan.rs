//! A home register for each atom, for its whole life. Bundles are packed into a timeline, the hardest first.
//!
//! No two atoms that are live at once have the same home. An atom that fits nowhere has none.

use crate::RegisterSet;
use crate::bundles::{Bundles, Shape};
use crate::liveness::Liveness;
use crate::problem::{Atom, Problem, Span};
use crate::timeline::Timeline;
use crate::wishes::{Request, Wishes};

/// How many positions ahead [`Plan::next_claim`] looks.
const HORIZON: u32 = 4096;

pub struct Plan {
    homes: Vec<Option<u8>>,
    /// For each atom, whether the homes of others were chosen to suit its own.
    bundled: Vec<bool>,
    timeline: Timeline,
}

impl Plan {
    pub fn new(problem: &Problem, liveness: &Liveness, allowed: RegisterSet) -> Plan {
        let mut wishes = Wishes::of(problem);
        wishes.copies.append(&mut wishes.reused);
        let bundles = Bundles::coalesce(problem, liveness, &wishes.tied, &wishes.copies);
        let mut packer = Packer {
            homes: vec![None; bundles.column_count()],
            timeline: Timeline::new(2 * problem.steps.len(), allowed),
            bundles,
            allowed,
        };
        packer.grant(&wishes.fixed);
        packer.grant(&wishes.preferred);
        packer.pack();

        let Packer { mut bundles, mut homes, timeline, .. } = packer;
        let (mut bundled, mut homeless) = (vec![false; problem.atom_count], Vec::new());
        // Only the columns that lead have homes so far. Each atom's is put at its own number.
        for (atom, is_bundled) in (0..).map(Atom).zip(&mut bundled) {
            let column = bundles.column_of(atom);
            (homes[atom.index()], *is_bundled) = (homes[column as usize], !bundles.is_lone(column));
            if homes[atom.index()].is_none() {
                homeless.push((atom, column));
            }
        }
        let mut plan = Plan { homes, bundled, timeline };
        if !homeless.is_empty() {
            plan.fit_one_by_one(&homeless, liveness, allowed);
        }
        plan
    }

    /// The atoms of a column that fitted nowhere may still fit one by one, mostly in the same register.
    fn fit_one_by_one(&mut self, homeless: &[(Atom, u32)], liveness: &Liveness, allowed: RegisterSet) {
        let mut latest: Vec<Option<u8>> = vec![None; self.homes.len()];
        for &(atom, column) in homeless {
            let (segments, latest) = (liveness.segments(atom), &mut latest[column as usize]);
            let found = latest.map(u32::from).filter(|&it| self.timeline.is_free(it, segments));
            if let Some(register) = found.or_else(|| self.timeline.lowest_free(&allowed, segments)) {
                self.timeline.reserve(register, segments);
                (self.homes[atom.index()], *latest) = (Some(register as u8), Some(register as u8));
            }
        }
    }

    /// The homes that another allocator chose, of which none collide.
    pub fn given(
        problem: &Problem,
        liveness: &Liveness,
        homes: Vec<Option<u8>>,
        allowed: RegisterSet,
    ) -> Plan {
        let mut timeline = Timeline::new(2 * problem.steps.len(), allowed);
        for (atom, home) in (0..).zip(&homes).filter_map(|(atom, &home)| Some((Atom(atom), home?))) {
            timeline.reserve(home.into(), liveness.segments(atom));
        }
        Plan { bundled: vec![true; homes.len()], homes, timeline }
    }

    #[inline]
    pub fn home(&self, atom: Atom) -> Option<u32> {
        self.homes[atom.index()].map(u32::from)
    }

    /// By atom. Entries past the last atom mean nothing.
    pub fn homes(&self) -> &[Option<u8>] {
        &self.homes
    }

    pub fn is_bundled(&self, atom: Atom) -> bool {
        self.bundled[atom.index()]
    }

    /// How many positions after `from` the plan needs the register, if it does so soon and within the segments.
    pub fn next_claim(&self, register: u32, segments: &[Span], from: u32) -> Option<u32> {
        let ahead = &segments[segments.partition_point(|segment| segment.end <= from)..];
        let near = ahead.iter().take_while(|segment| segment.start < from + HORIZON);
        near.map(|segment| Span { start: segment.start.max(from), end: segment.end.min(from + HORIZON) })
            .find_map(|segment| self.timeline.first_reserved(register, segment))
            .map(|position| position - from)
    }
}

struct Packer {
    bundles: Bundles,
    /// By column.
    homes: Vec<Option<u8>>,
    timeline: Timeline,
    allowed: RegisterSet,
}

impl Packer {
    /// Gives atoms the registers that they ask for. The short-lived come first, as more of them fit.
    fn grant(&mut self, requests: &[Request]) {
        let key = |request: &Request| {
            let column = self.bundles.column_of(request.atom);
            let length = self.bundles.segments(column).iter().map(|it| it.len()).sum();
            in_order([length, column, request.register])
        };
        let mut requests: Vec<u128> = requests.iter().map(key).collect();
        requests.sort_unstable();
        requests.dedup();
        for (column, register) in requests.into_iter().map(|key| ((key >> u32::BITS) as u32, key as u32)) {
            let (first, place) = self.bundles.first_of(column);
            if self.homes[column as usize].is_none()
                && let Some(base) = register.checked_sub(place)
                && self.fits(first, self.bundles.shape(first), base)
            {
                self.settle(first, base);
            }
        }
    }

    /// The widest bundles go first, and those of one width in order of first position.
    fn pack(&mut self) {
        let (mut wide, mut narrow) =
            (Vec::with_capacity(self.homes.len() / 4), Vec::with_capacity(self.homes.len()));
        for column in 0..self.homes.len() as u32 {
            if !self.bundles.is_first(column) || self.homes[column as usize].is_some() {
                continue;
            }
            let start_of = |column| self.bundles.segments(column).first().map_or(u32::MAX, |it| it.start);
            if self.bundles.is_last(column) {
                narrow.push(u64::from(start_of(column)) << u32::BITS | u64::from(column));
            } else {
                let row = self.bundles.row(column);
                let (width, start) =
                    row.fold((0, u32::MAX), |(width, start), it| (width + 1, start.min(start_of(it))));
                wide.push(in_order([u32::MAX - width, start, column]));
            }
        }
        wide.sort_unstable();
        narrow.sort_unstable();
        wide.into_iter().for_each(|key| self.place(key as u32));
        for column in narrow.into_iter().map(|key| key as u32) {
            let segments = self.bundles.segments(column);
            if let Some(register) = self.timeline.lowest_free(&self.allowed, segments) {
                self.timeline.reserve(register, segments);
                self.homes[column as usize] = Some(register as u8);
            }
        }
    }

    /// Places the bundle that starts with this column.
    fn place(&mut self, first: u32) {
        let mut row = (0..).zip(self.bundles.row(first));
        let Some((place, &segment)) = row.find_map(|(at, it)| Some((at, self.bundles.segments(it).first()?)))
        else {
            return;
        };
        drop(row);
        let shape = self.bundles.shape(first);
        let suits = |register| register >= place && self.fits(first, shape, register - place);
        if let Some(register) = self.timeline.lowest_at_start(segment, suits) {
            self.settle(first, register - place);
        }
    }

    #[inline]
    fn fits(&self, first: u32, shape: Shape, base: u32) -> bool {
        shape.may_start_at(base)
            && self.bundles.row(first).zip(base..).all(|(column, register)| {
                self.allowed.contains(register)
                    && self.timeline.is_free(register, self.bundles.segments(column))
            })
    }

    #[inline]
    fn settle(&mut self, first: u32, base: u32) {
        for (column, register) in self.bundles.row(first).zip(base..) {
            self.timeline.reserve(register, self.bundles.segments(column));
            self.homes[column as usize] = Some(register as u8);
        }
    }
}

/// One number that sorts as the three do, and faster.
fn in_order(parts: [u32; 3]) -> u128 {
    parts.into_iter().fold(0, |all, part| all << u32::BITS | u128::from(part))
}
