//! Loads, stores and copies. Each work-item has an arena of its own in each space, so none of them races.

use waveloom_launch::Argument;

use super::Generator;
use super::frame::{ALIGN, global_id, local_id};
use super::pool::Spread;
use super::vector::is_ordinary;
use super::writer::{Pointer, Space, Value};
use crate::Feature;
use crate::dice::Dice;
use crate::types::{BOOL, Element, I32, I64, Type};

pub const ARENA_BYTES: usize = 64;

/// The start of the work-item's own bytes in one space.
#[derive(Clone)]
pub struct Arena {
    start: Pointer,
    /// Where in global memory its contents came from, unless it is there itself.
    home: Option<Pointer>,
}

/// The spaces that one kernel's accesses go to. With few of them, a load often follows a store.
pub const SPACES: [&[Space]; 4] =
    [&[Space::Global], &[Space::Shared], &[Space::Private], &[Space::Global, Space::Shared, Space::Private]];

impl Generator {
    pub(super) fn memory(&mut self) {
        let for_llc = self.for_llc();
        let ty = self.type_where(|ty| {
            let fits = ty.bits().is_multiple_of(8) && ty.bits() as usize <= 8 * ARENA_BYTES;
            fits && (!for_llc || ty.length.is_none() || is_ordinary(ty.element))
        });
        let (bytes, align) = (ty.bits() as usize / 8, self.pick(&[1, 2, 4, 4, 8, 16]));
        let volatile = if self.one_in(8) { "volatile " } else { "" };
        match self.rng.u8(..10) {
            0 => self.transfer(align),
            1 | 2 => {
                let table = self.table();
                let address = self.within(&table, bytes, align);
                let value = self.load_read_only(ty, &address, align);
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
    pub(super) fn table(&mut self) -> Pointer {
        let bytes = self.random_bytes(Element::Int(32), ARENA_BYTES / 4);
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
        self.frame.shared_bytes += bytes.next_multiple_of(ALIGN);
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

    /// Private memory for a value of this type, which the entry block allocates.
    pub(super) fn alloca(&mut self, ty: impl std::fmt::Display) -> Pointer {
        self.at_entry(|this| {
            this.out.pointer(Space::Private, format_args!("alloca {ty}, align {ALIGN}, addrspace(5)"))
        })
    }

    /// Has the entry block allocate and fill it.
    fn add_arena(&mut self, space: Space) {
        let private = (space == Space::Private).then(|| self.alloca(format_args!("[{ARENA_BYTES} x i8]")));
        self.at_entry(|this| {
            let geometry = this.plan.geometry;
            let contents = this.random_bytes(Element::Int(32), geometry.work_items() * ARENA_BYTES / 4);
            let all = this.writable_twice(&contents);
            let homes: Vec<_> =
                all.iter().map(|all| this.out.index(all, &global_id(), ARENA_BYTES)).collect();
            if space == Space::Global {
                homes[1..].iter().for_each(|alias| this.export(alias));
                this.frame
                    .arenas
                    .extend(homes.iter().map(|start| Arena { start: start.clone(), home: None }));
                return homes[0].clone();
            }
            let start = private.unwrap_or_else(|| {
                let all = this.shared(geometry.group_size() * ARENA_BYTES);
                let own = this.out.index(&all, &local_id(), ARENA_BYTES);
                this.export(&own);
                own
            });
            this.copy_arena(&start, &homes[0]);
            this.frame.arenas.push(Arena { start, home: Some(homes[0].clone()) });
            homes[0].clone()
        });
    }

    fn copy_arena(&mut self, to: &Pointer, from: &Pointer) {
        let words = self.out.load(Type { length: Some(ARENA_BYTES as u32 / 4), ..I32 }, from, ALIGN);
        self.out.store(&words, to, ALIGN);
    }

    /// Mostly copies them home. Otherwise the last stores are dead, which is a case too.
    pub(super) fn observe_arenas(&mut self) {
        for Arena { start, home } in self.frame.arenas.clone() {
            if let Some(home) = home.filter(|_| !self.one_in(4)) {
                self.copy_arena(&home, &start);
            }
        }
    }

    pub(super) fn arena(&mut self, space: Space) -> Pointer {
        if self.frame.arenas.iter().all(|arena| arena.start.space != space) {
            self.add_arena(space);
        }
        let starts: Vec<_> =
            self.frame.arenas.iter().map(|it| &it.start).filter(|it| it.space == space).collect();
        let own = self.rng.pick(&starts).clone();
        match &self.lender {
            Some(distance) if space != Space::Private => self.out.index(&own, distance, ARENA_BYTES),
            _ => own,
        }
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
        if self.has(Feature::Pointers) && self.one_in(2) {
            base = self.disguise(&base);
        }
        self.within(&base, bytes, align)
    }

    /// An aligned address of so many bytes of an arena, often reached by way of one that is far outside it.
    pub(super) fn within(&mut self, base: &Pointer, bytes: usize, align: usize) -> Pointer {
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
        let (bytes, ty) = (self.rng.usize(..=ARENA_BYTES), self.pick(&[I32, I64]));
        let length = match self.one_in(3) {
            true => self.below(ty, bytes as u32 + 1),
            false => Value::int(ty, bytes as i64),
        };
        let to = self.own_address(self.spaces, bytes, align);
        match self.rng.u8(..3) {
            0 => {
                let byte = self.operand(Type::int(8));
                self.fill(&to, &byte, &length, align);
            }
            1 => {
                let from = self.own_address(self.spaces, bytes, align);
                self.copy("memmove", [&to, &from], &length, align);
            }
            _ => {
                let table = self.table();
                let from = self.within(&table, bytes, align);
                self.copy("memcpy", [&to, &from], &length, align);
            }
        }
    }

    pub(super) fn fill(&mut self, to: &Pointer, byte: &Value, length: &Value, align: usize) {
        let name = format!("memset.p{}", to.space as u8);
        self.transfer_call(&name, to, (byte.ty.to_string(), &byte.name), length, align);
    }

    pub(super) fn copy(&mut self, name: &str, [to, from]: [&Pointer; 2], length: &Value, align: usize) {
        let name = format!("{name}.p{}.p{}", to.space as u8, from.space as u8);
        let source = (from.space.to_string(), &*format!("align {align} {}", from.name));
        self.transfer_call(&name, to, source, length, align);
    }

    fn transfer_call(
        &mut self,
        name: &str,
        to: &Pointer,
        source: (String, &str),
        length: &Value,
        align: usize,
    ) {
        let destination = format!("align {align} {}", to.name);
        let arguments = [
            (to.space.to_string(), &*destination),
            source,
            (length.ty.to_string(), &*length.name),
            (BOOL.to_string(), if self.one_in(10) { "true" } else { "false" }),
        ];
        let call = self.out.call("void", &format!("{name}.{}", length.ty), &arguments);
        self.out.effect(call);
    }
}
