//! The source lines that a code object's DWARF gives its addresses.

use gimli::{Dwarf, EndianSlice, LittleEndian};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationTarget};
use waveloom_core::{AttrData, Context, Loc, LocationData};

/// Each address at which the location changes, in order.
#[derive(Default)]
pub(crate) struct LineTable(Vec<(u64, Loc)>);

impl LineTable {
    /// Empty if there is no debug information, or if it cannot be read: the figures do not depend on it.
    pub fn of(context: &Context, file: &object::File<'_>) -> LineTable {
        // With a section for each function, the addresses of a relocatable object would be ambiguous.
        let has_code = |section: &object::Section<'_, '_>| {
            section.kind() == object::SectionKind::Text && section.size() > 0
        };
        if file.kind() == ObjectKind::Relocatable && file.sections().filter(has_code).count() > 1 {
            return LineTable::default();
        }
        let mut rows = read_rows(context, file).unwrap_or_default();
        rows.sort_by_key(|&(address, loc)| (address, loc != Loc::UNKNOWN));
        LineTable(rows)
    }

    pub fn at(&self, address: u64) -> Loc {
        let after = self.0.partition_point(|&(start, _)| start <= address);
        after.checked_sub(1).map_or(Loc::UNKNOWN, |row| self.0[row].1)
    }
}

fn read_rows(context: &Context, file: &object::File<'_>) -> gimli::Result<Vec<(u64, Loc)>> {
    let sections =
        gimli::DwarfSections::load(|id| gimli::Result::Ok(relocated(file, id.name()).unwrap_or_default()))?;
    let dwarf: Dwarf<_> = sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian));
    let (mut found, mut units) = (Vec::new(), dwarf.units());
    while let Some(header) = units.next()? {
        let unit = dwarf.unit(header)?;
        let Some(program) = unit.line_program.clone() else { continue };
        let text = |value| {
            dwarf.attr_string(&unit, value).map(|it| String::from_utf8_lossy(it.slice()).into_owned())
        };
        let mut rows = program.rows();
        while let Some((header, row)) = rows.next_row()? {
            let loc = match row.file(header).zip(row.line()).filter(|_| !row.end_sequence()) {
                Some((entry, line)) => {
                    let directory = entry.directory(header).filter(|_| entry.directory_index() > 0);
                    let directory = directory.map(text).transpose()?.unwrap_or_default();
                    let path = std::path::Path::new(&directory).join(text(entry.path_name())?);
                    let (file, line) = (context.name(&path.to_string_lossy()), line.get() as u32);
                    Loc::from_attr(context.attr(AttrData::Location(LocationData::File {
                        file,
                        line,
                        column: 0,
                    })))
                }
                None => Loc::UNKNOWN,
            };
            found.push((row.address(), loc));
        }
    }
    Ok(found)
}

/// A section with its offsets and addresses filled in, as a linker would.
fn relocated(file: &object::File<'_>, name: &str) -> Option<Vec<u8>> {
    let section = file.section_by_name(name)?;
    let mut bytes = section.data().ok()?.to_vec();
    for (offset, relocation) in section.relocations() {
        let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
        let value = file.symbol_by_index(symbol).ok()?.address().wrapping_add_signed(relocation.addend());
        let is_wide = relocation.flags() == object::RelocationFlags::Elf { r_type: ABSOLUTE_64 };
        let size = if is_wide { 8 } else { 4 };
        bytes.get_mut(offset as usize..)?.get_mut(..size)?.copy_from_slice(&value.to_le_bytes()[..size]);
    }
    Some(bytes)
}

/// `R_AMDGPU_ABS64`. Debug sections have only that and its 32-bit form.
const ABSOLUTE_64: u32 = 3;
