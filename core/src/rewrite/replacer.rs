//! Building the replacement of a rule that has matched.

use std::borrow::Borrow;

use smallvec::SmallVec;

use super::compiled::{matched, or_zero};
use super::matcher::Site;
use super::table::{Run, Setting, Step, TypeSource};
use super::{Firing, Parts, RuleHost, RuleTable, Rules};
use crate::meaning::Scalar;
use crate::{Node, Opcode, Type, Value};

impl<H: RuleHost> Rules<'_, H> {
    /// Builds the replacement of a rule that [`Self::find`] gave for this node, if that is one value.
    #[inline(always)]
    pub fn replace<'n>(&self, host: &mut H, node: impl Borrow<Node<'n>>, rule: usize) -> Value {
        let node = node.borrow();
        self.announce(host, node.opcode, rule);
        match &self.compiled {
            Some(compiled) => (compiled.replace)(host, node, rule),
            None => {
                self.interpreted().run_steps(host, *node, rule, |made, results| made[usize::from(results[0])])
            }
        }
    }

    /// As [`Self::replace`], for any number of values.
    pub fn replace_all(&self, host: &mut H, node: Node<'_>, rule: usize) -> Parts {
        self.announce(host, node.opcode, rule);
        self.run_steps(host, node, rule, |made, results| {
            results.iter().map(|&at| made[usize::from(at)]).collect()
        })
    }

    /// `take` gets the values that the steps made, and the places of those that replace the node.
    #[inline(never)]
    fn run_steps<T>(
        &self,
        host: &mut H,
        node: Node<'_>,
        rule: usize,
        take: impl FnOnce(&[Value], &[u8]) -> T,
    ) -> T {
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
            let evaluate = |term| or_zero(site.evaluate(rule, term));
            let value = match step {
                Step::Matched(path) => host.translate(matched(host.source(), &node, path)),
                Step::Part(path, index) => host.part_of(matched(host.source(), &node, path), index.into()),
                Step::Constant(term, source) => {
                    let (value, stated) = (evaluate(term), ty(source));
                    number(host, value, stated)
                }
                Step::Float(bits, source) => {
                    let stated = ty(source);
                    float(host, bits, stated)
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
                    let field = |&Setting(bits, term): &Setting| bits.place(evaluate(term));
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

    #[inline]
    fn announce(&self, host: &H, opcode: Opcode, rule: usize) {
        if host.context().is_tracing() {
            trace(self.table, host, opcode, rule);
        }
    }
}

#[cold]
#[inline(never)]
fn trace(table: &RuleTable, host: &impl RuleHost, opcode: Opcode, rule: usize) {
    let (name, loc) = (table.name(rule), host.loc());
    host.context().trace(Firing { kind: "rule", name, rule: Some(table.line(rule)), opcode, loc });
}

/// Builds a [`Step::Constant`].
#[inline(never)]
pub fn number<H: RuleHost>(host: &mut H, value: Scalar, stated: Type) -> Value {
    let ty = host.constant_type(stated);
    let value = if ty == stated { value } else { converted(value, ty) };
    host.constant(if ty == Type::NONE { value } else { Scalar::new(ty, value.bits) })
}

/// Builds a [`Step::Float`].
#[inline(never)]
pub fn float<H: RuleHost>(host: &mut H, bits: u64, stated: Type) -> Value {
    // Where no float belongs, the verifier finds one.
    let ty = Some(host.constant_type(stated)).filter(|ty| ty.element().is_float());
    host.constant(Scalar::from_f64(ty.unwrap_or(Type::F64), f64::from_bits(bits)))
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
