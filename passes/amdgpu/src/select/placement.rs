//! Where a selected value is, and moving it to where it is needed.

use smallvec::smallvec;
use waveloom_core::rewrite::{Parts, Types};
use waveloom_core::{Body, Build, Cursor, Node, Type, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Class, File, Registers};
use waveloom_gcn_isa::{Op as Row, Operand, ValueType, is_inline_constant};

use super::{Selection, control};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    In(Class),
    Constant(i64),
    Undefined,
    Off,
}

#[inline]
pub(super) fn place(body: &Body, value: Value) -> Place {
    match body.defining_op(value).map(|op| (op, body.opcode(op))) {
        Some((op, machine::IMM)) => Place::Constant(body.props(op) as i64),
        Some((_, machine::UNDEF)) => Place::Undefined,
        _ => Registers::of(body.ty(value)).map_or(Place::Off, |registers| Place::In(registers.class)),
    }
}

/// Whether the scalar unit can read a value as it is, and find in it what every lane would.
#[inline]
pub(super) fn is_scalar(body: &Body, value: Value) -> bool {
    !matches!(place(body, value), Place::In(Class::Vector | Class::Mask))
}

/// Immediates stand once, in the entry block, and belong to no line. What moves one to a register has its user's.
pub(super) fn immediate(selection: &mut Selection<'_>, bits: i64) -> Value {
    selection.state.immediates.get(&(bits as u64)).copied().unwrap_or_else(|| new_immediate(selection, bits))
}

#[inline(never)]
fn new_immediate(selection: &mut Selection<'_>, bits: i64) -> Value {
    let entry = selection.body().defining_op(selection.state.live_ins.off()).expect("an op defines it");
    let here = (selection.at, selection.loc);
    (selection.at, selection.loc) = (Cursor::Before(entry), selection.state.kernel);
    let value = machine::imm(selection, bits);
    (selection.at, selection.loc) = here;
    selection.state.immediates.insert(bits as u64, value);
    value
}

/// The copies that the current block has made lately, so that neighbouring users share one. An older one is made
/// again rather than kept alive.
#[derive(Default)]
pub(super) struct RecentCopies(Vec<RecentCopy>);

#[derive(Clone, Copy)]
struct RecentCopy {
    key: CopyKey,
    copy: Value,
    /// The number of ops that had been built when it was last used.
    used_at: usize,
}

/// A value, the type of its copy, and a constant that was added to it.
pub(super) type CopyKey = (Value, Type, i64);

impl RecentCopies {
    /// How many ops a copy is kept for after its last use.
    const LIFETIME: usize = 64;

    pub fn forget(&mut self) {
        self.0.clear();
    }
}

/// A recent copy with this key, or else a new one from `make`.
pub(super) fn shared<'a>(
    selection: &mut Selection<'a>,
    key: CopyKey,
    make: impl FnOnce(&mut Selection<'a>) -> Value,
) -> Value {
    let now = selection.body().op_count();
    let copies = &mut selection.state.copies.0;
    copies.retain(|recent| now - recent.used_at < RecentCopies::LIFETIME);
    if let Some(recent) = copies.iter_mut().find(|recent| recent.key == key) {
        recent.used_at = now;
        return recent.copy;
    }
    let copy = make(selection);
    selection.state.copies.0.push(RecentCopy { key, copy, used_at: now });
    copy
}

/// The value in `size` registers of a file. One that moves from vector to scalar registers must be uniform.
#[inline]
pub(super) fn in_file(selection: &mut Selection<'_>, value: Value, file: File, size: u32) -> Value {
    let class = if file == File::Vector { Class::Vector } else { Class::Scalar };
    match place(selection.body(), value) {
        Place::In(own) if own.file() == file => value,
        Place::Undefined => machine::undef(selection, class.sized(size)),
        _ => shared(selection, (value, class.sized(size), 0), |selection| {
            serving(selection, value, |selection| copy(selection, value, class, size))
        }),
    }
}

/// Builds with the location of a value, unless that is only the kernel's.
fn serving<'a, T>(
    selection: &mut Selection<'a>,
    value: Value,
    build: impl FnOnce(&mut Selection<'a>) -> T,
) -> T {
    let (user, own) = (selection.loc, selection.body().value_loc(value));
    if own != selection.state.kernel {
        selection.loc = own.or(user);
    }
    let built = build(selection);
    selection.loc = user;
    built
}

