//! Which object each pointer points into, and which objects the kernel may have written by each point.

use rustc_hash::FxHashMap;
use waveloom_core::entity::EntityRef;
use waveloom_core::pass::PassContext;
use waveloom_core::{Block, Body, Op, OpView, Traits, Unit, Value};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, GlobalProps, Ordering, Scope, Space, attrs};

/// The numbers of `dag.Access`. All that is not known to stand alone is one object, and those that are take the
/// other numbers in turn.
const ANY: u8 = 0;
const COMMON: u8 = 1;
const COUNT: u8 = 8;
/// A pointer that nothing has reached: undefined, or not looked at yet.
const NONE: u8 = u8::MAX;

pub(super) struct Objects {
    /// By value.
    numbers: Vec<u8>,
    /// By op: a load of global memory that nothing has written before.
    unwritten: Vec<bool>,
}

/// Whether accesses with these spaces and objects may touch the same bytes.
pub(super) fn may_overlap((space, object): (Space, u32), (other_space, other): (Space, u32)) -> bool {
    space.overlaps(other_space) && (object == other || object == ANY.into() || other == ANY.into())
}

impl Objects {
    pub fn new(kernel: &Unit, pass: &PassContext<'_>) -> Objects {
        let body = &kernel.body;
        let mut objects =
            Objects { numbers: vec![NONE; body.value_count()], unwritten: vec![false; body.op_count()] };
        let (sources, effects) = objects.number_sources(kernel, pass);
        objects.spread(body, sources);
        objects.find_unwritten(body, &effects);
        objects
    }

    pub fn of(&self, pointer: Value) -> u32 {
        Some(self.numbers[pointer.index()]).filter(|&number| number != NONE).unwrap_or(ANY).into()
    }

    pub fn is_unwritten(&self, load: Op) -> bool {
        self.unwritten[load.index()]
    }

    /// Numbers the pointers that are not made from others. Gives them, and the ops that touch memory, in layout order.
    fn number_sources(&mut self, kernel: &Unit, pass: &PassContext<'_>) -> (Vec<Value>, Vec<Op>) {
        let (context, body) = (pass.context, &kernel.body);
        let (mut sources, mut effects, mut variables) = (Vec::new(), Vec::new(), FxHashMap::default());
        let mut counts = [0_u8; Space::Private as usize + 1];
        let mut fresh = |space: Space| {
            let count = &mut counts[space as usize];
            *count = *count % (COUNT - 1 - COMMON) + 1;
            COMMON + *count
        };
        for (index, &arg) in body.args(body.blocks(Body::ROOT)[0]).iter().enumerate() {
            let Some(space) = Space::of(body.ty(arg)).filter(|_| body.is_used(arg)) else { continue };
            let is_alone = attrs::of_argument(context, &kernel.attrs, index).has(context, attrs::NO_ALIAS);
            self.numbers[arg.index()] = if is_alone { fresh(space) } else { COMMON };
            sources.push(arg);
        }
        for op in body.ops_in(Body::ROOT) {
            let opcode = body.opcode(op);
            if context.traits(opcode).intersects(Traits::READS_MEMORY | Traits::WRITES_MEMORY) {
                effects.push(op);
            }
            for result in body.results(op) {
                let Some(space) = Space::of(body.ty(result)) else { continue };
                self.numbers[result.index()] = match opcode {
                    cfg::PTR_ADD | cfg::SPACE_CAST | arith::SELECT | cfg::UNDEF | cfg::POISON => continue,
                    cfg::ALLOCA => fresh(space),
                    // A shared variable of size 0 is the dynamic memory, which arguments point into as well.
                    cfg::ADDRESS_OF => {
                        let name = cfg::AddressOfOp(op).global(body);
                        let is_alone = space == Space::Shared
                            && pass
                                .symbols
                                .get(name)
                                .is_some_and(|it| GlobalProps::from_bits(it.props).size != 0);
                        if is_alone { *variables.entry(name).or_insert_with(|| fresh(space)) } else { COMMON }
                    }
                    _ => ANY,
                };
                sources.push(result);
            }
        }
        (sources, effects)
    }

