//! Loads, stores and atomics, in the sizes that the target has; and the kernel's arguments, which are loads too.

use smallvec::smallvec;
use waveloom_core::rewrite::{Parts, Pattern, Types};
use waveloom_core::{Block, Body, Build, Node, Op, Result, Type, Value, bail};
use waveloom_dialects::cfg::{self, Ordering, Space, Update, attrs};
use waveloom_dialects::{arith, dag};

use super::bits::{self, Piece, Pieces};
use super::merging::Run;
use super::narrow::with_number;
use super::pointers::{add_offset, split_offset};
use super::types::{self, Held, Layout};
use super::{Lowering, chains};
use crate::Nodes;

/// The alignment of the block of arguments.
const ARGUMENT_ALIGN: u32 = 16;
/// The size of the loads from it.
const ARGUMENT_LOAD: u32 = 32;

pub(super) fn patterns<'a>() -> [Pattern<Lowering<'a>>; 5] {
    [
        Pattern::new("load", &[cfg::LOAD], load),
        Pattern::new("store", &[cfg::STORE], store),
        Pattern::new("atomic", &[cfg::ATOMIC_UPDATE, cfg::COMPARE_EXCHANGE], atomic),
        Pattern::new("fence", &[cfg::FENCE], |lowering, op| {
            let cfg::FenceProps { ordering, scope } = cfg::FenceOp(op).props(lowering.source);
            fence(lowering, ordering, scope);
            Ok(())
        }),
        Pattern::new("barrier", &[cfg::BARRIER], |lowering, _| {
            chains::effect(lowering, |lowering, chain| chained(lowering, dag::BARRIER, chain, 0));
            Ok(())
        }),
    ]
}

/// Whether an op is a load that matters only for what it gives.
pub(super) fn is_plain_load(body: &Body, op: Op) -> bool {
    body.opcode(op) == dag::LOAD && is_plain(dag::Access::from_bits(body.props(op)))
}

fn is_plain(access: dag::Access) -> bool {
    !access.volatile && !access.atomic
}

/// A node from one chain to the next.
fn chained(lowering: &mut Lowering<'_>, opcode: waveloom_core::Opcode, chain: Value, props: u64) -> Op {
    lowering.emit(Node::new(opcode, &[chain], &[dag::CHAIN_TYPE]).with_props(props))
}

fn fence(lowering: &mut Lowering<'_>, ordering: Ordering, scope: cfg::Scope) {
    let props = dag::FenceProps { ordering, scope }.to_bits();
    chains::effect(lowering, |lowering, chain| chained(lowering, dag::FENCE, chain, props));
}

/// One `cfg` access: its base address, and the DAG access to all of its bytes.
struct Place {
    base: Value,
    access: dag::Access,
    bytes: u32,
    ordering: Ordering,
}

impl Place {
    /// Also builds the fence that a releasing access starts with.
    fn open(lowering: &mut Lowering<'_>, op: Op, pointer: Value, ty: Type) -> Result<Place> {
        let cfg::Access { align, volatile, invariant, nontemporal, ordering, scope, update } =
            cfg::Access::from_bits(lowering.source.props(op));
        let space = Space::of(lowering.source.ty(pointer)).unwrap_or_default();
        let is_update = matches!(lowering.source.opcode(op), cfg::ATOMIC_UPDATE | cfg::COMPARE_EXCHANGE);
        let (atomic, bytes) =
            (is_update || ordering != Ordering::None, (types::number(ty).width() * ty.lanes()).div_ceil(8));
        if space == Space::Region {
            bail!(lowering.loc, "region memory is not supported");
        }
        if atomic
            && (align < bytes
                || !bytes.is_power_of_two()
                || bytes > 8
                || is_update && (bytes < 4 || ty.is_vector()))
        {
            let ty = lowering.context.display(ty);
            bail!(lowering.loc, "an atomic access to {ty} at an alignment of {align} is not supported");
        }
        let (base, offset) = match split_offset(lowering.body(), lowering.part(pointer)) {
            (base, offset) if offset.unsigned_abs() < 1 << 30 => (base, offset as i32),
            _ => (lowering.part(pointer), 0),
        };
        if ordering.releases() {
            fence(lowering, Ordering::Release, scope);
        }
        let objects = &lowering.state.objects;
        let invariant =
            (invariant || space == Space::Constant || objects.is_unwritten(op)) && !volatile && !atomic;
        let (size, signed) = (0, false);
        let access = dag::Access {
            space,
            size,
            align,
            signed,
            volatile,
            invariant,
            nontemporal,
            atomic,
            scope,
            update,
            offset,
            object: objects.of(pointer),
        };
        Ok(Place { base, access, bytes, ordering })
    }

