//! Loads, stores and copies. Each work-item has an arena of its own in each space, so none of them races.

use waveloom_launch::Argument;

use super::Generator;
use super::frame::{ALIGN, global_id, local_id};
use super::pool::Spread;
use super::types::{BOOL, Element, I32, I64, Type};
use super::writer::{Pointer, Space, Value};

const ARENA_BYTES: usize = 64;

/// The spaces that one kernel's accesses go to. With few of them, a load often follows a store.
pub const SPACES: [&[Space]; 4] =
    [&[Space::Global], &[Space::Shared], &[Space::Private], &[Space::Global, Space::Shared, Space::Private]];

impl Generator {
    pub(super) fn memory(&mut self) {
        let ty = self.type_where(|ty| ty.bits().is_multiple_of(8) && ty.bits() as usize <= 8 * ARENA_BYTES);
        let (bytes, align) = (ty.bits() as usize / 8, self.pick(&[1, 2, 4, 4, 8, 16]));
        let volatile = if self.one_in(8) { "volatile " } else { "" };
        match self.rng.u8(..10) {
            0 => self.transfer(align),
            1 | 2 => {
                let table = self.table();
                let address = self.within(&table, bytes, align);
                let value = self.out.load(ty, &address, align);
                self.offer(value);
            }
            3..6 => {
                let (value, address) = (self.operand(ty), self.own_address(self.spaces, bytes, align));
                let value = self.out.settle(&value);
                self.out.effect(format_args!("store {volatile}{value}, {address}, align {align}"));
            }
            _ => {
                let address = self.own_address(self.spaces, bytes, align);
                let mut value =
                    self.out.value(ty, format_args!("load {volatile}{ty}, {address}, align {align}"));
                if !ty.is_float() && ty.width() < 64 && self.one_in(3) {
                    value = self.out.cast("sext", &value, ty.with_int(64));
                }
                self.spread = Spread::Divergent;
                self.offer(value);
            }
        }
    }

    /// An arena's worth of bytes that nothing writes.
    fn table(&mut self) -> Pointer {
        let bytes = self.edge_bytes(Element::Int(32), ARENA_BYTES / 4);
        if !self.one_in(3) {
            return self.read_only(&bytes);
        }
        let name = self.out.fresh("@table");
        let text: String = bytes.iter().map(|byte| format!("\\{byte:02X}")).collect();
        let definition = format!(
            "{name} = internal addrspace(4) constant [{ARENA_BYTES} x i8] c\"{text}\", align {ALIGN}"
        );
        self.out.declarations.insert(definition);
        Pointer { space: Space::Constant, name }
    }

    /// Shared memory, as a variable or as an argument.
    pub(super) fn shared(&mut self, bytes: usize) -> Pointer {
        if self.one_in(3) {
            let ty = format!("{} align {ALIGN}", Space::Shared);
            return Pointer {
                space: Space::Shared,
                name: self.parameter(ty, Argument::Local { bytes: bytes as u32 }),
            };
        }
        let name = self.out.fresh("@shared");
        self.out
            .declarations
            .insert(format!("{name} = internal addrspace(3) global [{bytes} x i8] poison, align {ALIGN}"));
        Pointer { space: Space::Shared, name }
    }

    /// The first use of an arena has the entry block allocate and fill it.
    fn arena(&mut self, space: Space) -> Pointer {
        if let Some(arena) = self.frame.arenas.iter().find(|arena| arena.space == space) {
            return arena.clone();
        }
        std::mem::swap(&mut self.out.lines, &mut self.frame.prologue);
        let contents = self.edge_bytes(Element::Int(32), self.frame.work_items() * ARENA_BYTES / 4);
        let all = self.writable(&contents);
        let mut arena = self.out.index(&all, &global_id(), ARENA_BYTES);
        if space != Space::Global {
            let words = self.out.load(Type { length: Some(ARENA_BYTES as u32 / 4), ..I32 }, &arena, ALIGN);
            arena = if space == Space::Private {
                self.out
                    .pointer(space, format_args!("alloca [{ARENA_BYTES} x i8], align {ALIGN}, addrspace(5)"))
            } else {
                let all = self.shared(self.frame.group_size() * ARENA_BYTES);
                self.out.index(&all, &local_id(), ARENA_BYTES)
            };
            self.out.store(&words, &arena, ALIGN);
        }
        std::mem::swap(&mut self.out.lines, &mut self.frame.prologue);
        self.frame.arenas.push(arena.clone());
        arena
    }

