//! `inline`, for the functions that are [`Callable`] and the ops that are a [`Call`](waveloom_core::transform::Call).
//!
//! In a dialect with no calls at run time, such as `cfg`, it ensures that kernels hold no call and that no other
//! function is left, or refuses the module. In any other it leaves the calls that it cannot inline, removes the private
//! functions that nothing names any more, and canonicalizes the rest.
//!
//! `invariant` on a load speaks of the whole dispatch, so it stays true in a copy. What holds only while a callee
//! runs, such as `noalias` on its arguments, goes with the callee. Kernels' marks may rest on nothing having run before
//! them, so a kernel cannot be called.

mod call_graph;
mod copy;

use waveloom_core::pass::{OptionDef, OptionKind, Options, Pass, PassContext, PassDef, Preserved};
use waveloom_core::transform::{CANONICALIZE, Callable, Canonicalizer, Pinned};
use waveloom_core::{Body, Context, Op, Result, SymbolTable, Traits, Unit, bail, builtin};

use self::call_graph::{CallFinder, CallGraph};
use crate::symbols::Search;

pub const INLINE: PassDef = PassDef {
    name: "inline",
    summary: "Replaces calls with the bodies of their functions, and removes those that are no longer needed",
    anchor: Some(builtin::MODULE),
    options: &[OptionDef {
        name: "default-pipeline",
        summary: "What runs afterwards on each function of a dialect that has calls at run time",
        kind: OptionKind::Choice(&["canonicalize", ""]),
    }],
    create: |options| {
        let canonicalizes = !options.choice("default-pipeline").is_empty();
        Box::new(Inline {
            cleanup: canonicalizes.then(|| Canonicalizer::new(&Options::defaults(&CANONICALIZE))),
        })
    },
};

/// The most ops that inlining may copy in one module.
const GROWTH_LIMIT: u64 = 1 << 21;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Started from outside, and may hold no call.
    Kernel,
    /// Of a dialect with kernels, and needed only by them.
    Helper,
    /// May keep its calls.
    Function,
}

/// `None` for a unit that is no function, or that is past taking new ops.
fn role(context: &Context, unit: &Unit) -> Option<Role> {
    match kernel_mark(context, unit) {
        Some(mark) => Some(if unit.attrs.has(context, mark) { Role::Kernel } else { Role::Helper }),
        None => {
            let is_function = context.traits(unit.opcode).contains(Traits::FUNCTION);
            (is_function && !Pinned::holds(context, unit)).then_some(Role::Function)
        }
    }
}

/// The attribute that would make a unit a kernel, in a dialect that has them.
fn kernel_mark(context: &Context, unit: &Unit) -> Option<&'static str> {
    context.interface::<Callable>(unit.opcode)?.kernel_mark
}

/// A function is named by the op that holds its place in the module.
fn function(module: &Body, op: Op) -> &Unit {
    module.unit(op).expect("it is a function")
}

struct Inline {
    cleanup: Option<Canonicalizer>,
}

impl Pass for Inline {
    fn run(&self, module: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let context = pass.context;
        let has_work = |units: &[&Unit]| {
            let mut finder = CallFinder::default();
            units.iter().any(|unit| may_go(context, unit) || finder.has_call(context, &unit.body))
        };
        let preserved =
            if pass.search_inside(module, has_work)? { inline(module, pass)? } else { Preserved::Everything };
        let is_module = |unit: &Unit| context.traits(unit.opcode).contains(Traits::SYMBOL_TABLE);
        // The first test spares a module of kernels a search of the attributes of each.
        let keeps_calls = |unit: &Unit| kernel_mark(context, unit).is_none() && role(context, unit).is_some();
        if !module.children().any(|(_, unit)| is_module(unit) || keeps_calls(unit)) {
            return Ok(preserved);
        }
        let finish = |unit: &mut Unit, pass: &mut PassContext<'_>| match &self.cleanup {
            _ if is_module(unit) => self.run(unit, pass),
            Some(cleanup) if keeps_calls(unit) => cleanup.run(unit, pass),
            _ => Ok(Preserved::Everything),
        };
        Ok(pass.run_inside(module, &finish)?.min(preserved))
    }
}

/// Whether a unit is removed if nothing names it.
fn may_go(context: &Context, unit: &Unit) -> bool {
    match role(context, unit) {
        Some(Role::Function) => unit.attrs.string(context, builtin::SYMBOL_VISIBILITY) == Some("private"),
        role => role == Some(Role::Helper),
    }
}

#[inline(never)]
fn inline(module: &mut Unit, pass: &PassContext<'_>) -> Result<Preserved> {
    let context = pass.context;
    let symbols = SymbolTable::of(context, module)?;
    let is_optional = |op| module.body.unit(op).is_some_and(|unit| may_go(context, unit));
    let mut search = Search::new(context, module, &symbols, |op, _| is_optional(op));
    let (mut graph, mut growth, mut bodies) = (CallGraph::new(context, &symbols), 0_u64, Vec::new());
    let mut has_warned = false;
    while let Some(op) = search.next_needed() {
        let role =
            module.body.unit(op).and_then(|unit| role(context, unit)).filter(|&role| role != Role::Helper);
        let copied = if role.is_some() { graph.explore(&module.body, op)? } else { 0 };
        if copied > GROWTH_LIMIT - growth {
            let (loc, name) = (module.body.loc(op), function(&module.body, op).name(context));
            let message = format!("inlining into '@{name}' passes the limit of {GROWTH_LIMIT} copied ops");
            if role == Some(Role::Kernel) {
                bail!(loc, "{message}");
            }
            if !std::mem::replace(&mut has_warned, true) {
                pass.warn(loc, message + ", so its calls stay, and those of any other function that would");
            }
        } else if copied > 0 {
            growth += copied;
            // Other functions are copied as they were, so their new bodies wait. Nothing copies a kernel.
            let own = &mut module.body.unit_mut(op).expect("it is a function").body;
            let mut body = if role == Some(Role::Kernel) { std::mem::take(own) } else { own.clone() };
            pass.count("inlined", copy::inline_all(context, &module.body, &graph, op, &mut body)?);
            search.scan_unit(function(&module.body, op), &body);
            bodies.push((op, body));
            continue;
        }
        search.scan(&module.body, op);
    }
    for (op, body) in bodies {
        let unit = module.body.unit_mut(op).expect("it is a function");
        unit.body = body;
        if let Some(Pinned::While(mark)) = context.interface(unit.opcode) {
            unit.attrs.remove(context, mark);
        }
    }
    search.remove_the_rest(&mut module.body);
    Ok(Preserved::Nothing)
}
