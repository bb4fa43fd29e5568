//! The values of one call, for each lane of a wave.

use waveloom_core::Type;
use waveloom_core::smallvec::SmallVec;

/// A set of lanes, which iterates from the lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes(pub u64);

impl Lanes {
    pub fn contains(self, lane: usize) -> bool {
        lane < 64 && self.0 >> lane & 1 != 0
    }

    pub fn first(self) -> usize {
        self.0.trailing_zeros() as usize
    }
}

impl Iterator for Lanes {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then_some(self.first());
        self.0 &= self.0.wrapping_sub(1);
        lane
    }
}

/// Where a value is kept: a row of 64-bit words for each element, or two if it is wider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    row: usize,
    width: u32,
    ty: Type,
}

impl Slot {
    /// The widest element.
    pub(crate) const MAX_WIDTH: u32 = 128;

    pub(crate) fn new(row: usize, ty: Type) -> Slot {
        Slot { row, width: ty.width(), ty }
    }

    /// The value's type, with a pointer or a buffer made the integer that holds its address.
    pub fn ty(self) -> Type {
        self.ty
    }

    /// The bits in one element.
    pub fn width(self) -> u32 {
        self.width
    }

    /// 1 for a scalar.
    pub fn length(self) -> usize {
        self.ty.lanes() as usize
    }

    /// One element of a vector. A scalar is each of its own elements.
    #[inline]
    pub fn element(self, index: usize) -> Slot {
        let offset = if self.ty.is_vector() { index * self.width.div_ceil(64) as usize } else { 0 };
        Slot { row: self.row + offset, ty: self.ty.element(), ..self }
    }

    pub fn elements(self) -> impl Iterator<Item = Slot> {
        (0..self.length()).map(move |index| self.element(index))
    }

    /// The bytes that the value takes in memory.
    pub fn size(self) -> usize {
        (self.length() * self.width as usize).div_ceil(8)
    }

    pub(crate) fn rows(self) -> std::ops::Range<usize> {
        self.row..self.row + self.length() * self.width.div_ceil(64) as usize
    }
}

pub struct Registers {
    lanes: usize,
    /// Row by row, with a word for each lane.
    words: Vec<u64>,
    /// For each row, the lanes that hold a value. The rest hold poison.
    defined: Vec<u64>,
    /// What stands for `undef`, and for poison that has no better bits.
    pub(crate) garbage: u128,
}

impl Registers {
    pub(crate) fn new(rows: usize, lanes: usize, garbage: u128) -> Registers {
        Registers { lanes, garbage, words: vec![0; rows * lanes], defined: vec![0; rows] }
    }

    /// The bits of a scalar; `None` for poison.
    #[inline]
    pub fn get(&self, slot: Slot, lane: usize) -> Option<u128> {
        (self.defined[slot.row] >> lane & 1 != 0).then(|| self.bits(slot, lane))
    }

    /// The bits of a scalar. Poison has some too, which show when it is stored.
    #[inline]
    pub fn bits(&self, slot: Slot, lane: usize) -> u128 {
        let at = slot.row * self.lanes + lane;
        let high = if slot.width > 64 { self.words[at + self.lanes] } else { 0 };
        u128::from(high) << 64 | u128::from(self.words[at])
    }

    /// The value of a scalar as a signed integer.
    pub fn signed(&self, slot: Slot, lane: usize) -> Option<i128> {
        let spare = 128 - slot.width;
        self.get(slot, lane).map(|bits| (bits << spare) as i128 >> spare)
    }

    /// Sets a scalar to as many bits as it has room for, or to poison.
    #[inline]
    pub fn set(&mut self, slot: Slot, lane: usize, bits: Option<u128>) {
        let (at, kept) =
            (slot.row * self.lanes + lane, bits.unwrap_or(self.garbage) & u128::MAX >> (128 - slot.width));
        self.words[at] = kept as u64;
        if slot.width > 64 {
            self.words[at + self.lanes] = (kept >> 64) as u64;
        }
        self.set_poison(slot, lane, bits.is_none());
    }

