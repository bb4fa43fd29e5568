//! The loadable segments of a code object, laid out as the loader would.

use std::ops::Range;

use object::read::elf::ProgramHeader;
use object::{LittleEndian, Object, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget, elf};
use waveloom_launch::zeroes;

use super::{Elf, ObjectError, bad};

const MAX_BYTES: u64 = 256 << 20;
const MAX_SEGMENTS: usize = 16;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;

#[derive(Clone, Debug, Default)]
pub(crate) struct Image {
    /// The contents from address 0.
    pub bytes: Vec<u8>,
    pub code: Range<usize>,
    pub writable: Vec<Range<usize>>,
    /// Places of 64-bit words to which the load address must be added.
    pub relocations: Vec<usize>,
}

impl Image {
    /// The contents again, for a run to change.
    pub fn copy(&self) -> Result<Vec<u8>, ObjectError> {
        let mut bytes = zeroes(self.bytes.len() as u64).ok_or(ObjectError::NO_MEMORY)?;
        bytes.copy_from_slice(&self.bytes);
        Ok(bytes)
    }

    pub(super) fn read(file: &Elf) -> Result<Self, ObjectError> {
        let loaded =
            file.elf_program_headers().iter().filter(|header| header.p_type(LittleEndian) == elf::PT_LOAD);
        let ends = loaded.clone().map(|it| it.p_vaddr(LittleEndian).saturating_add(it.p_memsz(LittleEndian)));
        let end = ends.max().unwrap_or(0);
        if end > MAX_BYTES || loaded.clone().count() > MAX_SEGMENTS {
            return bad(format!("at most {MAX_SEGMENTS} segments and {MAX_BYTES} bytes can be loaded"));
        }
        let mut image = Self { bytes: zeroes(end).ok_or(ObjectError::NO_MEMORY)?, ..Self::default() };
        for header in loaded {
            let (start, size) = (header.p_vaddr(LittleEndian), header.p_memsz(LittleEndian));
            let range = start as usize..(start + size) as usize;
            let contents = match header.data(LittleEndian, file.data()) {
                Ok(contents) if contents.len() <= range.len() => contents,
                _ => return bad("a segment's contents lie outside the file or the segment"),
            };
            image.bytes[range.start..][..contents.len()].copy_from_slice(contents);
            let flags = header.p_flags(LittleEndian);
            if flags & elf::PF_X != 0 {
                if !image.code.is_empty() || flags & elf::PF_W != 0 {
                    return bad("the code must be in one read-only segment");
                }
                image.code = range.start..range.start + contents.len();
            } else if flags & elf::PF_W != 0 {
                image.writable.push(range);
            }
        }
        for (place, relocation) in file.dynamic_relocations().into_iter().flatten() {
            let target = match (relocation.flags(), relocation.target(), file.dynamic_symbol_table()) {
                (RelocationFlags::Elf { r_type: R_AMDGPU_RELATIVE64 }, ..) => 0,
                (
                    RelocationFlags::Elf { r_type: R_AMDGPU_ABS64 },
                    RelocationTarget::Symbol(index),
                    Some(table),
                ) => {
                    let symbol = table.symbol_by_index(index)?;
                    if symbol.is_undefined() {
                        return bad(format!("the symbol {:?} is undefined", symbol.name()?));
                    }
                    symbol.address()
                }
                _ => return bad(format!("the relocation at {place:#x} is of an unsupported kind")),
            };
            let Some(word) = image.bytes.get_mut(place as usize..).and_then(<[u8]>::first_chunk_mut) else {
                return bad(format!("the relocation at {place:#x} lies outside the segments"));
            };
            *word = target.wrapping_add_signed(relocation.addend()).to_le_bytes();
            image.relocations.push(place as usize);
        }
        Ok(image)
    }
}
