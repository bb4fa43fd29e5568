//! Building the replacement of a rule that has matched.

use smallvec::SmallVec;

use super::matcher::Site;
use super::table::{Run, Setting, Step, TypeSource};
use super::{Firing, Parts, RuleHost, Rules};
use crate::meaning::Scalar;
use crate::{Node, Type, Value};

const MATCHED: &str = "the pattern has matched";

impl<H: RuleHost> Rules<'_, H> {
    /// Builds the replacement of a rule that [`Self::find`] gave for this node, if that is one value.
    #[inline]
    pub fn replace(&self, host: &mut H, node: Node<'_>, rule: usize) -> Value {
        self.run_steps(host, node, rule, |made, results| made[usize::from(results[0])])
    }

    /// As [`Self::replace`], for any number of values.
    pub fn replace_all(&self, host: &mut H, node: Node<'_>, rule: usize) -> Parts {
        self.run_steps(host, node, rule, |made, results| {
            results.iter().map(|&at| made[usize::from(at)]).collect()
        })
    }

    /// `take` gets the values that the steps made, and the places of those that replace the node.
    fn run_steps<T>(
        &self,
        host: &mut H,
        node: Node<'_>,
        rule: usize,
        take: impl FnOnce(&[Value], &[u8]) -> T,
    ) -> T {
        if host.context().is_tracing() {
            self.trace(host, node, rule);
        }
        let (table, rule) = (self.table, &self.table.rules[rule]);
        let mut made: SmallVec<[Value; 32]> = SmallVec::new();
        let mut gathered: SmallVec<[Value; 8]> = SmallVec::new();
        for &step in rule.steps.of(&table.steps) {
            let site = Site { rules: self, host, node };
            let ty = |source| match source {
                TypeSource::Exactly(ty) => ty,
                TypeSource::Matched(path) => site.ty(path).unwrap_or(Type::NONE),
                TypeSource::Made(index) => site.host.ty(made[usize::from(index)]),
                TypeSource::BoolOf(index) => {
                    host.context().with_element(host.ty(made[usize::from(index)]), Type::I1)
                }
                TypeSource::ElementOf(index) => {
                    site.host.context().element_type(site.host.ty(made[usize::from(index)]))
                }
                TypeSource::Replacement(index) => site.host.replacement_type(node, index.into()),
            };
            let mut gather = |run: Run| {
                gathered.clear();
                run.of(&table.operands).iter().for_each(|&index| gathered.push(made[usize::from(index)]));
            };
            // A term that is poison may be any value.
            let number = |term| site.evaluate(rule, term).unwrap_or(Scalar::literal(0));
            let value = match step {
                Step::Matched(path) => {
                    let value = site.value(path).expect(MATCHED);
                    host.translate(value)
                }
                Step::Part(path, index) => site.host.part_of(site.value(path).expect(MATCHED), index.into()),
                Step::Constant(term, source) => {
                    let (value, stated) = (number(term), ty(source));
                    let ty = site.host.constant_type(stated);
                    let value = if ty == stated { value } else { converted(value, ty) };
                    host.constant(if ty == Type::NONE { value } else { Scalar::new(ty, value.bits) })
                }
                Step::Float(bits, source) => {
                    // Where no float belongs, the verifier finds one.
                    let ty = Some(site.host.constant_type(ty(source))).filter(|ty| ty.element().is_float());
                    let value = Scalar::from_f64(ty.unwrap_or(Type::F64), f64::from_bits(bits));
                    host.constant(value)
                }
                Step::Hook { hook, operands } => {
                    gather(operands);
                    (self.hook)(host, hook, &gathered)
                }
                Step::Op { opcode, operands, types, settings } => {
                    gather(operands);
                    // Nearly every op has one result, and needs no list.
                    let (only, several): (_, SmallVec<[Type; 2]>);
                    let types: &[Type] = if let &[source] = types.of(&table.types) {
                        only = [ty(source)];
                        &only
                    } else {
                        several = types.of(&table.types).iter().map(|&source| ty(source)).collect();
                        &several
                    };
                    let field = |&Setting(bits, term): &Setting| {
                        (number(term).bits as u64 & bits.mask()) << bits.shift
                    };
                    let props =
                        settings.of(&table.settings).iter().map(field).fold(0, |all, field| all | field);
                    let new = Node { opcode, operands: &gathered, types, props };
                    if types.len() != 1 {
                        let op = host.op(new);
                        made.extend(host.body().results(op).take(types.len()));
                        continue;
                    }
                    host.value(new)
                }
            };
            made.push(value);
        }
        take(&made, rule.results.of(&table.operands))
    }

    #[cold]
    #[inline(never)]
    fn trace(&self, host: &H, node: Node<'_>, rule: usize) {
        let (name, opcode, loc) = (self.table.name(rule), node.opcode, host.loc());
        host.context().trace(Firing { kind: "rule", name, rule: Some(self.table.line(rule)), opcode, loc });
    }
}

/// The same number in the type that a conversion has made of its own. Integers are signed.
#[cold]
#[inline(never)]
fn converted(value: Scalar, ty: Type) -> Scalar {
    match value.as_f64() {
        Some(number) if ty.element().is_float() => Scalar::from_f64(ty, number),
        Some(_) => value,
        None => Scalar::literal(value.signed()),
    }
}
