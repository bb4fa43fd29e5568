//! Removing functions and globals, and changing the arguments of functions.

use rustc_hash::{FxHashMap, FxHashSet};
use waveloom_core::dialect::FieldKind;
use waveloom_core::transform::Call;
use waveloom_core::{Attr, AttrData, Attributes, Body, Context, Name, Op, Traits, Type, Unit, builtin};

use super::Cut;
use super::values::{Source, replace_ops};

/// The symbols that are named in some ops, once for each mention.
struct Mentions<'a> {
    context: &'a Context,
    names: Vec<Name>,
}

impl Mentions<'_> {
    fn of(context: &Context, body: &Body, ops: impl IntoIterator<Item = Op>) -> Vec<Name> {
        let mut mentions = Mentions { context, names: Vec::new() };
        ops.into_iter().for_each(|op| mentions.op(body, op));
        mentions.names
    }

    fn op(&mut self, body: &Body, op: Op) {
        let fields = self.context.op_def(body.opcode(op)).fields.iter();
        let symbols = fields.filter(|field| field.kind == FieldKind::Symbol);
        self.names.extend(symbols.map(|field| Name::numbered(field.get(body.props(op)) as u32)));
        self.attributes(body.attrs(op));
        body.regions(op)
            .iter()
            .flat_map(|&region| body.ops_in(region))
            .for_each(|inner| self.op(body, inner));
        if let Some(unit) = body.unit(op) {
            self.attributes(&unit.attrs);
            unit.body.ops_in(Body::ROOT).for_each(|inner| self.op(&unit.body, inner));
        }
    }

    fn attributes(&mut self, attrs: &Attributes) {
        attrs.iter().for_each(|(_, attr)| self.attribute(attr));
    }

    fn attribute(&mut self, attr: Attr) {
        match self.context.attr_data(attr) {
            AttrData::Symbol(path) => self.names.extend(path),
            AttrData::Array(parts) | AttrData::Dialect { parameters: parts, .. } => {
                parts.iter().for_each(|&part| self.attribute(part));
            }
            AttrData::Dictionary(attrs) => self.attributes(attrs),
            _ => {}
        }
    }
}

/// Removes the chosen symbols that nothing else leads to: those that are units, or else the others.
pub fn remove(unit: &mut Unit, cut: &mut Cut<'_>, are_units: bool) {
    let (context, body) = (cut.context, &mut unit.body);
    let is_of_kind =
        |&op: &Op| body.unit(op).is_some() == are_units && body.symbol_name(context, op).is_some();
    let targets = unneeded(context, body, body.walk(Body::ROOT).filter(is_of_kind).collect());
    let chosen = cut.choose(targets.into_iter());
    unneeded(context, body, chosen).into_iter().for_each(|op| body.erase(op));
}

/// Those of some symbols that the other ops of a body do not name, directly or through them.
fn unneeded(context: &Context, body: &Body, mut symbols: Vec<Op>) -> Vec<Op> {
    if symbols.is_empty() {
        return symbols;
    }
    let name = |op| body.symbol_name(context, op).expect("the op is a symbol");
    let mut unreached: FxHashMap<Name, Op> = symbols.iter().map(|&op| (name(op), op)).collect();
    let is_among: FxHashSet<Op> = symbols.iter().copied().collect();
    let mut pending =
        Mentions::of(context, body, body.ops_in(Body::ROOT).filter(|op| !is_among.contains(op)));
    while let Some(name) = pending.pop() {
        pending.extend(Mentions::of(context, body, unreached.remove(&name)));
    }
    symbols.retain(|&op| unreached.contains_key(&name(op)));
    symbols
}

/// Each call in a unit's functions, as the op that holds the caller's place and the call.
type Calls = Vec<(Op, Op)>;

