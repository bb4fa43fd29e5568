//! A program as a shared object laid out as a linker would. Only pointers in variables need relocating.
//!
//! Three segments follow each other in the file: read-only, code, writable. Each is loaded one page further on
//! than the one before, so that no page has two sets of permissions.

use object::write::StringId;
use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Writer};
use object::{Endianness, bytes_of_slice, elf};

use super::code::Reference;
use super::metadata::Metadata;
use super::symbols::Symbols;
use super::variables::{PAGE, Section, Variable};
use super::{CACHE_LINE, ENTRY_ALIGNMENT, PADDING, Program, descriptor};

const OS_ABI_HSA: u8 = 64;
/// Code object version 5.
const ABI_VERSION: u8 = 3;
const NOTE_OWNER: &[u8; 8] = b"AMDGPU\0\0";
const NOTE_HEADER_BYTES: usize = 12 + NOTE_OWNER.len();
const NT_AMDGPU_METADATA: u32 = 32;
const R_AMDGPU_RELATIVE64: u32 = 13;
const RELOCATION_BYTES: usize = 24;
const DYNAMIC_ENTRIES: usize = 7;
/// Those that the dynamic section has besides if there are relocations.
const RELOCATION_ENTRIES: usize = 3;
const SYMBOL_BYTES: u64 = 24;
/// A Bloom filter of one word, as the format needs one; the loader itself reads `.symtab`.
const BLOOM_WORDS: u32 = 1;
const BLOOM_SHIFT: u32 = 26;

/// A section that holds the program's own bytes.
struct Part {
    name: StringId,
    index: SectionIndex,
    kind: u32,
    flags: u32,
    align: usize,
    size: usize,
    offset: usize,
}

impl Part {
    fn new(
        writer: &mut Writer<'_>,
        name: &'static str,
        kind: u32,
        flags: u32,
        align: usize,
        size: usize,
    ) -> Part {
        let name = writer.add_section_name(name.as_bytes());
        Part { name, index: writer.reserve_section_index(), kind, flags, align, size, offset: 0 }
    }

    fn reserve(&mut self, writer: &mut Writer<'_>) {
        self.offset = writer.reserve(if self.kind == elf::SHT_NOBITS { 0 } else { self.size }, self.align);
    }

    fn address(&self) -> usize {
        address(self.flags, self.offset)
    }

    fn write(&self, writer: &mut Writer<'_>, bytes: &[u8]) {
        writer.pad_until(self.offset);
        writer.write(bytes);
    }

    fn write_header(&self, writer: &mut Writer<'_>) {
        writer.write_section_header(&SectionHeader {
            name: Some(self.name),
            sh_type: self.kind,
            sh_flags: (elf::SHF_ALLOC | self.flags).into(),
            sh_addr: self.address() as u64,
            sh_offset: self.offset as u64,
            sh_size: self.size as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: self.align as u64,
            sh_entsize: 0,
        });
    }
}

/// Where a byte of the file is loaded, in the segment with these section flags.
fn address(flags: u32, offset: usize) -> usize {
    match flags {
        elf::SHF_EXECINSTR => offset + PAGE,
        elf::SHF_WRITE => offset + 2 * PAGE,
        _ => offset,
    }
}

/// The sections that symbols point into.
struct Parts {
    rodata: Part,
    text: Part,
    data: Part,
    bss: Part,
    /// Where the variables start in `rodata`, after the descriptors.
    constants: usize,
}

impl Parts {
    /// The section of the variables of one kind, and where they start in it.
    fn of(&self, section: Section) -> (&Part, usize) {
        match section {
            Section::ReadOnly => (&self.rodata, self.constants),
            Section::Writable => (&self.data, 0),
            Section::Zeroed => (&self.bss, 0),
        }
    }

    fn address_of(&self, variable: &Variable) -> usize {
        let (part, start) = self.of(variable.section);
        part.address() + start + variable.offset
    }
}

