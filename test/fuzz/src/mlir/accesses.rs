//! Loads, stores and atomics.

use super::Generator;
use super::buffers::{Buffer, Space};
use super::writer::{GPU, KERNEL, Value, Writer};
use crate::dice::Dice;
use crate::types::{I32, Type};

/// An element of a buffer.
#[derive(Clone)]
pub struct Place {
    pub buffer: Buffer,
    pub indices: Vec<String>,
}

impl Place {
    fn text(&self) -> String {
        format!("{}[{}]", self.buffer.name, self.indices.join(", "))
    }

    /// As an access ends in each dialect.
    fn typed(&self) -> [String; 2] {
        self.buffer.types.each_ref().map(|ty| format!("{} : {ty}", self.text()))
    }

    /// The one so much further on in the last dimension, or else its last; and whether there is such a one.
    fn neighbour(&self, out: &mut Writer, distance: u32) -> (Place, Value) {
        let (mut place, extent) = (self.clone(), self.buffer.extents().last().expect("it has a dimension"));
        let index = place.indices.last_mut().expect("it has a dimension");
        let (wanted, last) = (out.index_op("addi", index, distance.into()), out.index(extent - 1));
        *index = out.on_indices("minui", &wanted, &last);
        (place, out.compare_indices("ule", &wanted, &last))
    }
}

impl Writer {
    pub fn load(&mut self, place: &Place) -> Value {
        let [kernel, gpu] = place.typed();
        let name = self.define_either([format!("kernel.load {kernel}"), format!("memref.load {gpu}")]);
        Value { ty: place.buffer.element, name }
    }

    pub fn store(&mut self, Value { name, .. }: &Value, place: &Place) {
        let [kernel, gpu] = place.typed();
        self.either([&format!("kernel.store {name}, {kernel}"), &format!("memref.store {name}, {gpu}")]);
    }

    /// Gives what was there. The update has a name in each dialect.
    pub fn update(&mut self, [ours, theirs]: [&str; 2], Value { name, ty }: &Value, place: &Place) -> Value {
        let (element, memref) = (ty.in_mlir(), &place.buffer.types[GPU]);
        let texts = [
            format!("kernel.atomic_update {ours} {name}, {}", place.typed()[KERNEL]),
            format!(
                "memref.atomic_rmw {theirs} {name}, {} : ({element}, {memref}) -> {element}",
                place.text()
            ),
        ];
        Value { ty: *ty, name: self.define_either(texts) }
    }
}

/// In any order, these give the same.
pub const COMMUTING: [[&str; 2]; 4] = [["add", "addi"], ["xor", "xori"], ["smax", "maxs"], ["umin", "minu"]];

impl Generator {
    /// In the part of the present owner.
    pub(super) fn place_at(&self, buffer: &Buffer, subscripts: Vec<String>) -> Place {
        let owner = if buffer.space == Space::Global { &self.owner.global } else { &self.owner.local };
        let indices = buffer.has_owner().then(|| owner.clone()).into_iter().chain(subscripts).collect();
        Place { buffer: buffer.clone(), indices }
    }

    /// With room for so many elements. The last subscript often follows the outermost loop, which is worth changing.
    fn place(&mut self, buffer: &Buffer, room: u32) -> Place {
        let (extents, levels) = (buffer.extents(), self.counters.len());
        let first = if self.one_in(2) { 0 } else { levels.saturating_sub(1) };
        let subscript = |(dimension, &extent): (usize, &i64)| {
            let from_last = extents.len() - 1 - dimension;
            let usual = (levels > 0).then(|| (first + from_last) % levels);
            self.subscript(if from_last == 0 { extent + 1 - i64::from(room) } else { extent }, usual)
        };
        let subscripts = extents.iter().enumerate().map(subscript).collect();
        self.place_at(buffer, subscripts)
    }

    pub(super) fn load(&mut self) {
        let buffer = self.favourite(|_| true).expect("there is always one");
        let place = self.place(&buffer, 1);
        let value = self.out.load(&place);
        self.offer(value);
    }

    /// Stores something that depends on a value.
    pub(super) fn store(&mut self, value: &Value) {
        let buffer = self.favourite(Buffer::is_writable).expect("there is always one");
        // A subscript may load, and nothing would see that value.
        let pool = std::mem::take(&mut self.pool);
        let (place, value) = (self.place(&buffer, 1), self.convert(value, buffer.element));
        self.pool = pool;
        self.out.store(&value, &place);
    }

    pub(super) fn access(&mut self) {
        if self.one_in(2) {
            return self.load();
        }
        let ty = self.favourite(Buffer::is_writable).expect("there is always one").element;
        let (first, second) = (self.variable(ty), self.operand(ty));
        let sum = self.out.op(if ty.is_float() { "arith.addf" } else { "arith.addi" }, &[&first, &second]);
        // Most stores are overwritten, so it must not be the only use.
        self.store(&sum);
        if self.one_in(2) {
            self.offer(sum);
        }
    }

