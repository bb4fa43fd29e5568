//! The everyday part of MLIR's `gpu` dialect.

mod syntax;
mod verify;

use waveloom_core::dialect::{Dialect, VerifyUnit};
use waveloom_core::verify::VerifyInUnit;
use waveloom_core::{Attr, AttrData, Attributes, Context, Unit, Value};

use crate::{func, memref};

waveloom_core::include_loom!("gpu");

/// The unit attribute that marks a function as a kernel.
pub const KERNEL: &str = "gpu.kernel";
/// The attribute that says how many of the buffers of a function or a launch are the workgroup's.
pub const WORKGROUP_ATTRIBUTIONS: &str = "workgroup_attributions";

pub fn dialect() -> Dialect {
    let mut dialect = declared();
    dialect.is_partial = true;
    dialect
        .with_interface(MODULE, syntax::MODULE)
        .with_interface(FUNC, syntax::FUNC)
        .with_interface(LAUNCH, syntax::LAUNCH)
        .with_interface(LAUNCH_FUNC, syntax::LAUNCH_FUNC)
        .with_interface(FUNC, VerifyUnit(verify::function))
        .with_interface(RETURN, VerifyInUnit(|around, op| func::verify_return(around, op, Some(FUNC))))
        .with_interface(LAUNCH_FUNC, VerifyInUnit(verify::launch_func))
        .with_verifier(&[LAUNCH], verify::launch)
        .with_verifier(&[ALL_REDUCE, SUBGROUP_REDUCE], verify::reduction)
        .with_verifier(&[ALLOC], |context, body, op| {
            memref::verify::sizes(context, body, op, AllocOp(op).dynamic_sizes(body).len())
        })
}

/// What `#gpu.address_space<..>` says of a memref.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Global,
    Workgroup,
    Private,
}

impl AddressSpace {
    /// `None` for any other attribute.
    pub fn of(context: &Context, space: Attr) -> Option<AddressSpace> {
        let AttrData::Opaque(opaque) = context.attr_data(space) else { return None };
        match opaque.text.strip_prefix("gpu.address_space<")?.strip_suffix('>')?.trim() {
            "global" => Some(AddressSpace::Global),
            "workgroup" => Some(AddressSpace::Workgroup),
            "private" => Some(AddressSpace::Private),
            _ => None,
        }
    }
}

/// The parts of a `gpu.func`.
pub struct Function<'a> {
    pub is_kernel: bool,
    pub arguments: &'a [Value],
    /// The buffers that each block of threads has to itself.
    pub workgroup: &'a [Value],
    /// Those that each thread has to itself.
    pub private: &'a [Value],
}

impl<'a> Function<'a> {
    /// `None` only for a function that does not verify.
    pub fn of(context: &Context, function: &'a Unit) -> Option<Function<'a>> {
        let (inputs, _) = function.attrs.signature(context)?;
        let (arguments, buffers) =
            function.body.args(function.body.entry()?).split_at_checked(inputs.len())?;
        let (workgroup, private) = split_buffers(context, &function.attrs, buffers)?;
        Some(Function { is_kernel: function.attrs.has(context, KERNEL), arguments, workgroup, private })
    }
}

fn split_buffers<'a>(
    context: &Context,
    attrs: &Attributes,
    buffers: &'a [Value],
) -> Option<(&'a [Value], &'a [Value])> {
    buffers.split_at_checked(attrs.int(context, WORKGROUP_ATTRIBUTIONS).unwrap_or(0) as usize)
}

impl LaunchOp {
    /// How many ids and sizes the region takes before its buffers.
    pub fn coordinate_count(self, body: &waveloom_core::Body) -> usize {
        if self.cluster_size_x(body).is_some() { 18 } else { 12 }
    }
}