pub fn write(program: &Program) -> Vec<u8> {
    let (entries, text_size) = place_code(program);
    let metadata = Metadata::of(program);
    let metadata_size: usize = metadata.pieces().map(<[u8]>::len).sum();
    let note_size = NOTE_HEADER_BYTES + metadata_size.next_multiple_of(4);
    let variables = &program.variables;
    let constant_alignment = variables.alignment_of(Section::ReadOnly).max(descriptor::SIZE);
    let constants = (descriptor::SIZE * program.kernels.len()).next_multiple_of(constant_alignment);
    let symbols = Symbols::of(program, &entries, constants);
    let (count, buckets) = (symbols.count(), symbols.buckets());

    // The writer takes everything twice, in the same order: first to reserve room, then to write.
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    let w = &mut writer;
    w.reserve_null_section_index();
    let mut note_part = Part::new(w, ".note", elf::SHT_NOTE, 0, 4, note_size);
    let dynsym_index = w.reserve_dynsym_section_index();
    w.reserve_gnu_hash_section_index();
    w.reserve_hash_section_index();
    w.reserve_dynstr_section_index();
    let dynstr_name = w.add_section_name(b".dynstr");
    let pointers: usize = variables.all.iter().map(|variable| variable.pointers.len()).sum();
    let relocations_name = (pointers > 0).then(|| {
        w.reserve_section_index();
        w.add_section_name(b".rela.dyn")
    });
    let rodata_size = constants + variables.size_of(Section::ReadOnly);
    let rodata = Part::new(w, ".rodata", elf::SHT_PROGBITS, 0, constant_alignment, rodata_size);
    let text_part = Part::new(w, ".text", elf::SHT_PROGBITS, elf::SHF_EXECINSTR, ENTRY_ALIGNMENT, text_size);
    w.reserve_dynamic_section_index();
    let [data, bss] =
        [(".data", elf::SHT_PROGBITS, Section::Writable), (".bss", elf::SHT_NOBITS, Section::Zeroed)].map(
            |(name, kind, section)| {
                Part::new(
                    w,
                    name,
                    kind,
                    elf::SHF_WRITE,
                    variables.alignment_of(section),
                    variables.size_of(section),
                )
            },
        );
    let mut parts = Parts { rodata, text: text_part, data, bss, constants };
    w.reserve_symtab_section_index();
    w.reserve_strtab_section_index();
    let strtab_name = w.add_section_name(b".strtab");
    w.reserve_shstrtab_section_index();
    w.reserve_null_dynamic_symbol_index();
    w.reserve_null_symbol_index();
    for _ in 0..count {
        w.reserve_dynamic_symbol_index();
        w.reserve_symbol_index(None);
    }

    w.reserve_file_header();
    w.reserve_program_headers(5);
    note_part.reserve(w);
    let dynsym = w.reserve_dynsym() as u64;
    let gnu_hash = w.reserve_gnu_hash(BLOOM_WORDS, buckets, count) as u64;
    let hash = w.reserve_hash(buckets, count + 1) as u64;
    let dynstr = w.reserve(symbols.names.len(), 1) as u64;
    let relocations = if pointers > 0 { w.reserve_relocations(pointers, true) } else { 0 };
    parts.rodata.reserve(w);
    parts.text.reserve(w);
    let dynamic = w.reserve_dynamic(DYNAMIC_ENTRIES + if pointers > 0 { RELOCATION_ENTRIES } else { 0 });
    let dynamic_size = w.reserved_len() - dynamic;
    parts.data.reserve(w);
    parts.bss.reserve(w);
    w.reserve_symtab();
    let strtab = w.reserve(symbols.names.len(), 1) as u64;
    w.reserve_shstrtab();
    w.reserve_section_headers();

    let header = FileHeader {
        os_abi: OS_ABI_HSA,
        abi_version: ABI_VERSION,
        e_type: elf::ET_DYN,
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags: program.target.e_flags(),
    };
    w.write_file_header(&header).expect("a vector takes any size");
    w.write_align_program_headers();
    let writable = elf::PF_R | elf::PF_W;
    for (p_type, p_flags, flags, offset, size, zeroed, align) in [
        (elf::PT_LOAD, elf::PF_R, 0, 0, parts.rodata.offset + rodata_size, 0, PAGE),
        (elf::PT_LOAD, elf::PF_R | elf::PF_X, elf::SHF_EXECINSTR, parts.text.offset, text_size, 0, PAGE),
        (elf::PT_LOAD, writable, elf::SHF_WRITE, dynamic, parts.bss.offset - dynamic, parts.bss.size, PAGE),
        (elf::PT_DYNAMIC, writable, elf::SHF_WRITE, dynamic, dynamic_size, 0, 8),
        (elf::PT_NOTE, elf::PF_R, 0, note_part.offset, note_size, 0, 4),
    ] {
        let p_vaddr = address(flags, offset) as u64;
        let [p_offset, p_filesz, p_memsz, p_align] = [offset, size, size + zeroed, align].map(|n| n as u64);
        let p_paddr = p_vaddr;
        w.write_program_header(&ProgramHeader {
            p_type,
            p_flags,
            p_offset,
            p_vaddr,
            p_paddr,
            p_filesz,
            p_memsz,
            p_align,
        });
    }

    // The owner's length counts one terminator, not the padding.
    let header = [NOTE_OWNER.len() as u32 - 1, metadata_size as u32, NT_AMDGPU_METADATA];
    note_part.write(w, header.map(u32::to_le_bytes).as_flattened());
    w.write(NOTE_OWNER);
    metadata.pieces().for_each(|piece| w.write(piece));
    w.write_null_dynamic_symbol();
    let table = symbols.table(|section| {
        let part = section.map_or(&parts.text, |section| parts.of(section).0);
        (part.index, part.address())
    });
    w.write(bytes_of_slice(&table));
    w.write_gnu_hash(1, BLOOM_SHIFT, BLOOM_WORDS, buckets, count, |index| symbols.gnu_hash(index));
    w.write_hash(buckets, count + 1, |index| Some(symbols.hash(index.checked_sub(1)?)));
    w.write(&symbols.names);
    if pointers > 0 {
        write_relocations(w, program, &parts);
    }
    write_descriptors(w, program, &parts, &entries);
    write_variables(w, program, &parts, Section::ReadOnly);
    write_code(w, program, &parts.text, &entries);
    w.write_align_dynamic();
    let dynstr_size = symbols.names.len() as u64;
    if pointers > 0 {
        let tags: [_; RELOCATION_ENTRIES] = [
            (elf::DT_RELA, relocations),
            (elf::DT_RELASZ, pointers * RELOCATION_BYTES),
            (elf::DT_RELAENT, RELOCATION_BYTES),
        ];
        tags.into_iter().for_each(|(tag, value)| w.write_dynamic(tag, value as u64));
    }
    let tags: [_; DYNAMIC_ENTRIES] = [
        (elf::DT_SYMTAB, dynsym),
        (elf::DT_SYMENT, SYMBOL_BYTES),
        (elf::DT_STRTAB, dynstr),
        (elf::DT_STRSZ, dynstr_size),
        (elf::DT_GNU_HASH, gnu_hash),
        (elf::DT_HASH, hash),
        (elf::DT_NULL, 0),
    ];
    tags.into_iter().for_each(|(tag, value)| w.write_dynamic(tag, value));
    write_variables(w, program, &parts, Section::Writable);
    parts.bss.write(w, &[]);
    w.write_null_symbol();
    w.write(bytes_of_slice(&table));
    w.write(&symbols.names);
    w.write_shstrtab();

    w.write_null_section_header();
    note_part.write_header(w);
    w.write_dynsym_section_header(dynsym, 1);
    w.write_gnu_hash_section_header(gnu_hash);
    w.write_hash_section_header(hash);
    w.write_section_header(&SectionHeader {
        sh_flags: elf::SHF_ALLOC.into(),
        sh_addr: dynstr,
        ..symbols.names_header(dynstr_name, dynstr)
    });
    if relocations_name.is_some() {
        w.write_section_header(&SectionHeader {
            name: relocations_name,
            sh_type: elf::SHT_RELA,
            sh_flags: elf::SHF_ALLOC.into(),
            sh_addr: relocations as u64,
            sh_offset: relocations as u64,
            sh_size: (pointers * RELOCATION_BYTES) as u64,
            sh_link: dynsym_index.0,
            sh_info: 0,
            sh_addralign: 8,
            sh_entsize: RELOCATION_BYTES as u64,
        });
    }
    parts.rodata.write_header(w);
    parts.text.write_header(w);
    w.write_dynamic_section_header(address(elf::SHF_WRITE, dynamic) as u64);
    parts.data.write_header(w);
    parts.bss.write_header(w);
    w.write_symtab_section_header(1);
    w.write_section_header(&symbols.names_header(strtab_name, strtab));
    w.write_shstrtab_section_header();
    link(program, &parts, &entries, &mut file[parts.text.offset..]);
    file
}