    pub(super) fn vector_access(&mut self) {
        let length = self.pick(&[2, 2, 3, 4]);
        let has_room =
            |buffer: &Buffer| buffer.extents().last().is_some_and(|&extent| extent >= length.into());
        let Some(buffer) = self.favourite(|buffer| buffer.has_unit_stride() && has_room(buffer)) else {
            return self.access();
        };
        let ty = Type { length: Some(length), ..buffer.element };
        let stored = (buffer.is_writable() && self.one_in(2)).then(|| self.variable(ty));
        if self.is_gpu() && self.one_in(2) {
            let place = self.place(&buffer, 1);
            return self.transfer(&place, ty, stored);
        }
        let [kernel, gpu] =
            self.place(&buffer, length).typed().map(|text| format!("{text}, {}", ty.in_mlir()));
        match stored {
            Some(Value { name, .. }) => {
                self.out.either([
                    &format!("kernel.store_vector {name}, {kernel}"),
                    &format!("vector.store {name}, {gpu}"),
                ]);
            }
            None => {
                let name = self
                    .out
                    .define_either([format!("kernel.load_vector {kernel}"), format!("vector.load {gpu}")]);
                self.offer(Value { ty, name });
            }
        }
    }

    /// A vector that may reach past the end of its dimension.
    fn transfer(&mut self, place: &Place, ty: Type, stored: Option<Value>) {
        let (at, memref, vector) = (place.text(), &place.buffer.types[GPU], ty.in_mlir());
        if let Some(stored) = stored {
            self.out.only(GPU, |out| {
                out.line(format_args!("vector.transfer_write {}, {at} : {vector}, {memref}", stored.name))
            });
            return self.out.only(KERNEL, |out| {
                for lane in 0..ty.lanes() {
                    let ((place, exists), index) = (place.neighbour(out, lane), out.index(lane.into()));
                    let element = out.extract(&stored, &index);
                    out.line(format_args!("kernel.if {} {{", exists.name));
                    out.store(&element, &place);
                    out.close(None, "");
                }
            });
        }
        let padding = self.operand(ty.scalar());
        let value = self.out.only(KERNEL, |out| {
            let lane = |lane| {
                let (place, exists) = place.neighbour(out, lane);
                let loaded = out.load(&place);
                out.select(&exists, &loaded, &padding)
            };
            let lanes: Vec<_> = (0..ty.lanes()).map(lane).collect();
            out.pack(&lanes)
        });
        let read =
            format!("{} = vector.transfer_read {at}, {} : {memref}, {vector}", value.name, padding.name);
        self.out.only(GPU, |out| out.line(read));
        self.offer(value);
    }

    pub(super) fn atomic(&mut self) {
        let own = self.favourite(|buffer| buffer.has_owner() && buffer.element.width() >= 32);
        let Some(buffer) = own.filter(|_| !self.one_in(3)) else {
            let value = self.variable(I32);
            return self.add_to_tally(&value);
        };
        let (place, mut value) = (self.place(&buffer, 1), self.variable(buffer.element));
        let others =
            [["exchange", "assign"], ["and", "andi"], ["or", "ori"], ["smin", "mins"], ["umax", "maxu"]];
        let mut update = self.pick(&[&COMMUTING[..], &others].concat());
        if value.ty.is_float() {
            // Whether an atomic sum flushes subnormals is open, and beside such a number they vanish.
            let small = self.convert(&value, value.ty.with_int(4));
            let odd = self.out.with_number("arith.ori", &small, 1);
            (value, update) =
                (self.out.cast("sitofp", &odd, value.ty), self.pick(&[["fadd", "addf"], others[0]]));
        }
        let old = self.out.update(update, &value, &place);
        self.offer(old);
    }

    /// Copies the work-item's part of one buffer to its part of another.
    pub(super) fn copy_part(&mut self, from: &Buffer, to: &Buffer) {
        let [zero, one] = [0, 1].map(|number| self.out.index(number));
        let open = |&extent: &i64| {
            let (counter, end) = (self.out.fresh("%i"), self.out.index(extent));
            self.out.spelled("scf", format_args!("@.for {counter} = {zero} to {end} step {one} {{"));
            counter
        };
        let counters: Vec<_> = from.extents().iter().map(open).collect();
        let [from, to] = [from, to].map(|buffer| self.place_at(buffer, counters.clone()));
        let value = self.out.load(&from);
        self.out.store(&value, &to);
        counters.iter().for_each(|_| self.out.close(None, ""));
    }
}
