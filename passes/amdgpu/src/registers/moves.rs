//! `lower-moves`: turns copies, combines and splits into instructions.
//!
//! Requires that all files are allocated. Ensures that the copies, combines and splits that remain move nothing.
//! The moves leave SCC alone, and the scalar ones do not depend on exec.

use smallvec::SmallVec;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Body, Builder, Loc, Op, Result, Type, Unit, Value, bail};
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine::{self, File, Registers};
use waveloom_gcn_isa::{Chip, Modifiers, Operand, ValueType};
use waveloom_regalloc::loc_of_copied;
use waveloom_regalloc::{RegisterSet, Sequential, sequentialise};

use super::budget::registers_in_use;
use crate::chip_of;
use crate::listing::moves_nothing;

pub const LOWER_MOVES: PassDef = PassDef {
    name: "lower-moves",
    summary: "Turn allocated copies, combines and splits into instructions",
    anchor: Some(machine::FUNC),
    options: &[],
    create: |_| Box::new(run),
};

/// What one register is given.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Register(File, u32),
    Constant(u32),
}

#[derive(Clone, Copy)]
struct Transfer {
    from: Source,
    file: File,
    to: u32,
    /// That of the value that moves.
    loc: Loc,
}

fn run(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let chip = chip_of(pass.context, pass.parent_attrs, function.loc)?;
    let body = &mut function.body;
    let (mut spare, mut spare_vector) = (None, None);
    for op in real_moves(body) {
        let transfers = transfers(body, op)?;
        if transfers.is_empty() {
            continue;
        }
        // No scalar instruction swaps without writing SCC, so a cycle goes through a register that nothing names.
        if transfers.iter().filter(|transfer| transfer.file == File::Scalar).count() > 1 {
            let spare = *spare.get_or_insert_with(|| registers_in_use(body, File::Scalar, chip.sgprs));
            if spare >= chip.sgprs {
                bail!(body.loc(op), "this move needs a spare scalar register, and none is left");
            }
        }
        // Nor does any swap accumulators.
        if transfers.iter().filter(|transfer| transfer.file == File::Accumulation).count() > 1 {
            let spare = *spare_vector.get_or_insert_with(|| registers_in_use(body, File::Vector, chip.vgprs));
            if spare >= chip.vgprs {
                bail!(body.loc(op), "this move needs a spare vector register, and none is left");
            }
        }
        let mut mover =
            Mover { builder: Builder::before(pass.context, body, op), chip, transfers: &transfers };
        mover.move_all(File::Accumulation, spare_vector);
        // The vector moves go first, as they may read scalars.
        mover.move_all(File::Vector, None);
        mover.move_all(File::Scalar, spare);
        let mut builder = mover.builder;
        for result in builder.body.results(op) {
            if builder.body.is_used(result) {
                let ty = builder.body.ty(result);
                let named = machine::reg(&mut builder, ty);
                builder.body.replace_all_uses(result, named);
            }
        }
        body.erase(op);
    }
    Ok(Preserved::ControlFlow)
}

/// The copies, combines and splits that may move something.
fn real_moves(body: &Body) -> Vec<Op> {
    let mut moves = Vec::new();
    for &block in body.blocks(Body::ROOT) {
        for op in body.ops(block) {
            if machine::is_move(body.opcode(op))
                && !moves_nothing(body, body.operands(op).iter().copied(), body.results(op))
            {
                moves.push(op);
            }
        }
    }
    moves
}

/// The registers that an op changes.
fn transfers(body: &Body, op: Op) -> Result<SmallVec<[Transfer; 8]>> {
    let registers = |value: Value| match Registers::of(body.ty(value)) {
        Some(it @ Registers { at: Some(at), size, .. }) if (at + size) as usize <= RegisterSet::CAPACITY => {
            Ok((it.file(), at..at + size))
        }
        _ => bail!(body.loc(op), "this move has a value with no registers"),
    };
    let mut sources: SmallVec<[Option<Source>; 16]> = SmallVec::new();
    let mut locs: SmallVec<[Loc; 16]> = SmallVec::new();
    for (index, &operand) in body.operands(op).iter().enumerate() {
        match body.defining_op(operand).map(|op| (body.opcode(op), body.props(op))) {
            Some((machine::IMM, bits)) => {
                let result = body.results(op).nth(index).filter(|_| body.opcode(op) == machine::COPY);
                let size = result.map_or(Ok(1), |result| registers(result).map(|(_, range)| range.len()))?;
                sources.extend(
                    [bits as u32, (bits >> 32) as u32]
                        .into_iter()
                        .take(size)
                        .map(|it| Some(Source::Constant(it))),
                );
            }
            Some((machine::UNDEF, _)) => sources.extend(registers(operand)?.1.map(|_| None)),
            _ => {
                let (file, range) = registers(operand)?;
                sources.extend(range.map(|register| Some(Source::Register(file, register))));
            }
        }
        locs.resize(sources.len(), loc_of_copied(body, operand).or(body.loc(op)));
    }
    let (mut transfers, mut sources) = (SmallVec::new(), sources.into_iter().zip(locs));
    for result in body.results(op) {
        let (file, range) = registers(result)?;
        for to in range {
            let Some((from, loc)) = sources.next() else {
                bail!(body.loc(op), "the operands and the results of this move differ in size")
            };
            match from.filter(|&from| from != Source::Register(file, to)) {
                None => {}
                Some(Source::Register(own, _)) if own != file && own.is_per_lane() => {
                    bail!(body.loc(op), "a {} register cannot be copied to a {} one", own.name(), file.name())
                }
                Some(from) => transfers.push(Transfer { from, file, to, loc }),
            }
        }
    }
    Ok(transfers)
}