/// The offset of each kernel's entry, and the size of all the code.
fn place_code(program: &Program) -> (Vec<usize>, usize) {
    let (mut entries, mut size) = (Vec::with_capacity(program.kernels.len()), 0_usize);
    for kernel in &program.kernels {
        let entry = size.next_multiple_of(ENTRY_ALIGNMENT);
        entries.push(entry);
        size = entry + kernel.code.bytes.len();
    }
    if program.chip.prefetch_bytes > 0 {
        size = size.next_multiple_of(CACHE_LINE) + program.chip.prefetch_bytes as usize;
    }
    (entries, size)
}

fn write_code(writer: &mut Writer<'_>, program: &Program, text: &Part, entries: &[usize]) {
    let filler = [PADDING.to_le_bytes(); ENTRY_ALIGNMENT / 4];
    let pad_until = |writer: &mut Writer<'_>, offset: usize| {
        while let missing @ 1.. = text.offset + offset - writer.len() {
            writer.write(&filler.as_flattened()[..missing.min(ENTRY_ALIGNMENT)]);
        }
    };
    writer.pad_until(text.offset);
    for (kernel, &entry) in program.kernels.iter().zip(entries) {
        pad_until(writer, entry);
        writer.write(&kernel.code.bytes);
    }
    pad_until(writer, text.size);
}

