//! Loads and stores, with their address modes.

use waveloom_core::rewrite::Parts;
use waveloom_core::{Build, Op, Result, Value, bail};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{Scope, Space};
use waveloom_dialects::dag::{self, Access};
use waveloom_dialects::machine::{Class, File};
use waveloom_gcn_isa::Op::{self as Row, *};
use waveloom_gcn_isa::{Field, Format, Modifiers, Slot, Unit, Wait};

use super::operands::Instruction;
use super::placement::{Place, halves, immediate, is_scalar, place, shared, tuple, words};
use super::{Selection, atomics};
use crate::legalize::access_size;

/// For 1, 2, 4, 8, 12 and 16 bytes; for a load, then 1 and 2 bytes with their sign.
const fn rows(space: Space) -> ([Row; 8], [Row; 6]) {
    match space {
        Space::Global | Space::Constant => (
            [
                GlobalLoadUbyte,
                GlobalLoadUshort,
                GlobalLoadDword,
                GlobalLoadDwordx2,
                GlobalLoadDwordx3,
                GlobalLoadDwordx4,
                GlobalLoadSbyte,
                GlobalLoadSshort,
            ],
            [
                GlobalStoreByte,
                GlobalStoreShort,
                GlobalStoreDword,
                GlobalStoreDwordx2,
                GlobalStoreDwordx3,
                GlobalStoreDwordx4,
            ],
        ),
        Space::Private => (
            [
                ScratchLoadUbyte,
                ScratchLoadUshort,
                ScratchLoadDword,
                ScratchLoadDwordx2,
                ScratchLoadDwordx3,
                ScratchLoadDwordx4,
                ScratchLoadSbyte,
                ScratchLoadSshort,
            ],
            [
                ScratchStoreByte,
                ScratchStoreShort,
                ScratchStoreDword,
                ScratchStoreDwordx2,
                ScratchStoreDwordx3,
                ScratchStoreDwordx4,
            ],
        ),
        Space::Flat => (
            [
                FlatLoadUbyte,
                FlatLoadUshort,
                FlatLoadDword,
                FlatLoadDwordx2,
                FlatLoadDwordx3,
                FlatLoadDwordx4,
                FlatLoadSbyte,
                FlatLoadSshort,
            ],
            [
                FlatStoreByte,
                FlatStoreShort,
                FlatStoreDword,
                FlatStoreDwordx2,
                FlatStoreDwordx3,
                FlatStoreDwordx4,
            ],
        ),
        Space::Shared | Space::Region => (
            [DsReadU8, DsReadU16, DsReadB32, DsReadB64, DsReadB96, DsReadB128, DsReadI8, DsReadI16],
            [DsWriteB8, DsWriteB16, DsWriteB32, DsWriteB64, DsWriteB96, DsWriteB128],
        ),
    }
}

/// The column of a size in [`rows`].
fn column(size: u32) -> usize {
    if size < 4 { size as usize - 1 } else { size as usize / 4 + 1 }
}

/// The instruction for LDS bytes that are aligned only by halves.
fn two_element_row(access: Access, is_store: bool) -> Option<Row> {
    let rows = if is_store { [DsWrite2B32, DsWrite2B64] } else { [DsRead2B32, DsRead2B64] };
    (access.space == Space::Shared && access.align < access.size).then(|| rows[access.size as usize / 16])
}

/// A DAG access, with the chain that its instructions have come to.
pub(super) struct Accessor {
    pub access: Access,
    /// In the old body.
    address: Value,
    pub chain: Value,
}

impl Accessor {
    pub fn new(selection: &Selection<'_>, op: Op) -> Result<Accessor> {
        let (access, operands) =
            (Access::from_bits(selection.source.props(op)), selection.source.operands(op));
        let unit = access.size.min(4);
        if access.space == Space::Region || access_size(access.space, access.align, unit) < unit {
            bail!(selection.loc, "this address space has no such access at an alignment of {}", access.align);
        }
        Ok(Accessor { access, address: operands[1], chain: selection.part(operands[0]) })
    }

    /// The part that starts `done` bytes in, as large as `size` allows of the bytes up to `end`.
    fn part(&self, done: u32, end: u32, size: impl Fn(Space, u32, u32) -> u32) -> Access {
        let (whole, align) = (self.access, 1 << (self.access.align | done).trailing_zeros());
        Access {
            size: size(whole.space, align, end - done),
            align,
            offset: whole.offset.wrapping_add(done as i32),
            ..whole
        }
    }