struct Mover<'a> {
    builder: Builder<'a>,
    chip: &'static Chip,
    transfers: &'a [Transfer],
}

impl Mover<'_> {
    fn move_all(&mut self, file: File, spare: Option<u32>) {
        let in_pairs = file == File::Scalar || file == File::Vector && self.chip.has(isa::Op::VMovB64);
        let mut within: SmallVec<[(u32, u32); 8]> = SmallVec::new();
        let mut from_outside: SmallVec<[(u32, Source); 8]> = SmallVec::new();
        for transfer in self.transfers.iter().filter(|transfer| transfer.file == file) {
            match transfer.from {
                Source::Register(own, from) if own == file => within.push((from, transfer.to)),
                other => from_outside.push((transfer.to, other)),
            }
        }
        if !within.is_empty() {
            sequentialise(&within, in_pairs, spare.filter(|_| file == File::Scalar), |step| match step {
                Sequential::Move { from, to, size } => {
                    let source = self.name(file, from, size);
                    self.emit(file, to, size, source);
                }
                Sequential::Swap(a, b) if file == File::Accumulation => {
                    self.swap_accumulators(a, b, spare.expect("a cycle has two moves or more"))
                }
                Sequential::Swap(a, b) => {
                    let (sources, types) =
                        ([a, b].map(|it| self.name(file, it, 1)), [a, b].map(|it| ty(file, it, 1)));
                    gcn::build(&mut self.builder, isa::Op::VSwapB32, &types, &sources, Modifiers::NONE);
                }
            });
        }
        from_outside.sort_unstable_by_key(|&(to, _)| to);
        let mut rest = &from_outside[..];
        while let [(to, from), ref others @ ..] = *rest {
            let next =
                others.first().filter(|next| in_pairs && to % 2 == 0 && next.0 == to + 1).map(|next| next.1);
            let (source, size) = self.outside_source(from, next);
            self.emit(file, to, size, source);
            rest = &rest[size as usize..];
        }
    }

    fn swap_accumulators(&mut self, a: u32, b: u32, spare: u32) {
        let (first, saved) = (self.name(File::Accumulation, a, 1), [ty(File::Vector, spare, 1)]);
        let read = gcn::build(&mut self.builder, isa::Op::VAccvgprReadB32, &saved, &[first], Modifiers::NONE);
        let (saved, second) = (self.builder.body.result(read, 0), self.name(File::Accumulation, b, 1));
        self.emit(File::Accumulation, a, 1, second);
        self.emit(File::Accumulation, b, 1, saved);
    }

    /// The operand for `first`, or for it and `next` together if one move can take both; and its size.
    fn outside_source(&mut self, first: Source, next: Option<Source>) -> (Value, u32) {
        match (first, next) {
            (Source::Register(file, from), _) => {
                let size =
                    if from % 2 == 0 && next == Some(Source::Register(file, from + 1)) { 2 } else { 1 };
                (self.name(file, from, size), size)
            }
            (Source::Constant(low), _) => {
                let both = if let Some(Source::Constant(high)) = next {
                    Some(u64::from(high) << 32 | u64::from(low))
                } else {
                    None
                };
                match both.filter(|&bits| Operand::constant(bits, ValueType::B64).is_some()) {
                    Some(bits) => (machine::imm(&mut self.builder, bits as i64), 2),
                    None => (machine::imm(&mut self.builder, (low as i32).into()), 1),
                }
            }
        }
    }

    fn name(&mut self, file: File, first: u32, size: u32) -> Value {
        machine::reg(&mut self.builder, ty(file, first, size))
    }

    fn emit(&mut self, file: File, to: u32, size: u32, source: Value) {
        let own = self.transfers.iter().find(|it| (it.file, it.to) == (file, to));
        self.builder.loc = own.map_or(self.builder.loc, |it| it.loc);
        let from = Registers::of(self.builder.body.ty(source)).map(Registers::file);
        let moves = match file {
            File::Accumulation if from == Some(file) => [isa::Op::VAccvgprMovB32; 2],
            File::Accumulation => [isa::Op::VAccvgprWriteB32; 2],
            File::Vector => [isa::Op::VMovB32, isa::Op::VMovB64],
            File::Scalar => [isa::Op::SMovB32, isa::Op::SMovB64],
        };
        gcn::build(
            &mut self.builder,
            moves[size as usize - 1],
            &[ty(file, to, size)],
            &[source],
            Modifiers::NONE,
        );
    }
}

fn ty(file: File, first: u32, size: u32) -> Type {
    Registers { class: file.class(), size, at: Some(first) }.ty()
}
