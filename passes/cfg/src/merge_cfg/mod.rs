//! `merge-cfg`: joins branches that test what an earlier one has tested, the round trips of guarded loads,
//! and nests of short branches. docs/internals/merge-cfg.md gives the design.
//!
//! Requires a `cfg.func`. It keeps the meaning for each work-item, and the set of work-items that run each convergent
//! op together. It works in rounds; each finds all that it can on one view of the graph, so a chain of any length
//! merges at once.

mod candidates;
mod conditions;
mod exits;
mod facts;
mod flattening;
mod guards;
mod interior;
mod loads;
mod motion;
mod numbering;
mod profit;
mod threading;
mod unswitching;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use waveloom_core::analysis::{Cycles, Dominance, Frequencies, ReversePostOrder};
use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::{Analyses, OptionDef, OptionKind, Pass, PassContext, PassDef, Preserved};
use waveloom_core::transform::{is_pure, remove_dead_code};
use waveloom_core::{Block, Body, Context, Loc, Op, Result, Traits, Unit, Value};
use waveloom_dialects::cfg;

use self::facts::Facts;
use self::profit::Profit;
use crate::Uniformity;
use crate::jumps::{remove_empty_branches, remove_jumps};

pub const MERGE_CFG: PassDef = PassDef {
    name: "merge-cfg",
    summary: "Joins branches on the same, the inverted or an implied condition",
    anchor: Some(cfg::FUNC),
    options: &[
        OptionDef {
            name: "max-copy",
            summary: "The most ops to copy to save one branch",
            kind: OptionKind::Int(96),
        },
        OptionDef {
            name: "max-unswitch",
            summary: "The most ops to copy for each uniform branch that is taken out of them",
            kind: OptionKind::Int(256),
        },
        OptionDef {
            name: "code-per-time",
            summary: "The percentage of code that may be added for each percent of time saved",
            kind: OptionKind::Int(6),
        },
        OptionDef {
            name: "free-registers",
            summary: "The vector registers that any function may fill with loads that start early",
            kind: OptionKind::Int(24),
        },
        OptionDef {
            name: "loads",
            summary: "Start the loads of a row of guards together",
            kind: OptionKind::Bool(true),
        },
        OptionDef {
            name: "interior",
            summary: "Copy a row of guarded loads without its guards, for the waves that pass them all",
            kind: OptionKind::Bool(true),
        },
        OptionDef {
            name: "flatten",
            summary: "Join nests of short divergent branches into selects and single guards",
            kind: OptionKind::Bool(true),
        },
    ],
    create: |options| {
        Box::new(MergeCfg {
            max_copy: options.int("max-copy") as usize,
            max_unswitch: options.int("max-unswitch") as usize,
            code_per_time: options.int("code-per-time"),
            free_registers: options.int("free-registers").try_into().unwrap_or(u32::MAX),
            loads: options.bool("loads"),
            interior: options.bool("interior"),
            flatten: options.bool("flatten"),
        })
    },
};

/// A round can uncover work for the next, but seldom more than twice.
const ROUNDS: usize = 8;

struct MergeCfg {
    max_copy: usize,
    max_unswitch: usize,
    code_per_time: u64,
    free_registers: u32,
    loads: bool,
    interior: bool,
    flatten: bool,
}

/// The function as it was when a round began.
struct View {
    dominance: Rc<Dominance>,
    cycles: Rc<Cycles>,
    /// From a profile.
    measured: Option<Frequencies>,
    /// The blocks that end in a `cond_br` that may be removed, in an order that only back edges go against.
    branches: Vec<Block>,
    is_join: SecondaryMap<Block, bool>,
    /// The pass's cache, so that a function with nothing to merge is not analysed again.
    analyses: RefCell<Analyses>,
    across_wave: OnceCell<Rc<Uniformity>>,
    across_group: OnceCell<Uniformity>,
    /// What the round left alone, and why. Only the last round's are reported.
    refusals: RefCell<Vec<(Loc, &'static str, &'static str)>>,
}

impl Pass for MergeCfg {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let (context, mut preserved) = (pass.context, Preserved::Everything);
        // The guarded copy of a row would be copied again, so there is one try.
        let (mut profit, mut copies_interiors) = (None, self.interior);
        for _ in 0..ROUNDS {
            let Some(view) = View::of(unit, pass) else { break };
            let profit =
                profit.get_or_insert_with(|| Profit::new(context, &unit.body, &view, self.code_per_time));
            let facts = Facts::of(&unit.body, &view);
            let has_changed = facts::fold_known_branches(unit, pass, &view, &facts)
                || threading::merge_branches(unit, pass, &view, &facts, self.max_copy, profit)
                || guards::split_shared_guards(unit, pass, &view)
                || unswitching::unswitch(unit, pass, &view, self.max_unswitch, profit)
                || std::mem::take(&mut copies_interiors)
                    && interior::copy_interiors(unit, pass, &view, profit)
                || self.loads && loads::batch_loads(unit, pass, &view, self.free_registers);
            if !has_changed {
                // This comes last, as it hides the branches that the rest would merge.
                let has_flattened = self.flatten && flattening::flatten(unit, pass, &view);
                for (loc, verdict, reason) in view.refusals.take() {
                    pass.remark(loc, || format!("{verdict}: {reason}"));
                }
                if !has_flattened {
                    pass.analyses = view.analyses.take();
                    break;
                }
            }
            preserved = Preserved::Nothing;
            // This drops what is unreachable, and puts each new block where it runs.
            let order = ReversePostOrder::new(&unit.body, Body::ROOT);
            unit.body.set_blocks(Body::ROOT, order.blocks().to_vec());
            remove_dead_code(&mut unit.body, |body, op| is_pure(context, body, op));
            remove_jumps(&mut unit.body);
            while remove_empty_branches(context, &mut unit.body) {
                remove_jumps(&mut unit.body);
            }
            if !has_changed {
                break;
            }
        }
        Ok(preserved)
    }
}

