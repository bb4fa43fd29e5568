//! `hoist-invariants`: takes out of loops what selection has put into them: constants in registers, and the invariant parts
//! of expansions, such as a divisor's reciprocal.
//!
//! Requires a function in lane form, before allocation. Ensures the same, with the same blocks. Each loop keeps only a
//! few more registers alive for it, and a long loop, which is where registers run out, hardly any vector registers.

use smallvec::SmallVec;
use waveloom_core::analysis::{Cycle, Cycles, LayoutCycles};
use waveloom_core::entity::EntityRef;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::rewrite::Parts;
use waveloom_core::{Block, Body, Context, Cursor, Op, Result, Traits, Unit, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Class, Registers};
use waveloom_gcn_isa::{Format, Modifiers, Op as Row};

pub const HOIST_INVARIANTS: PassDef = PassDef {
    name: "hoist-invariants",
    summary: "Moves invariant instructions out of loops, within a few registers for each",
    anchor: Some(machine::FUNC),
    options: &[],
    create: |_| Box::new(hoist),
};

/// The scalar and the vector registers that a loop of up to so many ops gives to what is hoisted, and a longer one.
const SHORT_LOOP: usize = 256;
const ROOM_IN_SHORT: [i32; 2] = [16, 8];
const ROOM_IN_LONG: [i32; 2] = [16, 1];
/// How many of the latest hoisted ops are searched for an equal one.
const WINDOW: usize = 32;

fn hoist(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.edge_count() == 0 {
        return Ok(Preserved::Everything);
    }
    let (cycles, body) = (&pass.analysis::<LayoutCycles>(function).0, &mut function.body);
    let mut own_blocks = vec![SmallVec::<[Block; 2]>::new(); cycles.len()];
    for &block in body.blocks(Body::ROOT) {
        cycles.innermost(block).into_iter().for_each(|cycle| own_blocks[cycle.index()].push(block));
    }
    let mut sizes = vec![0; cycles.len()];
    for cycle in cycles.iter().rev() {
        let blocks = &own_blocks[cycle.index()];
        let size = sizes[cycle.index()] + blocks.iter().map(|&block| body.ops(block).count()).sum::<usize>();
        cycles.parent(cycle).into_iter().for_each(|parent| sizes[parent.index()] += size);
        let Some(preheader) = preheader(body, cycles, cycle) else { continue };
        let room = if size <= SHORT_LOOP { ROOM_IN_SHORT } else { ROOM_IN_LONG };
        let at = before_branch(body, preheader);
        let mut hoister = Hoister { context: pass.context, cycles, cycle, at, room, hoisted: Vec::new() };
        for &block in blocks {
            let mut next = body.first_op(block);
            while let Some(op) = next {
                next = hoister.visit(body, op);
            }
        }
    }
    Ok(Preserved::ControlFlow)
}

/// The one block that leads into a loop, if that runs no more often than the loop is reached.
fn preheader(body: &Body, cycles: &Cycles, cycle: Cycle) -> Option<Block> {
    let mut outside = body.predecessors(cycles.header(cycle)).filter(|&block| !cycles.contains(cycle, block));
    let block = outside.next().filter(|_| outside.next().is_none() && cycles.is_reducible(cycle))?;
    (cycles.innermost(block) == cycles.parent(cycle)).then_some(block)
}

/// The end of a block, but before the instruction that sets the flag for its branch.
pub(crate) fn before_branch(body: &Body, block: Block) -> Cursor {
    let terminator = body.last_op(block).expect("a block has a terminator");
    let flag_of = |&op: &Op| {
        body.defining_op(*body.operands(op).last().filter(|&&it| body.ty(it) == machine::FLAG_TYPE)?)
    };
    Cursor::Before(std::iter::successors(Some(terminator), flag_of).last().unwrap_or(terminator))
}

struct Hoister<'a> {
    context: &'a Context,
    cycles: &'a Cycles,
    cycle: Cycle,
    at: Cursor,
    /// How many more scalar and vector registers may live through the loop.
    room: [i32; 2],
    /// With whether each gives the same in all lanes.
    hoisted: Vec<(Op, bool)>,
}

