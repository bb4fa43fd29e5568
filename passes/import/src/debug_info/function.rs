//! The line and the variable of each statement of a function.
//!
//! LLVM leaves many instructions without a line: phis, and whatever it hoists or merges. Those are the very values that
//! live long, so each borrows the likeliest line, without the column.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use waveloom_core::diagnostic::{Origin, Place, Variable};

use super::Text;
use super::nodes::{Nodes, Reference, line_from};
use super::statements::{Kind, Record, Statements};
use crate::lexer::{Lexer, decimal};

/// The operations of a `DIExpression` that leave a value the variable, or a part of it. The first three are how clang
/// names an address space.
const PLAIN_OPERATIONS: [&str; 7] =
    ["constu", "swap", "xderef", "deref", "stack_value", "LLVM_convert", "LLVM_fragment"];
/// In words. None that is plain comes near it.
const LONGEST_EXPRESSION: usize = 64;

pub struct Function {
    statements: Statements,
    /// For each statement.
    lines: Vec<Option<Line>>,
    names: Vec<Option<Naming>>,
}

#[derive(Clone, Copy)]
struct Line {
    /// A location, a variable or a function.
    node: Reference,
    /// The location that has the inlined calls.
    calls: Option<Reference>,
    is_borrowed: bool,
}

#[derive(Clone)]
struct Naming {
    variable: Reference,
    location: Option<Reference>,
    fragment: Option<Range<u64>>,
    /// The number of inlined calls around the variable.
    depth: usize,
}

/// For each statement, those that define its operands.
type Operands = Vec<SmallVec<[usize; 2]>>;

impl Function {
    pub fn read(text: Text<'_>, nodes: &mut Nodes, extent: Range<usize>) -> Function {
        let statements = Statements::read(Lexer::new(text.source, extent));
        let (all, bytes) = (&statements.all, text.source.text.as_bytes());
        let mut own = |node: Reference| {
            nodes.place(text, node).map(|_| Line { node, calls: Some(node), is_borrowed: false })
        };
        let mut lines: Vec<Option<Line>> = all.iter().map(|statement| own(statement.location?)).collect();
        let mut names = vec![None; all.len()];
        if lines.iter().any(Option::is_some) {
            let defined =
                all.iter().enumerate().filter_map(|(index, it)| Some((&bytes[it.name.clone()?], index)));
            let defined: FxHashMap<&[u8], usize> = defined.collect();
            let definition = |name: &Range<usize>| defined.get(&bytes[name.clone()]).copied();
            let operands: Operands =
                all.iter().map(|it| it.mentions.iter().filter_map(definition).collect()).collect();
            let mut addresses = names.clone();
            for record in &statements.records {
                if let Some(index) = definition(&record.value)
                    && let Some((naming, is_address)) = Naming::of(text, nodes, record)
                {
                    naming.offer_to(if is_address { &mut addresses[index] } else { &mut names[index] });
                }
            }
            name_by_memory(&statements, &operands, addresses, &mut names);
            for (line, naming) in lines.iter_mut().zip(&names).filter(|(line, _)| line.is_none()) {
                let declared = naming.as_ref().filter(|it| nodes.place(text, it.variable).is_some());
                *line = declared.map(|it| Line { node: it.variable, calls: it.location, is_borrowed: false });
            }
            borrow(&statements, &operands, &mut lines, &mut names);
        }
        Function { statements, lines, names }
    }

    /// `None` for an offset past the function.
    pub fn origin<'a>(&self, text: Text<'a>, nodes: &mut Nodes, offset: usize) -> Option<Origin<'a>> {
        let Statements { symbol, all, end, .. } = &self.statements;
        let index = all.partition_point(|it| it.start <= offset).checked_sub(1).filter(|_| offset <= *end)?;
        // A position within a statement is that of an operand, which is not what the statement names.
        let is_named = offset == all[index].start;
        let spelled = |range: &Range<usize>| text.source.text.get(range.clone());
        let Some(line) = self.lines[index] else {
            let mut origin = text.origin_in_ir(offset);
            let name = all[index].name.as_ref().filter(|_| is_named).and_then(spelled);
            origin.place.function = spelled(symbol).map(|symbol| symbol[1..].trim_matches('"'));
            origin.variable = name.map(|name| Variable { name, ..Variable::default() });
            return Some(origin);
        };
        let place = nodes.place(text, line.node)?;
        let variable = self.names[index].as_ref().filter(|_| is_named).and_then(|naming| {
            let (name, declared) = (nodes.name(text, naming.variable)?, nodes.place(text, naming.variable));
            Some(Variable { name, fragment: naming.fragment.clone(), declared })
        });
        Some(Origin {
            place: Place { column: if line.is_borrowed { 0 } else { place.column }, ..place },
            variable,
            calls: line.calls.map(|location| nodes.calls(text, location)).unwrap_or_default(),
            is_in_ir: false,
        })
    }
}

