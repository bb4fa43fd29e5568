//! Loads and stores.

use waveloom_core::rewrite::Parts;
use waveloom_core::{Body, Build, Op, Result, Value, bail};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{Scope, Space};
use waveloom_dialects::dag::{self, Access};
use waveloom_dialects::gcn::Aliasing;
use waveloom_dialects::machine::File;
use waveloom_gcn_isa::{Chip, Field, Format, Info, Modifiers, Op as Row, Slot, Unit, Wait};

use super::addresses::{Address, address};
use super::operands::{Instruction, MOST_OPERANDS};
use super::placement::{immediate, is_scalar, tuple, words};
use super::{Selection, atomics, memory_rows};
use crate::legalize::{access_size, may_be_scalar};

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
        if access.space == Space::Region
            || access_size(selection.state.chip, access.space, access.align, unit) < unit
        {
            bail!(selection.loc, "this address space has no such access at an alignment of {}", access.align);
        }
        Ok(Accessor { access, address: operands[1], chain: selection.part(operands[0]) })
    }

    /// The part that starts `done` bytes in, as large as `size` allows of the bytes up to `end`.
    fn part(&self, done: u32, end: u32, size: impl Fn(u32, u32) -> u32) -> Access {
        let (whole, align) = (self.access, 1 << (self.access.align | done).trailing_zeros());
        Access {
            size: size(align, end - done),
            align,
            offset: whole.offset.wrapping_add(done as i32),
            ..whole
        }
    }

    /// The part that one vector memory instruction takes.
    fn vector_part(&self, chip: &Chip, done: u32, end: u32) -> Access {
        self.part(done, end, |align, remaining| access_size(chip, self.access.space, align, remaining))
    }

    /// Builds one instruction for a part of the access.
    pub fn issue(&mut self, selection: &mut Selection<'_>, row: Row, part: Access, data: &[Value]) -> Op {
        let info = row.info();
        let Address { vector, scalar, mut modifiers } = address(selection, self.address, row, part);
        let off = selection.state.live_ins.off();
        let no_offset = if info.format == Format::Mubuf { immediate(selection, 0) } else { off };
        let operand = |slot| match slot {
            Slot::Address => vector.unwrap_or(off),
            Slot::Base => scalar.unwrap_or(off),
            Slot::Data0 => data[0],
            Slot::Data1 => data[1],
            _ => no_offset,
        };
        // The chain comes after the sources.
        let mut operands = [self.chain; MOST_OPERANDS];
        operands.iter_mut().zip(info.sources()).for_each(|(own, source)| *own = operand(source.slot));
        if info.unit() == Unit::VectorMemory {
            modifiers.0 |= cache_bits(selection.state.chip, part, info).0;
        }
        modifiers.0 |= aliasing(part).to_bits();
        let op;
        (op, self.chain) = Instruction::new(row, &operands[..=info.sources().len()])
            .with(modifiers)
            .token(selection, dag::CHAIN_TYPE);
        // A volatile access completes before the next one starts.
        if part.volatile && !part.atomic && info.unit() == Unit::VectorMemory {
            self.chain = atomics::wait(selection, self.chain, Wait { vm: 0, ..Wait::NONE });
        }
        op
    }
}

fn aliasing(access: Access) -> Aliasing {
    Aliasing {
        object: access.object,
        invariant: access.invariant,
        constant: access.invariant && access.space == Space::Constant,
        ordered: access.volatile || access.atomic,
    }
}

