//! Finding an instruction in the table, and its row.

use crate::table::TABLE;
use crate::{Format, Info, Op};

impl Op {
    #[inline]
    pub const fn from_index(index: usize) -> Option<Op> {
        if index < Op::ALL.len() { Some(Op::ALL[index]) } else { None }
    }

    /// Searches only the rows of one format.
    pub fn from_name_in(format: Format, name: &str) -> Option<Op> {
        Op::with_format(format).find(|op| op.name() == name)
    }

    /// The ops that have this opcode on some chip.
    pub(crate) fn with_opcode(format: Format, opcode: u16) -> impl DoubleEndedIterator<Item = Op> {
        Op::between(key(format, opcode), key(format, opcode))
    }

    pub(crate) fn with_format(format: Format) -> impl Iterator<Item = Op> {
        Op::between(key(format, 0), key(format, u16::MAX))
    }

    fn between(first: u32, last: u32) -> impl DoubleEndedIterator<Item = Op> {
        let start = TABLE.partition_point(|info| key(info.format, info.opcode) < first);
        let end = TABLE.partition_point(|info| key(info.format, info.opcode) <= last);
        Op::ALL[start..end].iter().copied()
    }

    #[inline]
    pub const fn info(self) -> &'static Info {
        &TABLE[self as usize]
    }

    /// A unique name: the mnemonic, plus `_rtn` for a flat or global atomic that returns the old value, or
    /// `_vop2` for the VOP2 form of an op that other chips have as VOP3.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// The name in assembly, without an encoding's suffix.
    pub fn mnemonic(self) -> &'static str {
        let name = self.name();
        name.strip_suffix("_rtn").or_else(|| name.strip_suffix("_vop2")).unwrap_or(name)
    }
}

const fn key(format: Format, opcode: u16) -> u32 {
    (format as u32) << 16 | opcode as u32
}

const _: () = {
    let mut index = 1;
    while index < TABLE.len() {
        let (before, after) = (&TABLE[index - 1], &TABLE[index]);
        let is_sorted = key(before.format, before.opcode) <= key(after.format, after.opcode);
        assert!(is_sorted, "the decoder needs the rows in order of format and opcode");
        index += 1;
    }
};
