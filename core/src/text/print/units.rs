//! Writing modules, functions and other isolated ops.

use super::{Names, Printer, RegionStyle};
use crate::builtin::SYMBOL_VISIBILITY;
use crate::text::{UnitClauses, VISIBILITIES};
use crate::{AttrData, Attributes, Body, Traits, Type, Unit, builtin};

/// The parts of a function's heading.
struct Heading<'a> {
    name: &'a str,
    inputs: &'a [Type],
    results: &'a [Type],
    /// Empty, or one for each input.
    argument_attrs: Vec<&'a Attributes>,
    result_attrs: Vec<&'a Attributes>,
}

impl<'a> Printer<'a> {
    /// MLIR takes `module` for `builtin.module` only directly in a module or a file.
    pub(super) fn unit(&mut self, unit: &'a Unit, is_in_module: bool) {
        let names = Names::of(&unit.body, &self.names);
        let outer =
            (std::mem::replace(&mut self.body, &unit.body), std::mem::replace(&mut self.names, names));
        let traits = self.context.traits(unit.opcode);
        let outer_opcode = std::mem::replace(&mut self.unit_opcode, unit.opcode);
        let is_function = traits.contains(Traits::FUNCTION);
        let has_bare_entry = unit.body.entry().is_some_and(|entry| unit.body.args(entry).is_empty());
        if self.options.generic {
            self.generic_unit(unit);
        } else if is_function && let Some(heading) = self.heading(unit) {
            self.function(unit, &heading);
        } else if !is_function && has_bare_entry {
            self.module(unit, is_in_module);
        } else {
            self.generic_unit(unit);
        }
        self.location(unit.loc);
        ((self.body, self.names), self.unit_opcode) = (outer, outer_opcode);
    }

    fn generic_unit(&mut self, unit: &Unit) {
        let def = self.context.op_def(unit.opcode);
        self.quoted_op_name(unit.opcode);
        self.raw("()");
        self.entries(" <{", self.attribute_entries(&unit.attrs, |name| def.is_property(name)), "}>");
        self.raw(" (");
        self.region(Body::ROOT, RegionStyle::WHOLE);
        self.raw(")");
        self.entries(" {", self.attribute_entries(&unit.attrs, |name| !def.is_property(name)), "}");
        self.raw(" : () -> ()");
    }

    fn module(&mut self, unit: &Unit, is_in_module: bool) {
        if unit.opcode == builtin::MODULE && is_in_module {
            self.token("module");
        } else {
            self.op_name(unit.opcode);
        }
        let name = unit.attrs.string(self.context, builtin::SYMBOL_NAME);
        name.into_iter().for_each(|name| self.symbol(name));
        self.attributes_and_body(unit, name.map(|_| builtin::SYMBOL_NAME).as_slice());
    }

    /// `None` if the function is too broken for its custom form.
    fn heading(&self, unit: &Unit) -> Option<Heading<'a>> {
        let (context, body) = (self.context, &unit.body);
        let (inputs, results) = unit.attrs.signature(context)?;
        let count = if context.traits(unit.opcode).contains(Traits::EXTRA_ARGUMENTS) {
            inputs.len()
        } else {
            usize::MAX
        };
        let types = |entry| body.args(entry).iter().take(count).map(|&argument| body.ty(argument));
        if body.entry().is_some_and(|entry| !types(entry).eq(inputs.iter().copied())) {
            return None;
        }
        let dictionary = |&attr| match context.attr_data(attr) {
            AttrData::Dictionary(attrs) => Some(attrs),
            _ => None,
        };
        let dictionaries = |name, count| match unit.attrs.data(context, name) {
            None => Some(Vec::new()),
            Some(AttrData::Array(all)) if all.len() == count => all.iter().map(dictionary).collect(),
            Some(_) => None,
        };
        Some(Heading {
            name: unit.attrs.string(context, builtin::SYMBOL_NAME)?,
            inputs,
            results,
            argument_attrs: dictionaries(builtin::ARGUMENT_ATTRIBUTES, inputs.len())?,
            result_attrs: dictionaries(builtin::RESULT_ATTRIBUTES, results.len())?,
        })
    }

    fn function(&mut self, unit: &Unit, heading: &Heading<'_>) {
        self.op_name(unit.opcode);
        let mut elided = vec![
            builtin::SYMBOL_NAME,
            builtin::FUNCTION_TYPE,
            builtin::ARGUMENT_ATTRIBUTES,
            builtin::RESULT_ATTRIBUTES,
        ];
        let has_clauses = self.context.interface::<UnitClauses>(unit.opcode).is_some();
        let visibility = unit.attrs.string(self.context, SYMBOL_VISIBILITY);
        if let Some(visibility) = visibility.filter(|word| VISIBILITIES.contains(word) && !has_clauses) {
            self.token(visibility);
            elided.push(SYMBOL_VISIBILITY);
        }
        self.symbol(heading.name);
        self.raw("(");
        self.separated(0..heading.inputs.len(), |printer, index| {
            let attrs = heading.argument_attrs.get(index).copied().unwrap_or(Attributes::EMPTY);
            match unit.body.entry() {
                Some(entry) => printer.argument_with(unit.body.args(entry)[index], attrs),
                None => printer.attributed_type(heading.inputs[index], attrs),
            }
        });
        self.raw(")");
        if heading.result_attrs.iter().any(|attrs| !attrs.is_empty()) {
            self.raw(" -> (");
            self.separated(heading.results.iter().zip(&heading.result_attrs), |printer, (&ty, attrs)| {
                printer.attributed_type(ty, attrs);
            });
            self.raw(")");
        } else if !heading.results.is_empty() {
            self.token("->");
            self.result_types(heading.results);
        }
        self.attributes_and_body(unit, &elided);
    }

    fn attributes_and_body(&mut self, unit: &Unit, elided: &[&str]) {
        let clauses = self.context.interface::<UnitClauses>(unit.opcode);
        let said = clauses.map_or(&[][..], |clauses| (clauses.print)(self, unit));
        self.entries(
            " attributes {",
            self.attribute_entries(&unit.attrs, |name| !elided.contains(&name) && !said.contains(&name)),
            "}",
        );
        if unit.body.entry().is_some() {
            self.region(Body::ROOT, RegionStyle { entry_arguments: false, terminator: true });
        }
    }
}
