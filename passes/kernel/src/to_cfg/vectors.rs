//! The ops on whole vectors become ops on their elements.

use waveloom_core::{Build, Op, Result, Type, Value};
use waveloom_dialects::{arith, cfg, kernel};

use super::Lowering;

pub(super) fn pack(c: &mut Lowering, op: Op) -> Result<()> {
    let (result, elements) = (c.source.result(op, 0), c.all_parts(c.source.operands(op)));
    let ty = c.source.ty(result);
    let mut vector = cfg::poison(c, ty);
    for (lane, &element) in (0..ty.lanes()).zip(elements.iter().cycle()) {
        let lane = arith::int(c, Type::I32, lane.into());
        vector = cfg::insert(c, vector, element, lane);
    }
    c.map(result, &[vector]);
    Ok(())
}

pub(super) fn reduce(c: &mut Lowering, op: Op) -> Result<()> {
    let (vector, (combine, _)) = (c.part(c.source.operands(op)[0]), kernel::combination(c.source, op));
    let element = |c: &mut Lowering, lane: u32| -> Value {
        let lane = arith::int(c, Type::I32, lane.into());
        cfg::extract(c, vector, lane)
    };
    let mut joined = element(c, 0);
    for lane in 1..c.ty(vector).lanes() {
        let next = element(c, lane);
        joined = combine.join(c, joined, next);
    }
    c.map(c.source.result(op, 0), &[joined]);
    Ok(())
}
