//! Control flow: a statement that is a graph of blocks, with statements in each.
//!
//! Every block has an edge from an earlier one and an edge to a later one, and the last is where the next statement
//! goes. A back edge is taken only while a counter lasts, so any graph ends, irreducible or not.

use std::collections::BTreeSet;

use super::pool::{Entry, Spread};
use super::writer::Value;
use super::{Company, Generator};
use crate::Feature;
use crate::dice::Dice;
use crate::types::{BOOL, I32, Type};

pub(super) const MAX_DEPTH: u32 = 3;

/// The successors of each block. The first of them is a later block.
type Graph = Vec<Vec<usize>>;

/// `if`, `if` with `else`, `do`-`while`, and a `switch`. Lanes are sure to meet again at their last block.
const STRUCTURED: [&[&[usize]]; 4] = [
    &[&[1, 2], &[2], &[]],
    &[&[1, 2], &[3], &[3], &[]],
    &[&[1], &[2, 1], &[]],
    &[&[1, 2, 3, 2], &[3], &[3], &[]],
];

struct Phi {
    value: Value,
    /// That of its incoming values.
    spread: Spread,
    incoming: Vec<String>,
}

struct Block {
    label: String,
    /// The counter is the first.
    phis: Vec<Phi>,
    /// Where they stand among the lines.
    position: usize,
    /// The values that it gives to the blocks that it dominates.
    offers: Vec<Entry>,
}

impl Generator {
    pub(super) fn control(&mut self) {
        if self.depth == MAX_DEPTH {
            return self.integer();
        }
        if self.theme.is_none() && self.one_in(3) {
            return self.repeated_branches();
        }
        if self.theme.is_none() && self.one_in(6) {
            return if self.one_in(3) { self.assertion() } else { self.switch() };
        }
        // After a divergent return it is open where the other lanes meet again.
        let is_uniform = self.spread == Spread::Uniform && self.company == Company::Group;
        let needs_company =
            [Feature::Waves, Feature::Barriers, Feature::Matrices].into_iter().any(|it| self.has(it));
        if self.theme.is_none()
            && self.lender.is_none()
            && self.one_in(10)
            && (is_uniform || self.depth == 0 || !needs_company)
        {
            self.company = if is_uniform { Company::Group } else { Company::Unknown };
            return self.early_return();
        }
        let is_structured = self.one_in(2) || self.theme.is_some() && !self.one_in(4);
        let shapes = if self.theme.is_some() { self.pick(&[1, 1, 2, 3]) } else { STRUCTURED.len() };
        let graph = match is_structured {
            true => self.pick(&STRUCTURED[..shapes]).iter().map(|successors| successors.to_vec()).collect(),
            false => self.any_graph(),
        };
        let (outer, spread) = (self.company, self.spread);
        self.company = match spread {
            Spread::Uniform => outer,
            _ if is_structured => outer.min(Company::Lanes),
            _ => Company::Unknown,
        };
        self.depth += 1;
        self.blocks(&graph, spread);
        self.depth -= 1;
        self.company = outer;
    }

    fn any_graph(&mut self) -> Graph {
        let last = self.rng.usize(2..8);
        let mut graph: Graph =
            (0..last).map(|block| vec![self.rng.usize(block + 1..=last.min(block + 3))]).collect();
        for block in 1..=last {
            if !graph.iter().flatten().any(|&successor| successor == block) {
                graph[self.rng.usize(..block)].push(block);
            }
        }
        for _ in 0..self.rng.usize(..=last) {
            graph[self.rng.usize(..last)].push(self.rng.usize(1..=last));
        }
        graph.push(Vec::new());
        graph
    }

