//! Walking a rule table's decision tree, and evaluating terms on what a pattern matched.

use super::table::{Capture, Decision, Path, RuleDef, Run, Step, Subject};
use super::{RuleHost, RuleTable, Rules, constant_of};
use crate::dialect::FieldDef;
use crate::meaning::{Environment, Scalar, evaluate};
use crate::{Body, Node, Type, Value};

impl<H: RuleHost> Rules<'_, H> {
    /// The index of the first rule that applies to a node. It changes nothing.
    pub fn find(&self, host: &H, node: Node<'_>) -> Option<usize> {
        let table = self.table;
        let mut slot = RuleTable::slot(node.opcode, table.roots.len());
        let mut next = loop {
            match table.roots[slot]? {
                (opcode, first) if opcode == node.opcode => break first,
                _ => slot = (slot + 1) & (table.roots.len() - 1),
            }
        };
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
                    let holds =
                        |condition| site.evaluate(definition, condition).is_some_and(|value| value.bits != 0);
                    let is_missing =
                        |step: &Step| matches!(*step, Step::Op { opcode, .. } if !host.can_build(opcode));
                    if (definition.condition.0 == definition.condition.1 || holds(definition.condition))
                        && !definition.steps.of(&table.steps).iter().any(is_missing)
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
    fn body(&self) -> &Body {
        self.host.source()
    }

    /// The value at a place below the root.
    #[inline]
    pub fn value(&self, Path(mut digits): Path) -> Option<Value> {
        let mut operands = self.node.operands;
        loop {
            let value = *operands.get((digits & 15).wrapping_sub(1) as usize)?;
            digits >>= 4;
            if digits == 0 {
                return Some(value);
            }
            operands = self.body().operands(self.body().defining_op(value)?);
        }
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
        let body = self.body();
        Some(if path == Path::ROOT {
            self.node.props
        } else {
            body.props(body.defining_op(self.value(path)?)?)
        })
    }

    #[inline]
    fn constant(&self, path: Path) -> Option<Scalar> {
        constant_of(self.host.context(), self.body(), self.value(path)?)
    }

    #[inline]
    fn key(&self, subject: Subject) -> Option<u64> {
        match subject {
            Subject::Opcode(path) => {
                Some(self.body().opcode(self.body().defining_op(self.value(path)?)?).number().into())
            }
            Subject::Type(path) => self.ty(path).map(Type::to_bits),
            Subject::Field(path, bits) => Some(self.props(path)? >> bits.shift & bits.mask()),
            Subject::IsConstant(path) => self.constant(path).map(|_| 1),
            Subject::Integer(path) => {
                self.constant(path).filter(|c| !c.ty.is_float()).map(|c| c.signed() as u64)
            }
            Subject::Float(path) => self.constant(path)?.as_f64().map(f64::to_bits),
            Subject::Same(first, second) => Some((self.value(first)? == self.value(second)?).into()),
        }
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
            Capture::Type(path) => Some(Scalar { ty: site.ty(path)?.element(), bits: 0 }),
            Capture::Field(path, bits, kind) => {
                let (shift, width) = (bits.shift, bits.width);
                let field = FieldDef { name: "".into(), kind, shift, width, has_default: false };
                field.number(site.props(path)?).map(Scalar::literal)
            }
            Capture::Query(query, paths) => {
                let values: smallvec::SmallVec<[Value; 2]> =
                    paths.iter().filter_map(|&path| site.value(path?)).collect();
                Some((site.rules.query)(site.host, query, &values))
            }
        }
    }

    fn field(&self, _: u8) -> Scalar {
        unreachable!("rules capture fields as inputs")
    }

    fn result_type(&self) -> Type {
        self.site.node.types[0].element()
    }
}
