//! Looking up the symbols of a module by name.

use rustc_hash::FxHashMap;

use crate::{Attributes, Body, Context, Diagnostic, Loc, Name, Op, Opcode, Result, Traits, Unit, builtin};

/// The outside of a symbol: what a pass on another function may read while this one is being changed.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: Name,
    /// Its place in the module's body.
    pub op: Op,
    pub opcode: Opcode,
    pub loc: Loc,
    pub props: u64,
    pub attrs: Attributes,
    /// Its own symbols, if it is a symbol table.
    pub inner: Option<Box<SymbolTable>>,
}

/// The symbols directly inside one unit, as they were when the table was built.
#[derive(Clone, Debug, Default)]
pub struct SymbolTable {
    symbols: Vec<Symbol>,
    by_name: FxHashMap<Name, u32>,
    has_unregistered: bool,
}

impl Body {
    /// The symbol that an op defines, or the unit whose place it holds.
    pub fn symbol_name(&self, context: &Context, op: Op) -> Option<Name> {
        let attrs = self.unit(op).map_or(self.attrs(op), |unit| &unit.attrs);
        attrs.string(context, builtin::SYMBOL_NAME).map(|name| context.name(name))
    }
}

impl SymbolTable {
    /// Fails if a name is defined twice.
    pub fn of(context: &Context, module: &Unit) -> Result<SymbolTable> {
        let mut table = SymbolTable::default();
        let body = &module.body;
        table.symbols.reserve(body.op_count());
        table.by_name.reserve(body.op_count());
        for op in body.ops_in(Body::ROOT) {
            let (opcode, props, attrs) = match body.unit(op) {
                Some(unit) => (unit.opcode, 0, &unit.attrs),
                None => (body.opcode(op), body.props(op), body.attrs(op)),
            };
            table.has_unregistered |= context.traits(opcode).contains(Traits::UNREGISTERED);
            let Some(text) = attrs.string(context, builtin::SYMBOL_NAME) else { continue };
            let (name, loc) = (context.name(text), body.loc(op));
            if let Some(first) = table.by_name.insert(name, table.symbols.len() as u32) {
                return Err(Diagnostic::error(loc, format!("redefinition of symbol '@{text}'"))
                    .with_note(table.symbols[first as usize].loc, "it is first defined here"));
            }
            let nested = body.unit(op).filter(|_| context.traits(opcode).contains(Traits::SYMBOL_TABLE));
            let inner = nested.map(|nested| SymbolTable::of(context, nested).map(Box::new)).transpose()?;
            table.symbols.push(Symbol { name, op, opcode, loc, props, attrs: attrs.clone(), inner });
        }
        Ok(table)
    }

    /// For what stands in an unregistered op, which may be a symbol table.
    pub fn unknown() -> SymbolTable {
        SymbolTable { has_unregistered: true, ..SymbolTable::default() }
    }

    /// Whether a name that is not here is surely undefined. An unregistered op may define one among its properties.
    pub fn is_known(&self) -> bool {
        !self.has_unregistered
    }

    pub fn get(&self, name: Name) -> Option<&Symbol> {
        self.by_name.get(&name).map(|&at| &self.symbols[at as usize])
    }

    /// In the module's order.
    pub fn iter(&self) -> impl Iterator<Item = &Symbol> {
        self.symbols.iter()
    }
}
