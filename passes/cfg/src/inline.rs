//! The `inline` pass.
//!
//! Requires a module whose calls go to functions that it defines, without recursion. Ensures that kernels hold no
//! `cfg.call` and that no other `cfg.func` is left.
//!
//! `invariant` on a load speaks of the whole dispatch, so it stays true in a copy. What holds only while a callee
//! runs, such as `noalias` on its arguments, goes with the callee. Kernels' marks may rest on nothing having run before
//! them, so a kernel cannot be called.

use smallvec::SmallVec;
use waveloom_core::analysis::ReversePostOrder;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::remove_unreachable_blocks;
use waveloom_core::{
    Block, Body, Builder, Context, Cursor, Node, Op, Props, Result, SymbolTable, Unit, Value, bail, builtin,
};
use waveloom_dialects::cfg::{self, CallProps, attrs};

pub const INLINE: PassDef = PassDef {
    name: "inline",
    summary: "Inlines every call into the kernels, and removes the other functions",
    anchor: Some(builtin::MODULE),
    options: &[],
    create: |_| Box::new(inline),
};

/// The most ops that inlining may copy in one module.
const GROWTH_LIMIT: u64 = 1 << 21;

/// What is known of a function, which is named by the op that holds its place in the module.
#[derive(Clone, Default)]
struct Summary {
    /// Each call in it, in order, with the function that it calls.
    calls: Vec<(Op, Op)>,
    visit: Visit,
    /// The ops that inlining all of its calls would copy.
    growth: u64,
    /// For a callee: its reachable blocks, with definitions before their uses.
    blocks: Vec<Block>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Visit {
    #[default]
    Unseen,
    Open,
    Done,
}

struct CallGraph<'a> {
    context: &'a Context,
    module: &'a Body,
    symbols: SymbolTable,
    summaries: SecondaryMap<Op, Summary>,
}

fn inline(module: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let context = pass.context;
    let (mut callers, mut helpers) = (Vec::new(), Vec::new());
    for (op, function) in module.children().filter(|(_, unit)| unit.opcode == cfg::FUNC) {
        if !function.attrs.has(context, attrs::KERNEL) {
            helpers.push(op);
        } else if calls_in(&function.body).next().is_some() {
            callers.push(op);
        }
    }
    if callers.is_empty() && helpers.is_empty() {
        return Ok(Preserved::Everything);
    }

    let symbols = SymbolTable::of(context, module)?;
    let mut graph = CallGraph { context, module: &module.body, symbols, summaries: SecondaryMap::new() };
    let mut growth = 0_u64;
    for &kernel in &callers {
        graph.explore(kernel)?;
        growth = growth.saturating_add(graph.summaries[kernel].growth);
        if growth > GROWTH_LIMIT {
            let name = function(&module.body, kernel).name(context);
            bail!(
                module.body.loc(kernel),
                "inlining into '@{name}' passes the limit of {GROWTH_LIMIT} copied ops"
            );
        }
    }

    let summaries = graph.summaries;
    for kernel in callers {
        let mut body = std::mem::take(&mut module.body.unit_mut(kernel).expect("it is a function").body);
        let pending = summaries[kernel].calls.clone();
        Inliner::new(context, &module.body, &summaries, &mut body, pending).run();
        let kernel = module.body.unit_mut(kernel).expect("it is a function");
        kernel.body = body;
        kernel.attrs.remove(context, attrs::STRUCTURIZED);
    }
    helpers.into_iter().for_each(|helper| module.body.erase(helper));
    Ok(Preserved::Nothing)
}

fn calls_in(body: &Body) -> impl Iterator<Item = Op> + '_ {
    body.walk(Body::ROOT).filter(|&op| body.opcode(op) == cfg::CALL)
}

fn function(module: &Body, op: Op) -> &Unit {
    module.unit(op).expect("it is a function")
}

