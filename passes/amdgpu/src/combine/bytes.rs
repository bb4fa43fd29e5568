//! Values that are bytes of other registers. An instruction can read those in place, by SDWA or `op_sel`, and one
//! `v_perm_b32` gathers any four from two registers.

use smallvec::SmallVec;
use waveloom_core::{Body, Builder, Op, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::machine;
use waveloom_gcn_isa::{
    Encoding, Field, Format, Modifiers, Op as Row, OperandInfo, ValueType, is_inline_constant,
};

use super::{Constants, WORD, constant_of, instruction};

/// A register and the number of one of its bytes; `None` for 0.
type Byte = Option<(Value, u32)>;

/// SDWA's numbers for the low half of a register, and for all of it. Those below are the bytes.
const LOW_HALF: u32 = 4;
const WHOLE: i32 = 6;
/// What selects 0 in `v_perm_b32`.
const ZERO: u32 = 12;
/// How many instructions deep bytes are followed, and how many users of a part are changed.
const DEPTH: u32 = 3;
const MOST_USES: usize = 8;

/// Gives whether it changed anything.
#[inline]
pub(super) fn visit(b: &mut Builder<'_>, op: Op, row: Row, selectors: &mut Constants) -> bool {
    match row {
        Row::VAndB32 | Row::VLshrrevB32 | Row::VAshrrevI32 | Row::VBfeU32 | Row::VBfeI32 => {
            read_in_place(b.body, op, row).is_some()
        }
        Row::VOrB32 | Row::VOr3B32 | Row::VLshlOrB32 | Row::VAndOrB32 => permute(b, op, selectors).is_some(),
        Row::VPkAddF16 | Row::VPkMulF16 | Row::VPkFmaF16 => {
            (0..row.info().sources().len())
                .filter(|&index| select_halves(b.body, op, index).is_some())
                .count()
                > 0
        }
        _ => false,
    }
}

/// Makes the users of an extracted byte or half read it from its register, if they all can.
#[inline(never)]
fn read_in_place(body: &mut Body, op: Op, row: Row) -> Option<()> {
    let (operands, part) = (body.operands(op), body.result(op, 0));
    let constant = |index: usize| constant_of(body, operands[index]);
    let (source, first, width) = match row {
        _ if body.props(op) != 0 => return None,
        Row::VAndB32 => {
            let mask = constant(0).filter(|mask| matches!(mask, 0xff | 0xffff))?;
            (operands[1], 0, mask.count_ones())
        }
        Row::VBfeU32 | Row::VBfeI32 => (operands[0], constant(1)?, constant(2)?),
        _ => (operands[1], constant(0)?, 32_u32.checked_sub(constant(0)?)?),
    };
    let selector = match (first, width) {
        (0 | 8 | 16 | 24, 8) => first / 8,
        (0 | 16, 16) => LOW_HALF + first / 16,
        _ => return None,
    };
    let is_signed = matches!(row, Row::VBfeI32 | Row::VAshrrevI32);
    let users: SmallVec<[Op; MOST_USES]> = body.users(part).take(MOST_USES + 1).collect();
    let can_read =
        |&user: &Op| body.block_of(user) == body.block_of(op) && has_sdwa_form(body, user, part, is_signed);
    if body.ty(source) != WORD || users.len() > MOST_USES || !users.iter().all(can_read) {
        return None;
    }
    for user in users {
        let (info, mut modifiers) = (gcn::row(body.opcode(user))?.info(), Modifiers(body.props(user)));
        if !gcn::is_sdwa(info, modifiers) {
            let fields = [Field::DstSel, Field::Src0Sel, Field::Src1Sel].into_iter();
            let fields = fields.filter(|&field| info.fields_in(Encoding::Sdwa).contains(field));
            modifiers = fields.fold(modifiers, |modifiers, field| modifiers.with(field, WHOLE));
        }
        let index = body.operands(user).iter().position(|&operand| operand == part)?;
        let signs = modifiers.get(Field::Sext) | i32::from(is_signed) << index;
        body.set_props(
            user,
            modifiers
                .with([Field::Src0Sel, Field::Src1Sel][index], selector as i32)
                .with(Field::Sext, signs)
                .0,
        );
        body.set_operand(user, index, source);
    }
    Some(())
}

fn has_sdwa_form(body: &Body, op: Op, part: Value, is_signed: bool) -> bool {
    let Some(info) = gcn::row(body.opcode(op)).map(Row::info) else { return false };
    let modifiers = Modifiers(body.props(op));
    // A comparison has no `dst_sel`, so it could not be told from a plain one if it read two low bytes.
    let is_taken =
        gcn::is_dpp(info, modifiers) || gcn::is_sdwa(info, modifiers) && info.format == Format::Vopc;
    let mut sources = body.operands(op).iter().zip(info.sources()).enumerate();
    let fits = |(index, (&value, source)): (usize, (&Value, &OperandInfo))| {
        let immediate = body.defining_op(value).filter(|&op| body.opcode(op) == machine::IMM);
        let is_whole = || {
            !gcn::is_sdwa(info, modifiers) || modifiers.get([Field::Src0Sel, Field::Src1Sel][index]) == WHOLE
        };
        index < 2
            && matches!(source.ty, ValueType::B32 | ValueType::F32 | ValueType::F16)
            && immediate.is_none_or(|op| is_inline_constant(body.props(op), source.ty))
            && (value != part || is_whole() && (!is_signed || info.extendable_sources() >> index & 1 != 0))
    };
    info.has_encoding(Encoding::Sdwa)
        && !is_taken
        && info.writes.is_empty()
        && info.destinations().len() == 1
        && body.opcode(op) != gcn::opcode(Row::VMovB32)
        && (info.format != Format::Vopc || body.operands(op)[0] != body.operands(op)[1])
        && sources.all(fits)
}

/// Follows the bytes of a value through shifts, masks and `or`s.
struct Tracer<'a> {
    body: &'a Body,
    /// Whether it follows only values with one use, and how many instructions it has followed.
    is_exclusive: bool,
    count: u32,
}

