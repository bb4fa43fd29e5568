//! Patterns, read back from the decision tree that the rewriter walks.

use waveloom_core::rewrite::RuleTable;
use waveloom_core::rewrite::table::{Decision, Path, Subject};
use waveloom_core::{Context, Opcode};

/// One way for a rule to match: for one order of operands, and one of the types that it lists.
pub struct Row {
    pub opcode: Opcode,
    /// Its index among the table's rules.
    pub rule: usize,
    pub checks: Vec<(Subject, u64)>,
}

/// For each opcode, in the order that they are tried.
pub fn rows(table: &RuleTable) -> Vec<Row> {
    fn walk(table: &RuleTable, mut next: u32, end: Option<u32>, so_far: &mut Row, rows: &mut Vec<Row>) {
        while Some(next) != end {
            next = match table.decisions[next as usize] {
                Decision::Fail => return,
                Decision::Switch { subject, cases, otherwise } => {
                    for &(key, first) in cases.of(&table.cases) {
                        so_far.checks.push((subject, key));
                        walk(table, first, Some(otherwise), so_far, rows);
                        so_far.checks.pop();
                    }
                    otherwise
                }
                Decision::Accept { rule, otherwise } => {
                    rows.push(Row {
                        opcode: so_far.opcode,
                        rule: rule as usize,
                        checks: so_far.checks.clone(),
                    });
                    otherwise
                }
            }
        }
    }
    let mut rows = Vec::new();
    for &(opcode, first) in table.roots.iter().flatten() {
        walk(table, first, None, &mut Row { opcode, rule: 0, checks: Vec::new() }, &mut rows);
    }
    rows
}

/// A value that a pattern matches, or its root.
#[derive(Clone, Default)]
pub struct Place {
    pub opcode: Option<Opcode>,
    pub operands: Vec<usize>,
    /// Those about this place alone.
    pub checks: Vec<(Subject, u64)>,
}

impl Place {
    pub fn is_constant(&self) -> bool {
        self.checks
            .iter()
            .any(|check| matches!(check.0, Subject::IsConstant(_) | Subject::Integer(_) | Subject::Float(_)))
    }
}

/// The least IR that a row matches. The root is the first place.
pub struct Shape {
    pub places: Vec<Place>,
    /// The places that are in use, each after its operands.
    pub order: Vec<usize>,
    pub results: usize,
}

pub const ROOT: usize = 0;

impl Shape {
    /// `None` if no IR can match, as when a value must be its own operand.
    pub fn of(context: &Context, row: &Row) -> Option<Shape> {
        let results =
            row.checks.iter().find(|check| check.0 == Subject::Results).map(|check| check.1 as usize);
        let results = results.unwrap_or(context.op_def(row.opcode).results.len());
        let mut shape = Shape { places: vec![Place::default()], order: Vec::new(), results };
        let inner = row.checks.iter().filter_map(|check| match *check {
            (Subject::Opcode(path), key) => Some((path, Opcode::numbered(key as u32))),
            _ => None,
        });
        let mut ops: Vec<(Path, Opcode)> = inner.chain([(Path::ROOT, row.opcode)]).collect();
        // A longer path is a greater number.
        ops.sort_by_key(|op| op.0.0);
        for (path, opcode) in ops {
            let stated = row.checks.iter().find(|check| check.0 == Subject::Operands(path));
            let count = stated.map_or(context.op_def(opcode).operands.len(), |check| check.1 as usize);
            let (at, first) = (shape.at(path)?, shape.places.len());
            shape.places.resize(first + count, Place::default());
            shape.places[at] = Place {
                opcode: Some(opcode),
                operands: (first..first + count).collect(),
                checks: Vec::new(),
            };
        }
        let mut pairs = Vec::new();
        for &(subject, key) in &row.checks {
            match (subject, path_of(subject)) {
                (Subject::Same(first, second), _) => pairs.push((shape.at(first)?, shape.at(second)?)),
                (_, path) => {
                    let at = shape.at(path)?;
                    shape.places[at].checks.push((subject, key));
                }
            }
        }
        shape.merge(pairs)?;
        shape.sort(ROOT, &mut Vec::new())?;
        Some(shape)
    }

    /// Makes each pair of places one.
    fn merge(&mut self, mut pairs: Vec<(usize, usize)>) -> Option<()> {
        while let Some((kept, gone)) = pairs.pop() {
            if kept == gone {
                continue;
            }
            let (Place { opcode, operands, checks }, place) =
                (std::mem::take(&mut self.places[gone]), &mut self.places[kept]);
            place.checks.extend(checks);
            match (place.opcode, opcode) {
                (_, None) => {}
                (None, _) => (place.opcode, place.operands) = (opcode, operands),
                _ if place.opcode != opcode || place.operands.len() != operands.len() => return None,
                _ => pairs.extend(place.operands.iter().copied().zip(operands)),
            }
            let uses = self.places.iter_mut().flat_map(|place| &mut place.operands);
            let uses = uses.chain(pairs.iter_mut().flat_map(|pair| [&mut pair.0, &mut pair.1]));
            uses.filter(|at| **at == gone).for_each(|at| *at = kept);
        }
        Some(())
    }

    fn sort(&mut self, at: usize, users: &mut Vec<usize>) -> Option<()> {
        if users.contains(&at) {
            return None;
        }
        if !self.order.contains(&at) {
            users.push(at);
            self.places[at].operands.clone().into_iter().try_for_each(|operand| self.sort(operand, users))?;
            self.order.extend(users.pop());
        }
        Some(())
    }

    /// `None` if the path goes below a value of which nothing is known.
    pub fn at(&self, Path(mut digits): Path) -> Option<usize> {
        let mut at = ROOT;
        while digits != 0 {
            at = *self.places[at].operands.get((digits & 15) as usize - 1)?;
            digits >>= 4;
        }
        Some(at)
    }

    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> + '_ {
        self.order.iter().filter_map(|&at| self.places[at].opcode)
    }
}

pub fn path_of(subject: Subject) -> Path {
    use Subject::*;
    match subject {
        Opcode(path)
        | Type(path)
        | Field(path, _)
        | IsConstant(path)
        | Integer(path)
        | Float(path)
        | Same(path, _)
        | Class(path, _)
        | Kind(path)
        | Operands(path)
        | Parts(path)
        | Holds(path, ..) => path,
        Results => Path::ROOT,
    }
}
