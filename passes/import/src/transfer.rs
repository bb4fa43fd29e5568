//! `memcpy`, `memmove` and `memset`, as wide loads and stores. Long ones and those of variable length get loops.

use smallvec::SmallVec;
use waveloom_core::{Body, Build, Type, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::{self, Access, Space};

use crate::emitter::{Emitter, aligned_within};

/// The most bytes that are moved without a loop.
const LONGEST_UNROLLED: u64 = 256;
/// The bytes in the widest access.
const WIDEST: u64 = 16;

#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    pub access: Access,
}

#[derive(Clone, Copy)]
pub enum Source {
    /// One `i8` for every byte.
    Byte(Value),
    /// Memory that is the destination or does not overlap it.
    Apart(Place),
    Overlapping(Place),
}

/// What gives the bytes of each piece.
#[derive(Clone, Copy)]
enum Supply {
    /// An `i32` with the same byte four times.
    Pattern(Value),
    Memory(Place),
}

/// A transfer in progress.
#[derive(Clone, Copy)]
struct Transfer {
    to: Place,
    from: Supply,
    length: Value,
    /// Whether, at run time, offsets count from the end.
    backwards: Option<Value>,
}

fn piece_type(size: u64) -> Type {
    if size > 4 { Type::I32.vector(size as u32 / 4) } else { Type::int(size as u32 * 8) }
}

/// The offset and size of each of the fewest accesses that cover a range.
fn pieces(mut offset: u64, end: u64) -> impl Iterator<Item = (u64, u64)> {
    std::iter::from_fn(move || {
        let size = 1 << (end - offset).min(WIDEST).checked_ilog2()?;
        offset += size;
        Some((offset - size, size))
    })
}

impl Emitter<'_> {
    /// Writes `length` bytes, which is an integer of any width. It may leave the emitter in a new block.
    pub fn transfer(&mut self, to: Place, source: Source, length: Value) {
        let from = match source {
            Source::Byte(byte) => Supply::Pattern(self.pattern(byte)),
            Source::Apart(place) | Source::Overlapping(place) => Supply::Memory(place),
        };
        let known = arith::as_scalar(&self.body, length).map(|length| length.bits as u64);
        if let Some(length @ ..=LONGEST_UNROLLED) = known {
            return self.unrolled(to, from, 0, length);
        }
        // Offsets are signed, so one that is narrower than an address is widened.
        let length = self.resize(length, cfg::without_pointers(self.ty(to.address)), arith::EXTUI);
        let backwards = match source {
            Source::Overlapping(from) => self.is_above(to.address, from.address),
            _ => None,
        };
        let transfer = Transfer { to, from, length, backwards };
        let start = self.int_like(length, 0);
        match known.filter(|_| backwards.is_none()) {
            Some(length) => {
                let bulk = length - length % WIDEST;
                let end = self.int_like(start, bulk as i64);
                self.repeat(transfer, start, end, WIDEST, false);
                self.unrolled(to, from, bulk, length);
            }
            None => {
                let mask = self.int_like(length, -(WIDEST as i64));
                let bulk = arith::andi(self, length, mask);
                self.repeat(transfer, start, bulk, WIDEST, true);
                self.repeat(transfer, bulk, length, 1, true);
            }
        }
    }

    fn pattern(&mut self, byte: Value) -> Value {
        const ONES: i64 = 0x0101_0101;
        if let Some(byte) = arith::as_scalar(&self.body, byte) {
            return arith::int(self, Type::I32, byte.bits as i64 * ONES);
        }
        let (byte, ones) = (arith::extui(self, byte, Type::I32), arith::int(self, Type::I32, ONES));
        arith::muli(self, byte, ones)
    }

    /// Whether the first address is the higher; `None` if they are in memories that cannot overlap.
    fn is_above(&mut self, first: Value, second: Value) -> Option<Value> {
        let spaces = [first, second].map(|address| Space::of(self.ty(address)).expect("it is a pointer"));
        let is_apart = |space| matches!(space, Space::Shared | Space::Private);
        let needs_cast = spaces[0] != spaces[1] && spaces.into_iter().any(is_apart);
        if needs_cast && !spaces.contains(&Space::Flat) {
            return None;
        }
        let [first, second] = [first, second].map(|mut address| {
            if needs_cast && self.ty(address) != Space::Flat.ptr() {
                address = cfg::space_cast(self, address, Space::Flat.ptr());
            }
            self.as_integer(address)
        });
        Some(arith::cmpi(self, first, second, IntPredicate::Ugt))
    }

    /// The bytes of one piece, from the place that `locate` finds.
    fn fetch(
        &mut self,
        from: Supply,
        size: u64,
        locate: impl FnOnce(&mut Self, Place) -> (Value, Access),
    ) -> Value {
        let ty = piece_type(size);
        match from {
            Supply::Memory(place) => {
                let (address, access) = locate(self, place);
                cfg::load(self, address, ty, access)
            }
            Supply::Pattern(pattern) => match arith::as_scalar(&self.body, pattern) {
                Some(pattern) => arith::constant_lanes(self, ty, &[pattern.bits]),
                None if ty.is_vector() => self.vector(ty, &[pattern]),
                None => self.resize(pattern, ty, arith::EXTUI),
            },
        }
    }

    /// Reads everything before it writes anything, so the places may overlap.
    fn unrolled(&mut self, to: Place, from: Supply, start: u64, end: u64) {
        let values: SmallVec<[Value; 16]> = pieces(start, end)
            .map(|(offset, size)| {
                self.fetch(from, size, |out, place| out.part_of(place.address, place.access, offset))
            })
            .collect();
        for ((offset, _), value) in pieces(start, end).zip(values) {
            let (address, access) = self.part_of(to.address, to.access, offset);
            cfg::store(self, value, address, access);
        }
    }

    /// A loop over the offsets from `start` up to `end`, which are a multiple of `step` apart.
    fn repeat(&mut self, transfer: Transfer, start: Value, end: Value, step: u64, may_be_empty: bool) {
        let (each, after) = (self.body.add_block(Body::ROOT), self.body.add_block(Body::ROOT));
        let counter = self.body.add_arg_at(each, self.ty(start), self.loc);
        let go_on = |out: &mut Self, next| {
            let more = arith::cmpi(out, next, end, IntPredicate::Ult);
            cfg::cond_br(out, more, (each, &[next]), (after, &[]));
        };
        if may_be_empty {
            go_on(self, start);
        } else {
            cfg::br(self, (each, &[start]));
        }

        self.start_block(each);
        let stride = self.int_like(counter, step as i64);
        let next = arith::addi(self, counter, stride);
        let (offset, multiple) = match transfer.backwards {
            None => (counter, step),
            Some(backwards) => {
                let mirrored = arith::subi(self, transfer.length, next);
                (arith::select(self, backwards, mirrored, counter), 1)
            }
        };
        let locate = |out: &mut Self, place: Place| {
            (cfg::ptr_add(out, place.address, offset, 1), aligned_within(place.access, multiple))
        };
        let value = self.fetch(transfer.from, step, locate);
        let (address, access) = locate(self, transfer.to);
        cfg::store(self, value, address, access);
        go_on(self, next);
        self.start_block(after);
    }
}