    /// Makes this the access of a whole run, in which it starts `within` bytes in.
    fn widen(&mut self, run: &Run, within: u32) {
        self.bytes = run.bytes;
        (self.access.offset, self.access.align) = (self.access.offset - within as i32, run.align);
    }

    /// Takes what the address itself says about its alignment, where a variable's place is a number.
    fn align_by_address(&mut self, lowering: &Lowering<'_>) {
        if self.bytes > self.access.align && matches!(self.access.space, Space::Shared | Space::Private) {
            let bits = lowering.state.known_bits.possible(lowering.body(), self.base) as u32
                | self.access.offset as u32;
            self.access.align = self.access.align.max(1 << (bits | 16).trailing_zeros());
        }
    }

    /// Builds the fence that an acquiring access ends with.
    fn close(self, lowering: &mut Lowering<'_>) {
        if self.ordering.acquires() {
            fence(lowering, Ordering::Acquire, self.access.scope);
        }
    }

    /// The accesses that the target needs for these bytes.
    fn accesses<'a>(&self, lowering: &Lowering<'a>) -> impl Iterator<Item = dag::Access> + Clone + use<'a> {
        let (target, whole, bytes, mut done) = (lowering.state.target, self.access, self.bytes, 0_u32);
        std::iter::from_fn(move || {
            let align = 1 << (whole.align | done).trailing_zeros();
            let size =
                (done < bytes).then(|| target.access_size(dag::Access { align, ..whole }, bytes - done))?;
            done += size;
            Some(dag::Access { size, align, offset: whole.offset + (done - size) as i32, ..whole })
        })
    }
}

fn load(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, view) = (lowering.source, cfg::LoadOp(op));
    let (result, ty) = (view.result(source), source.ty(view.result(source)));
    let layout = Layout::of(lowering, ty)?;
    let mut place = Place::open(lowering, op, view.address(source), ty)?;
    let bits = 8 * place.bytes;
    let pieces = match lowering.state.merging.run_of(op) {
        Some((run, within)) => {
            let whole = run.parts.pop().map(|(_, whole)| whole);
            place.widen(run, within);
            let whole = whole.unwrap_or_else(|| load_pieces(lowering, &mut place));
            let own = bits::slice(lowering, &whole, 8 * within, bits);
            lowering.state.merging.run_of(op).expect("it is in a run").0.parts.push((0, whole));
            own
        }
        None => {
            place.access.signed = ty.width() < 32
                && !ty.is_vector()
                && source.users(result).all(|user| source.opcode(user) == arith::EXTSI);
            load_pieces(lowering, &mut place)
        }
    };
    let parts = bits::join(lowering, layout, &pieces);
    lowering.map(result, &parts);
    place.close(lowering);
    Ok(())
}

fn load_pieces(lowering: &mut Lowering<'_>, place: &mut Place) -> Pieces {
    place.align_by_address(lowering);
    let mut pieces = Pieces::new();
    let reads_arguments = lowering
        .body()
        .defining_op(place.base)
        .is_some_and(|op| lowering.body().opcode(op) == dag::ARGUMENTS);
    for access in place.accesses(lowering) {
        // The block of arguments is padded, so a part of a word may be read with the rest.
        let within = access.offset.rem_euclid(4) as u32;
        let words = if reads_arguments && access.invariant && access.offset >= 0 && within + access.size <= 4
        {
            smallvec![argument_bytes(lowering, access.offset as u32)]
        } else {
            load_words(
                lowering,
                place.base,
                dag::Access { signed: access.signed && access.size < 4, ..access },
            )
        };
        words.iter().for_each(|&word| pieces.push(Piece { word, width: 8 * access.size.min(4) }));
    }
    pieces
}

