//! Walking a rule table's decision tree, and evaluating terms on what a pattern matched.

use std::borrow::Borrow;

use super::compiled::{self, Seen};
use super::table::{Capture, Decision, Path, RuleDef, Run, Step, Subject, holds, kind_key};
use super::{RuleHost, Rules, constant_of, ration};
use crate::dialect::TypeClass;
use crate::meaning::{Environment, Scalar, evaluate};
use crate::{Body, Node, Opcode, Type, Value};

impl<H: RuleHost> Rules<'_, H> {
    /// The index of the first rule that applies to a node. It changes nothing.
    #[inline(always)]
    pub fn find<'n>(&self, host: &H, node: impl Borrow<Node<'n>>) -> Option<usize> {
        let node = node.borrow();
        match &self.compiled {
            Some(compiled) if !ration::is_rationed() => {
                let rule = (compiled.find)(host, node);
                debug_assert_eq!(rule, self.walk_table(host, node), "the code and the table disagree");
                rule
            }
            _ => self.interpreted().walk_table(host, node),
        }
    }

    /// A copy for the interpreter. Lending it `self` would make compiled rules store that on every call.
    #[inline]
    pub(super) fn interpreted(&self) -> Self {
        Rules { compiled: None, ..*self }
    }

    /// For compiled rules: the key of a subject that they leave to the interpreter.
    #[inline(never)]
    pub fn key(&self, host: &H, node: &Node<'_>, subject: Subject) -> Option<u64> {
        Site { rules: self, host, node: *node }.key(subject)
    }

    /// For compiled rules: the value of a term that they leave to the interpreter.
    #[inline(never)]
    pub fn term(&self, host: &H, node: &Node<'_>, rule: usize, term: Run) -> Option<Scalar> {
        Site { rules: self, host, node: *node }.evaluate(&self.table.rules[rule], term)
    }

    #[inline(never)]
    fn walk_table(&self, host: &H, &node: &Node<'_>) -> Option<usize> {
        let table = self.table;
        let mut next = table.root(node.opcode)?;
        let site = Site { rules: self, host, node };
        loop {
            next = match table.decisions[next as usize] {
                Decision::Fail => return None,
                Decision::Switch { subject, cases, otherwise } => {
                    let case = site
                        .key(subject)
                        .and_then(|key| cases.of(&table.cases).iter().find(|case| case.0 == key));
                    case.map_or(otherwise, |case| case.1)
                }
                Decision::Accept { rule, otherwise } => {
                    let definition = &table.rules[rule as usize];
                    if site.meets_condition(definition)
                        && site.missing_op(definition).is_none()
                        && !ration::withholds(|| table.name(rule as usize))
                    {
                        return Some(rule as usize);
                    }
                    otherwise
                }
            }
        }
    }
}

/// A node that is being matched, with the body that its operands are in.
pub(super) struct Site<'a, H> {
    pub rules: &'a Rules<'a, H>,
    pub host: &'a H,
    pub node: Node<'a>,
}

