//! A program as a shared object laid out as a linker would. Only pointers in variables need relocating.

mod sections;
mod strings;
mod symbols;

use object::{I64, LittleEndian, U16, U32, U64, bytes_of, elf};

use self::sections::{DYNAMIC_BYTES, HEADER_BYTES, Part, RELOCATION_BYTES, SYMBOL_BYTES, Sections};
use self::symbols::{Symbol, Symbols};
use super::code::Reference;
use super::metadata::Metadata;
use super::variables::{PAGE, Section, Variable};
use super::{CACHE_LINE, ENTRY_ALIGNMENT, PADDING, Program, descriptor};

const OS_ABI_HSA: u8 = 64;
/// Code object version 5.
const ABI_VERSION: u8 = 3;
const NOTE_OWNER: &[u8; 8] = b"AMDGPU\0\0";
const NT_AMDGPU_METADATA: usize = 32;
const R_AMDGPU_RELATIVE64: usize = 13;
const DYNAMIC_ENTRIES: usize = 10;
/// The first of those, which are left out if there are no relocations.
const RELOCATION_ENTRIES: usize = 3;
const SEGMENTS: usize = 5;
const FILE_HEADER_BYTES: usize = size_of::<elf::FileHeader64<LittleEndian>>();
const SEGMENT_BYTES: usize = size_of::<elf::ProgramHeader64<LittleEndian>>();
const NOTE_HEADER_BYTES: usize = size_of::<elf::NoteHeader64<LittleEndian>>() + NOTE_OWNER.len();

fn half(value: usize) -> U16<LittleEndian> {
    U16::new(LittleEndian, value as u16)
}

fn word(value: usize) -> U32<LittleEndian> {
    U32::new(LittleEndian, value as u32)
}

fn double(value: usize) -> U64<LittleEndian> {
    U64::new(LittleEndian, value as u64)
}

/// Where the kernels and the variables lie within their sections.
struct Contents<'a> {
    program: &'a Program<'a>,
    /// Of each kernel, in `.text`.
    entries: Vec<usize>,
    text_size: usize,
    /// Where the variables start in `.rodata`, after the descriptors.
    constants: usize,
    constant_alignment: usize,
}

impl<'a> Contents<'a> {
    fn of(program: &'a Program<'a>) -> Contents<'a> {
        let (mut entries, mut text_size) = (Vec::with_capacity(program.kernels.len()), 0_usize);
        for kernel in &program.kernels {
            let entry = text_size.next_multiple_of(ENTRY_ALIGNMENT);
            entries.push(entry);
            text_size = entry + kernel.code.bytes.len();
        }
        if program.chip.prefetch_bytes > 0 {
            text_size = text_size.next_multiple_of(CACHE_LINE) + program.chip.prefetch_bytes as usize;
        }
        let constant_alignment = program.variables.alignment_of(Section::ReadOnly).max(descriptor::SIZE);
        let constants = (descriptor::SIZE * program.kernels.len()).next_multiple_of(constant_alignment);
        Contents { program, entries, text_size, constants, constant_alignment }
    }

    fn place_of(&self, variable: &Variable) -> (Part, usize) {
        match variable.section {
            Section::ReadOnly => (Part::ReadOnly, self.constants + variable.offset),
            Section::Writable => (Part::Data, variable.offset),
            Section::Zeroed => (Part::Zeroes, variable.offset),
        }
    }

    fn symbols(&self) -> Symbols<'a> {
        let Program { kernels, variables, .. } = self.program;
        let mut all = Vec::with_capacity(2 * kernels.len() + variables.all.len());
        for (index, (kernel, &entry)) in kernels.iter().zip(&self.entries).enumerate() {
            all.push(Symbol::new(kernel.name, Part::Text, entry, kernel.code.bytes.len()));
            let offset = index * descriptor::SIZE;
            all.push(Symbol::new(&kernel.descriptor_name, Part::ReadOnly, offset, descriptor::SIZE));
        }
        for variable in &variables.all {
            let Some(name) = variable.symbol else { continue };
            let (part, offset) = self.place_of(variable);
            all.push(Symbol::new(name, part, offset, variable.size));
        }
        Symbols::new(all)
    }
}

