//! Which calls can be inlined, and how many ops that would copy.

use waveloom_core::analysis::ReversePostOrder;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::transform::{Call, Callable};
use waveloom_core::{Block, Body, Context, Op, Opcode, Result, SymbolTable, Traits, Unit, bail};

use super::{Role, function, role};

/// On a call or a function, as an attribute or a field.
const NO_INLINE: &str = "no_inline";

/// What is known of a function.
#[derive(Clone, Default)]
pub(super) struct Summary {
    /// Each call in it that may be inlined, in order, with the function that it calls.
    pub calls: Vec<(Op, Op)>,
    /// Its reachable blocks, with definitions before their uses; none unless it is called.
    pub blocks: Vec<Block>,
    /// How deep its regions nest; known only if it is called.
    pub depth: usize,
    /// Calls to it stay: it is recursive, or cannot be copied.
    pub stays: bool,
    visit: Visit,
    /// No fewer than the ops that inlining all of its calls would copy.
    growth: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Visit {
    #[default]
    Unseen,
    Open,
    Done,
}

pub(super) struct CallGraph<'a> {
    context: &'a Context,
    symbols: &'a SymbolTable,
    pub summaries: SecondaryMap<Op, Summary>,
}

fn calls_in<'a>(context: &'a Context, body: &'a Body) -> impl Iterator<Item = (Op, &'a Call)> {
    let ops =
        CallFinder::default().has_call(context, body).then(|| body.walk(Body::ROOT)).into_iter().flatten();
    ops.filter_map(|op| Some((op, as_call(context, body.opcode(op))?)))
}

/// A module has few opcodes, so most are asked about once.
const REMEMBERED: usize = 256;

/// Remembers opcodes that are no calls.
pub(super) struct CallFinder([Option<Opcode>; REMEMBERED]);

impl Default for CallFinder {
    fn default() -> CallFinder {
        CallFinder([None; REMEMBERED])
    }
}

impl CallFinder {
    pub fn has_call(&mut self, context: &Context, body: &Body) -> bool {
        body.has_op(|opcode| {
            // Each dialect counts its ops from 0, so they start at different places.
            let other = &mut self.0[(opcode.index() + 61 * usize::from(opcode.dialect().0)) % REMEMBERED];
            if *other != Some(opcode) && as_call(context, opcode).is_some() {
                return true;
            }
            *other = Some(opcode);
            false
        })
    }
}

fn as_call(context: &Context, opcode: Opcode) -> Option<&Call> {
    // Most ops have a meaning, which no call has, and that is quicker to ask than an interface.
    context.op_def(opcode).meaning.is_empty().then(|| context.interface(opcode))?
}

/// How many regions are around an op, within its function.
pub(super) fn depth_of(body: &Body, op: Op) -> usize {
    body.ancestors(op).count()
}