    /// A pointer changes its number at most twice: to an object's, and to `ANY`.
    fn spread(&mut self, body: &Body, mut pending: Vec<Value>) {
        while let Some(pointer) = pending.pop() {
            let number = self.numbers[pointer.index()];
            for slot in body.uses(pointer) {
                let made = match (body.edge_of_use(slot), body.opcode(body.user(slot))) {
                    (Some((edge, position)), _) => body.args(body.edge_target(edge))[position],
                    (None, cfg::PTR_ADD | cfg::SPACE_CAST | arith::SELECT) => body.result(body.user(slot), 0),
                    _ => continue,
                };
                let own = &mut self.numbers[made.index()];
                if *own != number && *own != ANY {
                    *own = if *own == NONE { number } else { ANY };
                    pending.push(made);
                }
            }
        }
    }

    /// A write counts from its place in the layout, or from the start of the loops around it. Once work-items have
    /// synchronised, the writes of all the kernel count; and beyond their group, those of anyone.
    fn find_unwritten(&mut self, body: &Body, effects: &[Op]) {
        const SYNCHRONISED: u16 = 1 << COUNT;
        const EVERYTHING: u16 = u16::MAX;
        let is_far = |scope| matches!(scope, Scope::System | Scope::Device);
        let written_by = |op: Op| {
            let Some(pointer) = cfg::accessed_address(body, op) else {
                let is_local = body.opcode(op) == cfg::BARRIER
                    || cfg::FenceOp::cast(body, op).is_some_and(|fence| !is_far(fence.scope(body)));
                return if is_local { SYNCHRONISED } else { EVERYTHING };
            };
            let access = cfg::Access::from_bits(body.props(op));
            let is_global = !matches!(Space::of(body.ty(pointer)), Some(Space::Shared | Space::Private));
            let objects = match self.of(pointer) {
                _ if !is_global || body.opcode(op) == cfg::LOAD => 0,
                0 => SYNCHRONISED - 1,
                object => 1 << object | 1 << ANY,
            };
            match access.ordering {
                _ if access.volatile && is_global => EVERYTHING,
                Ordering::None | Ordering::Relaxed => objects,
                _ if is_far(access.scope) => EVERYTHING,
                _ => objects | SYNCHRONISED,
            }
        };
        let (starts, mut in_loops, mut anywhere) = (loop_starts(body), vec![0; body.block_count()], 0);
        let start_of = |op| starts[body.block_of(op).expect("it is in the body").index()];
        let effects: Vec<_> = effects.iter().map(|&op| (op, written_by(op), start_of(op))).collect();
        for &(_, written, start) in &effects {
            anywhere |= written;
            if let Some(start) = start {
                in_loops[start.index()] |= written;
            }
        }
        let mut before = 0;
        for (op, own, start) in effects {
            before |= own | start.map_or(0, |start| in_loops[start.index()]);
            let written = if before & SYNCHRONISED == 0 { before } else { anywhere };
            let address = cfg::LoadOp::cast(body, op).map(|load| load.address(body));
            self.unwritten[op.index()] = address
                .is_some_and(|it| body.ty(it) == Space::Global.ptr() && written >> self.of(it) & 1 == 0);
        }
    }
}

/// By block: the earliest block of the layout that backward edges lead to from there, if any do.
fn loop_starts(body: &Body) -> Vec<Option<Block>> {
    let (blocks, mut positions) = (body.blocks(Body::ROOT), vec![0; body.block_count()]);
    blocks.iter().enumerate().for_each(|(position, block)| positions[block.index()] = position);
    let (mut starts, mut lowest) = (vec![None; body.block_count()], usize::MAX);
    for (position, &block) in blocks.iter().enumerate().rev() {
        lowest = body.successors(block).fold(lowest, |lowest, target| lowest.min(positions[target.index()]));
        starts[block.index()] = (lowest <= position).then(|| blocks[lowest]);
    }
    for block in blocks {
        starts[block.index()] = starts[block.index()].and_then(|start| starts[start.index()]);
    }
    starts
}