pub fn write(program: &Program) -> Vec<u8> {
    let (contents, metadata, variables) = (Contents::of(program), Metadata::of(program), &program.variables);
    let symbols = contents.symbols();
    let (gnu_hash, hash, names) = (symbols.gnu_hash_table(), symbols.hash_table(), &symbols.names.bytes);
    let metadata_size: usize = metadata.pieces().map(<[u8]>::len).sum();
    let pointers: usize = variables.all.iter().map(|variable| variable.pointers.len()).sum();
    let first_dynamic = if pointers > 0 { 0 } else { RELOCATION_ENTRIES };
    // By `Part`.
    let sizes = [
        (NOTE_HEADER_BYTES + metadata_size.next_multiple_of(4), 4),
        (symbols.table_size(), 8),
        (4 * gnu_hash.len(), 8),
        (4 * hash.len(), 4),
        (names.len(), 1),
        (pointers * RELOCATION_BYTES, 8),
        (contents.constants + variables.size_of(Section::ReadOnly), contents.constant_alignment),
        (contents.text_size, ENTRY_ALIGNMENT),
        ((DYNAMIC_ENTRIES - first_dynamic) * DYNAMIC_BYTES, 8),
        (variables.size_of(Section::Writable), variables.alignment_of(Section::Writable)),
        (variables.size_of(Section::Zeroed), variables.alignment_of(Section::Zeroed)),
        (symbols.table_size(), 8),
        (names.len(), 1),
    ];
    let sections = &Sections::new(FILE_HEADER_BYTES + SEGMENTS * SEGMENT_BYTES, &sizes);

    let file = Vec::with_capacity(sections.headers + sections.header_count() * HEADER_BYTES);
    let mut writer = Writer { contents: &contents, sections, file };
    writer.file_header();
    writer.segments();
    writer.note(&metadata, metadata_size);
    symbols.write_table(sections, writer.start(Part::DynamicSymbols));
    writer.section(Part::GnuHash, gnu_hash.as_flattened());
    writer.section(Part::Hash, hash.as_flattened());
    writer.section(Part::DynamicStrings, names);
    if pointers > 0 {
        writer.relocations();
    }
    writer.descriptors();
    writer.variables(Section::ReadOnly);
    writer.text();
    writer.dynamic(first_dynamic);
    writer.variables(Section::Writable);
    symbols.write_table(sections, writer.start(Part::Symbols));
    writer.section(Part::Strings, names);
    sections.write_names_and_headers(&mut writer.file);
    writer.file
}

/// Each method appends its part of the file, after any padding.
struct Writer<'a> {
    contents: &'a Contents<'a>,
    sections: &'a Sections,
    file: Vec<u8>,
}