impl<'a> CallGraph<'a> {
    pub fn new(context: &'a Context, symbols: &'a SymbolTable) -> CallGraph<'a> {
        CallGraph { context, symbols, summaries: SecondaryMap::new() }
    }

    /// Summarises the functions that one reaches, depth first, and gives its growth. Each cycle of calls has a
    /// function that is called while it is open, and that one stays.
    pub fn explore(&mut self, module: &Body, root: Op) -> Result<u64> {
        // Each open function, with the number of its calls that are counted.
        let mut path = Vec::new();
        if self.summaries[root].visit == Visit::Unseen {
            self.open(module, root)?;
            path.push((root, 0));
        }
        while let Some((caller, counted)) = path.last_mut() {
            let Some(&(call, callee)) = self.summaries[*caller].calls.get(*counted) else {
                self.summaries[*caller].visit = Visit::Done;
                path.pop();
                continue;
            };
            let unit = function(module, callee);
            match self.summaries[callee].visit {
                Visit::Unseen => {
                    self.open(module, callee)?;
                    path.push((callee, 0));
                    continue;
                }
                Visit::Open if role(self.context, unit) == Some(Role::Helper) => bail!(
                    function(module, *caller).body.loc(call),
                    "recursion is not supported: '@{}' is called while it runs",
                    unit.name(self.context)
                ),
                Visit::Open => self.summaries[callee].stays = true,
                Visit::Done => self.prepare(unit, callee)?,
            }
            *counted += 1;
            if !self.summaries[callee].stays {
                let copied = self.summaries[callee].growth.saturating_add(unit.body.op_count() as u64);
                let growth = &mut self.summaries[*caller].growth;
                *growth = growth.saturating_add(copied);
            }
        }
        Ok(self.summaries[root].growth)
    }

    fn open(&mut self, module: &Body, caller: Op) -> Result<()> {
        let (unit, mut calls) = (function(module, caller), Vec::new());
        let must_inline = role(self.context, unit) != Some(Role::Function);
        for (call, interface) in calls_in(self.context, &unit.body) {
            match self.callee(module, &unit.body, call, interface, must_inline) {
                Ok(callee) => calls.push((call, callee)),
                Err(error) if must_inline => return Err(error),
                Err(_) => {}
            }
        }
        self.summaries[caller] = Summary { calls, visit: Visit::Open, ..Summary::default() };
        Ok(())
    }

    /// Readies a function for being copied, once.
    fn prepare(&mut self, unit: &Unit, callee: Op) -> Result<()> {
        let (context, body, summary) = (self.context, &unit.body, &mut self.summaries[callee]);
        if !summary.blocks.is_empty() {
            return Ok(());
        }
        summary.blocks = ReversePostOrder::new(body, Body::ROOT).blocks().to_vec();
        for op in body.walk(Body::ROOT).filter(|&op| !body.regions(op).is_empty() || body.next(op).is_none())
        {
            summary.depth = summary.depth.max(depth_of(body, op));
            // Such an op may return, or use a value before it is defined.
            if context.traits(body.opcode(op)).intersects(Traits::UNREGISTERED | Traits::GRAPH_REGION) {
                if role(context, unit) == Some(Role::Helper) {
                    bail!(
                        body.loc(op),
                        "'{}' cannot be inlined: lower it first",
                        context.op_name(body.opcode(op))
                    );
                }
                summary.stays = true;
            }
        }
        Ok(())
    }

    /// The function that a call goes to, or why it cannot be inlined.
    fn callee(
        &self,
        module: &Body,
        body: &Body,
        call: Op,
        Call(callee): &Call,
        must_inline: bool,
    ) -> Result<Op> {
        let (context, loc, symbol) = (self.context, body.loc(call), callee(self.context, body, call));
        let name = context.text(symbol);
        let found = self.symbols.get(symbol).and_then(|symbol| Some((symbol.op, module.unit(symbol.op)?)));
        if found.is_some_and(|(_, unit)| role(context, unit) == Some(Role::Kernel)) {
            bail!(loc, "the kernel '@{name}' cannot be called");
        }
        let is_callable = |unit: &Unit| {
            let callable = context.interface::<Callable>(unit.opcode);
            unit.body.entry().is_some() && callable.is_some_and(|it| it.kernel_mark.is_some() == must_inline)
        };
        let Some((op, unit)) = found.filter(|(_, unit)| is_callable(unit)) else {
            bail!(loc, "a call to the external function '@{name}' is not supported");
        };
        let matches = unit.attrs.signature(context).is_some_and(|(inputs, results)| {
            body.operands(call).iter().map(|&operand| body.ty(operand)).eq(inputs.iter().copied())
                && *body.result_types(call) == *results
        });
        if !matches {
            bail!(loc, "this call does not have the signature of '@{name}'");
        }
        let mut fields = context.op_def(body.opcode(call)).fields.iter();
        if !must_inline
            && (fields.any(|field| field.name == NO_INLINE && field.get(body.props(call)) != 0)
                || [body.attrs(call), &unit.attrs].iter().any(|attrs| attrs.has(context, NO_INLINE)))
        {
            bail!(loc, "'@{name}' is not to be inlined");
        }
        let is_unknown = |op: Op| context.traits(body.opcode(op)).contains(Traits::UNREGISTERED);
        if !must_inline && body.ancestors(call).any(is_unknown) {
            bail!(loc, "an unregistered op around this call may have its own '@{name}'");
        }
        Ok(op)
    }
}
