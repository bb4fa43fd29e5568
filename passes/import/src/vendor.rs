//! What depends on whose GPUs the text was written for: its triple, its intrinsics, and NVPTX's ways.

use std::collections::hash_map::Entry;

use memchr::memmem;
use waveloom_core::{Loc, Result, Type, Value, bail};
use waveloom_dialects::cfg::{self, Space, Vendor};

use crate::Reader;
use crate::intrinsic::{self, Intrinsic, Nvvm};
use crate::lexer::Shown;

/// As clang 19 to 22 write it. Every pointer has 64 bits.
const NVPTX_LAYOUT: &[&str] = &["e", "i64:64", "i128:128", "i256:256", "v16:16", "v32:32"];
/// For a module that names no processor.
pub const FIRST_NVPTX_TARGET: &str = "sm_80";

fn vendor_of_triple(loc: Loc, triple: &[u8]) -> Result<Vendor> {
    if matches!(triple.strip_prefix(b"amdgcn-amd-amdhsa"), Some([] | [b'-', ..])) {
        return Ok(Vendor::Amd);
    }
    if !matches!(triple.strip_prefix(b"nvptx64"), Some([] | [b'-', ..])) {
        bail!(
            loc,
            "the target triple '{}' is not supported: compile for 'amdgcn-amd-amdhsa' or 'nvptx64'",
            Shown(triple)
        );
    }
    Ok(Vendor::Nvidia)
}

impl<'a> Reader<'a> {
    /// `target triple = ".."` or `target datalayout = ".."`.
    pub(crate) fn target(&mut self) -> Result<()> {
        self.lexer.word();
        let is_triple = self.lexer.eat_word("triple");
        if !is_triple {
            self.lexer.expect_word("datalayout")?;
        }
        self.lexer.expect(b'=')?;
        let (loc, text) = (self.lexer.loc(), self.lexer.string()?);
        if is_triple {
            self.types.vendor = vendor_of_triple(loc, text)?;
            if self.is_nvptx() {
                self.annotated_kernels = annotated_kernels(self.lexer.rest());
            }
            return Ok(());
        }
        // clang writes the triple second, but it says which layout to expect.
        if self.lexer.rest().starts_with(b"target triple") {
            self.target()?;
        }
        crate::types::check_data_layout(
            loc,
            text,
            if self.is_nvptx() { NVPTX_LAYOUT } else { crate::types::DATA_LAYOUT },
        )
    }

    pub(crate) fn is_nvptx(&self) -> bool {
        self.types.vendor == Vendor::Nvidia
    }

    /// Refuses an intrinsic of one vendor in a compilation for the other.
    pub(crate) fn intrinsic_named(&mut self, loc: Loc, name: &'a [u8]) -> Result<Intrinsic> {
        let target = self.wanted_vendor.unwrap_or(self.types.vendor);
        let owner = match name {
            _ if name.starts_with(b"llvm.amdgcn.") => Vendor::Amd,
            _ if name.starts_with(b"llvm.nvvm.") => Vendor::Nvidia,
            _ => target,
        };
        if owner != target {
            let [owner, target] = [owner, target].map(Vendor::architecture);
            bail!(loc, "the intrinsic '@{}' belongs to {owner}, and the target is {target}", Shown(name));
        }
        match (target, name) {
            (Vendor::Nvidia, b"llvm.trap") => Ok(Intrinsic::Nvvm(Nvvm::Trap)),
            _ => Ok(match self.intrinsics.entry(name) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(place) => *place.insert(intrinsic::named(loc, name)?),
            }),
        }
    }

    /// A value as it is stored.
    pub(crate) fn for_memory(&mut self, value: Value) -> Value {
        let ty = self.out.body.ty(value);
        match self.types.in_memory(ty) {
            wide if wide != ty => cfg::ptr_to_int(&mut self.out, value, wide),
            _ => value,
        }
    }
}

impl crate::types::Types<'_> {
    /// The type that lies in memory for one. NVPTX gives 64 bits to the pointers that have 32 in our IR.
    #[inline]
    pub fn in_memory(&self, ty: Type) -> Type {
        let is_wide =
            self.vendor == Vendor::Nvidia && matches!(Space::of(ty), Some(Space::Shared | Space::Private));
        if is_wide { ty.with_element(Type::I64) } else { ty }
    }
}

/// The names in nodes such as `!{ptr @k, !"kernel", i32 1}`, which marked kernels before `ptx_kernel` did.
/// They come last in a file, but a kernel is read differently from its first line on.
fn annotated_kernels(text: &[u8]) -> rustc_hash::FxHashSet<&[u8]> {
    let name = |mark: usize| {
        let line = &text[memchr::memrchr(b'\n', &text[..mark]).map_or(0, |at| at + 1)..mark];
        let rest = &line[memchr::memchr(b'@', line).filter(|_| line.starts_with(b"!"))? + 1..];
        rest.split(|byte| b",\"".contains(byte)).find(|name| !name.is_empty())
    };
    memmem::find_iter(text, b", !\"kernel\", i32 1").filter_map(name).collect()
}
