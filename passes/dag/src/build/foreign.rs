//! The ops that only another vendor's GPUs have.

use waveloom_core::{Body, Context, Result, bail};
use waveloom_dialects::cfg::{self, Vendor};
use waveloom_dialects::{amdgpu, ptx};

pub(super) fn refuse(context: &Context, body: &Body, vendor: Vendor) -> Result<()> {
    for op in body.ops_in(Body::ROOT) {
        let opcode = body.opcode(op);
        let owner = match opcode.dialect() {
            amdgpu::TAG => Vendor::Amd,
            ptx::TAG => Vendor::Nvidia,
            _ if opcode == cfg::HIDDEN_ARGUMENTS => Vendor::Amd,
            _ => vendor,
        };
        if owner != vendor {
            let [owner, target] = [owner, vendor].map(Vendor::architecture);
            bail!(
                body.loc(op),
                "'{}' belongs to {owner}, and the target is {target}",
                context.op_name(opcode)
            );
        }
    }
    Ok(())
}