    /// Builds one instruction for a part of the access.
    pub fn issue(&mut self, selection: &mut Selection<'_>, row: Row, part: Access, data: &[Value]) -> Op {
        let info = row.info();
        let Address { vector, scalar, mut modifiers } = address(selection, self.address, row, part);
        let off = selection.state.live_ins.off();
        let operand = |slot| match slot {
            Slot::Address => vector.unwrap_or(off),
            Slot::Base => scalar.unwrap_or(off),
            Slot::Data0 => data[0],
            Slot::Data1 => data[1],
            _ => off,
        };
        let operands = info.sources().iter().map(|source| operand(source.slot)).chain([self.chain]).collect();
        if info.unit() == Unit::VectorMemory {
            modifiers.0 |= cache_bits(part, info.fields.contains(Field::Sc0)).0;
        }
        let op;
        (op, self.chain) = Instruction { row, operands, modifiers }.token(selection, dag::CHAIN_TYPE);
        // A volatile access completes before the next one starts.
        if part.volatile && !part.atomic && info.unit() == Unit::VectorMemory {
            self.chain = atomics::wait(selection, self.chain, Wait { vm: 0, ..Wait::NONE });
        }
        op
    }
}

/// An atomic update has only the bit for the system scope.
fn cache_bits(access: Access, has_both: bool) -> Modifiers {
    let (sc0, sc1) = match access.scope {
        _ if access.space == Space::Private || !access.atomic && !access.volatile => (false, false),
        Scope::System => (has_both, true),
        _ if !has_both => (false, false),
        _ if !access.atomic => (true, true),
        Scope::Device => (false, true),
        Scope::Group => (true, false),
        Scope::Wave | Scope::Item => (false, false),
    };
    Modifiers::NONE
        .with(Field::Sc0, sc0.into())
        .with(Field::Sc1, sc1.into())
        .with(Field::Nt, access.nontemporal.into())
}

struct Address {
    vector: Option<Value>,
    scalar: Option<Value>,
    modifiers: Modifiers,
}

fn address(selection: &mut Selection<'_>, old: Value, row: Row, access: Access) -> Address {
    let (info, source) = (row.info(), selection.source);
    let (mut base, mut offset, mut index) = (selection.part(old), i64::from(access.offset), None);
    if let (Place::Constant(bits), Format::Ds | Format::Scratch) =
        (place(selection.body(), base), info.format)
    {
        (base, offset) = (immediate(selection, 0), offset + bits);
    }
    if info.format == Format::Global && !is_scalar(selection.body(), base) {
        (base, index) = scalar_base(selection, old).map_or((base, None), |(base, index)| (base, Some(index)));
    }

    // What the instruction cannot add is added before it, in round amounts that neighbours share.
    let element = i64::from(access.size / 2);
    let folded = match info.format {
        Format::Ds if info.fields.contains(Field::Offset0) => {
            if offset % element == 0 {
                offset.rem_euclid(128 * element)
            } else {
                0
            }
        }
        // The hardware looks at these bases before it adds the offset.
        Format::Flat => 0,
        Format::Scratch if offset < 0 || !selection.state.known_bits.is_non_negative(source, old) => 0,
        format
            if i32::try_from(offset).is_ok_and(|offset| format.offset_range().contains(&offset))
                && (offset >= 0 || format == Format::Global) =>
        {
            offset
        }
        _ => offset.rem_euclid(4096),
    };
    let base = add_constant(selection, base, offset - folded, source.ty(old).width() / 32);
    let modifiers = match info.fields.contains(Field::Offset0) {
        true => Modifiers::NONE
            .with(Field::Offset0, (folded / element) as i32)
            .with(Field::Offset1, (folded / element) as i32 + 1),
        false => Modifiers::NONE.with(Field::Offset, folded as i32),
    };
    let (vector, scalar) = match info.format {
        Format::Scratch if place(selection.body(), base) == Place::Constant(0) => (None, None),
        Format::Global if is_scalar(selection.body(), base) => {
            (index.or_else(|| Some(immediate(selection, 0))), Some(base))
        }
        Format::Scratch | Format::Smem if is_scalar(selection.body(), base) => (None, Some(base)),
        _ => (Some(base), None),
    };
    Address { vector, scalar, modifiers }
}