fn load_words(lowering: &mut Lowering<'_>, base: Value, access: dag::Access) -> Parts {
    let mut types: Types = smallvec![Type::I32; 1 + access.size.div_ceil(4) as usize];
    types[0] = dag::CHAIN_TYPE;
    let build = |lowering: &mut Lowering, chain| {
        let operands = [chain, base];
        let node = Node::new(dag::LOAD, &operands, &types).with_props(access);
        let equal =
            (access.space == Space::Constant && access.invariant).then(|| Nodes(lowering).find_equal(&node));
        equal.flatten().unwrap_or_else(|| lowering.emit(node))
    };
    let load = if !is_plain(access) {
        chains::effect(lowering, build)
    } else if access.space == Space::Constant {
        build(lowering, lowering.state.chains.entry())
    } else {
        let load = build(lowering, lowering.state.chains.last_effect());
        let chain = lowering.body().result(load, 0);
        lowering.state.chains.after_read(chain);
        load
    };
    let mut words = Parts::new();
    lowering.body().results(load).skip(1).for_each(|word| words.push(word));
    words
}

/// The bytes from an offset in the block of arguments to the end of their word.
pub(crate) fn argument_bytes(lowering: &mut Lowering<'_>, offset: u32) -> Value {
    let word = load_arguments(lowering, offset - offset % 4, 4)[0];
    with_number(lowering, arith::SHRUI, word, 8 * (offset % 4))
}

/// The words at an offset in the block of arguments.
fn load_arguments(lowering: &mut Lowering<'_>, offset: u32, size: u32) -> Parts {
    let (base, align) = (dag::arguments(lowering), 1 << (offset | ARGUMENT_ALIGN).trailing_zeros());
    let access = dag::Access {
        space: Space::Constant,
        invariant: true,
        size,
        align,
        offset: offset as i32,
        ..Default::default()
    };
    load_words(lowering, base, access)
}

/// Maps each argument of the entry block to its part of the block of arguments.
pub(super) fn kernel_arguments(lowering: &mut Lowering<'_>, entry: Block) -> Result<()> {
    let (source, layout) = (lowering.source, lowering.state.arguments);
    let (end, kernel) = (layout.size().next_multiple_of(4), lowering.loc);
    let mut loaded: Vec<Option<Parts>> = vec![None; end.div_ceil(ARGUMENT_LOAD) as usize];
    for (index, (&arg, argument)) in
        source.args(entry).iter().zip(&layout.0).enumerate().filter(|(_, (arg, _))| source.is_used(**arg))
    {
        lowering.loc = source.value_loc(arg).or(kernel);
        let is_by_reference = attrs::of_argument(lowering.context, lowering.state.function_attrs, index)
            .has(lowering.context, attrs::BY_REFERENCE);
        if lowering.state.target.names_places() {
            let base = dag::argument(lowering, index as u32);
            let parts = match is_by_reference {
                true => smallvec![base],
                false => load_named_argument(lowering, base, arg, argument)?,
            };
            lowering.map(arg, &parts);
            continue;
        }
        if is_by_reference {
            let base = dag::arguments(lowering);
            let address = add_offset(lowering, base, argument.offset.into());
            lowering.map(arg, &[address]);
            continue;
        }
        let mut pieces = Pieces::new();
        for offset in (argument.offset..argument.offset + argument.size).step_by(4) {
            let start = offset - offset % ARGUMENT_LOAD;
            let words = &mut loaded[(start / ARGUMENT_LOAD) as usize];
            // One load serves several arguments, so it is none's own.
            let own = std::mem::replace(&mut lowering.loc, kernel);
            let words = words
                .get_or_insert_with(|| load_arguments(lowering, start, (end - start).min(ARGUMENT_LOAD)));
            lowering.loc = own;
            let word =
                with_number(lowering, arith::SHRUI, words[(offset - start) as usize / 4], 8 * (offset % 4));
            pieces.push(Piece { word, width: 8 * argument.size.min(4) });
        }
        let parts = bits::join(lowering, Layout::of_value(lowering, arg)?, &pieces);
        lowering.map(arg, &parts);
    }
    Ok(())
}

