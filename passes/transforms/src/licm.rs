//! `loop-invariant-code-motion`.
//!
//! Moves each op whose operands come from outside a loop in front of that loop, if it is pure and safe to run where it
//! did not before. A loop is an op whose regions repeat, or a cycle of blocks with one entry. Convergent ops stay.

use waveloom_core::analysis::{Cycles, Dominance};
use waveloom_core::meaning::{Primitive, Term};
use waveloom_core::pass::{Everywhere, PassContext, PassDef, Preserved};
use waveloom_core::rewrite::constant_of;
use waveloom_core::transform::{Flow, Pinned, all_regions, is_pure};
use waveloom_core::{Block, Body, Context, Cursor, Op, Region, Result, Traits, Unit, Value};

pub const LOOP_INVARIANT_CODE_MOTION: PassDef = PassDef {
    name: "loop-invariant-code-motion",
    summary: "Moves the pure ops that are the same in each iteration out of their loops",
    anchor: None,
    options: &[],
    create: |_| Box::new(Everywhere(run)),
};

/// The most cycles that an op leaves at once, which keeps the time linear.
const MAX_CYCLES: usize = 64;

fn run(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let context = pass.context;
    if Pinned::holds(context, unit) {
        return Ok(Preserved::Everything);
    }
    let (body, mut moved) = (&mut unit.body, 0);
    // Inner regions first, so that what leaves one loop may leave the next.
    for region in all_regions(body).collect::<Vec<_>>().into_iter().rev() {
        let owner = body.region_parent(region);
        if body.blocks(region).len() > 1 {
            moved += leave_cycles(context, body, region);
        } else if let Some(owner) =
            owner.filter(|&op| Flow::of(context, body, op).is_some_and(|it| it.is_loop()))
        {
            moved += leave_region(context, body, region, owner);
        }
    }
    pass.count("moved", moved);
    Ok(if moved == 0 { Preserved::Everything } else { Preserved::ControlFlow })
}

fn leave_region(context: &Context, body: &mut Body, region: Region, owner: Op) -> usize {
    let mut moved = 0;
    for op in body.ops_in(region).collect::<Vec<_>>() {
        let is_outside = |&value: &Value| body.region_of(block_of(body, value)) != region;
        if body.operands(op).iter().all(is_outside) && can_speculate(context, body, op) {
            body.move_to(op, Cursor::Before(owner));
            moved += 1;
        }
    }
    moved
}

fn leave_cycles(context: &Context, body: &mut Body, region: Region) -> usize {
    let cycles = Cycles::new(body, region);
    if cycles.is_empty() {
        return 0;
    }
    let (dominance, mut moved) = (Dominance::new(body, region), 0);
    for block in dominance.preorder().filter(|&block| cycles.innermost(block).is_some()) {
        // The block in front of each cycle around this one, unless that is in a cycle of its own.
        let fronts = cycles.around(block).take(MAX_CYCLES).filter_map(|cycle| {
            let front = dominance.immediate_dominator(cycles.header(cycle))?;
            (cycles.is_reducible(cycle) && cycles.innermost(front) == cycles.parent(cycle)).then_some(front)
        });
        let fronts: Vec<Block> = fronts.collect();
        for op in body.ops(block).filter(|&op| can_speculate(context, body, op)).collect::<Vec<_>>() {
            let is_ready = |value: Value, front: Block| {
                let source = block_of(body, value);
                body.region_of(source) != region
                    || dominance.dominates(source, front) && body.defining_op(value) != body.last_op(front)
            };
            let can_go = |&&front: &&Block| body.operands(op).iter().all(|&value| is_ready(value, front));
            if let Some(&front) = fronts.iter().take_while(can_go).last() {
                body.move_to(op, Cursor::before_terminator(body, front));
                moved += 1;
            }
        }
    }
    moved
}

fn block_of(body: &Body, value: Value) -> Block {
    body.defining_block(value).expect("an operand is defined in a block")
}

fn can_speculate(context: &Context, body: &Body, op: Op) -> bool {
    let definition = context.op_def(body.opcode(op));
    let divides_safely = || {
        use Primitive::{SDiv, SRem, UDiv, URem};
        let [Term::Call(division, 2), Term::Input(0), Term::Input(1)] = *definition.meaning else {
            return false;
        };
        constant_of(context, body, body.operands(op)[1]).is_some_and(|divisor| match division {
            UDiv | URem => divisor.bits != 0,
            SDiv | SRem => !matches!(divisor.signed(), 0 | -1),
            _ => false,
        })
    };
    is_pure(context, body, op)
        && body.regions(op).is_empty()
        && !definition.traits.contains(Traits::CONVERGENT)
        && (!definition.traits.contains(Traits::MAY_TRAP) || divides_safely())
}