impl Tracer<'_> {
    fn bytes(&mut self, value: Value, depth: u32) -> [Byte; 4] {
        let (body, count) = (self.body, self.count);
        let op =
            body.defining_op(value).filter(|_| depth > 0 && (!self.is_exclusive || body.has_one_use(value)));
        op.and_then(|op| self.through(op, depth - 1)).unwrap_or_else(|| {
            self.count = count;
            [0, 1, 2, 3].map(|byte| Some((value, byte)))
        })
    }

    fn through(&mut self, op: Op, depth: u32) -> Option<[Byte; 4]> {
        let (body, operands) = (self.body, self.body.operands(op));
        let constant = |index: usize| constant_of(body, operands[index]);
        let count = |index| constant(index).filter(|bits| bits & !24 == 0).map(|bits| bits as i32 / 8);
        let mask = |index| {
            constant(index)
                .map(u32::to_le_bytes)
                .filter(|mask| mask.iter().all(|byte| matches!(byte, 0 | 0xff)))
        };
        let down =
            |count: i32, bytes: [Byte; 4]| [0, 1, 2, 3].map(|byte| *bytes.get((byte + count) as usize)?);
        let and = |mask: [u8; 4], bytes: [Byte; 4]| {
            [0, 1, 2, 3].map(|byte| bytes[byte].filter(|_| mask[byte] != 0))
        };
        let or = |a: [Byte; 4], b: [Byte; 4]| {
            (0..4)
                .all(|byte| a[byte].is_none() || b[byte].is_none())
                .then(|| [0, 1, 2, 3].map(|byte| a[byte].or(b[byte])))
        };
        let row = gcn::row(body.opcode(op)).filter(|_| body.props(op) == 0)?;
        self.count += 1;
        let mut bytes = |index: usize| self.bytes(operands[index], depth);
        match row {
            Row::VLshrrevB32 => Some(down(count(0)?, bytes(1))),
            Row::VLshlrevB32 => Some(down(-count(0)?, bytes(1))),
            Row::VAndB32 => Some(and(mask(0)?, bytes(1))),
            Row::VBfeU32 => {
                Some(and((!(u32::MAX << (8 * count(2)?))).to_le_bytes(), down(count(1)?, bytes(0))))
            }
            Row::VOrB32 => or(bytes(0), bytes(1)),
            Row::VOr3B32 => or(or(bytes(0), bytes(1))?, bytes(2)),
            Row::VLshlOrB32 => or(down(-count(1)?, bytes(0)), bytes(2)),
            Row::VAndOrB32 => {
                let (mask, masked) = (0..2).find_map(|index| Some((mask(index)?, 1 - index)))?;
                or(and(mask, bytes(masked)), bytes(2))
            }
            Row::VPermB32 => {
                let selectors = constant(2)?.to_le_bytes().map(usize::from);
                let both = [bytes(1), bytes(0)];
                let is_plain = selectors.iter().all(|&it| it < 8 || it == ZERO as usize);
                is_plain.then(|| selectors.map(|it| both.get(it / 4)?[it % 4]))
            }
            _ => None,
        }
    }
}

/// Replaces three or more instructions that only move bytes. The selector takes one more, which neighbours share.
#[inline(never)]
fn permute(b: &mut Builder<'_>, op: Op, selectors: &mut Constants) -> Option<()> {
    let mut tracer = Tracer { body: b.body, is_exclusive: true, count: 0 };
    let bytes = tracer.through(op, DEPTH).filter(|_| tracer.count >= 3)?;
    let mut sources = SmallVec::<[Value; 4]>::new();
    let mut select = |(value, byte): (Value, u32)| {
        let index = sources.iter().position(|&it| it == value).unwrap_or_else(|| {
            sources.push(value);
            sources.len() - 1
        });
        4 * index as u32 + byte
    };
    let selector = u32::from_le_bytes(bytes.map(|byte| byte.map_or(ZERO, &mut select) as u8));
    let (&low, &high) = (sources.first()?, sources.last()?);
    if sources.len() > 2 || sources.iter().any(|&source| b.body.ty(source) != WORD) {
        return None;
    }
    let selector = selectors.get(b, selector);
    let permuted = instruction(b, Row::VPermB32, WORD, &[high, low, selector], Modifiers::NONE);
    b.body.replace_all_uses(b.body.result(op, 0), permuted);
    Some(())
}

/// Makes a packed instruction pick its two elements from the halves of one register.
fn select_halves(body: &mut Body, op: Op, index: usize) -> Option<()> {
    let (operand, modifiers) = (body.operands(op)[index], Modifiers(body.props(op)));
    let bytes = Tracer { body, is_exclusive: false, count: 0 }.bytes(operand, DEPTH + 1);
    let (source, _) = bytes[0].filter(|&(source, _)| source != operand && body.ty(source) == WORD)?;
    let half = |first: usize| {
        (0..2).find(|half| bytes[first..][..2] == [0, 1].map(|byte| Some((source, 2 * half + byte))))
    };
    let halves = [half(0)?, half(2)?];
    let pick = |all: Modifiers, field| {
        let half = halves[usize::from(modifiers.bit(field, index))] as i32;
        all.with(field, all.get(field) & !(1 << index) | half << index)
    };
    body.set_props(op, [Field::OpSel, Field::OpSelHi].into_iter().fold(modifiers, pick).0);
    body.set_operand(op, index, source);
    Some(())
}
