//! The sections of a code object, and where each lies in the file and in memory.
//!
//! Three segments follow each other in the file: read-only, code, writable. Each is loaded one page further on
//! than the one before, so that no page has two sets of permissions.

use object::elf::*;
use object::{LittleEndian, bytes_of};

use super::strings::StringTable;
use super::{double, word};
use crate::emit::variables::PAGE;

pub const SYMBOL_BYTES: usize = size_of::<Sym64<LittleEndian>>();
pub const RELOCATION_BYTES: usize = size_of::<Rela64<LittleEndian>>();
pub const DYNAMIC_BYTES: usize = size_of::<Dyn64<LittleEndian>>();
pub const HEADER_BYTES: usize = size_of::<SectionHeader64<LittleEndian>>();

/// A section. They are in the order of the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Part {
    Note,
    DynamicSymbols,
    GnuHash,
    Hash,
    DynamicStrings,
    /// The only one that is left out when it is empty.
    Relocations,
    ReadOnly,
    Text,
    Dynamic,
    Data,
    Zeroes,
    Symbols,
    Strings,
    SectionNames,
}

pub const PARTS: usize = Part::SectionNames as usize + 1;

/// What a section's header says in every code object.
struct Kind {
    name: &'static str,
    ty: u32,
    flags: u32,
    link: Option<Part>,
    entry_bytes: usize,
}

const fn plain(name: &'static str, ty: u32, flags: u32) -> Kind {
    Kind { name, ty, flags, link: None, entry_bytes: 0 }
}

const fn table(name: &'static str, ty: u32, flags: u32, link: Part, entry_bytes: usize) -> Kind {
    Kind { name, ty, flags, link: Some(link), entry_bytes }
}

const CODE: u32 = SHF_ALLOC | SHF_EXECINSTR;
const WRITABLE: u32 = SHF_ALLOC | SHF_WRITE;

/// By [`Part`].
static KINDS: [Kind; PARTS] = [
    plain(".note", SHT_NOTE, SHF_ALLOC),
    table(".dynsym", SHT_DYNSYM, SHF_ALLOC, Part::DynamicStrings, SYMBOL_BYTES),
    table(".gnu.hash", SHT_GNU_HASH, SHF_ALLOC, Part::DynamicSymbols, 0),
    table(".hash", SHT_HASH, SHF_ALLOC, Part::DynamicSymbols, 4),
    plain(".dynstr", SHT_STRTAB, SHF_ALLOC),
    table(".rela.dyn", SHT_RELA, SHF_ALLOC, Part::DynamicSymbols, RELOCATION_BYTES),
    plain(".rodata", SHT_PROGBITS, SHF_ALLOC),
    plain(".text", SHT_PROGBITS, CODE),
    table(".dynamic", SHT_DYNAMIC, WRITABLE, Part::DynamicStrings, DYNAMIC_BYTES),
    plain(".data", SHT_PROGBITS, WRITABLE),
    plain(".bss", SHT_NOBITS, WRITABLE),
    table(".symtab", SHT_SYMTAB, 0, Part::Strings, SYMBOL_BYTES),
    plain(".strtab", SHT_STRTAB, 0),
    plain(".shstrtab", SHT_STRTAB, 0),
];

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub offset: usize,
    /// 0 for a section that is not loaded.
    pub address: usize,
    pub size: usize,
    align: usize,
}

pub struct Sections {
    places: [Place; PARTS],
    has_relocations: bool,
    names: StringTable,
    /// Where the section headers start. They end the file.
    pub headers: usize,
}

impl Sections {
    /// Lays the sections out from `start` on, given the size and the alignment of each but the last.
    pub fn new(start: usize, sizes: &[(usize, usize); PARTS - 1]) -> Sections {
        let has_relocations = sizes[Part::Relocations as usize].0 > 0;
        let names: Vec<&str> = present(has_relocations).map(|index| KINDS[index].name).collect();
        let names = StringTable::of(&names);
        let (mut places, mut end) = ([Place::default(); PARTS], start);
        for index in present(has_relocations) {
            let (size, align) = sizes.get(index).copied().unwrap_or((names.bytes.len(), 1));
            let (kind, offset) = (&KINDS[index], end.next_multiple_of(align));
            let address = match kind.flags {
                SHF_ALLOC => offset,
                CODE => offset + PAGE,
                WRITABLE => offset + 2 * PAGE,
                _ => 0,
            };
            places[index] = Place { offset, address, size, align };
            end = offset + if kind.ty == SHT_NOBITS { 0 } else { size };
        }
        Sections { places, has_relocations, names, headers: end.next_multiple_of(8) }
    }

    pub fn place(&self, part: Part) -> &Place {
        &self.places[part as usize]
    }

    /// Its index among the section headers, of which the first is null.
    pub fn number(&self, part: Part) -> usize {
        part as usize + usize::from(self.has_relocations || part < Part::Relocations)
    }

    pub fn header_count(&self) -> usize {
        self.number(Part::SectionNames) + 1
    }

    /// Writes the end of the file.
    pub fn write_names_and_headers(&self, file: &mut Vec<u8>) {
        file.extend_from_slice(&self.names.bytes);
        file.resize(self.headers + HEADER_BYTES, 0);
        for (index, &name) in present(self.has_relocations).zip(&self.names.offsets) {
            let (kind, place) = (&KINDS[index], &self.places[index]);
            // Only the null symbol is local.
            let local_symbols = usize::from(matches!(kind.ty, SHT_DYNSYM | SHT_SYMTAB));
            file.extend_from_slice(bytes_of(&SectionHeader64 {
                sh_name: word(name),
                sh_type: word(kind.ty as usize),
                sh_flags: double(kind.flags as usize),
                sh_addr: double(place.address),
                sh_offset: double(place.offset),
                sh_size: double(place.size),
                sh_link: word(kind.link.map_or(0, |link| self.number(link))),
                sh_info: word(local_symbols),
                sh_addralign: double(place.align),
                sh_entsize: double(kind.entry_bytes),
            }));
        }
    }
}

/// The sections that the file has, as indices.
fn present(has_relocations: bool) -> impl Iterator<Item = usize> {
    (0..PARTS).filter(move |&index| has_relocations || index != Part::Relocations as usize)
}
