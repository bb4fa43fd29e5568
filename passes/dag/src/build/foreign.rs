//! The ops that only another vendor's GPUs have.

use waveloom_core::{Body, Context, Opcode, Result, bail};
use waveloom_dialects::cfg::{self, Vendor};
use waveloom_dialects::{amdgpu, ptx};

pub(super) fn refuse(context: &Context, body: &Body, vendor: Vendor) -> Result<()> {
    let owner = |opcode: Opcode| match opcode.dialect() {
        amdgpu::TAG => Vendor::Amd,
        ptx::TAG => Vendor::Nvidia,
        _ if opcode == cfg::HIDDEN_ARGUMENTS => Vendor::Amd,
        _ => vendor,
    };
    if body.has_op(|opcode| owner(opcode) != vendor)
        && let Some(op) = body.ops_in(Body::ROOT).find(|&op| owner(body.opcode(op)) != vendor)
    {
        let [owner, target] = [owner(body.opcode(op)), vendor].map(Vendor::architecture);
        let name = context.op_name(body.opcode(op));
        bail!(body.loc(op), "'{name}' belongs to {owner}, and the target is {target}");
    }
    Ok(())
}
