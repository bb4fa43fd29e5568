//! Reads an AMDGPU code object: its kernels, their metadata and descriptors, and the image to load.
//!
//! The file is untrusted: every offset is checked, and nothing is allocated on its word alone.

mod descriptor;
mod image;
mod metadata;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Display;

use object::elf::{self, FileHeader64};
use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};
use thiserror::Error;
use waveloom_gcn_isa::{Chip, Inst, decode};

use crate::error::{RunError, refuse};

pub use descriptor::{Descriptor, UserSgpr};
pub(crate) use image::Image;
pub use metadata::{ArgumentMetadata, KernelMetadata};

type Elf<'a> = ElfFile64<'a, LittleEndian>;

const ELFOSABI_AMDGPU_HSA: u8 = 64;

/// Why a file is not a usable code object.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[error("{0}")]
pub struct ObjectError(Cow<'static, str>);

impl ObjectError {
    const NO_MEMORY: Self = Self(Cow::Borrowed("there is not enough memory to load the code object"));

    fn bad(problem: impl Display) -> Self {
        Self(format!("bad code object: {problem}").into())
    }
}

impl From<object::Error> for ObjectError {
    fn from(error: object::Error) -> Self {
        Self::bad(error)
    }
}

fn bad<T>(message: impl Into<String>) -> Result<T, ObjectError> {
    Err(ObjectError::bad(message.into()))
}

/// A code object, loadable or relocatable. Only a loadable one can be run.
#[derive(Clone, Debug)]
pub struct CodeObject {
    /// The metadata's target, such as `amdgcn-amd-amdhsa--gfx942:xnack-`.
    pub target: String,
    /// The ELF header's `e_flags`: the chip and its features.
    pub flags: u32,
    /// In the metadata's order.
    pub kernels: Vec<Kernel>,
    /// Every function, kernels included, in the symbol table's order.
    pub functions: Vec<Symbol>,
    /// The symbols of data, descriptors included.
    pub variables: Vec<Symbol>,
    pub(crate) image: Option<Image>,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub metadata: KernelMetadata,
    pub descriptor: Descriptor,
    /// Bytes of code in the kernel's function, without padding or callees.
    pub code_size: u64,
    pub(crate) descriptor_address: u64,
}

/// A function or a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub address: u64,
    pub size: u64,
}

impl CodeObject {
    pub fn parse(bytes: &[u8]) -> Result<Self, ObjectError> {
        if !bytes.starts_with(&elf::ELFMAG) {
            return bad("not an ELF file");
        }
        let file = Elf::parse(bytes)?;
        let header: &FileHeader64<_> = file.elf_header();
        if header.e_machine(LittleEndian) != elf::EM_AMDGPU || header.e_ident.os_abi != ELFOSABI_AMDGPU_HSA {
            return bad("an ELF file, but not one for amdgcn-amd-amdhsa");
        }
        let metadata = metadata::read(&file)?;
        let mut symbols = HashMap::new();
        let (mut functions, mut variables) = (Vec::new(), Vec::new());
        // Like the HSA loader, this looks in `.symtab`, not `.dynsym`.
        for symbol in file.symbols().filter(|symbol| symbol.is_definition()) {
            let (name, address, size) = (symbol.name()?, symbol.address(), symbol.size());
            match symbol.kind() {
                SymbolKind::Text => functions.push(Symbol { name: name.to_owned(), address, size }),
                SymbolKind::Data => variables.push(Symbol { name: name.to_owned(), address, size }),
                _ => {}
            }
            symbols.insert(name, symbol);
        }
        let kernel = |metadata: KernelMetadata| {
            let Some(symbol) = symbols.get(&*metadata.symbol) else {
                return bad(format!("the symbol table lacks the kernel descriptor {:?}", metadata.symbol));
            };
            let descriptor_address = symbol.address();
            let bytes = match symbol.section_index() {
                Some(index) => {
                    file.section_by_index(index)?.data_range(descriptor_address, Descriptor::SIZE)?
                }
                None => None,
            };
            let Some(descriptor) = bytes.and_then(Descriptor::parse) else {
                return bad(format!("the kernel descriptor {:?} lies outside its section", metadata.symbol));
            };
            let function = metadata.symbol.strip_suffix(".kd").and_then(|name| symbols.get(name));
            let code_size = function.map_or(0, |function| function.size());
            Ok(Kernel { metadata, descriptor, code_size, descriptor_address })
        };
        Ok(Self {
            target: metadata.target,
            flags: header.e_flags(LittleEndian),
            kernels: metadata.kernels.into_iter().map(kernel).collect::<Result<_, _>>()?,
            functions,
            variables,
            image: (header.e_type(LittleEndian) == elf::ET_DYN).then(|| Image::read(&file)).transpose()?,
        })
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.metadata.name == name)
    }

    /// Bytes of code in all functions, without padding.
    pub fn code_size(&self) -> u64 {
        self.functions.iter().fold(0, |total, function| total.saturating_add(function.size))
    }

    /// What the loader puts at an address within the object, and after it.
    pub fn contents(&self, address: u64) -> &[u8] {
        self.image.as_ref().and_then(|image| image.bytes.get(address as usize..)).unwrap_or_default()
    }

    /// The instructions of a loadable object's function with their addresses, as far as they can be decoded.
    pub fn instructions(&self, function: &Symbol) -> impl Iterator<Item = (u64, Inst)> {
        let (mut address, end) = (function.address, function.address.saturating_add(function.size));
        std::iter::from_fn(move || {
            let inst = decode(self.contents(address), self.chip().filter(|_| address < end)?).ok()?;
            address += u64::from(inst.size());
            Some((address - u64::from(inst.size()), inst))
        })
    }

    /// The chip that the ELF header names, if it is a known one.
    pub fn chip(&self) -> Option<&'static Chip> {
        Chip::from_e_flags(self.flags)
    }

    /// The chip, if the simulator can run this object.
    pub fn runnable_on(&self) -> Result<&'static Chip, RunError> {
        self.loadable().map(|(_, chip)| chip)
    }

    pub(crate) fn loadable(&self) -> Result<(&Image, &'static Chip), RunError> {
        match (&self.image, self.chip()) {
            (Some(image), Some(chip)) => Ok((image, chip)),
            (None, _) => refuse("the code object is relocatable: link it first, as with `ld.lld -shared`"),
            (_, None) => refuse(format!("the simulator does not know the chip of {:?}", self.target)),
        }
    }

    /// Whether a page fault may replay the code: xnack is "on" or "any".
    pub fn may_have_xnack(&self) -> bool {
        self.flags & 0x100 != 0
    }

    /// Whether sramecc is "on" or "any".
    pub fn may_have_sramecc(&self) -> bool {
        self.flags & 0x400 != 0
    }
}
