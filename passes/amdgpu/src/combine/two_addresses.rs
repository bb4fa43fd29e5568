//! Two reads or writes of LDS at different offsets from one register, as one instruction.

use waveloom_core::rewrite::Types;
use waveloom_core::{Build, Builder, Cursor, Op, Traits, Value};
use waveloom_dialects::gcn::{self, Aliasing};
use waveloom_dialects::machine::{self, Class};
use waveloom_gcn_isa::{Effects, Field, Format, Modifiers, Op as Row};

use super::{WORD, instruction};

/// How many accesses wait for a partner at once, and for how many ops.
const WAITING: usize = 8;
const REACH: u32 = 48;
/// An offset is a count of elements in 8 bits, or of this many times as much.
const FAR_STRIDE: i32 = 64;

#[derive(Clone, Copy)]
struct Access {
    op: Op,
    row: Row,
    address: Value,
    offset: i32,
    aliasing: Aliasing,
    position: u32,
}

impl Access {
    fn is_write(self) -> bool {
        matches!(self.row, Row::DsWriteB32 | Row::DsWriteB64)
    }

    fn size(self) -> i32 {
        if matches!(self.row, Row::DsReadB32 | Row::DsWriteB32) { 4 } else { 8 }
    }
}

struct Partners {
    /// In program order.
    accesses: [Access; 2],
    /// What must be added to the address first, for the offsets to fit.
    addend: i32,
    stride: i32,
}

impl Partners {
    fn new(first: Access, second: Access) -> Option<Partners> {
        let (size, least) = (first.size(), first.offset.min(second.offset));
        if (first.row, first.address) != (second.row, second.address) || first.offset == second.offset {
            return None;
        }
        let fits = |&(addend, stride): &(i32, i32)| {
            [first, second]
                .iter()
                .all(|it| (it.offset - addend) % stride == 0 && (it.offset - addend) / stride < 256)
        };
        let far = FAR_STRIDE * size;
        let choices = [(0, size), (0, far), (least - least % (256 * size), size), (least % far, far)];
        choices.into_iter().find(fits).map(|(addend, stride)| Partners {
            accesses: [first, second],
            addend,
            stride,
        })
    }

    /// Reads rise to the first, and writes sink to the second.
    fn place(&self) -> Access {
        self.accesses[usize::from(self.accesses[0].is_write())]
    }
}

#[derive(Default)]
pub(super) struct SharedAccesses {
    position: u32,
    waiting: Vec<Access>,
    found: Vec<Partners>,
}

impl SharedAccesses {
    #[inline]
    pub fn visit(&mut self, b: &Builder<'_>, op: Op, row: Option<Row>) {
        self.position += 1;
        // With none waiting, only an access to LDS can matter.
        let matters = !self.waiting.is_empty() || row.is_some_and(|row| row.info().format == Format::Ds);
        if matters && !b.context.traits(b.body.opcode(op)).contains(Traits::PURE) {
            self.visit_effect(b, op, row);
        }
    }