/// A new copy, in another file or of a constant.
fn copy(selection: &mut Selection<'_>, value: Value, class: Class, size: u32) -> Value {
    let from = place(selection.body(), value);
    let is_whole = match from {
        _ if class == Class::Vector && !selection.state.chip.has(Row::VMovB64) => false,
        Place::Constant(bits) if class == Class::Vector => is_inline_constant(bits as u64, ValueType::B64),
        Place::Constant(bits) => Operand::constant(bits as u64, ValueType::B64).is_some(),
        _ => class == Class::Vector,
    };
    let row = match (class, size) {
        (Class::Vector, 1) => Row::VMovB32,
        (_, 1) if from == Place::In(Class::Vector) => Row::VReadfirstlaneB32,
        (_, 1) => Row::SMovB32,
        (Class::Vector, _) if is_whole => Row::VMovB64,
        _ if is_whole => Row::SMovB64,
        _ => {
            let halves = halves(selection, value).map(|half| copy(selection, half, class, 1));
            return machine::combine(selection, &halves, class.sized(2));
        }
    };
    let op = selection.emit(Node::new(gcn::opcode(row), &[value], &[class.sized(size)]));
    selection.body().result(op, 0)
}

/// The value as the argument of a block that takes it in this class.
pub(super) fn for_edge(selection: &mut Selection<'_>, value: Value, class: Class, size: u32) -> Value {
    match (place(selection.body(), value), class) {
        (Place::Undefined, _) => machine::undef(selection, class.sized(size)),
        (Place::In(Class::Mask), Class::Scalar) => control::uniform_boolean(selection, value),
        (Place::In(own), _) if own.file() == class.file() => {
            let copy = machine::copy(selection, &[value], &[class.sized(size)]);
            selection.body().result(copy.0, 0)
        }
        // Each argument gets its own copy, which can then be its register.
        _ => copy(selection, value, class, size),
    }
}

/// The low and the high word of a 64-bit value.
pub(super) fn halves(selection: &mut Selection<'_>, value: Value) -> [Value; 2] {
    let body = selection.body();
    match place(body, value) {
        Place::Constant(bits) => {
            return [bits as i32, (bits >> 32) as i32].map(|half| immediate(selection, half.into()));
        }
        Place::Undefined => return [machine::undef(selection, Class::Scalar.sized(1)); 2],
        _ => {}
    }
    if let Some(op) = body.defining_op(value).filter(|&op| body.opcode(op) == machine::COMBINE) {
        return [0, 1].map(|index| uncopied(body, body.operands(op)[index]));
    }
    let block = Some(selection.current_block());
    let is_split = |&op: &_| body.opcode(op) == machine::SPLIT && body.block_of(op) == block;
    if let Some(split) = body.users(value).take(8).find(is_split) {
        return [0, 1].map(|index| body.result(split, index));
    }
    let parts = words(selection, value);
    [parts[0], parts[1]]
}

/// The constant that a value is a move of; otherwise the value.
fn uncopied(body: &Body, value: Value) -> Value {
    let is_move = |&op: &_| matches!(gcn::row(body.opcode(op)), Some(Row::VMovB32 | Row::SMovB32));
    let source = body.defining_op(value).filter(is_move).map(|op| body.operands(op)[0]);
    source.filter(|&source| matches!(place(body, source), Place::Constant(_))).unwrap_or(value)
}

/// Each register of a tuple.
pub(super) fn words(selection: &mut Selection<'_>, tuple: Value) -> Parts {
    let Registers { class, size, .. } = Registers::of(selection.ty(tuple)).expect("a tuple is in registers");
    if size == 1 {
        return smallvec![tuple];
    }
    let types = Types::from_elem(class.sized(1), size as usize);
    let split = serving(selection, tuple, |selection| machine::split(selection, tuple, &types));
    selection.body().results(split.0).collect()
}

/// A tuple in a file, of parts that have `size` registers each.
pub(super) fn tuple(selection: &mut Selection<'_>, parts: &[Value], file: File, size: u32) -> Value {
    if let [only] = *parts {
        return in_file(selection, only, file, size);
    }
    let class = if file == File::Vector { Class::Vector } else { Class::Scalar };
    // A row of stores of one constant shares one tuple, which is filled two words at a time.
    let is_alike = |parts: &[Value], body| {
        parts.iter().all(|&part| part == parts[0]) && matches!(place(body, parts[0]), Place::Constant(0 | -1))
    };
    if (file, size) == (File::Vector, 1) && parts.len().is_multiple_of(2) && is_alike(parts, selection.body())
    {
        let ty = class.sized(parts.len() as u32);
        return shared(selection, (parts[0], ty, 0), |selection| {
            let pairs: Parts = parts.chunks(2).map(|_| copy(selection, parts[0], class, 2)).collect();
            if let [only] = *pairs { only } else { machine::combine(selection, &pairs, ty) }
        });
    }
    // A part that must move anyway gets its own copy, so that it can be made in the tuple's register.
    let own = |&part: &Value| match place(selection.body(), part) {
        Place::In(own) if own.file() == file => part,
        _ => for_edge(selection, part, class, size),
    };
    let mut placed = Parts::new();
    parts.iter().map(own).for_each(|part| placed.push(part));
    machine::combine(selection, &placed, class.sized(size * parts.len() as u32))
}
