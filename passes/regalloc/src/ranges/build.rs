//! Making ranges: the first ones from bundles, and any from strands and operands.

use waveloom_core::analysis::Lists;

use super::matrix::Matrix;
use super::{LiveRange, LiveRanges, Operand, RangeId, Strand};
use crate::bundles::Bundles;
use crate::liveness::Liveness;
use crate::problem::{Atom, Problem, Span, Stuck};
use crate::wishes::{Affinity, Wishes};
use crate::{Coalescing, RegisterSet};

/// The most columns in a range.
pub const WIDEST: u32 = 32;

impl<'a> LiveRanges<'a> {
    #[inline(never)]
    pub(crate) fn new(
        problem: &'a Problem,
        liveness: &'a Liveness,
        budget: RegisterSet,
        coalescing: Coalescing,
    ) -> Result<LiveRanges<'a>, Stuck> {
        let (wishes, count) = (Wishes::of(problem), problem.atom_count);
        let both_ways = |&Affinity { atoms: [a, b], weight }| [(a.0, (b, weight)), (b.0, (a, weight))];
        let preferences = wishes.preferred.iter().map(|it| (it.atom.0, (it.register, it.weight)));
        let mut ranges = LiveRanges {
            problem,
            liveness,
            budget,
            ranges: Vec::new(),
            matrix: Matrix::new(),
            block_of: problem.blocks_of_steps(),
            partners: Lists::new(count, wishes.copies.iter().chain(&wishes.reused).flat_map(both_ways)),
            preferences: Lists::new(count, preferences),
            latest: vec![None; count],
            phi_costs: vec![0.0; count],
            shapes: Vec::new(),
        };
        for (block, data) in problem.blocks.iter().enumerate() {
            problem.phis(block).iter().for_each(|phi| ranges.phi_costs[phi.atom.index()] = data.frequency);
        }

        let copies = if coalescing == Coalescing::Copies { &wishes.copies[..] } else { &[] };
        let mut bundles = Bundles::coalesce(problem, liveness, &wishes.tied, copies);
        // Each atom's bundle and column. A tuple's first part may be undefined, so columns start well above 0.
        let place = |atom| {
            let column = bundles.column_of(Atom(atom));
            let (first, place) = bundles.first_of(column);
            (first, WIDEST + place)
        };
        let places: Vec<(u32, u32)> = (0..count as u32).map(place).collect();
        let strands = (0..).zip(&places).flat_map(|(atom, &(bundle, column))| {
            let strand = move |&span| (bundle, Strand { atom: Atom(atom), column, span });
            liveness.segments(Atom(atom)).iter().map(strand)
        });
        let strands = Lists::new(bundles.column_count(), strands);
        let operands = operands(problem, &places)?;
        let operands = Lists::new(bundles.column_count(), operands.iter().copied());
        let mut fixed = vec![None; bundles.column_count()];
        wishes
            .fixed
            .iter()
            .for_each(|request| fixed[places[request.atom.index()].0 as usize] = Some(request));