impl Writer<'_> {
    #[inline(never)]
    fn bytes(&mut self, bytes: &[u8]) {
        self.file.extend_from_slice(bytes);
    }

    #[inline(never)]
    fn start(&mut self, part: Part) -> &mut Vec<u8> {
        self.file.resize(self.sections.place(part).offset, 0);
        &mut self.file
    }

    fn section(&mut self, part: Part, bytes: &[u8]) {
        self.start(part);
        self.bytes(bytes);
    }

    fn address_of(&self, variable: &Variable) -> usize {
        let (part, offset) = self.contents.place_of(variable);
        self.sections.place(part).address + offset
    }

    fn file_header(&mut self) {
        let e_ident = elf::Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS64,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            os_abi: OS_ABI_HSA,
            abi_version: ABI_VERSION,
            padding: [0; 7],
        };
        self.bytes(bytes_of(&elf::FileHeader64 {
            e_ident,
            e_type: half(elf::ET_DYN.into()),
            e_machine: half(elf::EM_AMDGPU.into()),
            e_version: word(elf::EV_CURRENT.into()),
            e_entry: double(0),
            e_phoff: double(FILE_HEADER_BYTES),
            e_shoff: double(self.sections.headers),
            e_flags: word(self.contents.program.target.e_flags() as usize),
            e_ehsize: half(FILE_HEADER_BYTES),
            e_phentsize: half(SEGMENT_BYTES),
            e_phnum: half(SEGMENTS),
            e_shentsize: half(HEADER_BYTES),
            e_shnum: half(self.sections.header_count()),
            e_shstrndx: half(self.sections.number(Part::SectionNames)),
        }));
    }

    fn segments(&mut self) {
        let place = |part| self.sections.place(part);
        let (note, constants, text) = (place(Part::Note), place(Part::ReadOnly), place(Part::Text));
        let (dynamic, zeroes, writable) = (place(Part::Dynamic), place(Part::Zeroes), elf::PF_R | elf::PF_W);
        let stored = zeroes.offset - dynamic.offset;
        let segments: [_; SEGMENTS] = [
            (elf::PT_LOAD, elf::PF_R, &Default::default(), constants.offset + constants.size, 0, PAGE),
            (elf::PT_LOAD, elf::PF_R | elf::PF_X, text, text.size, 0, PAGE),
            (elf::PT_LOAD, writable, dynamic, stored, zeroes.size, PAGE),
            (elf::PT_DYNAMIC, writable, dynamic, dynamic.size, 0, 8),
            (elf::PT_NOTE, elf::PF_R, note, note.size, 0, 4),
        ];
        for (kind, flags, start, size, zeroed, align) in segments {
            self.bytes(bytes_of(&elf::ProgramHeader64 {
                p_type: word(kind as usize),
                p_flags: word(flags as usize),
                p_offset: double(start.offset),
                p_vaddr: double(start.address),
                p_paddr: double(start.address),
                p_filesz: double(size),
                p_memsz: double(size + zeroed),
                p_align: double(align),
            }));
        }
    }

    fn note(&mut self, metadata: &Metadata, size: usize) {
        // The owner's length counts one terminator, not the padding.
        let (n_namesz, n_descsz, n_type) = (word(NOTE_OWNER.len() - 1), word(size), word(NT_AMDGPU_METADATA));
        self.section(Part::Note, bytes_of(&elf::NoteHeader64 { n_namesz, n_descsz, n_type }));
        self.bytes(NOTE_OWNER);
        metadata.pieces().for_each(|piece| self.bytes(piece));
    }

    fn relocations(&mut self) {
        self.start(Part::Relocations);
        let variables = &self.contents.program.variables;
        for variable in &variables.all {
            for &pointer in &variable.pointers {
                let target = self.address_of(&variables.all[variables.target_of(pointer)]) as u64;
                self.bytes(bytes_of(&elf::Rela64 {
                    r_offset: double(self.address_of(variable) + pointer.offset as usize),
                    r_info: double(R_AMDGPU_RELATIVE64),
                    r_addend: I64::new(LittleEndian, target.wrapping_add(pointer.addend) as i64),
                }));
            }
        }
    }

    fn descriptors(&mut self) {
        self.start(Part::ReadOnly);
        let Contents { program, entries, .. } = self.contents;
        let distance = self.sections.place(Part::Text).address - self.sections.place(Part::ReadOnly).address;
        for (index, (kernel, entry)) in program.kernels.iter().zip(entries).enumerate() {
            let distance = distance + entry - index * descriptor::SIZE;
            self.bytes(&descriptor::bytes(program.chip, kernel, distance as u64));
        }
    }

    fn variables(&mut self, section: Section) {
        for variable in self.contents.program.variables.in_section(section) {
            let (part, offset) = self.contents.place_of(variable);
            self.file.resize(self.sections.place(part).offset + offset, 0);
            self.bytes(variable.data);
        }
    }

    /// The code, with the distances to the variables filled in.
    fn text(&mut self) {
        self.start(Part::Text);
        let (Contents { program, entries, .. }, text) = (self.contents, self.sections.place(Part::Text));
        for (kernel, entry) in program.kernels.iter().zip(entries) {
            self.pad_code(text.offset + entry);
            self.bytes(&kernel.code.bytes);
            for reference in &kernel.code.references {
                let (variable, at) = (&program.variables.all[reference.variable], entry + reference.offset);
                let distance = self.address_of(variable) as i64 - (text.address + at) as i64;
                for (literal, half) in Reference::LITERALS.into_iter().zip(distance.to_le_bytes().chunks(4)) {
                    self.file[text.offset + at + literal..][..4].copy_from_slice(half);
                }
            }
        }
        self.pad_code(text.offset + text.size);
    }

    #[inline(never)]
    fn pad_code(&mut self, end: usize) {
        let start = self.file.len();
        self.file.resize(end, 0);
        self.file[start..].as_chunks_mut().0.fill(PADDING.to_le_bytes());
    }

    fn dynamic(&mut self, first: usize) {
        self.start(Part::Dynamic);
        let place = |part| self.sections.place(part);
        let entries: [_; DYNAMIC_ENTRIES] = [
            (elf::DT_RELA, place(Part::Relocations).address),
            (elf::DT_RELASZ, place(Part::Relocations).size),
            (elf::DT_RELAENT, RELOCATION_BYTES),
            (elf::DT_SYMTAB, place(Part::DynamicSymbols).address),
            (elf::DT_SYMENT, SYMBOL_BYTES),
            (elf::DT_STRTAB, place(Part::DynamicStrings).address),
            (elf::DT_STRSZ, place(Part::DynamicStrings).size),
            (elf::DT_GNU_HASH, place(Part::GnuHash).address),
            (elf::DT_HASH, place(Part::Hash).address),
            (elf::DT_NULL, 0),
        ];
        for &(tag, value) in &entries[first..] {
            self.bytes(bytes_of(&elf::Dyn64 { d_tag: double(tag as usize), d_val: double(value) }));
        }
    }
}