/// The functions with a body that are named only by calls, with those.
fn functions(context: &Context, parent: &Unit) -> Vec<(Op, Calls)> {
    if !parent.body.has_held_units() {
        return Vec::new();
    }
    let mut uses: FxHashMap<Name, (usize, Calls)> = FxHashMap::default();
    for name in Mentions::of(context, &parent.body, parent.body.ops_in(Body::ROOT)) {
        uses.entry(name).or_default().0 += 1;
    }
    for (caller, Unit { body, .. }) in parent.children() {
        for op in body.walk(Body::ROOT) {
            if let Some(Call(callee)) = context.interface(body.opcode(op)) {
                uses.entry(callee(context, body, op)).or_default().1.push((caller, op));
            }
        }
    }
    let is_defined =
        |unit: &Unit| context.traits(unit.opcode).contains(Traits::FUNCTION) && unit.body.entry().is_some();
    let with_calls = parent.children().filter(|(_, unit)| is_defined(unit)).filter_map(|(op, unit)| {
        let (mentions, calls) = uses.remove(&context.name(unit.name(context))).unwrap_or_default();
        (mentions <= calls.len()).then_some((op, calls))
    });
    with_calls.collect()
}

/// Removes unused arguments from a unit's functions and from the calls of them.
pub fn remove_arguments(parent: &mut Unit, cut: &mut Cut<'_>) {
    let context = cut.context;
    for (op, calls) in functions(context, parent) {
        let Unit { body, attrs, .. } = parent.body.unit_mut(op).expect("a function is a unit");
        let (Some(entry), Some((inputs, results))) = (body.entry(), attrs.signature(context)) else {
            continue;
        };
        let removed = cut.choose((0..inputs.len()).filter(|&index| !body.is_used(body.args(entry)[index])));
        if removed.is_empty() {
            continue;
        }
        let kept = without(body.args(entry), &removed);
        body.retain_args(entry, |_, argument| kept.contains(&argument));
        set_signature(context, attrs, (&without(inputs, &removed), results), |each| without(each, &removed));
        for (caller, call) in calls {
            let body = &mut parent.body.unit_mut(caller).expect("a function is a unit").body;
            body.set_operands(call, &without(body.operands(call), &removed));
        }
    }
}

/// Replaces ops with new arguments, in the functions that nothing calls.
pub fn add_arguments(parent: &mut Unit, cut: &mut Cut<'_>) {
    let context = cut.context;
    for (op, _) in functions(context, parent).into_iter().filter(|(_, calls)| calls.is_empty()) {
        let function = parent.body.unit_mut(op).expect("a function is a unit");
        let (Some(entry), Some((inputs, results))) =
            (function.body.entry(), function.attrs.signature(context))
        else {
            continue;
        };
        if function.body.args(entry).len() > inputs.len() {
            continue;
        }
        replace_ops(function, cut, Source::NewArgument);
        let inputs: Vec<Type> = function.body.args(entry).iter().map(|&it| function.body.ty(it)).collect();
        let none = std::iter::repeat(context.attr(AttrData::Dictionary(Attributes::default())));
        let extended = |each: &[Attr]| each.iter().copied().chain(none).take(inputs.len()).collect();
        set_signature(context, &mut function.attrs, (&inputs, results), extended);
    }
}

/// `change` makes the new attributes of the arguments from the old.
fn set_signature(
    context: &Context,
    attrs: &mut Attributes,
    (inputs, results): (&[Type], &[Type]),
    change: impl FnOnce(&[Attr]) -> Vec<Attr>,
) {
    attrs.set(context, builtin::FUNCTION_TYPE, AttrData::Type(context.function_type(inputs, results)));
    if let Some(AttrData::Array(each)) = attrs.data(context, builtin::ARGUMENT_ATTRIBUTES) {
        attrs.set(context, builtin::ARGUMENT_ATTRIBUTES, AttrData::Array(change(each).into()));
    }
}

/// `positions` are in ascending order.
pub fn without<T: Copy>(all: &[T], positions: &[usize]) -> Vec<T> {
    (0..all.len()).filter(|at| positions.binary_search(at).is_err()).map(|at| all[at]).collect()
}