impl View {
    /// `None` if there is no branch.
    fn of(unit: &Unit, pass: &mut PassContext<'_>) -> Option<View> {
        let body = &unit.body;
        body.blocks(Body::ROOT).iter().find(|&&block| condition(body, block).is_some())?;
        let cycles = pass.analysis::<Cycles>(unit);
        let branches: Vec<Block> =
            cycles.order().iter().copied().filter(|&block| condition(body, block).is_some()).collect();
        let mut is_join = SecondaryMap::new();
        is_join.resize(body.block_count());
        cycles.order().iter().for_each(|&block| is_join[block] = body.incoming(block).len() > 1);
        let mut view = View {
            dominance: pass.analysis::<Dominance>(unit),
            measured: Frequencies::measured(pass.context, body, &cycles),
            cycles,
            branches,
            is_join,
            analyses: RefCell::new(std::mem::take(&mut pass.analyses)),
            across_wave: OnceCell::new(),
            across_group: OnceCell::new(),
            refusals: RefCell::default(),
        };
        exits::keep_exits(pass.context, unit, &mut view);
        Some(view)
    }

    fn refuse(&self, loc: Loc, verdict: &'static str, reason: &'static str) {
        self.refusals.borrow_mut().push((loc, verdict, reason));
    }

    /// False for a block that the round has made.
    fn knows(&self, block: Block) -> bool {
        self.cycles.order().position(block).is_some()
    }

    /// Call this, and [`Self::across_group`], before the round changes anything.
    fn across_wave(&self, context: &Context, unit: &Unit) -> &Uniformity {
        self.across_wave.get_or_init(|| self.analyses.borrow_mut().get::<Uniformity>(context, unit))
    }

    fn across_group(&self, context: &Context, unit: &Unit) -> &Uniformity {
        self.across_group.get_or_init(|| Uniformity::across_group(context, unit, &self.cycles))
    }

    /// Why these blocks may not be copied for each side of the branch that ends `branch`, if they may not.
    fn forbids_copying(
        &self,
        context: &Context,
        unit: &Unit,
        blocks: &[Block],
        branch: Block,
    ) -> Option<&'static str> {
        let body = &unit.body;
        blocks.iter().flat_map(|&block| body.ops(block)).find_map(|op| {
            let traits = context.traits(body.opcode(op));
            if body.opcode(op) == cfg::ALLOCA
                || !body.regions(op).is_empty()
                || traits.contains(Traits::UNREGISTERED)
            {
                Some("an op between them cannot be copied")
            } else if !traits.contains(Traits::CONVERGENT) {
                None
            } else if traits.contains(Traits::PURE) {
                let is_divergent = self.across_wave(context, unit).has_divergent_branch(branch);
                is_divergent
                    .then_some("a wave operation would be copied, and the condition differs within the wave")
            } else {
                let is_divergent = self.across_group(context, unit).has_divergent_branch(branch);
                is_divergent
                    .then_some("a barrier would be copied, and the condition differs within the work-group")
            }
        })
    }
}

/// The condition of the `cond_br` to two different blocks that ends a block.
#[inline]
fn condition(body: &Body, block: Block) -> Option<Value> {
    let op = body.last_op(block).filter(|&op| body.opcode(op) == cfg::COND_BR)?;
    let edges = body.edges(op);
    (body.edge_target(edges[0]) != body.edge_target(edges[1])).then(|| body.operands(op)[0])
}

/// Whether an op is more than arithmetic, a branch or a plain access, so that nothing may move past it.
#[inline]
fn is_pinned(context: &Context, body: &Body, op: Op) -> bool {
    let is_plain = match body.opcode(op) {
        cfg::BR | cfg::COND_BR => true,
        cfg::LOAD | cfg::STORE => {
            let access = cfg::Access::from_bits(body.props(op));
            access.is_plain()
        }
        opcode => context.traits(opcode) & (Traits::PURE | Traits::CONVERGENT) == Traits::PURE,
    };
    !is_plain || !body.regions(op).is_empty()
}

fn terminator(body: &Body, block: Block) -> Op {
    body.last_op(block).expect("each block has a terminator")
}

fn size(body: &Body, blocks: &[Block]) -> usize {
    blocks.iter().map(|&block| body.ops(block).count()).sum()
}