/// An address as a uniform base plus a 32-bit unsigned offset for each lane.
fn scalar_base(selection: &Selection<'_>, address: Value) -> Option<(Value, Value)> {
    let source = selection.source;
    let operands = |value, opcode| {
        source.defining_op(value).filter(|&op| source.opcode(op) == opcode).map(|op| source.operands(op))
    };
    let &[first, second] = operands(address, arith::ADDI)? else { return None };
    [(first, second), (second, first)].into_iter().find_map(|(base, offset)| {
        let (&[low, high], base) = (operands(offset, dag::PAIR)?, selection.part(base)) else { return None };
        (arith::as_scalar(source, high)?.bits == 0 && is_scalar(selection.body(), base))
            .then(|| (base, selection.part(low)))
    })
}

fn add_constant(selection: &mut Selection<'_>, base: Value, addend: i64, size: u32) -> Value {
    let class = match place(selection.body(), base) {
        _ if addend == 0 => return base,
        Place::Constant(bits) => return immediate(selection, bits.wrapping_add(addend)),
        Place::In(class) => class,
        Place::Undefined | Place::Off => return base,
    };
    shared(selection, (base, class.sized(size), addend), |selection| {
        let addend = immediate(selection, addend);
        match (class, size) {
            (Class::Vector, 1) => Instruction::new(VAddU32, &[addend, base]).value(selection),
            (Class::Vector, _) => {
                Instruction::new(VLshlAddU64, &[base, immediate(selection, 0), addend]).value(selection)
            }
            (_, 1) => Instruction::new(SAddI32, &[base, addend]).value(selection),
            _ => {
                let (base, addend) = (halves(selection, base), halves(selection, addend));
                let (low, carry) =
                    Instruction::new(SAddU32, &[base[0], addend[0]]).token(selection, dag::GLUE_TYPE);
                let high = Instruction::new(SAddcU32, &[base[1], addend[1], carry]).value(selection);
                tuple(selection, &[selection.body().result(low, 0), high], File::Scalar, 1)
            }
        }
    })
}

pub(super) fn load(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, mut accessor) = (selection.source, Accessor::new(selection, op)?);
    let (access, results): (_, Parts) = (accessor.access, source.results(op).skip(1).collect());
    // The scalar cache does not see what the kernel writes, and reads only whole words.
    let is_scalar_load = access.invariant
        && matches!(access.space, Space::Global | Space::Constant)
        && (access.align | access.size | access.offset as u32) % 4 == 0
        && is_scalar(selection.body(), selection.part(accessor.address));

    // Words at either end that nothing uses are not loaded.
    let is_needed = |&word: &Value| source.is_used(word) || access.volatile || access.atomic;
    let mut done = results.iter().position(is_needed).map_or(access.size, |first| 4 * first as u32);
    let end = results.iter().rposition(is_needed).map_or(0, |last| access.size.min(4 * last as u32 + 4));
    while done < end {
        let (part, row) = if is_scalar_load {
            let part = accessor.part(done, end, |_, _, remaining| 1 << remaining.min(64).ilog2());
            (
                part,
                [SLoadDword, SLoadDwordx2, SLoadDwordx4, SLoadDwordx8, SLoadDwordx16]
                    [part.size.ilog2() as usize - 2],
            )
        } else {
            let part = accessor.part(done, end, access_size);
            let column = column(part.size) + if part.signed && part.size < 4 { 6 } else { 0 };
            (part, two_element_row(part, false).unwrap_or(rows(part.space).0[column]))
        };
        let load = accessor.issue(selection, row, part, &[]);
        let loaded = words(selection, selection.body().result(load, 0));
        results[done as usize / 4..]
            .iter()
            .zip(loaded)
            .for_each(|(&result, word)| selection.map(result, &[word]));
        done += part.size;
    }
    selection.map(source.result(op, 0), &[accessor.chain]);
    Ok(())
}

pub(super) fn store(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, mut accessor) = (selection.source, Accessor::new(selection, op)?);
    let (words, mut done) = (selection.all_parts(dag::StoreOp(op).words(source)), 0);
    while done < accessor.access.size {
        let part = accessor.part(done, accessor.access.size, access_size);
        let (own, two) =
            (&words[done as usize / 4..][..part.size.div_ceil(4) as usize], two_element_row(part, true));
        let elements = own.chunks(if two.is_some() { own.len() / 2 } else { own.len() });
        let data: Parts = elements.map(|element| tuple(selection, element, File::Vector, 1)).collect();
        accessor.issue(selection, two.unwrap_or(rows(part.space).1[column(part.size)]), part, &data);
        done += part.size;
    }
    selection.map(source.result(op, 0), &[accessor.chain]);
    Ok(())
}
