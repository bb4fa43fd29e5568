//! Removing the phis that no step depends on, which would cost registers, moves and reloads.

use super::{Problem, Source, Span};

impl Problem {
    pub fn drop_unused_phis(&mut self) {
        if self.phis.is_empty() {
            return;
        }
        let used = self.used_atoms();
        if self.phis.iter().all(|phi| used[phi.atom.index()]) {
            return;
        }
        let (phis, sources) = (std::mem::take(&mut self.phis), std::mem::take(&mut self.sources));
        for edge in &mut self.edges {
            let pairs =
                phis[self.blocks[edge.target].phis.range()].iter().zip(&sources[edge.arguments.range()]);
            let start = self.sources.len();
            self.sources.extend(pairs.filter(|(phi, _)| used[phi.atom.index()]).map(|(_, &source)| source));
            edge.arguments = Span::new(start, self.sources.len());
        }
        for block in &mut self.blocks {
            let start = self.phis.len();
            self.phis.extend(phis[block.phis.range()].iter().filter(|phi| used[phi.atom.index()]));
            block.phis = Span::new(start, self.phis.len());
        }
    }

    fn used_atoms(&self) -> Vec<bool> {
        let mut used = vec![false; self.atom_count];
        // No step writes a phi, so it does no harm that written atoms count as used.
        self.occurrences.iter().filter(|atom| atom.is_defined()).for_each(|atom| used[atom.index()] = true);
        let stored = self.edges.iter().flat_map(|edge| &edge.stores);
        stored.filter_map(|(_, source)| source.atom()).for_each(|atom| used[atom.index()] = true);

        if self.phis.iter().all(|phi| used[phi.atom.index()]) {
            return used;
        }

        // Each phi that is not yet known to be used, as its block and its number there.
        let mut waiting = vec![None; self.atom_count];
        let mut pending = Vec::new();
        for block in 0..self.blocks.len() {
            for (number, phi) in self.phis(block).iter().enumerate() {
                match used[phi.atom.index()] {
                    true => pending.push((block as u32, number as u32)),
                    false => waiting[phi.atom.index()] = Some((block as u32, number as u32)),
                }
            }
        }
        while let Some((block, number)) = pending.pop() {
            let sources = self.incoming(block as usize).map(|edge| self.arguments(edge)[number as usize]);
            for atom in sources.filter_map(Source::atom) {
                used[atom.index()] = true;
                pending.extend(waiting[atom.index()].take());
            }
        }
        used
    }
}
