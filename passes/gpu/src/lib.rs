//! `convert-gpu-to-kernel`: MLIR's outlined kernels become those of the `kernel` dialect. docs/mlir-input.md says how.
//!
//! Requires a module that verifies. Ensures that no `gpu.module` is left: its kernels, and the functions and globals
//! that those need, stand directly in the module, and the host's are gone. A module with no `gpu.module` stays as it is.

mod affine;
mod control;
mod elements;
mod function;
mod memory;
mod memrefs;
mod numbers;
mod symbols;
mod threads;
mod transfers;
mod vectors;
mod views;

use waveloom_core::pass::{PassContext, PassDef, PassRules, Preserved};
use waveloom_core::verify::verify;
use waveloom_core::{Body, Cursor, Op, Result, Unit, bail, builtin};
use waveloom_dialects::{func, gpu, memref};

use self::symbols::{Definition, Plan};

pub const CONVERT_GPU_TO_KERNEL: PassDef = PassDef {
    name: "convert-gpu-to-kernel",
    summary: "Converts the kernels of each gpu.module to the kernel dialect, and drops the host's code",
    anchor: Some(builtin::MODULE),
    options: &[],
    create: |_| Box::new(run),
};

pub const PASSES: &[PassDef] = &[CONVERT_GPU_TO_KERNEL];

pub static RULES: &[PassRules] = &[PassRules { pass: "convert-gpu-to-kernel", table: &function::RULES }];

/// Whether the pass has anything to do in a module.
pub fn holds_kernels(module: &Unit) -> bool {
    units_in(module).any(|unit| unit.opcode == gpu::MODULE)
}

/// The units in a module and in the modules inside it, in order.
fn units_in(module: &Unit) -> impl Iterator<Item = &Unit> {
    let mut open = vec![module.children()];
    std::iter::from_fn(move || {
        loop {
            match open.last_mut()?.next() {
                None => drop(open.pop()),
                Some((_, unit)) if unit.opcode == builtin::MODULE => open.push(unit.children()),
                Some((_, unit)) => return Some(unit),
            }
        }
    })
}

fn run(module: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    for host in units_in(module).filter(|unit| unit.opcode == func::FUNC) {
        if let Some(launch) = host.body.walk(Body::ROOT).find(|&op| host.body.opcode(op) == gpu::LAUNCH) {
            bail!(
                host.body.loc(launch),
                "'gpu.launch' must be outlined first: run mlir-opt --gpu-kernel-outlining"
            );
        }
    }
    if !holds_kernels(module) {
        return Ok(Preserved::Everything);
    }
    let context = pass.context;
    let is_replaced = |body: &Body, op| {
        let opcode = body.unit(op).map_or(body.opcode(op), |unit| unit.opcode);
        matches!(opcode, gpu::MODULE | builtin::MODULE | func::FUNC | memref::GLOBAL)
    };
    let (old, kept): (Vec<Op>, Vec<Op>) =
        module.body.ops_in(Body::ROOT).partition(|&op| is_replaced(&module.body, op));
    let plan = Plan::new(module, &kept, pass)?;
    let definitions = plan.convert(pass)?;

    let end = Cursor::End(module.body.entry().expect("the module holds a gpu.module"));
    old.into_iter().for_each(|op| module.body.erase(op));
    for definition in definitions {
        match definition {
            Definition::Function(unit) => drop(module.body.insert_unit(*unit, end)),
            Definition::Global(global) => global.insert(context, &mut module.body, end),
        }
    }
    module.attrs.remove(context, "gpu.container_module");
    // The kernel dialect's verifier knows what a buffer may hold, which atomics there are, and that nothing recurses.
    verify(context, module)?;
    Ok(Preserved::Nothing)
}