        for (bundle, fixed) in (0..).zip(fixed).filter(|&(bundle, _)| !strands.get(bundle).is_empty()) {
            let mut own = strands.get(bundle).to_vec();
            own.sort_by_key(|strand| strand.span.start);
            for (id, first) in ranges.add(&own, operands.get(bundle), fixed.is_some()) {
                let Some(request) = fixed else { continue };
                let base = (request.register + first).wrapping_sub(places[request.atom.index()].1);
                let bases = &mut ranges.ranges[id.index()].bases;
                *bases = bases.iter().filter(|&it| it == base).collect();
                ranges.assign_if_free(id);
            }
        }
        Ok(ranges)
    }

    /// Makes a range of each run of columns that tuples hold together. Returns each with the first of its columns.
    pub(super) fn add(
        &mut self,
        strands: &[Strand],
        operands: &[Operand],
        is_minimal: bool,
    ) -> Vec<(RangeId, u32)> {
        // A bit for each column that is held to the one before, and for each that has anything.
        let joined =
            operands.iter().fold(0_u128, |bits, it| bits | ((1 << it.size) - 2) << it.window().start);
        let mut left = strands.iter().fold(0_u128, |bits, strand| bits | 1 << strand.column);
        let mut added = Vec::new();
        while left != 0 {
            let lowest = left.trailing_zeros();
            let first = lowest - (joined << (127 - lowest)).leading_ones();
            let width = 1 + (joined >> (first + 1)).trailing_ones();
            left &= u128::MAX << (first + width);
            let shifted = |strand: &Strand| {
                let column = strand.column.wrapping_sub(first);
                (column < width).then_some(Strand { column, ..*strand })
            };
            let range = LiveRange {
                strands: strands.iter().filter_map(shifted).collect(),
                operands: operands
                    .iter()
                    .filter_map(|it| Some(Operand { strand: shifted(&it.strand)?, ..*it }))
                    .collect(),
                width,
                is_minimal,
                ..LiveRange::default()
            };
            added.push((RangeId(self.ranges.len() as u32), first));
            let range = self.measured(range);
            self.ranges.push(range);
        }
        added
    }

    fn measured(&mut self, range: LiveRange) -> LiveRange {
        let (width, spans) = (range.width, || range.strands.iter().map(|strand| strand.span));
        let strictest = range.operands.iter().max_by_key(|operand| operand.alignment);
        let (alignment, start) = strictest.map_or((1, 0), |it| (it.alignment.into(), it.window().start));
        let shape = [width, alignment, start % alignment];
        let bases = self.shapes.iter().find(|it| it.0 == shape).map(|it| it.1).unwrap_or_else(|| {
            let fits = |&base: &u32| {
                (base + start).is_multiple_of(alignment) && self.budget.contains_all(base..base + width)
            };
            self.shapes.push((shape, self.budget.iter().filter(fits).collect()));
            self.shapes[self.shapes.len() - 1].1
        });
        let cost_of_operand = |operand: &Operand| {
            let share = match self.problem.recipe(operand.strand.atom) {
                Some(_) if operand.is_written => 0.0,
                Some(_) => 0.25,
                None => 1.0,
            };
            share * self.frequency(operand.step())
        };
        let is_first = |strand: &&Strand| strand.span.start == self.liveness.segments(strand.atom)[0].start;
        let phis = range.strands.iter().filter(is_first).map(|strand| self.phi_costs[strand.atom.index()]);
        let cost = range.operands.iter().map(cost_of_operand).chain(phis).fold(0.0, |sum, cost| sum + cost);
        LiveRange {
            alignment,
            bases,
            steps: range.strands[0].span.start / 2
                ..spans().fold(0, |end, span| end.max(span.end.div_ceil(2))),
            length: spans().map(Span::len).sum(),
            cost: if range.is_minimal { f32::INFINITY } else { cost },
            ..range
        }
    }
}

/// Every read and write, in order, each with its bundle.
fn operands(problem: &Problem, places: &[(u32, u32)]) -> Result<Vec<(u32, Operand)>, Stuck> {
    let mut operands = Vec::with_capacity(problem.occurrences.len());
    for (index, step) in (0..).zip(&problem.steps) {
        for number in step.uses.start..step.defs.end {
            let (group, is_written) = (&problem.groups[number as usize], number >= step.defs.start);
            if group.atoms.len() > WIDEST {
                return Err(Stuck(step.op));
            }
            let span = match is_written {
                true => Span { start: 2 * index + u32::from(!step.writes_early(group)), end: 2 * index + 2 },
                false => Span { start: 2 * index, end: 2 * index + 1 },
            };
            let (size, alignment) = (group.atoms.len() as u8, group.alignment);
            for (offset, &atom) in (0..).zip(problem.atoms(group.atoms)).filter(|(_, it)| it.is_defined()) {
                let (bundle, column) = places[atom.index()];
                let strand = Strand { atom, column, span };
                operands.push((bundle, Operand { strand, offset, size, alignment, is_written }));
            }
        }
    }
    Ok(operands)
}
