//! Removing the attributes that an op may lack, and clearing its flags.

use waveloom_core::dialect::FieldKind;
use waveloom_core::{Attributes, Body, Context, Name, Op, Opcode, Traits, Unit, builtin};

use super::Cut;

enum Target {
    /// With no op, it is the unit's own.
    Attribute(Option<Op>, Name),
    /// These bits of the properties.
    Field(Op, u64),
}

pub fn remove(unit: &mut Unit, cut: &mut Cut<'_>) {
    let (context, body) = (cut.context, &unit.body);
    let own = optional(context, unit.opcode, &unit.attrs).map(|name| Target::Attribute(None, name));
    let of_ops = body.walk(Body::ROOT).flat_map(|op| {
        let attributes = optional(context, body.opcode(op), body.attrs(op));
        let fields = context.op_def(body.opcode(op)).fields.iter().filter(move |field| {
            (field.has_default || field.kind == FieldKind::Bool) && field.get(body.props(op)) != 0
        });
        (attributes.map(move |name| Target::Attribute(Some(op), name)))
            .chain(fields.map(move |field| Target::Field(op, field.mask() << field.shift)))
    });
    for target in cut.choose(own.chain(of_ops)) {
        match target {
            Target::Attribute(op, name) => {
                let attrs = op.map_or(&mut unit.attrs, |op| unit.body.attrs_mut(op));
                attrs.remove(context, context.text(name));
            }
            Target::Field(op, bits) => unit.body.set_props(op, unit.body.props(op) & !bits),
        }
    }
}

fn optional(context: &Context, opcode: Opcode, attrs: &Attributes) -> impl Iterator<Item = Name> {
    let def = context.op_def(opcode);
    attrs.iter().map(|(name, _)| name).filter(move |&name| match context.text(name) {
        builtin::SYMBOL_NAME if def.traits.contains(Traits::SYMBOL) => false,
        name => def.attrs.iter().all(|attr| attr.optional || attr.name != name),
    })
}