/// The parts of an argument that has an address of its own.
fn load_named_argument(
    lowering: &mut Lowering<'_>,
    base: Value,
    arg: Value,
    argument: &cfg::Argument,
) -> Result<Parts> {
    let (size, mut pieces) = (argument.size.min(ARGUMENT_ALIGN), Pieces::new());
    for offset in (0..argument.size as i32).step_by(size as usize) {
        let access = dag::Access {
            space: Space::Constant,
            invariant: true,
            size,
            align: size,
            offset,
            ..Default::default()
        };
        pieces.extend(
            load_words(lowering, base, access).into_iter().map(|word| Piece { word, width: 8 * size.min(4) }),
        );
    }
    let mut parts = bits::join(lowering, Layout::of_value(lowering, arg)?, &pieces);
    if argument.kind == cfg::ArgumentKind::Shared {
        let frame = dag::frame(lowering, dag::Area::Dynamic);
        parts[0] = arith::addi(lowering, frame, parts[0]);
    }
    Ok(parts)
}

fn store(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, view) = (lowering.source, cfg::StoreOp(op));
    let (value, ty) = (view.value(source), source.ty(view.value(source)));
    let mut place = Place::open(lowering, op, view.address(source), ty)?;
    let mut pieces = bits::split(lowering, &Held::of(lowering, value)?);
    if let Some((run, within)) = lowering.state.merging.run_of(op) {
        run.parts.push((within, pieces));
        run.left -= 1;
        if run.left > 0 {
            return Ok(());
        }
        run.parts.sort_unstable_by_key(|&(within, _)| within);
        pieces = run.parts.drain(..).flat_map(|(_, pieces)| pieces).collect();
        place.widen(run, within);
    }
    place.align_by_address(lowering);
    let accesses = place.accesses(lowering);
    let words = bits::regroup(
        lowering,
        &pieces,
        accesses.clone().flat_map(|access| bits::word_widths(8 * access.size)),
    );
    let mut rest = &words[..];
    for access in accesses {
        let own;
        (own, rest) = rest.split_at(access.size.div_ceil(4) as usize);
        let operands = |chain| -> Parts { [chain, place.base].iter().chain(own).copied().collect() };
        chains::effect(lowering, |lowering, chain| {
            lowering.emit(Node::new(dag::STORE, &operands(chain), &[dag::CHAIN_TYPE]).with_props(access))
        });
    }
    place.close(lowering);
    Ok(())
}

fn atomic(lowering: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, result) = (lowering.source, lowering.source.result(op, 0));
    let (operands, number) = (source.operands(op), types::number(source.ty(result)));
    let place = Place::open(lowering, op, operands[0], source.ty(result))?;
    if !matches!(number, Type::I32 | Type::I64 | Type::F32 | Type::F64) {
        bail!(lowering.loc, "an atomic update of {} is not supported", lowering.context.display(number));
    }
    let access = dag::Access { size: place.bytes, ..place.access };
    let held = if access.update == Update::Exchange { Type::int(number.width()) } else { number };
    let values: Parts = lowering
        .all_parts(&operands[1..])
        .into_iter()
        .map(|value| arith::bitcast(lowering, value, held))
        .collect();
    let update = chains::effect(lowering, |lowering, chain| match *values {
        [expected, value] => dag::compare_exchange(lowering, chain, place.base, expected, value, access).0,
        _ => dag::atomic_update(lowering, chain, place.base, values[0], access).0,
    });
    let old = lowering.body().result(update, 1);
    let old = arith::bitcast(lowering, old, number);
    lowering.map(result, &[old]);
    place.close(lowering);
    Ok(())
}
