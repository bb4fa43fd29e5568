//! Compiling kernels at run time: from builders or from text to a code object in memory.
//!
//! ```
//! use waveloom::Type;
//! use waveloom::dialects::cfg::Axis;
//! use waveloom::jit::Jit;
//!
//! let jit = Jit::for_target("gfx942")?;
//! let object = jit.build(|module| {
//!     let floats = module.buffer(Type::F32);
//!     module.kernel("saxpy", [Type::INDEX, Type::F32, floats, floats], |k, [n, a, x, y]| {
//!         let i = k.global_id(Axis::X);
//!         k.when(i.lt(n), || y.store([i], a * x.load([i]) + y.load([i])));
//!     });
//! })?;
//! assert!(object.bytes.starts_with(b"\x7fELF") && object.kernels[0].0 == "saxpy");
//! # Ok::<(), waveloom::jit::Error>(())
//! ```

mod error;
mod kernel;
mod value;

use waveloom_core::dialect::Dialect;
use waveloom_core::pass::Registry;
use waveloom_core::text::{PrintOptions, print};
use waveloom_core::{Context, Result};

pub use self::error::Error;
pub use self::kernel::{Kernel, Module};
pub use self::value::{Operand, Val};
use crate::{CodeObject, CompileOptions, Compiler, Language};

/// A compiler that any number of threads can use at once.
///
/// It reads its pipelines once, and never changes after that. Each compilation has a [`Context`] of its own, which ends
/// with it, so no memory is kept from one to the next and none waits for another.
pub struct Jit {
    model: Model,
}

/// The compiler that each compilation's is a copy of.
#[ouroboros::self_referencing]
struct Model {
    context: Context,
    passes: Registry,
    #[borrows(context, passes)]
    #[covariant]
    compiler: Compiler<'this>,
}

impl Jit {
    /// For a chip such as `gfx942` or `sm_90`.
    pub fn for_target(target: &str) -> Result<Jit, Error> {
        Jit::new(CompileOptions { target: Some(target.to_owned()), ..CompileOptions::default() })
    }

    pub fn new(options: CompileOptions) -> Result<Jit, Error> {
        Jit::extended(options, &[], crate::standard_passes())
    }

    /// With dialects beside the standard ones, and a registry that may hold more than [`crate::standard_passes`].
    pub fn extended(
        options: CompileOptions,
        dialects: &[fn() -> Dialect],
        passes: Registry,
    ) -> Result<Jit, Error> {
        let model = Model::try_new(context_with(dialects)?, passes, |context, passes| {
            let compiler = || {
                options
                    .target
                    .iter()
                    .try_for_each(|it| crate::targets::canonical_name(it, Default::default()).map(drop))?;
                Compiler::new(context, passes, options)
            };
            compiler().map_err(|error| Error::new(context, &error))
        })?;
        Ok(Jit { model })
    }

    /// Compiles a text. `name` is what errors call it.
    ///
    /// ```
    /// use waveloom::{Language, jit::Jit};
    ///
    /// let jit = Jit::for_target("sm_90")?;
    /// let ptx = jit.compile("k.mlir", "kernel.func @k() { kernel.return }", Language::Mlir)?;
    /// assert!(String::from_utf8_lossy(&ptx.bytes).contains(".entry k"));
    ///
    /// let error = jit.compile("k.mlir", "kernel.func @k() { kernel.retrun }", Language::Mlir).unwrap_err();
    /// assert!(error.to_string().starts_with("k.mlir:1:20: error:"));
    /// # Ok::<(), waveloom::jit::Error>(())
    /// ```
    pub fn compile(
        &self,
        name: &str,
        text: impl Into<String>,
        language: Language,
    ) -> Result<CodeObject, Error> {
        self.in_new_context(|context| self.compiler(context).compile(name, text, language))
    }

    /// Compiles the kernels that a function builds. An error in one points at the Rust that built it.
    pub fn build(&self, build: impl FnOnce(&mut Module<'_>)) -> Result<CodeObject, Error> {
        self.in_new_context(|context| {
            let (mut compiler, mut module) = (self.compiler(context), Module::build(context, build)?);
            compiler.apply_profile(&mut module);
            compiler.compile_module(&mut module)
        })
    }

    /// The same kernels as text, for the `waveloom` command.
    pub fn print(&self, build: impl FnOnce(&mut Module<'_>)) -> Result<String, Error> {
        self.in_new_context(|context| {
            Ok(print(context, &Module::build(context, build)?, PrintOptions::default()))
        })
    }

    fn compiler<'a>(&'a self, context: &'a Context) -> Compiler<'a> {
        self.model.borrow_compiler().copy_for(context)
    }

    fn in_new_context<T>(&self, work: impl FnOnce(&Context) -> Result<T>) -> Result<T, Error> {
        let context = self.model.borrow_context().fresh();
        work(&context).map_err(|error| Error::new(&context, &error))
    }
}

fn context_with(dialects: &[fn() -> Dialect]) -> Result<Context, Error> {
    let mut context = crate::standard_context();
    match dialects.iter().try_for_each(|dialect| context.register(dialect())) {
        Ok(()) => Ok(context),
        Err(error) => Err(Error::new(&context, &error)),
    }
}