/// Fills in the distances from the code to the variables.
fn link(program: &Program, parts: &Parts, entries: &[usize], text: &mut [u8]) {
    for (kernel, entry) in program.kernels.iter().zip(entries) {
        for reference in &kernel.code.references {
            let variable = &program.variables.all[reference.variable];
            let at = entry + reference.offset;
            let distance = parts.address_of(variable) as i64 - (parts.text.address() + at) as i64;
            for (literal, half) in Reference::LITERALS.into_iter().zip(distance.to_le_bytes().chunks(4)) {
                text[at + literal..][..4].copy_from_slice(half);
            }
        }
    }
}

fn write_relocations(writer: &mut Writer<'_>, program: &Program, parts: &Parts) {
    let variables = &program.variables;
    writer.write_align_relocation();
    for variable in &variables.all {
        for &pointer in &variable.pointers {
            let target = parts.address_of(&variables.all[variables.target_of(pointer)]) as u64;
            let r_offset = parts.address_of(variable) as u64 + u64::from(pointer.offset);
            let r_addend = target.wrapping_add(pointer.addend) as i64;
            writer.write_relocation(true, &Rel { r_offset, r_sym: 0, r_type: R_AMDGPU_RELATIVE64, r_addend });
        }
    }
}

fn write_variables(writer: &mut Writer<'_>, program: &Program, parts: &Parts, section: Section) {
    let (part, start) = parts.of(section);
    for variable in program.variables.in_section(section) {
        writer.pad_until(part.offset + start + variable.offset);
        writer.write(variable.data);
    }
    writer.pad_until(part.offset + part.size);
}

fn write_descriptors(writer: &mut Writer<'_>, program: &Program, parts: &Parts, entries: &[usize]) {
    writer.pad_until(parts.rodata.offset);
    for (index, (kernel, entry)) in program.kernels.iter().zip(entries).enumerate() {
        let distance = parts.text.address() + entry - (parts.rodata.address() + index * descriptor::SIZE);
        writer.write(&descriptor::bytes(program.chip, kernel, distance as u64));
    }
}