impl CallGraph<'_> {
    /// Summarises the functions that a kernel reaches, depth first.
    fn explore(&mut self, kernel: Op) -> Result<()> {
        self.open(kernel)?;
        // Each open function, with the number of its calls that are counted.
        let mut path = vec![(kernel, 0)];
        while let Some((caller, counted)) = path.last_mut() {
            let Some(&(call, callee)) = self.summaries[*caller].calls.get(*counted) else {
                self.summaries[*caller].visit = Visit::Done;
                path.pop();
                continue;
            };
            let unit = function(self.module, callee);
            match self.summaries[callee].visit {
                Visit::Open => bail!(
                    function(self.module, *caller).body.loc(call),
                    "recursion is not supported: '@{}' is called while it runs",
                    unit.name(self.context)
                ),
                Visit::Done => {
                    let copied = self.summaries[callee].growth.saturating_add(unit.body.op_count() as u64);
                    let growth = &mut self.summaries[*caller].growth;
                    *growth = growth.saturating_add(copied);
                    *counted += 1;
                }
                Visit::Unseen => {
                    self.open(callee)?;
                    self.summaries[callee].blocks =
                        ReversePostOrder::new(&unit.body, Body::ROOT).blocks().to_vec();
                    path.push((callee, 0));
                }
            }
        }
        Ok(())
    }

    fn open(&mut self, caller: Op) -> Result<()> {
        let body = &function(self.module, caller).body;
        if let Some(op) = body.ops_in(Body::ROOT).find(|&op| !body.regions(op).is_empty()) {
            bail!(
                body.loc(op),
                "'{}' has regions: lower it before inlining",
                self.context.op_name(body.opcode(op))
            );
        }
        let calls = calls_in(body).map(|call| Ok((call, self.callee(body, call)?))).collect::<Result<_>>()?;
        self.summaries[caller] = Summary { calls, visit: Visit::Open, ..Summary::default() };
        Ok(())
    }

    fn callee(&self, body: &Body, call: Op) -> Result<Op> {
        let (loc, symbol) = (body.loc(call), CallProps::unpack(body.props(call)).callee);
        let name = self.context.text(symbol);
        let found = self.symbols.get(symbol).filter(|symbol| symbol.opcode == cfg::FUNC);
        let Some(callee) = found.filter(|symbol| function(self.module, symbol.op).body.entry().is_some())
        else {
            bail!(loc, "a call to the external function '@{name}' is not supported");
        };
        if callee.attrs.has(self.context, attrs::KERNEL) {
            bail!(loc, "the kernel '@{name}' cannot be called");
        }
        let matches = callee.attrs.signature(self.context).is_some_and(|(inputs, results)| {
            body.operands(call).iter().map(|&operand| body.ty(operand)).eq(inputs.iter().copied())
                && *body.result_types(call) == *results
        });
        if !matches {
            bail!(loc, "this call does not have the signature of '@{name}'");
        }
        Ok(callee.op)
    }
}

/// Copies callees into one kernel.
struct Inliner<'a> {
    context: &'a Context,
    module: &'a Body,
    summaries: &'a SecondaryMap<Op, Summary>,
    body: &'a mut Body,
    /// Calls, with their callees. The last of a block is taken first, so that splitting moves each op once.
    pending: Vec<(Op, Op)>,
    /// The layout, as a list.
    next_block: SecondaryMap<Block, PackedOption<Block>>,
    // The copies of the current callee's values, blocks and calls.
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    callees: SecondaryMap<Op, PackedOption<Op>>,
}

