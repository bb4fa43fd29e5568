//! `inline-device-functions`.
//!
//! Runs `inline` if the module has a device function, so that the loop transforms see whole kernels. Any other module
//! costs one look at each of its functions.

use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Result, Unit, builtin};
use waveloom_dialects::kernel;
use waveloom_transforms::INLINE;

pub const PASS: PassDef = PassDef {
    name: "inline-device-functions",
    summary: "Replaces the calls of the kernel dialect with the bodies of their functions",
    anchor: Some(builtin::MODULE),
    options: &[],
    create: |_| Box::new(run),
};

fn run(module: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let context = pass.context;
    let is_device = |unit: &Unit| unit.opcode == kernel::FUNC && unit.attrs.has(context, kernel::DEVICE);
    if !module.children().any(|(_, unit)| is_device(unit)) {
        return Ok(Preserved::Everything);
    }
    // `inline` removes what is private and no longer called.
    for function in module.body.units_mut().into_iter().filter(|unit| unit.opcode == kernel::FUNC) {
        match is_device(function) {
            true => function.attrs.set_string(context, builtin::SYMBOL_VISIBILITY, "private"),
            false => _ = function.attrs.remove(context, builtin::SYMBOL_VISIBILITY),
        }
    }
    INLINE.with_defaults().run(module, pass).map(|_| Preserved::Nothing)
}