impl<H: RuleHost> Site<'_, H> {
    #[inline]
    pub fn body(&self) -> &Body {
        self.host.source()
    }

    /// The value at a place below the root.
    #[inline(always)]
    pub fn value(&self, path: Path) -> Option<Value> {
        compiled::value_at(self.body(), &self.node, path)
    }

    #[inline]
    pub fn ty(&self, path: Path) -> Option<Type> {
        if path == Path::ROOT {
            self.node.types.first().copied()
        } else {
            Some(self.body().ty(self.value(path)?))
        }
    }

    #[inline]
    fn props(&self, path: Path) -> Option<u64> {
        if path == Path::ROOT {
            Some(self.node.props)
        } else {
            compiled::props(self.body(), self.value(path)?)
        }
    }

    #[inline]
    fn constant(&self, path: Path) -> Option<Scalar> {
        constant_of(self.host.context(), self.body(), self.value(path)?)
    }

    #[inline(always)]
    pub fn key(&self, subject: Subject) -> Option<u64> {
        let constant = |value| Seen::of(self.body(), value).constant(self.host.context());
        match subject {
            Subject::Opcode(path) => compiled::opcode(self.body(), self.value(path)?),
            Subject::Type(path) => self.ty(path).map(Type::to_bits),
            Subject::Field(path, bits) => Some(bits.get(self.props(path)?)),
            Subject::IsConstant(path) => constant(self.value(path)?).any(),
            Subject::Integer(path) => constant(self.value(path)?).integer(),
            Subject::Float(path) => self.constant(path)?.as_f64().map(f64::to_bits),
            Subject::Same(first, second) => Some((self.value(first)? == self.value(second)?).into()),
            _ => self.rare_key(subject),
        }
    }

    /// Apart, so that the loop over decisions stays small.
    #[inline(never)]
    fn rare_key(&self, subject: Subject) -> Option<u64> {
        let (context, body) = (self.host.context(), self.body());
        Some(match subject {
            Subject::Class(path, class) => {
                TypeClass::from_bits_retain(class as _).admits(context, self.ty(path)?).into()
            }
            Subject::Kind(path) => kind_key(context.type_def(self.ty(path)?)?),
            Subject::Operands(Path::ROOT) => self.node.operands.len() as u64,
            Subject::Operands(path) => body.operands(body.defining_op(self.value(path)?)?).len() as u64,
            Subject::Results => self.node.types.len() as u64,
            Subject::Parts(path) => self.host.part_count(self.value(path)?) as u64,
            Subject::Holds(path, bits, as_whole) => holds(context, self.ty(path)?, bits, as_whole).into(),
            _ => return None,
        })
    }

    #[inline]
    pub fn meets_condition(&self, rule: &RuleDef) -> bool {
        rule.condition.0 == rule.condition.1
            || self.evaluate(rule, rule.condition).is_some_and(|value| value.bits != 0)
    }

    /// An op of the rule's replacement that the host cannot build.
    #[inline]
    pub fn missing_op(&self, rule: &RuleDef) -> Option<Opcode> {
        rule.steps.of(&self.rules.table.steps).iter().find_map(|step| match *step {
            Step::Op { opcode, .. } if !self.host.can_build(opcode) => Some(opcode),
            _ => None,
        })
    }

    /// The value of one of a rule's terms; `None` if it is poison or undefined.
    pub fn evaluate(&self, rule: &RuleDef, term: Run) -> Option<Scalar> {
        let table = self.rules.table;
        evaluate(term.of(&table.terms), &Captured { site: self, captures: rule.captures.of(&table.captures) })
            .ok()
    }
}

struct Captured<'a, H> {
    site: &'a Site<'a, H>,
    captures: &'a [Capture],
}

impl<H: RuleHost> Environment for Captured<'_, H> {
    fn input(&self, index: u8) -> Option<Scalar> {
        let site = self.site;
        match self.captures[usize::from(index)] {
            Capture::Constant(path) => site.constant(path),
            Capture::Type(path) => Some(compiled::zero(site.host.context(), site.ty(path)?)),
            Capture::Field(path, bits, kind) => compiled::field(site.props(path)?, bits, kind),
            Capture::Parameter(path, index) => {
                site.host.context().type_parameter(site.ty(path)?, index.into()).map(Scalar::literal)
            }
            Capture::Query(query, paths) => {
                let ask = |values: &[Value]| (site.rules.query)(site.host, query, values);
                Some(match paths.map(|path| site.value(path?)) {
                    [Some(first), Some(second)] => ask(&[first, second]),
                    [first, _] => ask(first.as_slice()),
                })
            }
        }
    }

    fn field(&self, _: u8) -> Scalar {
        unreachable!("rules capture fields as inputs")
    }

    fn result_type(&self) -> Type {
        self.site.node.types.first().map_or(Type::NONE, |&ty| self.site.host.context().element_type(ty))
    }
}
