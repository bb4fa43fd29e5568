//! The `builtin` dialect: the module, and the cast that a partial conversion leaves behind.

use std::borrow::Cow;

use crate::dialect::{
    Arity, AttrClass, AttrDef, Dialect, DialectTag, OpDef, Opcode, Traits, TypeClass, TypeConstraint,
    ValueDef,
};
use crate::text::CustomSyntax;

pub const MODULE: Opcode = Opcode::new(DialectTag::BUILTIN, 0);
pub const UNREALIZED_CONVERSION_CAST: Opcode = Opcode::new(DialectTag::BUILTIN, 1);
/// Holds the place of a nested [`Unit`](crate::Unit) among its parent's ops. It never appears in text.
pub const UNIT: Opcode = Opcode::new(DialectTag::BUILTIN, 2);

/// The attribute that names a symbol.
pub const SYMBOL_NAME: &str = "sym_name";
/// The attribute that holds a function's signature.
pub const FUNCTION_TYPE: &str = "function_type";
/// The attribute that holds a dictionary for each argument of a function.
pub const ARGUMENT_ATTRIBUTES: &str = "arg_attrs";
/// The same for each result.
pub const RESULT_ATTRIBUTES: &str = "res_attrs";
pub const SYMBOL_VISIBILITY: &str = "sym_visibility";
/// In a dense array of sizes, offsets or positions: this one is an operand instead.
pub const DYNAMIC: u64 = i64::MIN as u64;

/// `%a, %b : i32, f32 to i64`. The default form, which has no types for the inputs, is read too.
const CAST_SYNTAX: CustomSyntax = CustomSyntax {
    parse: |parser, op| {
        let inputs = parser.operands()?;
        parser.optional_attributes(op)?;
        let loc = parser.loc();
        let types = if parser.eat(":") { parser.types()? } else { Default::default() };
        if !parser.eat("to") {
            op.types = types;
            return inputs
                .iter()
                .try_for_each(|&input| parser.resolve_untyped(input).map(|it| op.operands.push(it)));
        }
        parser.resolve_all(&inputs, &types, loc, &mut op.operands)?;
        op.types = parser.types()?;
        parser.optional_attributes(op)
    },
    print: |printer, op| {
        // With no `to` after them, types would be read as those of the results.
        if printer.body.results(op).len() == 0 {
            printer.values(printer.body.operands(op).iter().copied());
        } else {
            printer.typed_values(printer.body.operands(op));
            printer.token("to");
            printer.types_of(printer.body.results(op));
        }
        printer.optional_attributes(op, &[]);
    },
};

const fn any_values(name: &'static str) -> ValueDef {
    ValueDef { name: Cow::Borrowed(name), ty: TypeConstraint::Class(TypeClass::ANY), arity: Arity::Variadic }
}

fn optional_string(name: &'static str) -> AttrDef {
    AttrDef { name: Cow::Borrowed(name), class: AttrClass::String, optional: true }
}

pub(crate) fn dialect() -> Dialect {
    let module = OpDef {
        traits: Traits::ISOLATED | Traits::SYMBOL_TABLE | Traits::NO_TERMINATOR | Traits::GRAPH_REGION,
        attrs: [SYMBOL_NAME, SYMBOL_VISIBILITY].map(optional_string).to_vec().into(),
        regions: vec!["body".into()].into(),
        ..OpDef::named("module")
    };
    let cast = OpDef {
        traits: Traits::PURE,
        operands: vec![any_values("inputs")].into(),
        results: vec![any_values("outputs")].into(),
        ..OpDef::named("unrealized_conversion_cast")
    };
    let mut dialect = Dialect::new("builtin", vec![module, cast, OpDef::named("<unit>")]);
    dialect.tag = DialectTag::BUILTIN;
    dialect.with_interface(UNREALIZED_CONVERSION_CAST, CAST_SYNTAX)
}