    /// An address in one of the work-item's arenas, which may be a flat one.
    pub(super) fn own_address(&mut self, spaces: &[Space], bytes: usize, align: usize) -> Pointer {
        let [first, second] = [0; 2].map(|_| self.pick(spaces));
        let mut base = self.arena(first);
        if self.one_in(4) {
            let other = self.arena(second);
            let [either, or] = [&base, &other].map(|arena| self.out.cast_pointer(arena, Space::Flat));
            let condition = self.condition(BOOL);
            base = self.out.pointer(Space::Flat, format_args!("select {condition}, {either}, {or}"));
            if first == second && self.one_in(3) {
                base = self.out.cast_pointer(&base, first);
            }
        }
        self.within(&base, bytes, align)
    }

    /// An aligned address of so many bytes of an arena, often reached by way of one that is far outside it.
    fn within(&mut self, base: &Pointer, bytes: usize, align: usize) -> Pointer {
        let places = ((ARENA_BYTES - bytes) / align + 1) as u32;
        if self.one_in(3) {
            return self.out.offset(base, (self.rng.usize(..places as usize) * align) as i64);
        }
        let width = self.pick(&[8, 16, 32, 32, 32, 64]);
        let mut index = self.below(Type::int(width), places);
        // The index is made too large or too small by this much.
        let error = if width >= 16 && self.one_in(2) { self.pick(&[-300, -64, -1, 1, 3, 200]) } else { 0 };
        if error != 0 {
            let hidden = self.out.with_number("add", &index, 2 * error);
            let hidden = self.out.value(index.ty, format_args!("freeze {hidden}"));
            let op = if error < 0 { "add nsw" } else { self.word("add sub") };
            index = self.out.with_number(op, &hidden, if op == "sub" { error } else { -error });
        }
        if width < 64 && self.one_in(2) {
            let extension = if error < 0 { "sext" } else { self.word("zext sext") };
            index = self.out.cast(extension, &index, I64);
        }
        let distances =
            [0, 0, 1, 4, 16, 252, 1020, 2048, 4095, 4096, 4100, 65535, 65536, 1 << 20, 1 << 31, 1 << 33];
        let detour = self.pick(&distances) * self.pick(&[1, -1]);
        let away = self.out.offset(base, -detour - error * align as i64);
        let away =
            if self.one_in(2) { self.out.pointer(away.space, format_args!("freeze {away}")) } else { away };
        let indexed = self.out.index(&away, &index, align);
        self.out.offset(&indexed, detour)
    }

    /// `memset`, `memcpy` or `memmove`.
    fn transfer(&mut self, align: usize) {
        let bytes = self.rng.usize(..40);
        let length = match self.one_in(3) {
            true => self.below(I32, bytes as u32 + 1),
            false => Value::int(I32, bytes as i64),
        };
        let to = self.own_address(self.spaces, bytes, align);
        let (name, from) = match self.rng.u8(..3) {
            0 => ("memset", None),
            1 => ("memmove", Some(self.own_address(self.spaces, bytes, align))),
            _ => {
                let table = self.table();
                ("memcpy", Some(self.within(&table, bytes, align)))
            }
        };
        let spaces: String =
            [&to].into_iter().chain(&from).map(|it| format!(".p{}", it.space as u8)).collect();
        let (ty, source) = match from {
            Some(from) => (from.space.to_string(), format!("align {align} {}", from.name)),
            None => ("i8".into(), self.operand(Type::int(8)).name),
        };
        let destination = format!("align {align} {}", to.name);
        let arguments = [
            (to.space.to_string(), &*destination),
            (ty, &*source),
            (I32.to_string(), &*length.name),
            (BOOL.to_string(), "false"),
        ];
        let call = self.out.call("void", &format!("{name}{spaces}.i32"), &arguments);
        self.out.effect(call);
    }
}
