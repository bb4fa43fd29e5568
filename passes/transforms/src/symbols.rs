//! `symbol-dce`, and the search for the symbols that are needed, which `inline` shares.
//!
//! Ensures that each private symbol is named by something that is needed. Those that only name each other go.

use rustc_hash::FxHashSet;
use waveloom_core::dialect::FieldKind;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{
    Attr, AttrData, Attributes, Body, Context, Name, Op, Result, Symbol, SymbolTable, Traits, Unit, builtin,
};

pub const SYMBOL_DCE: PassDef = PassDef {
    name: "symbol-dce",
    summary: "Removes the private symbols that nothing needs",
    anchor: None,
    options: &[],
    create: |_| Box::new(run),
};

fn run(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    // Another module may name the `nested` symbols of one that is itself a symbol.
    let is_outermost = pass.symbols.iter().next().is_none();
    let removed = remove_unneeded(pass.context, unit, is_outermost, &FxHashSet::default())?;
    pass.count("num-dce'd", removed);
    Ok(if removed == 0 { Preserved::Everything } else { Preserved::ControlFlow })
}

/// `from_outside` has the names after the first in the paths that the modules around this one hold.
fn remove_unneeded(
    context: &Context,
    module: &mut Unit,
    sees_all: bool,
    from_outside: &FxHashSet<Name>,
) -> Result<usize> {
    if !context.traits(module.opcode).contains(Traits::SYMBOL_TABLE) {
        return Ok(0);
    }
    let symbols = SymbolTable::of(context, module)?;
    let mut search = Search::new(context, module, &symbols, |_, attrs| {
        match attrs.string(context, builtin::SYMBOL_VISIBILITY) {
            Some("private") => true,
            visibility => sees_all && visibility == Some("nested"),
        }
    });
    symbols.iter().filter(|it| from_outside.contains(&it.name)).for_each(|it| search.need(it.name));
    while let Some(op) = search.next_needed() {
        search.scan(&module.body, op);
    }
    let mut removed = search.remove_the_rest(&mut module.body);
    search.inner_names.extend(from_outside);
    for inner in module.body.units_mut() {
        removed += remove_unneeded(context, inner, sees_all, &search.inner_names)?;
    }
    Ok(removed)
}

/// Finds the ops of a module that are needed. The caller takes each in turn, and scans what it will finally hold.
pub(crate) struct Search<'a> {
    context: &'a Context,
    symbols: &'a SymbolTable,
    /// The symbols that may go, and that nothing has named so far.
    unneeded: FxHashSet<Op>,
    pending: Vec<Op>,
    seen: FxHashSet<Attr>,
    inner_names: FxHashSet<Name>,
}

impl<'a> Search<'a> {
    pub fn new(
        context: &'a Context,
        module: &Unit,
        symbols: &'a SymbolTable,
        may_go: impl Fn(Op, &Attributes) -> bool,
    ) -> Search<'a> {
        let is_candidate = |it: &&Symbol| module.body.results(it.op).len() == 0 && may_go(it.op, &it.attrs);
        let unneeded: FxHashSet<Op> = symbols.iter().filter(is_candidate).map(|it| it.op).collect();
        let mut pending: Vec<Op> =
            module.body.ops_in(Body::ROOT).filter(|op| !unneeded.contains(op)).collect();
        pending.reverse();
        let (seen, inner_names) = Default::default();
        let mut search = Search { context, symbols, unneeded, pending, seen, inner_names };
        search.scan_attributes(&module.attrs);
        search
    }

    pub fn next_needed(&mut self) -> Option<Op> {
        self.pending.pop()
    }

    fn need(&mut self, name: Name) {
        self.pending
            .extend(self.symbols.get(name).map(|symbol| symbol.op).filter(|op| self.unneeded.remove(op)));
    }

    /// Needs what an op names, and what the ops inside it do.
    pub fn scan(&mut self, body: &Body, op: Op) {
        if let Some(unit) = body.unit(op) {
            return self.scan_unit(unit, &unit.body);
        }
        let inside = body.regions(op).iter().flat_map(|&region| body.walk(region));
        self.scan_own(body, op);
        inside.for_each(|inner| self.scan_own(body, inner));
    }

    /// The same for a unit that is to have this body. The names within a symbol table are its own.
    pub fn scan_unit(&mut self, unit: &Unit, body: &Body) {
        self.scan_attributes(&unit.attrs);
        if !self.context.traits(unit.opcode).contains(Traits::SYMBOL_TABLE) {
            body.walk(Body::ROOT).for_each(|op| self.scan_own(body, op));
        }
    }

    fn scan_own(&mut self, body: &Body, op: Op) {
        if let Some(unit) = body.unit(op) {
            return self.scan_unit(unit, &unit.body);
        }
        let fields = self.context.op_def(body.opcode(op)).fields.iter();
        for field in fields.filter(|field| field.kind == FieldKind::Symbol) {
            self.need(Name::numbered(field.get(body.props(op)) as u32));
        }
        if !body.is_plain(op) {
            self.scan_attributes(body.attrs(op));
        }
    }

    fn scan_attributes(&mut self, attrs: &Attributes) {
        let mut pending: Vec<Attr> = attrs.iter().map(|(_, attr)| attr).collect();
        while let Some(attr) = pending.pop() {
            match self.context.attr_data(attr) {
                AttrData::Symbol(path) => {
                    self.need(path[0]);
                    self.inner_names.extend(&path[1..]);
                }
                AttrData::Array(parts) | AttrData::Dialect { parameters: parts, .. }
                    if self.seen.insert(attr) =>
                {
                    pending.extend(parts);
                }
                AttrData::Dictionary(entries) if self.seen.insert(attr) => {
                    pending.extend(entries.iter().map(|(_, attr)| attr));
                }
                _ => {}
            }
        }
    }

    /// Erases the symbols that were not needed, and counts them.
    pub fn remove_the_rest(&self, module: &mut Body) -> usize {
        let ops = self.symbols.iter().map(|symbol| symbol.op);
        ops.filter(|op| self.unneeded.contains(op)).for_each(|op| module.erase(op));
        self.unneeded.len()
    }
}
