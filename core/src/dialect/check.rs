//! `verify` clauses: conditions on an op's fields and the types of its values, or on a type's parameters.

use super::{OpDef, Table, Text, ValueDef};
use crate::meaning::{Environment, Failure, Scalar, Term, evaluate};
use crate::{Body, Context, Loc, Op, Result, Type, bail};

#[derive(Clone, Debug)]
pub struct Check {
    pub condition: Table<Term>,
    /// What `Term::Input` refers to.
    pub inputs: Table<CheckInput>,
    /// What is wrong if the condition does not hold.
    pub message: Text,
}

/// A zero of a value's type, or a parameter of that type.
#[derive(Clone, Copy, Debug)]
pub struct CheckInput {
    /// Among the declarations of the operands and then of the results. It is neither optional nor variadic.
    pub value: u8,
    pub parameter: Option<u8>,
}

impl Check {
    /// For an op whose values fit its declaration.
    pub fn holds(&self, context: &Context, body: &Body, op: Op) -> bool {
        let checked = Checked { check: self, context, body, op, def: context.op_def(body.opcode(op)) };
        is_true(evaluate(&self.condition, &checked))
    }
}

impl Context {
    /// Fails unless a dialect's type meets its `verify` clauses.
    pub fn verify_type(&self, ty: Type, loc: Loc) -> Result<Type> {
        let fails = |check: &&Check| !is_true(evaluate(&check.condition, &Parameters(self, ty)));
        match self.type_def(ty).and_then(|(_, def)| def.checks.iter().find(fails)) {
            Some(check) => bail!(loc, "'{}' is invalid: {}", self.display(ty), check.message),
            None => Ok(ty),
        }
    }
}

fn is_true(value: Result<Scalar, Failure>) -> bool {
    value.is_ok_and(|value| value.bits != 0)
}

struct Parameters<'a>(&'a Context, Type);

impl Environment for Parameters<'_> {
    fn input(&self, _: u8) -> Option<Scalar> {
        None
    }

    fn field(&self, index: u8) -> Scalar {
        Scalar::literal(self.0.type_parameter(self.1, index.into()).unwrap_or(-1))
    }

    fn result_type(&self) -> Type {
        Type::NONE
    }
}

struct Checked<'a> {
    check: &'a Check,
    context: &'a Context,
    body: &'a Body,
    op: Op,
    def: &'a OpDef,
}

impl Environment for Checked<'_> {
    fn input(&self, index: u8) -> Option<Scalar> {
        let Checked { body, op, def, .. } = *self;
        let CheckInput { value, parameter } = self.check.inputs[usize::from(index)];
        let (operands, index) = (body.operands(op), usize::from(value));
        let ty = body.ty(match index.checked_sub(def.operands.len()) {
            None => operands[def.operand_range(operands.len(), body.props(op), index).start],
            Some(index) => {
                body.result(op, ValueDef::range(&def.results, body.results(op).len(), index).start)
            }
        });
        match parameter {
            Some(parameter) => self.context.type_parameter(ty, parameter.into()).map(Scalar::literal),
            None => Some(Scalar { ty: ty.element(), bits: 0 }),
        }
    }

    fn field(&self, index: u8) -> Scalar {
        Scalar::literal(self.def.fields[usize::from(index)].number(self.body.props(self.op)).unwrap_or(-1))
    }

    fn result_type(&self) -> Type {
        self.body.results(self.op).next().map_or(Type::NONE, |result| self.body.ty(result).element())
    }
}