impl Naming {
    /// And whether the value is the variable's address. `None` if the variable is only computed from the value.
    fn of(text: Text<'_>, nodes: &mut Nodes, record: &Record) -> Option<(Naming, bool)> {
        nodes.name(text, record.variable)?;
        let lexer = &mut line_from(text, nodes.resolve(text, record.expression)?);
        (lexer.name(b'!').ok()? == b"DIExpression" && lexer.eat(b'(')).then_some(())?;
        let (mut fragment, mut is_address) = (None, record.is_address);
        let mut words = 0..LONGEST_EXPRESSION;
        while !lexer.eat(b')') {
            let word = words.next().map(|_| lexer.word()).filter(|word| !word.is_empty())?;
            lexer.eat(b',');
            match word.strip_prefix(b"DW_OP_") {
                Some(b"LLVM_fragment") => {
                    let (start, _, size) =
                        (lexer.keyword(decimal)?, lexer.eat(b','), lexer.keyword(decimal)?);
                    fragment = Some(start..start.checked_add(size)?);
                }
                Some(b"deref") => is_address = true,
                Some(other) if !PLAIN_OPERATIONS.iter().any(|plain| plain.as_bytes() == other) => {
                    return None;
                }
                _ => {}
            }
        }
        let depth = record.location.map_or(0, |location| nodes.calls(text, location).len());
        Some((Naming { variable: record.variable, location: record.location, fragment, depth }, is_address))
    }

    /// A value keeps its first name, unless a caller has another for it than a callee.
    fn offer_to(self, slot: &mut Option<Naming>) {
        if slot.as_ref().is_none_or(|known| self.depth < known.depth) {
            *slot = Some(self);
        }
    }
}

/// A variable in memory names its `alloca`, its accesses and what is stored, which is all that is left once it is promoted.
fn name_by_memory(
    statements: &Statements,
    operands: &Operands,
    mut addresses: Vec<Option<Naming>>,
    names: &mut [Option<Naming>],
) {
    for (index, statement) in statements.all.iter().enumerate() {
        if let Some(own) = addresses[index].clone() {
            own.clone().offer_to(&mut names[index]);
            // For a generic address space, the declaration may be of a cast of the `alloca`.
            if let (Kind::Pointer, &[base]) = (statement.kind, &operands[index][..]) {
                own.offer_to(&mut names[base]);
            }
            continue;
        }
        let (address, stored) = match (statement.kind, &operands[index][..]) {
            (Kind::Store, &[value, address]) => (address, Some(value)),
            (Kind::Store | Kind::Load | Kind::Transfer | Kind::Pointer, &[address, ..]) => (address, None),
            _ => continue,
        };
        let Some(variable) = addresses[address].clone() else { continue };
        if statement.kind == Kind::Pointer {
            addresses[index] = Some(variable);
            continue;
        }
        stored.into_iter().chain([index]).for_each(|named| variable.clone().offer_to(&mut names[named]));
    }
}

/// Gives a line to each statement that has none.
fn borrow(
    statements: &Statements,
    operands: &Operands,
    lines: &mut [Option<Line>],
    names: &mut [Option<Naming>],
) {
    let borrowed = |line: Option<Line>| line.map(|line| Line { is_borrowed: true, ..line });
    let (count, kind) = (lines.len(), |index: usize| statements.all[index].kind);
    // A phi is most like its last input, which in a loop is the update. Phis may feed each other in either direction.
    for phi in (0..count).rev().chain(0..count).filter(|&index| kind(index) == Kind::Phi) {
        let inputs = operands[phi].iter().copied().filter(|&input| kind(input) != Kind::Parameter);
        if let (None, Some(input)) = (lines[phi], inputs.filter(|&input| lines[input].is_some()).max()) {
            lines[phi] = borrowed(lines[input]);
            names[phi] = names[phi].take().or_else(|| names[input].clone());
        }
    }
    // What was hoisted came from the expression of its first user.
    let mut from_user = vec![None; count];
    for index in (0..count).rev() {
        if kind(index) != Kind::Parameter {
            lines[index] = lines[index].or(from_user[index]);
        }
        for &operand in operands[index].iter().filter(|_| lines[index].is_some()) {
            from_user[operand] = borrowed(lines[index]);
        }
    }
    let first = lines.iter().flatten().next().copied();
    for index in 0..count {
        let neighbour = match kind(index) {
            Kind::Header | Kind::Parameter => first,
            _ => from_user[index]
                .or_else(|| operands[index].iter().find_map(|&it| lines[it]))
                .or(lines[index - 1]),
        };
        lines[index] = lines[index].or(borrowed(neighbour));
    }
}
