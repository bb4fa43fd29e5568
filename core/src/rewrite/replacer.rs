//! Building the replacement of a rule that has matched.

use smallvec::SmallVec;

use super::matcher::Site;
use super::table::{Run, Setting, Step, TypeSource};
use super::{RuleHost, Rules};
use crate::meaning::Scalar;
use crate::{Node, Type, Value};

const MATCHED: &str = "the pattern has matched";

impl<H: RuleHost> Rules<'_, H> {
    /// Builds the replacement of a rule that [`Self::find`] gave for this node.
    pub fn replace(&self, host: &mut H, node: Node<'_>, rule: usize) -> Value {
        let (table, rule) = (self.table, &self.table.rules[rule]);
        let mut made: SmallVec<[Value; 32]> = SmallVec::new();
        for &step in rule.steps.of(&table.steps) {
            let site = Site { rules: self, host, node };
            let ty = |source| match source {
                TypeSource::Exactly(ty) => ty,
                TypeSource::Matched(path) => site.ty(path).expect(MATCHED),
                TypeSource::Made(index) => site.host.ty(made[usize::from(index)]),
                TypeSource::BoolOf(index) => site.host.ty(made[usize::from(index)]).with_element(Type::I1),
            };
            let values = |run: Run| -> SmallVec<[Value; 4]> {
                run.of(&table.operands).iter().map(|&index| made[usize::from(index)]).collect()
            };
            // A term that is poison may be any value.
            let number = |term| site.evaluate(rule, term).unwrap_or(Scalar::literal(0));
            let value = match step {
                Step::Matched(path) => {
                    let value = site.value(path).expect(MATCHED);
                    host.translate(value)
                }
                Step::Constant(term, source) => {
                    let (value, ty) = (number(term), ty(source));
                    host.constant(if ty == Type::NONE { value } else { Scalar::new(ty, value.bits) })
                }
                Step::Float(bits, source) => {
                    let value = Scalar::from_f64(ty(source), f64::from_bits(bits));
                    host.constant(value)
                }
                Step::Hook { hook, operands } => {
                    let operands = values(operands);
                    (self.hook)(host, hook, &operands)
                }
                Step::Op { opcode, operands, types, settings } => {
                    let operands = values(operands);
                    let types: SmallVec<[Type; 2]> =
                        types.of(&table.types).iter().map(|&source| ty(source)).collect();
                    let field = |&Setting(bits, term): &Setting| {
                        (number(term).bits as u64 & bits.mask()) << bits.shift
                    };
                    let props =
                        settings.of(&table.settings).iter().map(field).fold(0, |all, field| all | field);
                    let new = Node { opcode, operands: &operands, types: &types, props };
                    if types.len() > 1 {
                        let op = host.op(new);
                        made.extend(host.body().results(op).take(types.len()));
                        continue;
                    }
                    host.value(new)
                }
            };
            made.push(value);
        }
        made[usize::from(rule.result)]
    }
}
