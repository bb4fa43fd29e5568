//! Writing one op: its results and name, the generic form and the default custom form.

use super::fields::Entry;
use super::{Printer, RegionStyle};
use crate::dialect::{FieldKind, OpDef, Segments, ValueDef};
use crate::text::{CustomSyntax, FitsCustomSyntax, ImpliedProperties, UNREGISTERED_PROPERTIES};
use crate::{AttrData, Op, Opcode, Traits, Type, TypeData, builtin};

impl<'a> Printer<'a> {
    pub(super) fn operation(&mut self, op: Op) {
        let (body, opcode) = (self.body, self.body.opcode(op));
        if let Some(unit) = body.unit(op) {
            return self.unit(unit, self.unit_opcode == builtin::MODULE && body.parent_of(op).is_none());
        }
        if body.results(op).len() > 0 {
            self.values(body.results(op));
            self.raw(" =");
        }
        let def = self.context.op_def(opcode);
        if self.options.generic || !self.has_declared_shape(op, def) {
            self.generic_form(op, def);
        } else {
            let is_default = opcode.dialect() == self.unit_opcode.dialect()
                && self.context.traits(self.unit_opcode).contains(Traits::DEFAULT_DIALECT);
            match is_default && body.parent_of(op).is_none() {
                true => self.spaced().text(&def.name),
                false => self.op_name(opcode),
            }
            if !def.syntax.is_empty() {
                self.declared_form(op, def);
            } else if let Some(syntax) = self.context.interface::<CustomSyntax>(opcode) {
                (syntax.print)(self, op);
            } else {
                self.default_form(op);
            }
        }
        self.location(body.loc(op));
    }

    /// Whether a custom form can say all there is to the op. IR that has not been verified is printed too.
    fn has_declared_shape(&self, op: Op, def: &OpDef) -> bool {
        let body = self.body;
        !def.traits.contains(Traits::UNREGISTERED)
            && def.operands_fit(body.operands(op).len(), body.props(op))
            && ValueDef::fits(&def.results, body.results(op).len())
            && def.successors_fit(body.edges(op).len())
            && def.regions_fit(body.regions(op).len())
            && def.attrs.iter().all(|attr| attr.optional || body.attrs(op).has(self.context, &attr.name))
            && (!def.syntax.is_empty()
                || (self.context.interface(body.opcode(op)))
                    .is_none_or(|FitsCustomSyntax(fits)| fits(self.context, body, op)))
    }

    pub(super) fn op_name(&mut self, opcode: Opcode) {
        let context = self.context;
        self.spaced().text(&context.dialect(opcode.dialect()).name);
        self.raw(".");
        self.raw(&context.op_def(opcode).name);
    }

    pub(super) fn quoted_op_name(&mut self, opcode: Opcode) {
        if self.context.traits(opcode).contains(Traits::UNREGISTERED) {
            let name = self.context.op_name(opcode);
            return self.spaced().string(name.as_bytes());
        }
        self.token("\"");
        self.token("");
        self.op_name(opcode);
        self.raw("\"");
    }

    fn generic_form(&mut self, op: Op, def: &'a OpDef) {
        let (body, attrs) = (self.body, self.body.attrs(op));
        self.quoted_op_name(body.opcode(op));
        self.raw("(");
        self.values(body.all_operands(op));
        self.raw(")");
        if !body.edges(op).is_empty() {
            self.raw("[");
            self.separated(body.edges(op), |printer, &edge| printer.label(body.edge_target(edge)));
            self.raw("]");
        }

        let mut properties = self.attribute_entries(attrs, |name| def.is_property(name));
        for field in def.fields.iter() {
            // MLIR writes a set of flags even if it is empty.
            let enums = &self.context.dialect(body.opcode(op).dialect()).enums;
            let is_flags =
                matches!(field.kind, FieldKind::Enum(choice) if enums[usize::from(choice)].is_flags);
            if is_flags && !def.traits.contains(Traits::OPTIONAL_FLAGS)
                || !field.has_default
                || field.get(body.props(op)) != 0
            {
                properties.push((&field.name, Entry::Field(op, field)));
            }
        }
        if let Some(sizes) = def.segments().and_then(|it| it.sizes(body.operands(op).len(), body.props(op))) {
            let bits = sizes.iter().map(|&size| size as u64).collect();
            let sizes = self.context.attr(AttrData::DenseArray { element: Type::I32, bits });
            properties.push((Segments::PROPERTY, Entry::Attr(sizes)));
        }
        if let Some(implied) = self.context.interface::<ImpliedProperties>(body.opcode(op)) {
            let implied = (implied.of)(self.context, body, op);
            properties.extend(self.attribute_entries(&implied, |name| !attrs.has(self.context, name)));
        }
        self.entries(" <{", properties, "}>");
        if let Some(properties) = attrs.get(self.context, UNREGISTERED_PROPERTIES) {
            self.raw(" <");
            self.attribute(properties);
            self.raw(">");
        }
        self.optional_regions(op);
        let others = self.attribute_entries(attrs, |name| !def.is_property(name));
        self.entries(" {", others, "}");
        self.op_signature(op, body.all_operands(op));
    }

    fn optional_regions(&mut self, op: Op) {
        let regions = self.body.regions(op);
        if !regions.is_empty() {
            self.raw(" (");
            self.separated(regions, |printer, &region| printer.region(region, RegionStyle::WHOLE));
            self.raw(")");
        }
    }

    fn op_signature(&mut self, op: Op, operands: impl Iterator<Item = crate::Value>) {
        self.raw(" :");
        self.signature(operands, op);
    }

    fn default_form(&mut self, op: Op) {
        let body = self.body;
        self.values(body.operands(op).iter().copied());
        if !body.edges(op).is_empty() {
            self.raw(" [");
            self.separated(body.edges(op).iter().copied(), Self::successor);
            self.raw("]");
        }
        self.optional_regions(op);
        self.optional_attributes(op, &[]);
        let Some(first) = body.results(op).next() else { return };
        if matches!(self.context.type_data(body.ty(first)), Some(TypeData::Function { .. })) {
            self.op_signature(op, body.operands(op).iter().copied());
        } else {
            self.token(":");
            self.types_of(body.results(op));
        }
    }
}
