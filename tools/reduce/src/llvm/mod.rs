//! Candidates as LLVM IR.
//!
//! The importer is of no use here: the command may be `llc`, or the fault may be the importer's own. So each instruction
//! becomes an op that stands for its text, with holes for its values and labels, and each `phi` a block argument. That
//! is all that the reductions need, and what they leave is written back as it was read.

mod dialect;
mod read;
mod template;
mod tokens;
mod write;

use waveloom_core::diagnostic::Source;
use waveloom_core::verify::verify;
use waveloom_core::{Context, Opcode, Result, Type, TypeData, Unit};

use self::template::Template;
use crate::Language;

pub struct LlvmIr {
    context: Context,
    /// The `target` lines, which always stay.
    prelude: String,
    /// By the properties of an op. The first two stand for the constants 0 and 1, and for a new jump.
    templates: Vec<Template>,
    functions: Vec<Function>,
}

/// What a function's body does not hold. Names have no `%`, and those that are numbers are given anew when writing.
#[derive(Default)]
struct Function {
    /// Up to and including the `(`.
    head: Template,
    /// Without their names. They are the body's first values.
    parameters: Vec<Template>,
    is_variadic: bool,
    /// From the `)` to the `{`.
    tail: Template,
    /// By value.
    names: Vec<String>,
    /// By block.
    labels: Vec<String>,
}

impl LlvmIr {
    /// Requires that each instruction starts a line. Errors point into the source.
    pub fn read(source: &Source) -> Result<(LlvmIr, Unit)> {
        let mut context = Context::new();
        context.register(dialect::dialect())?;
        let (language, module) = read::module(context, source)?;
        verify(&language.context, &module)?;
        Ok((language, module))
    }

    fn type_text(&self, ty: Type) -> &str {
        match self.context.type_data(ty) {
            Some(TypeData::Opaque(opaque)) => &opaque.text,
            _ => unreachable!("every type is kept as its text"),
        }
    }

    /// How 0 or 1 is written.
    fn literal(&self, ty: Type, is_one: bool) -> Option<&'static str> {
        let [zero, one] = match self.type_text(ty) {
            "" | "token" => return None,
            "i1" => ["false", "true"],
            "half" | "bfloat" | "float" | "double" => ["0.0", "1.0"],
            ty if ty.starts_with("ptr") || ty.ends_with('*') => return (!is_one).then_some("null"),
            ty if ty.starts_with('i') => ["0", "1"],
            _ => return (!is_one).then_some("zeroinitializer"),
        };
        Some(if is_one { one } else { zero })
    }
}

impl Language for LlvmIr {
    fn context(&self) -> &Context {
        &self.context
    }

    fn text(&self, module: &Unit) -> Option<String> {
        write::module(self, module)
    }

    fn constant(&self, ty: Type, is_one: bool) -> Option<(Opcode, u64)> {
        self.literal(ty, is_one).map(|_| (dialect::CONSTANT, is_one.into()))
    }
}
