//! Saying why each rule for an op declined it. This walks the whole decision tree, so matching records nothing.

use super::matcher::Site;
use super::table::{Decision, Path, Subject, kind_key};
use super::{RuleHost, Rules};
use crate::dialect::{FieldKind, TypeClass};
use crate::{Node, Opcode, Type};

/// The first check on the way to a rule that the op fails.
#[derive(Clone, Copy)]
struct Miss {
    subject: Subject,
    wanted: u64,
}

/// A rule's nearest miss over the orders of its operands.
struct Declined {
    rule: usize,
    /// How many checks it passed.
    passed: usize,
    /// The keys that the subject might have given. With none, the pattern has matched.
    misses: Vec<Miss>,
}

impl<H: RuleHost> Rules<'_, H> {
    /// A sentence for each rule on the node's opcode, given that none applies.
    #[cold]
    pub fn reasons(&self, host: &H, node: Node<'_>) -> Vec<String> {
        let (site, mut all) = (Site { rules: self, host, node }, Vec::new());
        if let Some(first) = self.table.root(node.opcode) {
            site.explore(first, None, (0, None), &mut all);
        }
        all.sort_by_key(|declined| self.table.rules[declined.rule].line);
        let sentence =
            |it: &Declined| format!("the rule '{}' declined: {}", self.table.name(it.rule), site.reason(it));
        all.iter().map(sentence).collect()
    }
}

impl<H: RuleHost> Site<'_, H> {
    /// Visits the rules from one decision until `end`, which belongs to the switch above.
    fn explore(
        &self,
        mut next: u32,
        end: Option<u32>,
        so_far: (usize, Option<Miss>),
        all: &mut Vec<Declined>,
    ) {
        let (table, (passed, miss)) = (self.rules.table, so_far);
        while Some(next) != end {
            next = match table.decisions[next as usize] {
                Decision::Fail => return,
                Decision::Switch { subject, cases, otherwise } => {
                    for &(wanted, first) in cases.of(&table.cases) {
                        let below = match miss {
                            None if self.key(subject) == Some(wanted) => (passed + 1, None),
                            None => (passed, Some(Miss { subject, wanted })),
                            Some(_) => so_far,
                        };
                        self.explore(first, Some(otherwise), below, all);
                    }
                    otherwise
                }
                Decision::Accept { rule, otherwise } => {
                    let passed = if miss.is_some() { passed } else { usize::MAX };
                    let new = Declined { rule: rule as usize, passed, misses: Vec::from_iter(miss) };
                    let line = |declined: &Declined| table.rules[declined.rule].line;
                    match all.iter_mut().find(|old| line(old) == line(&new)) {
                        None => all.push(new),
                        Some(old) if old.passed < passed => *old = new,
                        Some(old) if old.passed == passed => old.misses.extend(miss.filter(|miss| {
                            old.misses.iter().all(|it| it.subject == miss.subject && it.wanted != miss.wanted)
                        })),
                        Some(_) => {}
                    }
                    otherwise
                }
            }
        }
    }

    fn reason(&self, Declined { rule, misses, .. }: &Declined) -> String {
        let (context, rule) = (self.host.context(), &self.rules.table.rules[*rule]);
        let Some(&Miss { subject, .. }) = misses.first() else {
            return match self.missing_op(rule).filter(|_| self.meets_condition(rule)) {
                Some(opcode) => format!("it needs '{}', which the target lacks", context.op_name(opcode)),
                None => "its condition does not hold".to_owned(),
            };
        };
        let wanted = |word: &dyn Fn(u64) -> String| {
            misses.iter().map(|miss| word(miss.wanted)).collect::<Vec<_>>().join(" or ")
        };
        let has_type = |path, wanted: String| {
            let ty = context.display(self.ty(path).unwrap_or(Type::NONE));
            format!("{} has the type '{ty}', not {wanted}", place(path))
        };
        let counts = |whose: String, what: &str| {
            let count = self.key(subject).unwrap_or_default();
            format!("the number of {what} of {whose} is {count}, not {}", wanted(&|key| key.to_string()))
        };
        match subject {
            Subject::Opcode(path) => {
                let name = |key: u64| format!("'{}'", context.op_name(Opcode::numbered(key as u32)));
                format!("{} does not come from {}", place(path), wanted(&name))
            }
            Subject::Type(path) => {
                has_type(path, wanted(&|key| format!("'{}'", context.display(Type::from_bits(key)))))
            }
            Subject::Class(path, class) => {
                has_type(path, format!("'{}'", TypeClass::from_bits_retain(class as _).words()))
            }
            Subject::Kind(path) => has_type(path, wanted(&|key| self.kind_name(key))),
            Subject::Field(path, bits) => self.field_reason(path, bits.shift, subject, misses[0].wanted),
            Subject::IsConstant(path) => format!("{} is not a constant", place(path)),
            Subject::Integer(path) => {
                format!("{} is not {}", place(path), wanted(&|key| (key as i64).to_string()))
            }
            Subject::Float(path) => {
                format!("{} is not {}", place(path), wanted(&|key| format!("{:?}", f64::from_bits(key))))
            }
            Subject::Same(first, second) => {
                format!("{} is not the same value as {}", place(second), place(first))
            }
            Subject::Operands(path) => counts(op_place(path), "operands"),
            Subject::Results => counts(op_place(Path::ROOT), "results"),
            Subject::Parts(path) => counts(place(path), "parts"),
            Subject::Holds(path, ..) => {
                format!("the type of {} cannot hold the rule's constant", place(path))
            }
        }
    }

    fn kind_name(&self, key: u64) -> String {
        let dialects = self.host.context().dialects().iter();
        let mut all = dialects.flat_map(|dialect| dialect.types.iter().map(move |ty| (dialect, ty)));
        let (dialect, ty) = all.find(|&it| kind_key(it) == key).expect("a rule names only declared types");
        format!("'!{}.{}'", dialect.name, ty.name)
    }

    fn field_reason(&self, path: Path, shift: u8, subject: Subject, wanted: u64) -> String {
        let (context, body) = (self.host.context(), self.body());
        let below = self.value(path).and_then(|value| body.defining_op(value));
        let opcode = below.map_or(self.node.opcode, |op| body.opcode(op));
        let field = context.op_def(opcode).fields.iter().find(|field| field.shift == shift);
        let field = field.expect("a pattern checks an op before its fields");
        let word = |bits: u64| match field.kind {
            FieldKind::Enum(index) => context.dialect(opcode.dialect()).enums[usize::from(index)].words(bits),
            _ => field.number(bits << shift).map_or("none".to_owned(), |number| number.to_string()),
        };
        let actual = word(self.key(subject).unwrap_or_default());
        format!("'{}' of {} is {actual}, not {}", field.name, op_place(path), word(wanted))
    }
}

/// Such as "operand 1 of operand 0".
fn place(Path(digits): Path) -> String {
    let steps = (0..u32::BITS).step_by(4).map(|shift| digits >> shift & 15).take_while(|&digit| digit != 0);
    let steps = steps.map(|digit| format!("operand {}", digit - 1));
    steps.reduce(|above, step| format!("{step} of {above}")).unwrap_or_else(|| "the result".to_owned())
}

fn op_place(path: Path) -> String {
    if path == Path::ROOT { "the op".to_owned() } else { format!("the op that gives {}", place(path)) }
}
