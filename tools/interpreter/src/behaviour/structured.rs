//! The loops and conditionals of the `kernel` and `scf` dialects. Each op also does the work of its regions' terminators.

use waveloom_core::meaning::Scalar;
use waveloom_core::{Block, Body, Op, Result, Value, bail};
use waveloom_dialects::scf;

use super::control::{branch_on, switch_among};
use crate::{Decoder, Label, Slot, Step};

/// The block of one of the op's regions, and the operands of its terminator.
fn region(body: &Body, op: Op, index: usize) -> Option<(Block, &[Value])> {
    let block = *body.blocks(body.regions(op)[index]).first()?;
    Some((block, body.operands(body.last_op(block)?)))
}

const VERIFIED: &str = "the verifier has seen the region";

pub(super) fn for_loop(d: &mut Decoder, op: Op) -> Result<()> {
    let (body, operands) = (d.body, d.body.operands(op));
    let is_unsigned = body.opcode(op) == scf::FOR && scf::ForOp(op).unsigned_cmp(body);
    let number = move |value: Scalar| if is_unsigned { value.bits as i128 } else { value.signed() };
    let read = move |step: &Step, slot: Slot, lane| {
        Some(number(Scalar::new(slot.ty(), step.registers.get(slot, lane)?)))
    };
    let (block, yielded) = region(body, op, 0).expect(VERIFIED);
    let (arguments, [head, inside, exit]) = (body.args(block), [d.label(), d.label(), d.label()]);
    let [counter, upper, stride] = [arguments[0], operands[1], operands[2]].map(|value| d.slot(value));

    d.assign(&[&operands[..1], &operands[3..]].concat(), arguments.iter().copied());
    d.place(head);
    d.branch(vec![exit.into(), inside.into()], move |step, lane| {
        let bounds = read(step, counter, lane).zip(read(step, upper, lane));
        bounds
            .map(|(counter, upper)| usize::from(counter < upper))
            .ok_or_else(|| "a bound of the loop is poison".into())
    });
    d.place(inside);
    d.block(block);
    d.assign(yielded, arguments[1..].iter().copied());
    d.per_lane(move |step, lane| {
        let stride = read(step, stride, lane).filter(|&stride| stride > 0);
        let stride = stride.ok_or("the step of the loop is not positive")?;
        let next = read(step, counter, lane).and_then(|counter| counter.checked_add(stride));
        let next = next.filter(|&next| number(Scalar::new(counter.ty(), next as u128)) == next);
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
    let [then, otherwise] = [d.label(), d.label()];
    branch_on(d, d.body.operands(op)[0], then.into(), otherwise.into());
    arms(d, op, &[then, otherwise]);
    Ok(())
}

pub(super) fn index_switch(d: &mut Decoder, op: Op) -> Result<()> {
    let labels: Vec<Label> = d.body.regions(op).iter().map(|_| d.label()).collect();
    switch_among(d, op, labels.iter().map(|&label| label.into()).collect());
    arms(d, op, &labels);
    Ok(())
}

pub(super) fn execute_region(d: &mut Decoder, op: Op) -> Result<()> {
    if d.body.blocks(d.body.regions(op)[0]).len() > 1 {
        bail!(
            d.body.loc(op),
            "the interpreter runs a region of several blocks only after 'convert-scf-to-cf'"
        );
    }
    let start = d.label();
    arms(d, op, &[start]);
    Ok(())
}

/// Places each region at its label. What it yields becomes the op's results.
fn arms(d: &mut Decoder, op: Op, labels: &[Label]) {
    let (body, exit) = (d.body, d.label());
    for (index, &label) in labels.iter().enumerate() {
        d.place(label);
        if let Some((block, yielded)) = region(body, op, index) {
            d.block(block);
            d.assign(yielded, body.results(op));
            d.jump(exit);
        }
    }
    d.place(exit);
}