impl<'a> Inliner<'a> {
    fn new(
        context: &'a Context,
        module: &'a Body,
        summaries: &'a SecondaryMap<Op, Summary>,
        body: &'a mut Body,
        pending: Vec<(Op, Op)>,
    ) -> Inliner<'a> {
        let mut next_block = SecondaryMap::new();
        for pair in body.blocks(Body::ROOT).windows(2) {
            next_block[pair[0]] = pair[1].into();
        }
        let (values, blocks, callees) = Default::default();
        Inliner { context, module, summaries, body, pending, next_block, values, blocks, callees }
    }

    fn run(mut self) {
        while let Some((call, callee)) = self.pending.pop() {
            self.inline_call(call, callee);
        }
        let layout =
            std::iter::successors(self.body.entry(), |&block| self.next_block[block].expand()).collect();
        self.body.set_blocks(Body::ROOT, layout);
        // What follows a callee that never returns.
        remove_unreachable_blocks(self.body);
    }

    fn add_block_after(&mut self, previous: Block) -> Block {
        let block = self.body.add_block(Body::ROOT);
        self.next_block[block] = std::mem::replace(&mut self.next_block[previous], block.into());
        block
    }

    fn copies(&self, values: &[Value]) -> SmallVec<[Value; 8]> {
        values
            .iter()
            .map(|&value| self.values[value].expect("a definition is copied before its uses"))
            .collect()
    }

    /// The callee's entry is copied in front of the call, and its other blocks after the call's block.
    fn inline_call(&mut self, call: Op, callee: Op) {
        let (source, summary) = (&function(self.module, callee).body, &self.summaries[callee]);
        let (&entry, others) = summary.blocks.split_first().expect("a callee has an entry");
        let head = self.body.block_of(call).expect("a pending call is in a block");
        for (&parameter, &argument) in source.args(entry).iter().zip(self.body.operands(call)) {
            self.values[parameter] = argument.into();
        }
        for &(inner, callee) in &summary.calls {
            self.callees[inner] = callee.into();
        }
        let mut last = head;
        for &block in others {
            last = self.add_block_after(last);
            self.blocks[block] = last.into();
            for &argument in source.args(block) {
                self.values[argument] = self.body.add_arg(last, source.ty(argument)).into();
            }
        }

        let mut returns = SmallVec::<[(Block, Op); 2]>::new();
        for &block in &summary.blocks {
            let copy = if block == entry { head } else { self.blocks[block].expect("it was added above") };
            let at = if block == entry { Cursor::Before(call) } else { Cursor::End(copy) };
            for op in source.ops(block) {
                match source.opcode(op) {
                    cfg::RETURN => returns.push((copy, op)),
                    _ => self.copy_op(source, op, at),
                }
            }
        }

        let results = match returns[..] {
            [(block, only)] if block == head => self.copies(source.operands(only)),
            _ => {
                let tail = self.add_block_after(last);
                self.body.move_ops(call, Cursor::End(tail));
                for &(block, op) in &returns {
                    let values = self.copies(source.operands(op));
                    cfg::br(
                        &mut Builder::new(self.context, self.body, Cursor::End(block), source.loc(op)),
                        (tail, &values),
                    );
                }
                self.body.result_types(call).into_iter().map(|ty| self.body.add_arg(tail, ty)).collect()
            }
        };
        self.body.replace(call, &results);
    }

    fn copy_op(&mut self, source: &Body, op: Op, at: Cursor) {
        let (operands, types) = (self.copies(source.operands(op)), source.result_types(op));
        let copy = self.body.create(Node { operands: &operands, ..source.node(op, &types) }, source.loc(op));
        self.body.insert(copy, at);
        for (result, copied) in source.results(op).zip(self.body.results(copy)) {
            self.values[result] = copied.into();
        }
        for &edge in source.edges(op) {
            let target = self.blocks[source.edge_target(edge)].expect("no edge leads to an entry");
            self.body.add_edge(copy, target, &self.copies(source.edge_args(edge)));
        }
        if !source.attrs(op).is_empty() {
            *self.body.attrs_mut(copy) = source.attrs(op).clone();
        }
        if source.opcode(op) == cfg::CALL {
            self.pending.push((copy, self.callees[op].expect("each call has a callee")));
        }
    }
}