    #[inline(never)]
    fn visit_effect(&mut self, b: &Builder<'_>, op: Op, row: Option<Row>) {
        let Some(row) = row else { return self.waiting.clear() };
        let (info, props) = (row.info(), b.body.props(op));
        let aliasing = Aliasing::from_bits(props);
        match info.format {
            _ if aliasing.ordered => return self.waiting.clear(),
            Format::Ds | Format::Flat if info.effects.intersects(Effects::LOAD | Effects::STORE) => {}
            Format::Global | Format::Scratch | Format::Smem => return,
            _ => return self.waiting.clear(),
        }
        let (address, offset) = (b.body.operands(op)[0], Modifiers(props).get(Field::Offset));
        let own = matches!(row, Row::DsReadB32 | Row::DsReadB64 | Row::DsWriteB32 | Row::DsWriteB64)
            .then_some(Access { op, row, address, offset, aliasing, position: self.position });
        let writes = info.effects.contains(Effects::STORE);
        // A waiting read does not know its partner's offset yet, but a waiting write moves only its own bytes.
        self.waiting.retain(|it| {
            let is_beside = own.is_some_and(|own| {
                own.address == it.address
                    && (own.offset + own.size() <= it.offset || it.offset + it.size() <= own.offset)
            });
            let is_safe = if it.is_write() {
                is_beside || it.aliasing.is_apart_from(aliasing)
            } else {
                !writes || it.aliasing.is_apart_from(aliasing)
            };
            is_safe && self.position - it.position <= REACH
        });
        let Some(own) = own else { return };
        let partners = self.waiting.iter().enumerate().filter(|(_, it)| it.aliasing == aliasing);
        match partners.filter_map(|(index, &it)| Some((index, Partners::new(it, own)?))).next() {
            Some((index, partners)) => {
                self.waiting.remove(index);
                self.found.push(partners);
            }
            None => {
                self.waiting.drain(..usize::from(self.waiting.len() == WAITING));
                self.waiting.push(own);
            }
        }
    }

    pub fn end_block(&mut self, b: &mut Builder<'_>) {
        self.waiting.clear();
        // Addresses are read afresh, as one may be the result of a read that has been replaced.
        self.found.sort_unstable_by_key(|it| it.place().position);
        let mut sums: Vec<((Value, i32), Value)> = Vec::new();
        for (index, partners) in self.found.iter().enumerate() {
            let key_of = |it: &Partners| (it.accesses[0].address, it.addend);
            let (key, place) = (key_of(partners), partners.place().op);
            let address = b.body.operands(place)[0];
            (b.at, b.loc) = (Cursor::Before(place), b.body.loc(place));
            let address = match sums.iter().rev().take(WAITING).find(|(own, _)| *own == key) {
                _ if partners.addend == 0 => address,
                Some(&(_, sum)) => sum,
                // An addition takes a register, and pays only if it is shared.
                None if self.found[index..]
                    .iter()
                    .take(2 * WAITING)
                    .filter(|it| key_of(it) == key)
                    .count()
                    < 3 =>
                {
                    continue;
                }
                None => {
                    let addend = machine::imm(b, partners.addend.into());
                    let sum = instruction(b, Row::VAddU32, WORD, &[addend, address], Modifiers::NONE);
                    sums.push((key, sum));
                    sum
                }
            };
            join(b, partners, address);
        }
        self.found.clear();
    }
}

fn join(b: &mut Builder<'_>, partners: &Partners, address: Value) {
    let Partners { mut accesses, addend, stride } = *partners;
    accesses.sort_unstable_by_key(|it| it.offset);
    let (first, words) = (accesses[0], accesses[0].size() as u32 / 4);
    let rows = match first.row {
        Row::DsReadB32 => [Row::DsRead2B32, Row::DsRead2st64B32],
        Row::DsReadB64 => [Row::DsRead2B64, Row::DsRead2st64B64],
        Row::DsWriteB32 => [Row::DsWrite2B32, Row::DsWrite2st64B32],
        _ => [Row::DsWrite2B64, Row::DsWrite2st64B64],
    };
    let row = rows[usize::from(stride != first.size())];
    let [low, high] = accesses.map(|it| (it.offset - addend) / stride);
    let modifiers = Modifiers(first.aliasing.to_bits()).with(Field::Offset0, low).with(Field::Offset1, high);
    if first.is_write() {
        let [low, high] = accesses.map(|it| b.body.operands(it.op)[1]);
        gcn::build(b, row, &[], &[address, low, high], modifiers);
        return accesses.iter().for_each(|it| b.body.erase(it.op));
    }
    let both = instruction(b, row, Class::Vector.sized(2 * words), &[address], modifiers);
    let split = machine::split(b, both, &Types::from_elem(Class::Vector.sized(words), 2)).0;
    for (index, access) in accesses.iter().enumerate() {
        let part = b.body().result(split, index);
        b.body.replace(access.op, &[part]);
    }
}
