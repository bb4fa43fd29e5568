//! Making a value of whatever some registers hold, with splits and combines that move nothing.

use smallvec::SmallVec;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::{Body, Build, Builder, Cursor, Definition, Loc, Op, Type, Value};
use waveloom_dialects::machine::{self, Class, File, Registers};

/// The value of which a register holds a part, and which part. Every operand is compared with one, so it is one number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Holder(u64);

impl Holder {
    /// For a register whose contents do not matter.
    pub const NONE: Holder = Holder(0);

    #[inline]
    pub fn new(value: Value, offset: u32) -> Holder {
        Holder(u64::from(offset + 1) << u32::BITS | u64::from(value.as_u32()))
    }

    #[inline]
    pub fn part(self) -> Option<(Value, u32)> {
        let offset = ((self.0 >> u32::BITS) as u32).checked_sub(1)?;
        Some((Value::from_u32(self.0 as u32), offset))
    }
}

pub struct Values {
    class: Class,
    /// For each tuple that has been split into single registers, the op that did it.
    splits: SecondaryMap<Value, PackedOption<Op>>,
}

impl Values {
    pub fn new(file: File, body: &Body) -> Values {
        Values { class: file.class(), splits: SecondaryMap::with_capacity(body.value_count()) }
    }

    pub fn single(&self, register: u32) -> Registers {
        Registers { class: self.class, size: 1, at: Some(register) }
    }

    /// A value of exactly the type `wanted`, whose registers have these holders.
    #[inline]
    pub fn assemble(&mut self, builder: &mut Builder<'_>, holders: &[Holder], wanted: Registers) -> Value {
        match whole(builder.body, holders) {
            Some((value, _)) if builder.ty(value) == wanted.ty() => value,
            _ => self.combine(builder, holders, wanted),
        }
    }

    fn combine(&mut self, builder: &mut Builder<'_>, holders: &[Holder], wanted: Registers) -> Value {
        if holders.iter().all(|&holder| holder == Holder::NONE) {
            return machine::undef(builder, wanted.ty());
        }
        let (mut parts, mut done): (SmallVec<[Value; 16]>, usize) = (SmallVec::new(), 0);
        while done < holders.len() {
            let (part, size) =
                whole(builder.body, &holders[done..]).unwrap_or_else(|| match holders[done].part() {
                    Some((tuple, offset)) => (self.part(builder, tuple, offset), 1),
                    None => {
                        (machine::undef(builder, self.single(wanted.at.unwrap_or(0) + done as u32).ty()), 1)
                    }
                });
            parts.push(part);
            done += size;
        }
        match parts[..] {
            [only] if builder.ty(only) == wanted.ty() => only,
            [only] => {
                let copy = machine::copy(builder, &[only], &[wanted.ty()]);
                builder.body.result(copy.0, 0)
            }
            _ => machine::combine(builder, &parts, wanted.ty()),
        }
    }

    /// A tuple is split where it is defined, since later on some of its registers may hold other things.
    fn part(&mut self, builder: &mut Builder<'_>, tuple: Value, offset: u32) -> Value {
        let split = self.splits[tuple].expand().unwrap_or_else(|| {
            let body = &*builder.body;
            let mut at = match body.def(tuple) {
                Definition::Result(op, _) => Cursor::after(body, op),
                Definition::Argument(block, _) => Cursor::start(body, block),
            };
            while let Cursor::Before(op) = at
                && body.opcode(op) == machine::LIVE_IN
            {
                at = Cursor::after(body, op);
            }
            let loc = body.value_loc(tuple).or(builder.loc);
            let Registers { size, at: first, .. } = registers(body, tuple);
            let types: SmallVec<[Type; 16]> = (first.unwrap_or(0)..)
                .take(size as usize)
                .map(|register| self.single(register).ty())
                .collect();
            machine::split(&mut Builder::new(builder.context, builder.body, at, loc), tuple, &types).0
        });
        self.splits[tuple] = split.into();
        builder.body.result(split, offset as usize)
    }
}

/// The location of the value that a register holds; unknown for a constant. A copy of several values has one location
/// for all its results, so this looks through a few of those.
pub fn loc_of_copied(body: &Body, mut value: Value) -> Loc {
    const MOST_COPIES: usize = 8;
    for _ in 0..MOST_COPIES {
        let Definition::Result(op, index) = body.def(value) else { break };
        match (body.opcode(op), body.operands(op)) {
            (machine::IMM, _) => return Loc::UNKNOWN,
            (machine::COPY, sources @ [_, _, ..]) => value = sources[index],
            _ => break,
        }
    }
    body.value_loc(value)
}

#[inline]
pub fn registers(body: &Body, value: Value) -> Registers {
    Registers::of(body.ty(value)).expect("the problem has only values in registers")
}

/// The value that the first of the holders hold all of, and its size.
#[inline]
fn whole(body: &Body, holders: &[Holder]) -> Option<(Value, usize)> {
    let (value, _) = holders[0].part()?;
    let size = registers(body, value).size as usize;
    (0..)
        .zip(holders.get(..size)?)
        .all(|(offset, &holder)| holder == Holder::new(value, offset))
        .then_some((value, size))
}
