//! The loops and conditionals of the `kernel` dialect. Each op also does the work of its regions' terminators.

use waveloom_core::meaning::Scalar;
use waveloom_core::{Block, Body, Op, Result, Value};
use waveloom_dialects::kernel::{ForOp, IfOp};

use super::control::branch_on;
use crate::Decoder;

/// The block of one of the op's regions, and the operands of its terminator.
fn region(body: &Body, op: Op, index: usize) -> Option<(Block, &[Value])> {
    let block = *body.blocks(body.regions(op)[index]).first()?;
    Some((block, body.operands(body.last_op(block)?)))
}

const VERIFIED: &str = "the verifier has seen the region";

pub(super) fn for_loop(d: &mut Decoder, op: Op) -> Result<()> {
    let (body, view) = (d.body, ForOp(op));
    let (block, yielded) = region(body, op, 0).expect(VERIFIED);
    let (arguments, [head, inside, exit]) = (body.args(block), [d.label(), d.label(), d.label()]);
    let [counter, upper, stride] =
        [arguments[0], view.upper(body), view.step(body)].map(|value| d.slot(value));

    d.assign(&[&[view.lower(body)], view.initial(body)].concat(), arguments.iter().copied());
    d.place(head);
    d.branch(vec![exit.into(), inside.into()], move |step, lane| {
        let bounds = step.registers.signed(counter, lane).zip(step.registers.signed(upper, lane));
        bounds
            .map(|(counter, upper)| usize::from(counter < upper))
            .ok_or_else(|| "a bound of the loop is poison".into())
    });
    d.place(inside);
    d.block(block);
    d.assign(yielded, arguments[1..].iter().copied());
    d.per_lane(move |step, lane| {
        let stride = step.registers.signed(stride, lane).filter(|&stride| stride > 0);
        let stride = stride.ok_or("the step of the loop is not positive")?;
        let next = step.registers.signed(counter, lane).and_then(|counter| counter.checked_add(stride));
        let next = next.filter(|&next| Scalar::new(counter.ty(), next as u128).signed() == next);
        step.registers.set(counter, lane, Some(next.ok_or("the counter of the loop overflows")? as u128));
        Ok(())
    });
    d.jump(head);
    d.place(exit);
    d.assign(&arguments[1..], body.results(op));
    Ok(())
}

pub(super) fn while_loop(d: &mut Decoder, op: Op) -> Result<()> {
    let body = d.body;
    let [(before, decision), (after, yielded)] = [0, 1].map(|index| region(body, op, index).expect(VERIFIED));
    let (condition, passed, [head, inside, exit]) =
        (decision[0], &decision[1..], [d.label(), d.label(), d.label()]);

    d.assign(body.operands(op), body.args(before).iter().copied());
    d.place(head);
    d.block(before);
    branch_on(d, condition, inside.into(), exit.into());
    d.place(inside);
    d.assign(passed, body.args(after).iter().copied());
    d.block(after);
    d.assign(yielded, body.args(before).iter().copied());
    d.jump(head);
    d.place(exit);
    d.assign(passed, body.results(op));
    Ok(())
}

pub(super) fn conditional(d: &mut Decoder, op: Op) -> Result<()> {
    let (body, [then, otherwise, exit]) = (d.body, [d.label(), d.label(), d.label()]);
    branch_on(d, IfOp(op).condition(body), then.into(), otherwise.into());
    for (index, label) in [then, otherwise].into_iter().enumerate() {
        d.place(label);
        if let Some((block, yielded)) = region(body, op, index) {
            d.block(block);
            d.assign(yielded, body.results(op));
            d.jump(exit);
        }
    }
    d.place(exit);
    Ok(())
}
