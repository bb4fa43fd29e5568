//! Reading MLIR's forms for functions and modules.

use super::types::Types;
use super::{Argument, OperationState, Parser};
use crate::builtin::SYMBOL_VISIBILITY;
use crate::text::{UnitClauses, VISIBILITIES};
use crate::{AttrData, Attributes, Result, bail, builtin};

impl<'a> Parser<'a> {
    /// `@name`, as the op's `sym_name`.
    pub fn symbol_name(&mut self, op: &mut OperationState) -> Result<()> {
        op.attrs.set_string(self.context, builtin::SYMBOL_NAME, self.context.text(self.symbol()?));
        Ok(())
    }

    /// `{..}` if it is there.
    pub fn optional_dictionary(&mut self) -> Result<Attributes> {
        if self.peek() == b'{' { self.dictionary() } else { Ok(Attributes::default()) }
    }

    fn clauses_and_attributes(
        &mut self,
        op: &mut OperationState,
        arguments: &mut Vec<Argument<'a>>,
    ) -> Result<()> {
        if let Some(clauses) = self.context.interface::<UnitClauses>(op.opcode) {
            (clauses.parse)(self, op, arguments)?;
        }
        self.optional_attributes_with_keyword(op)
    }

    /// `@name attributes {..} { body }`, where only the body must be there.
    pub(super) fn module(&mut self, op: &mut OperationState) -> Result<()> {
        if self.peek() == b'@' {
            self.symbol_name(op)?;
        }
        self.clauses_and_attributes(op, &mut Vec::new())?;
        let body = self.region(&[])?;
        self.ensure_block(body);
        op.regions.push(body);
        Ok(())
    }

    /// `private @name(%a: i32 {..}) -> i32 attributes {..} { body }`. A declaration has no body, and needs no names.
    pub(super) fn function(&mut self, op: &mut OperationState) -> Result<()> {
        let context = self.context;
        if let Some(visibility) = VISIBILITIES.into_iter().find(|word| self.eat(word)) {
            op.attrs.set_string(context, SYMBOL_VISIBILITY, visibility);
        }
        self.symbol_name(op)?;

        let (loc, mut arguments, mut inputs, mut attrs) = (self.loc(), Vec::new(), Types::new(), Vec::new());
        self.delimited("(", ")", |parser| {
            if parser.peek() == b'%' {
                let argument: Argument = parser.argument()?;
                arguments.push(argument);
                inputs.push(argument.ty);
            } else {
                inputs.push(parser.ty()?);
            }
            attrs.push(parser.optional_dictionary()?);
            if let (Some(loc), Some(argument)) = (parser.optional_location()?, arguments.last_mut()) {
                argument.name.loc = loc;
            }
            Ok(())
        })?;
        if !arguments.is_empty() && arguments.len() != inputs.len() {
            bail!(loc, "either all of a function's arguments have names, or none");
        }
        let (mut results, mut result_attrs) = (Types::new(), Vec::new());
        if self.eat("->") {
            if self.peek() == b'(' {
                self.delimited("(", ")", |parser| {
                    results.push(parser.ty()?);
                    parser.optional_dictionary().map(|attrs| result_attrs.push(attrs))
                })?;
            } else {
                results.push(self.ty()?);
            }
        }
        op.attrs.set(
            context,
            builtin::FUNCTION_TYPE,
            AttrData::Type(context.function_type(&inputs, &results)),
        );
        for (name, attrs) in
            [(builtin::ARGUMENT_ATTRIBUTES, attrs), (builtin::RESULT_ATTRIBUTES, result_attrs)]
        {
            if attrs.iter().any(|attrs| !attrs.is_empty()) {
                let all = attrs.into_iter().map(|attrs| context.attr(AttrData::Dictionary(attrs))).collect();
                op.attrs.set(context, name, AttrData::Array(all));
            }
        }
        self.clauses_and_attributes(op, &mut arguments)?;

        let body = if self.peek() == b'{' {
            let body = self.region(&arguments)?;
            self.ensure_block(body);
            body
        } else {
            crate::Body::ROOT
        };
        op.regions.push(body);
        Ok(())
    }
}
