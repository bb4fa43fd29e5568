//! Writing the custom form that an op's declaration gives.

use super::{Printer, RegionStyle};
use crate::dialect::{FieldKind, OpDef, Syntax, ValueDef};
use crate::{AttrData, Edge, Op, Value, builtin};

impl<'a> Printer<'a> {
    pub(super) fn declared_form(&mut self, op: Op, def: &OpDef) {
        let mut rest = &def.syntax[..];
        while let [element, after @ ..] = rest {
            rest = after;
            if let Syntax::Optional(count) = *element {
                let (group, after) = rest.split_at(count.into());
                if group.iter().find_map(|element| self.is_present(element, op, def)) == Some(false) {
                    rest = after;
                }
            } else {
                self.element(element, op, def);
            }
        }
    }

    /// `None` for an element that cannot decide whether its group is printed.
    fn is_present(&self, element: &Syntax, op: Op, def: &OpDef) -> Option<bool> {
        let body = self.body;
        Some(match *element {
            Syntax::Operand(index) | Syntax::OperandType(index) => {
                self.operand_part(op, def, index).len() > 0
            }
            Syntax::ResultType(index) | Syntax::Result(index) => self.result_part(op, def, index).len() > 0,
            Syntax::Field(index) | Syntax::Flag(index) => {
                def.fields[usize::from(index)].get(body.props(op)) != 0
            }
            Syntax::Attr(index) | Syntax::Mixed(_, index) => {
                body.attrs(op).has(self.context, &def.attrs[usize::from(index)].name)
            }
            Syntax::Successor(index) => !self.successor_part(op, def, index).is_empty(),
            Syntax::Region(index) if def.region_repeats(index.into()) => {
                body.regions(op).len() > index.into()
            }
            Syntax::Region(index) => !body.blocks(body.regions(op)[usize::from(index)]).is_empty(),
            Syntax::Literal(_) | Syntax::Dictionary | Syntax::Signature | Syntax::Optional(_) => return None,
        })
    }

    #[inline]
    fn element(&mut self, element: &Syntax, op: Op, def: &OpDef) {
        let (context, body) = (self.context, self.body);
        match *element {
            Syntax::Optional(_) | Syntax::Flag(_) | Syntax::Result(_) => {}
            Syntax::Literal(ref text) => self.token(text),
            Syntax::Operand(index) => self.values(self.operand_part(op, def, index)),
            Syntax::OperandType(index) => self.types_of(self.operand_part(op, def, index)),
            Syntax::ResultType(index) => self.types_of(self.result_part(op, def, index)),
            Syntax::Field(index) => match &def.fields[usize::from(index)] {
                field if field.kind != FieldKind::Bool => self.field_value(op, field),
                field if field.get(body.props(op)) != 0 => self.token(&field.name),
                _ => {}
            },
            Syntax::Signature => self.signature(body.operands(op).iter().copied(), op),
            Syntax::Mixed(index, attr) => {
                let numbers = body.attrs(op).ints(context, &def.attrs[usize::from(attr)].name);
                self.mixed_list(numbers.unwrap_or_default(), self.operand_part(op, def, index));
            }
            Syntax::Attr(index) if let Some(element) = def.attrs[usize::from(index)].class.element() => {
                let numbers = body.attrs(op).ints(context, &def.attrs[usize::from(index)].name);
                self.token("[");
                self.separated(numbers.unwrap_or_default(), |it, &bits| it.literal_of(element, bits.into()));
                self.token("]");
            }
            Syntax::Attr(index) => {
                let (name, attrs) = (&*def.attrs[usize::from(index)].name, body.attrs(op));
                if let Some(symbol) = attrs.string(context, name).filter(|_| name == builtin::SYMBOL_NAME) {
                    self.symbol(symbol);
                } else if let Some(&AttrData::Number { ty, bits }) = attrs.data(context, name)
                    && def.attrs[usize::from(index)].class.number_type() == Some(ty)
                {
                    self.literal_of(ty, bits);
                } else if let Some(attr) = attrs.get(context, name) {
                    self.attribute(attr);
                }
            }
            Syntax::Successor(index) => {
                self.separated(self.successor_part(op, def, index).iter().copied(), Self::successor);
            }
            Syntax::Region(index) if def.region_repeats(index.into()) => {
                self.separated(&body.regions(op)[index.into()..], |it, &region| {
                    it.region(region, RegionStyle::WHOLE)
                });
            }
            Syntax::Region(index) => self.region(body.regions(op)[usize::from(index)], RegionStyle::WHOLE),
            Syntax::Dictionary
                if body.is_plain(op)
                    && body.props(op) == 0
                    && def.fields.iter().all(|field| field.has_default) => {}
            Syntax::Dictionary => {
                let keyword = if def.dictionary_needs_keyword() { " attributes" } else { "" };
                self.dictionary(op, keyword, |name| {
                    !def.syntax.iter().any(|element| match *element {
                        Syntax::Field(index) | Syntax::Flag(index) => {
                            def.fields[usize::from(index)].name == name
                        }
                        Syntax::Attr(index) | Syntax::Mixed(_, index) => {
                            def.attrs[usize::from(index)].name == name
                        }
                        _ => false,
                    })
                });
            }
        }
    }

    fn operand_part(&self, op: Op, def: &OpDef, index: u8) -> impl ExactSizeIterator<Item = Value> + use<'a> {
        let all = self.body.operands(op);
        all[def.operand_range(all.len(), self.body.props(op), index.into())].iter().copied()
    }

    fn result_part(&self, op: Op, def: &OpDef, index: u8) -> impl ExactSizeIterator<Item = Value> + use<'a> {
        let body = self.body;
        ValueDef::range(&def.results, body.results(op).len(), index.into()).map(move |at| body.result(op, at))
    }

    fn successor_part(&self, op: Op, def: &OpDef, index: u8) -> &'a [Edge] {
        let rest = &self.body.edges(op)[index.into()..];
        if def.successor_repeats(index.into()) { rest } else { &rest[..1] }
    }
}
