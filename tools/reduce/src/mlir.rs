//! Candidates as MLIR text, in any dialect.

use waveloom_core::dialect::{Arity, OpDef, TypeClass, TypeConstraint, ValueDef};
use waveloom_core::meaning::Scalar;
use waveloom_core::text::{PrintOptions, print};
use waveloom_core::{AttrData, Context, Opcode, Traits, Type, Unit, builtin};

use crate::Language;

pub struct Mlir<'a> {
    pub context: &'a Context,
    pub form: PrintOptions,
}

impl Mlir<'_> {
    /// The forms to print in, the most readable first. A failure may need locations, or the generic form.
    pub fn forms() -> [PrintOptions; 4] {
        [(false, false), (false, true), (true, false), (true, true)]
            .map(|(generic, locations)| PrintOptions { generic, locations, ..PrintOptions::default() })
    }
}

impl Language for Mlir<'_> {
    fn context(&self) -> &Context {
        self.context
    }

    fn text(&self, module: &Unit) -> Option<String> {
        Some(print(self.context, module, self.form))
    }

    fn constant(&self, ty: Type, is_one: bool) -> Option<(Opcode, u64)> {
        let (context, element) = (self.context, self.context.element_type(ty));
        let bits = match element {
            _ if element.is_float() => Scalar::from_f64(element, u8::from(is_one).into()).bits,
            _ if element == Type::INDEX || element.is_int() && element.width() <= u128::BITS => is_one.into(),
            _ => return None,
        };
        let props = match ty {
            _ if Scalar::is_inline(ty) => bits as u64,
            _ if ty == element => context.attr(AttrData::Number { ty, bits }).as_u32().into(),
            _ if context.is_memref(ty) || context.element_count(ty).is_none() => return None,
            _ => context.dense(ty, &[bits]).as_u32().into(),
        };
        Some((context.constant_opcode()?, props))
    }

    /// The first op of the type's own dialect that makes one out of nothing, such as `machine.undef`, or else a cast.
    fn stand_in(&self, ty: Type) -> Option<Opcode> {
        let gives = |def: &OpDef| match &*def.results {
            [ValueDef { ty: constraint, arity: Arity::One, .. }] => match *def.bound(constraint) {
                TypeConstraint::Class(class) => class == TypeClass::ANY,
                TypeConstraint::Exactly(exact) => exact == ty,
                TypeConstraint::Named(ref name) => self.context.type_named(name) == Some(ty),
                _ => false,
            },
            _ => false,
        };
        let is_source = |&opcode: &Opcode| {
            let def = self.context.op_def(opcode);
            let needs_nothing = def.operands.is_empty()
                && def.fields.is_empty()
                && def.attrs.iter().all(|attr| attr.optional);
            def.traits.contains(Traits::PURE) && needs_nothing && gives(def)
        };
        let own = self.context.type_def(ty).and_then(|(dialect, _)| dialect.opcodes().find(is_source));
        own.or(Some(builtin::UNREALIZED_CONVERSION_CAST))
    }
}