    fn blocks(&mut self, graph: &Graph, spread: Spread) {
        let mut blocks: Vec<_> = (0..graph.len()).map(|index| self.plan_block(index, spread)).collect();
        let (dominators, outside, laps) = (dominators(graph), self.pool.len(), self.rng.i64(1..5));
        for (index, successors) in graph.iter().enumerate() {
            self.pool.truncate(outside);
            self.pool.extend(dominators[index].iter().flat_map(|&above| blocks[above].offers.clone()));
            let (own, mut counter) = (self.pool.len(), Value::int(I32, 0));
            if index > 0 {
                self.open(&mut blocks[index], spread);
                counter = blocks[index].phis[0].value.clone();
            }
            if successors.is_empty() {
                break;
            }
            // Branches merge only if little lies between them.
            let most = if self.theme.is_none() {
                3
            } else if index == 0 {
                self.pick(&[0, 0, 1])
            } else {
                1
            };
            let count = self.rng.u32(..=most);
            self.statements(count);
            if successors.iter().any(|&successor| successor <= index) {
                counter = self.out.with_number("add", &counter, 1);
            }
            let incoming = self.incoming_values(&blocks, successors, &counter);
            let terminator = self.terminator(&blocks, index, successors, spread, (&counter, laps));
            // What dominates the last block is observed after the graph, which keeps it alive through it.
            if !dominators[graph.len() - 1].contains(&index) {
                self.observe_from(own);
            }
            self.out.effect(terminator);
            for (&successor, values) in successors.iter().zip(incoming) {
                for (phi, value) in blocks[successor].phis.iter_mut().zip(values) {
                    phi.incoming.push(format!("[ {}, %{} ]", value.name, self.block));
                }
            }
            blocks[index].offers = self.pool.split_off(own);
        }
        for Block { phis, position, .. } in &blocks {
            for (line, Phi { value, incoming, .. }) in self.out.lines[*position..].iter_mut().zip(phis) {
                *line = format!("  {} = phi {} {}", value.name, value.ty, incoming.join(", "));
            }
        }
    }

    fn plan_block(&mut self, index: usize, spread: Spread) -> Block {
        let count = if index == 0 { 0 } else { self.rng.usize(1..5) };
        let phi = |position| {
            let ty = match position {
                0 => I32,
                _ if self.one_in(4) => BOOL,
                _ => self.any_type(),
            };
            let spread = if position == 0 { spread.min(Spread::Subtle) } else { self.any_spread() };
            Phi { value: Value { ty, name: self.out.fresh("%v") }, spread, incoming: Vec::new() }
        };
        let phis = (0..count).map(phi).collect();
        Block { label: self.out.fresh("b"), phis, position: 0, offers: Vec::new() }
    }

    pub(super) fn start_block(&mut self, label: &str) {
        self.out.lines.push(format!("{label}:"));
        self.block = label.into();
    }

    /// Leaves room for the phis, whose incoming values are not all known yet.
    fn open(&mut self, block: &mut Block, branches: Spread) {
        self.start_block(&block.label);
        block.position = self.out.lines.len();
        self.out.lines.resize(block.position + block.phis.len(), String::new());
        for phi in &block.phis {
            self.spread = phi.spread.max(branches.min(Spread::Subtle));
            self.offer(phi.value.clone());
        }
    }

    /// For each edge. Two edges to one block must pass the same values.
    fn incoming_values(
        &mut self,
        blocks: &[Block],
        successors: &[usize],
        counter: &Value,
    ) -> Vec<Vec<Value>> {
        let mut all: Vec<Vec<Value>> = Vec::new();
        for successor in successors {
            let earlier =
                successors.iter().position(|other| other == successor).and_then(|edge| all.get(edge));
            all.push(earlier.cloned().unwrap_or_else(|| {
                let others = blocks[*successor].phis[1..].iter();
                let others =
                    others.map(|phi| self.with_spread(phi.spread, |this| this.operand(phi.value.ty)));
                [counter.clone()].into_iter().chain(others).collect()
            }));
        }
        all
    }