impl Hoister<'_> {
    /// Hoists an op if it can, together with the one that reads its flag. Gives the next op to look at.
    fn visit(&mut self, body: &mut Body, op: Op) -> Option<Op> {
        let flag = body.results(op).next_back().filter(|&last| body.ty(last) == machine::FLAG_TYPE);
        let reader = body.next(op).filter(|&next| {
            flag.is_some_and(|flag| body.has_one_use(flag) && body.operands(next).contains(&flag))
        });
        let (ops, next) = ([Some(op), reader].into_iter().flatten(), body.next(reader.unwrap_or(op)));
        let operands = ops.clone().flat_map(|op| body.operands(op)).copied().filter(|&it| Some(it) != flag);
        let results =
            ops.clone().flat_map(|op| body.results(op)).filter(|&it| reader.is_none() || Some(it) != flag);
        if !operands.clone().all(|operand| self.is_invariant(body, operand))
            || results.clone().any(|result| body.ty(result) == machine::FLAG_TYPE)
            || !ops.clone().all(|op| self.can_move(body, op))
        {
            return next;
        }
        let is_equal = |&&(other, _): &&(Op, bool)| {
            (body.opcode(other), body.props(other), body.operands(other))
                == (body.opcode(op), body.props(op), body.operands(op))
                && body.result_types(other) == body.result_types(op)
        };
        if let Some(&(equal, _)) =
            self.hoisted.iter().rev().take(WINDOW).find(is_equal).filter(|_| reader.is_none())
        {
            body.replace(op, &body.results(equal).collect::<Parts>());
            return next;
        }
        let mut room = self.room;
        let taken =
            results.filter(|&it| body.is_used(it) && body.opcode(op) != machine::UNDEF).map(|it| (it, -1));
        for (value, sign) in
            taken.chain(operands.clone().filter(|&it| body.has_one_use(it)).map(|it| (it, 1)))
        {
            if let Some(registers) = Registers::of(body.ty(value)) {
                room[usize::from(registers.file().is_per_lane())] += sign * registers.size as i32;
            }
        }
        if room.iter().all(|&left| left >= 0) {
            let is_uniform = operands.clone().all(|operand| self.is_uniform(body, operand))
                && !matches!(gcn::row(body.opcode(op)), Some(Row::VMbcntLoU32B32 | Row::VMbcntHiU32B32));
            self.room = room;
            self.hoisted.extend(reader.is_none().then_some((op, is_uniform)));
            ops.for_each(|op| body.move_to(op, self.at));
        }
        next
    }

    /// Exec is named outside the loop, and changes within it.
    fn is_invariant(&self, body: &Body, value: Value) -> bool {
        body.defining_block(value).is_some_and(|block| !self.cycles.contains(self.cycle, block))
            && body.defining_op(value).is_none_or(|op| body.opcode(op) != machine::REG)
            && body.ty(value) != machine::FLAG_TYPE
    }

    fn is_uniform(&self, body: &Body, value: Value) -> bool {
        let is_made_so = |op| self.hoisted.iter().rev().take(WINDOW).any(|&it| it == (op, true));
        Registers::of(body.ty(value)).is_none_or(|it| it.class == Class::Scalar)
            || body.defining_op(value).is_some_and(is_made_so)
    }

    fn can_move(&self, body: &Body, op: Op) -> bool {
        let (opcode, traits) = (body.opcode(op), self.context.traits(body.opcode(op)));
        // What is made in its user's registers would only be copied there instead.
        let is_made_in_place = || {
            let takes_over = |user: Op| {
                matches!(body.opcode(user), machine::COMBINE | machine::COPY) || !body.edges(user).is_empty()
            };
            let result = body.result(op, 0);
            body.has_one_use(result) && body.users(result).all(takes_over)
        };
        match gcn::row(opcode) {
            None => matches!(
                opcode,
                machine::IMM | machine::UNDEF | machine::SPLIT | machine::COMBINE | machine::ADDRESS
            ),
            Some(Row::VReadfirstlaneB32) => self.is_uniform(body, body.operands(op)[0]),
            Some(Row::VMovB32 | Row::VMovB64 | Row::SMovB64)
                if body.results(op).len() == 1 && is_made_in_place() =>
            {
                false
            }
            Some(row) => {
                traits.contains(Traits::PURE)
                    && !traits.contains(Traits::CONVERGENT)
                    && row.info().format != Format::Matrix
                    && !gcn::is_dpp(row.info(), Modifiers(body.props(op)))
            }
        }
    }
}
