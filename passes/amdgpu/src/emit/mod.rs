//! From a module of allocated functions to a loadable code object, or to assembly for the same bytes.

mod assembly;
mod code;
mod descriptor;
mod elf;
mod islands;
mod kernel;
mod metadata;
mod symbols;
mod variables;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use waveloom_core::{Context, Op, Result, Unit, bail};
use waveloom_dialects::cfg::attrs;
use waveloom_gcn_isa::Chip;

use self::code::Code;
use self::kernel::Kernel;
pub use self::kernel::Resources;
use self::variables::Variables;
use crate::TargetId;
use crate::listing::Listing;

/// A kernel's entry is aligned to this many bytes.
const ENTRY_ALIGNMENT: usize = 256;
/// The code is padded to whole cache lines of this many bytes.
const CACHE_LINE: usize = 64;
/// `s_nop 0`, which fills the gaps in the code.
const PADDING: u32 = 0xbf80_0000;

/// The kernels and variables of a module, encoded but not yet placed.
pub struct Program<'a> {
    context: &'a Context,
    chip: &'static Chip,
    target: TargetId,
    kernels: Vec<Kernel<'a>>,
    variables: Variables<'a>,
}

impl<'a> Program<'a> {
    /// Encodes the kernels of a module, which must be allocated `machine.func`s in wave form with their waits in
    /// place. Nothing can call its other functions, so they are left out. `in_parallel` shares the kernels among
    /// the threads of the current rayon pool.
    pub fn new(context: &'a Context, module: &'a Unit, in_parallel: bool) -> Result<Program<'a>> {
        let target @ TargetId { chip, .. } = TargetId::of(context, &module.attrs, module.loc)?;
        let variables = Variables::of(context, module)?;
        let is_kernel = |unit: &Unit| unit.attrs.has(context, attrs::KERNEL) && unit.body.entry().is_some();
        let functions: Vec<&Unit> = module.children().map(|(_, unit)| unit).collect();
        let encode = |unit: &&'a Unit| is_kernel(unit).then(|| Kernel::new(context, chip, unit, &variables));
        // All are collected before any is judged, so that the error is the first one whatever the threads did.
        let kernels: Vec<Option<Result<Kernel>>> = if in_parallel && functions.len() > 1 {
            functions.par_iter().map(encode).collect()
        } else {
            functions.iter().map(encode).collect()
        };
        let kernels: Vec<Kernel> = kernels.into_iter().flatten().collect::<Result<_>>()?;

        let exported = variables.all.iter().filter_map(|variable| variable.symbol);
        let names = kernels.iter().map(|kernel| kernel.name).chain(exported);
        let names: FxHashSet<&str> = names.filter(|name| name.ends_with(descriptor::SUFFIX)).collect();
        for kernel in &kernels {
            if names.contains(kernel.descriptor_name.as_str()) {
                bail!(
                    kernel.function.loc,
                    "the kernel's descriptor needs the name '{}'",
                    kernel.descriptor_name
                );
            }
        }
        Ok(Program { context, chip, target, kernels, variables })
    }

    /// Each kernel's name and what it uses, in the module's order.
    pub fn resources(&self) -> impl Iterator<Item = (&'a str, Resources)> {
        self.kernels.iter().map(|kernel| (kernel.name, kernel.resources))
    }

    /// Each kernel's name, and the op that each of its instructions comes from.
    pub fn origins(&self) -> impl Iterator<Item = (&'a str, impl Iterator<Item = Op>)> {
        let ops = |kernel| self.listing(kernel).entries.into_iter().map(|entry| entry.op);
        self.kernels.iter().map(move |kernel| (kernel.name, ops(kernel)))
    }

    /// A code object that the runtime loads as it is.
    pub fn object(&self) -> Vec<u8> {
        elf::write(self)
    }

    /// Text that LLVM's assembler turns into the same instructions, descriptors and data.
    pub fn assembly(&self) -> String {
        assembly::Assembly(self).to_string()
    }

    /// The instructions of a kernel. They take ten times the room of their bytes, so they are made anew when wanted.
    fn listing(&self, kernel: &Kernel) -> Listing {
        Code::new(self.context, self.chip, kernel.function, &self.variables).expect("it has been encoded").1
    }

    fn target_id(&self) -> String {
        format!("amdgcn-amd-amdhsa--{}", self.target)
    }
}

/// Whether a name can be a symbol. The assembler keeps names that start with a dot for itself.
fn can_export(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(char::is_control)
}