fn cache_bits(chip: &Chip, access: Access, info: &Info) -> Modifiers {
    // An atomic update has only the bit for the system scope.
    let has_both = info.fields.contains(Field::Sc0);
    let (sc0, sc1) = match access.scope {
        _ if access.space == Space::Private || !access.atomic && !access.volatile => (false, false),
        // With no scopes, a load that must see other compute units misses the nearest cache.
        scope if !atomics::has_scoped_caches(chip) => {
            let is_far = access.volatile || matches!(scope, Scope::System | Scope::Device);
            (has_both && !info.destinations().is_empty() && is_far, false)
        }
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

pub(super) fn load(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, mut accessor) = (selection.source, Accessor::new(selection, op)?);
    let (access, mut results) = (accessor.access, Parts::new());
    source.results(op).skip(1).for_each(|word| results.push(word));
    let results = &*results;
    let is_scalar_load =
        may_be_scalar(access) && is_scalar(selection.body(), selection.part(accessor.address));

    // Words at either end that nothing uses are not loaded.
    let is_needed = |&word: &Value| source.is_used(word) || access.volatile || access.atomic;
    let next_needed = |done: u32| {
        let rest = &results[done.div_ceil(4) as usize..];
        rest.iter().position(is_needed).map_or(access.size, |first| done + 4 * first as u32)
    };
    let mut done = next_needed(0);
    let end = results.iter().rposition(is_needed).map_or(0, |last| access.size.min(4 * last as u32 + 4));
    while done < end {
        let (part, row) = if is_scalar_load {
            // The pairs that it holds must stay aligned.
            let starts_odd =
                access.align >= 8 && done % 8 == 4 && !is_needed(&results[done as usize / 4 - 1]);
            done -= if starts_odd && end - done > 4 { 4 } else { 0 };
            // One load of a few words too many beats two. What is aligned to its size lies within a page.
            let size = |align: u32, remaining: u32| match remaining.next_power_of_two().min(64) {
                more if done + more <= access.size || access.space == Space::Constant && more <= align => {
                    more
                }
                _ => 1 << remaining.min(64).ilog2(),
            };
            let part = accessor.part(done, end, size);
            (part, memory_rows::scalar_load(part))
        } else {
            let part = accessor.vector_part(selection.state.chip, done, end);
            (part, memory_rows::load(selection.state.chip, part))
        };
        let load = accessor.issue(selection, row, part, &[]);
        let loaded = words(selection, selection.body().result(load, 0));
        results[done as usize / 4..]
            .iter()
            .zip(&loaded)
            .for_each(|(&result, &word)| selection.map(result, &[word]));
        done = next_needed(end.min(done + part.size));
    }
    selection.map(source.result(op, 0), &[accessor.chain]);
    Ok(())
}

/// A value with the same low bytes as a word.
fn unmasked(body: &Body, word: Value, bytes: u32) -> Value {
    let keeps_them = |&op: &Op| match body.opcode(op) {
        arith::ANDI => arith::as_scalar(body, body.operands(op)[1])
            .is_some_and(|mask| mask.bits.trailing_ones() >= 8 * bytes),
        opcode => matches!(opcode, dag::HALF_TO_WORD | dag::BFLOAT_TO_WORD),
    };
    body.defining_op(word).filter(keeps_them).map_or(word, |op| body.operands(op)[0])
}

pub(super) fn store(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, mut accessor) = (selection.source, Accessor::new(selection, op)?);
    let (mut words, mut done) = (selection.all_parts(dag::StoreOp(op).words(source)), 0);
    if accessor.access.size < 4 {
        words[0] = selection.part(unmasked(source, dag::StoreOp(op).words(source)[0], accessor.access.size));
    }
    while done < accessor.access.size {
        let part = accessor.vector_part(selection.state.chip, done, accessor.access.size);
        let own = &words[done as usize / 4..][..part.size.div_ceil(4) as usize];
        let elements = own.chunks(if memory_rows::is_two_elements(part) { own.len() / 2 } else { own.len() });
        let data: Parts = elements.map(|element| tuple(selection, element, File::Vector, 1)).collect();
        accessor.issue(selection, memory_rows::store(selection.state.chip, part), part, &data);
        done += part.size;
    }
    selection.map(source.result(op, 0), &[accessor.chain]);
    Ok(())
}
