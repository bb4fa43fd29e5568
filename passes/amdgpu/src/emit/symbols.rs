//! The symbols of a code object. `.dynsym` and `.symtab` list the same ones, so they are made once.
//!
//! The ELF writer would hash and sort the names for each table, which is slow on a module of many kernels.

use object::write::StringId;
use object::write::elf::{SectionHeader, SectionIndex};
use object::{LittleEndian, U16, U32, U64, elf};

use super::variables::Section;
use super::{Program, descriptor};

struct Symbol<'a> {
    name: &'a [u8],
    /// Within [`Symbols::names`].
    name_offset: u32,
    gnu_hash: u32,
    /// The variables' section, or `None` for code.
    section: Option<Section>,
    /// From the start of the ELF section.
    offset: usize,
    size: usize,
}

pub struct Symbols<'a> {
    /// By bucket, as `.gnu.hash` needs them.
    all: Vec<Symbol<'a>>,
    /// The string table.
    pub names: Vec<u8>,
}

impl<'a> Symbols<'a> {
    /// `entries` are the offsets of the kernels, and `constants` is that of the read-only variables.
    pub fn of(program: &'a Program, entries: &[usize], constants: usize) -> Symbols<'a> {
        let mut symbols = Symbols { all: Vec::with_capacity(2 * entries.len()), names: vec![0] };
        for (index, (kernel, &entry)) in program.kernels.iter().zip(entries).enumerate() {
            symbols.add(kernel.name, None, entry, kernel.code.bytes.len());
            let offset = index * descriptor::SIZE;
            symbols.add(&kernel.descriptor_name, Some(Section::ReadOnly), offset, descriptor::SIZE);
        }
        for variable in &program.variables.all {
            let Some(name) = variable.symbol else { continue };
            let start = if variable.section == Section::ReadOnly { constants } else { 0 };
            symbols.add(name, Some(variable.section), start + variable.offset, variable.size);
        }
        let buckets = symbols.buckets();
        symbols.all.sort_by_cached_key(|symbol| symbol.gnu_hash % buckets);
        symbols
    }

    fn add(&mut self, name: &'a str, section: Option<Section>, offset: usize, size: usize) {
        let (name, name_offset) = (name.as_bytes(), self.names.len() as u32);
        self.all.push(Symbol { name, name_offset, gnu_hash: elf::gnu_hash(name), section, offset, size });
        self.names.extend(name);
        self.names.push(0);
    }

    /// Without the null symbol, as are the indices below.
    pub fn count(&self) -> u32 {
        self.all.len() as u32
    }

    pub fn buckets(&self) -> u32 {
        self.count().max(1)
    }

    pub fn gnu_hash(&self, index: u32) -> u32 {
        self.all[index as usize].gnu_hash
    }

    pub fn hash(&self, index: u32) -> u32 {
        elf::hash(self.all[index as usize].name)
    }

    /// `place` gives the index and the address of the ELF section for code, or for a kind of variable.
    pub fn table(
        &self,
        place: impl Fn(Option<Section>) -> (SectionIndex, usize),
    ) -> Vec<elf::Sym64<LittleEndian>> {
        let entry = |symbol: &Symbol| {
            let (section, address) = place(symbol.section);
            let kind = if symbol.section.is_some() { elf::STT_OBJECT } else { elf::STT_FUNC };
            elf::Sym64 {
                st_name: U32::new(LittleEndian, symbol.name_offset),
                st_info: elf::STB_GLOBAL << 4 | kind,
                st_other: elf::STV_PROTECTED,
                st_shndx: U16::new(LittleEndian, section.0 as u16),
                st_value: U64::new(LittleEndian, (address + symbol.offset) as u64),
                st_size: U64::new(LittleEndian, symbol.size as u64),
            }
        };
        self.all.iter().map(entry).collect()
    }

    /// For a copy of [`Self::names`] at this offset, which is not loaded.
    pub fn names_header(&self, name: StringId, offset: u64) -> SectionHeader {
        SectionHeader {
            name: Some(name),
            sh_type: elf::SHT_STRTAB,
            sh_flags: 0,
            sh_addr: 0,
            sh_offset: offset,
            sh_size: self.names.len() as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: 1,
            sh_entsize: 0,
        }
    }
}
