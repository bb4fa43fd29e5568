//! `tile-plan`.
//!
//! Ensures that a kernel on tiles requires a work-group with a lane for each element, and states its `tile.cost`.

use waveloom::dialects::{cfg, kernel};
use waveloom::pass::{PassContext, PassDef, Preserved};
use waveloom::{AttrData, Body, Result, Type, Unit};

use crate::tile::{self, Flops};

pub const PASS: PassDef = PassDef {
    name: "tile-plan",
    summary: "Gives each kernel on tiles its group size and its cost",
    anchor: Some(kernel::FUNC),
    options: &[],
    create: |_| Box::new(plan),
};

fn plan(kernel: &mut Unit, pass: &mut PassContext) -> Result<Preserved> {
    let (context, body) = (pass.context, &kernel.body);
    if body.walk(Body::ROOT).any(|op| body.opcode(op).dialect() == tile::TAG) {
        let flops = |op| context.interface(body.opcode(op)).map_or(0, |Flops(count)| count(body, op).into());
        let total =
            context.attr(AttrData::Number { ty: Type::I64, bits: body.walk(Body::ROOT).map(flops).sum() });
        kernel.attrs.insert(context, "tile.cost", tile::cost_attr(context, total));
        kernel.attrs.set_ints(context, cfg::attrs::GROUP_SIZE, [32, 1, 1]);
    }
    Ok(Preserved::ControlFlow)
}