    /// Takes the first edge once the counter has reached its limit.
    fn terminator(
        &mut self,
        blocks: &[Block],
        index: usize,
        successors: &[usize],
        spread: Spread,
        (counter, laps): (&Value, i64),
    ) -> String {
        let labels: Vec<_> =
            successors.iter().map(|&block| format!("label %{}", blocks[block].label)).collect();
        let loops = successors.iter().any(|&successor| successor <= index);
        let may_go_on = loops.then(|| self.out.compare("ule", counter, &Value::int(I32, laps)));
        self.spread = spread.min(self.any_spread().max(self.any_spread()));
        match &labels[..] {
            [only] => format!("br {only}"),
            [first, second] if !self.one_in(8) => {
                let mut condition = self.branch_condition(spread);
                if let Some(may_go_on) = may_go_on {
                    condition = if self.one_in(4) {
                        may_go_on
                    } else {
                        self.out.binary("and", &condition, &may_go_on)
                    };
                }
                if self.theme.is_some() && !loops {
                    return format!("br {condition}, {first}, {second}");
                }
                if self.one_in(2) {
                    return format!("br {condition}, {second}, {first}");
                }
                format!("br {}, {first}, {second}", self.out.with_number("xor", &condition, 1))
            }
            _ => {
                let ty = Type::int(self.pick(&[8, 32, 32, 64]));
                let (choice, lowest) =
                    (self.below(ty, labels.len() as u32 + 1), self.pick(&[0, -2, 126, i32::MAX.into()]));
                let choice =
                    may_go_on.map_or(choice.clone(), |it| self.out.select(&it, &choice, &Value::int(ty, 0)));
                let choice = self.out.with_number("add", &choice, lowest);
                let cases = (1..)
                    .zip(&labels[1..])
                    .map(|(case, label)| format!("{}, {label}", Value::int(ty, lowest + case)));
                format!("switch {choice}, {} [ {} ]", labels[0], cases.collect::<Vec<_>>().join(" "))
            }
        }
    }

    /// An `if` whose arm offers nothing to what follows.
    pub(super) fn when(&mut self, condition: &Value, arm: impl FnOnce(&mut Self)) {
        let ([inside, end], outside) = ([0; 2].map(|_| self.out.fresh("b")), self.pool.len());
        self.out.effect(format_args!("br {condition}, label %{inside}, label %{end}"));
        self.start_block(&inside);
        arm(self);
        self.observe_from(outside);
        self.pool.truncate(outside);
        self.out.effect(format_args!("br label %{end}"));
        self.start_block(&end);
    }

    /// Few leave, since they compute nothing that follows.
    fn early_return(&mut self) {
        let [first, second, third] = [0; 3].map(|_| self.condition(BOOL));
        let both = self.out.binary("and", &first, &second);
        let (leaves, [exit, rest]) =
            (self.out.binary("and", &both, &third), [0; 2].map(|_| self.out.fresh("b")));
        self.out.effect(format_args!("br {leaves}, label %{exit}, label %{rest}"));
        self.start_block(&exit);
        let ty = self.any_type();
        let (pool, last_words) = (self.pool.clone(), self.variable(ty));
        self.observe(&last_words);
        let result = self.return_type.map_or("void".into(), |ty| self.operand(ty).to_string());
        self.out.effect(format_args!("ret {result}"));
        self.pool = pool;
        self.start_block(&rest);
    }
}

/// The blocks that strictly dominate each block.
fn dominators(graph: &Graph) -> Vec<BTreeSet<usize>> {
    let reached_without = |removed: usize| {
        let (mut reached, mut pending) = (vec![false; graph.len()], vec![0]);
        while let Some(block) = pending.pop() {
            if block != removed && !std::mem::replace(&mut reached[block], true) {
                pending.extend(&graph[block]);
            }
        }
        reached
    };
    let reached: Vec<_> = (0..graph.len()).map(reached_without).collect();
    (0..graph.len()).map(|block| (0..block).filter(|&above| !reached[above][block]).collect()).collect()
}