    /// Says whether a scalar is poison, and keeps its bits.
    #[inline]
    pub fn set_poison(&mut self, slot: Slot, lane: usize, is_poison: bool) {
        self.defined[slot.row] = self.defined[slot.row] & !(1 << lane) | u64::from(!is_poison) << lane;
    }

    /// Sets every element.
    pub fn fill(&mut self, slot: Slot, lane: usize, bits: Option<u128>) {
        slot.elements().for_each(|element| self.set(element, lane, bits));
    }

    /// Copies a whole value, from any lane to any other.
    pub fn copy(&mut self, (from, source): (Slot, usize), (to, lane): (Slot, usize)) {
        for index in 0..to.length() {
            let (from, to) = (from.element(index), to.element(index));
            let is_poison = self.get(from, source).is_none();
            self.set(to, lane, Some(self.bits(from, source)));
            self.set_poison(to, lane, is_poison);
        }
    }

    /// The values, in a form for [`Self::put`].
    pub(crate) fn take(&self, slots: impl Iterator<Item = Slot>) -> SmallVec<[u64; 260]> {
        let mut taken = SmallVec::new();
        for row in slots.flat_map(Slot::rows) {
            taken.extend_from_slice(&self.words[row * self.lanes..][..self.lanes]);
            taken.push(self.defined[row]);
        }
        taken
    }

    /// Sets some lanes of the slots to values of the same types.
    pub(crate) fn put(&mut self, slots: impl Iterator<Item = Slot>, lanes: Lanes, taken: &[u64]) {
        for (row, taken) in slots.flat_map(Slot::rows).zip(taken.chunks(self.lanes + 1)) {
            lanes.for_each(|lane| self.words[row * self.lanes + lane] = taken[lane]);
            self.defined[row] = self.defined[row] & !lanes.0 | taken[self.lanes] & lanes.0;
        }
    }

    /// Copies the first of each pair to the second, all at once.
    pub fn assign(&mut self, moves: &[(Slot, Slot)], lanes: Lanes) {
        let taken = self.take(moves.iter().map(|&(from, _)| from));
        self.put(moves.iter().map(|&(_, to)| to), lanes, &taken);
    }

    /// A value as it lies in memory: its elements without padding, the first lowest.
    pub fn bytes(&self, slot: Slot, lane: usize) -> SmallVec<[u8; 64]> {
        let (mut bytes, width) = (SmallVec::from_elem(0, slot.size()), slot.width as usize);
        for (index, element) in slot.elements().enumerate() {
            let bits = self.bits(element, lane);
            if width.is_multiple_of(8) {
                bytes[index * width / 8..][..width / 8].copy_from_slice(&bits.to_le_bytes()[..width / 8]);
                continue;
            }
            for (bit, at) in (index * width..).take(width).enumerate() {
                bytes[at / 8] |= ((bits >> bit & 1) as u8) << (at % 8);
            }
        }
        bytes
    }

    /// The inverse of [`Self::bytes`].
    pub fn set_bytes(&mut self, slot: Slot, lane: usize, bytes: &[u8]) {
        let width = slot.width as usize;
        for (index, element) in slot.elements().enumerate() {
            let bits = match width.is_multiple_of(8) {
                true => little_endian(&bytes[index * width / 8..][..width / 8]),
                false => (index * width..(index + 1) * width)
                    .rfold(0, |bits, at| bits << 1 | u128::from(bytes[at / 8] >> (at % 8) & 1)),
            };
            self.set(element, lane, Some(bits));
        }
    }
}

/// The number in at most 16 bytes.
pub(crate) fn little_endian(bytes: &[u8]) -> u128 {
    let mut all = [0; 16];
    all[..bytes.len()].copy_from_slice(bytes);
    u128::from_le_bytes(all)
}
