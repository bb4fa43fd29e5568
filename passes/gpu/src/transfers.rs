//! The ops that move vectors to and from memory.
//!
//! Each moves a block of a memref. Its rows go whole where they are contiguous and all there, and otherwise each
//! element goes under its own condition.

use waveloom_core::rewrite::{Parts, Pattern};
use waveloom_core::{AffineTerm, AttrData, Build, Node, Op, Opcode, Result, Type, Value, bail};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::kernel;
use waveloom_dialects::vector::{self, Access};

use crate::control::guarded;
use crate::elements::{Shape, elements, map_elements, pack, place, positions, shape_of, tabulate, unpack};
use crate::function::Lowering;
use crate::memrefs::{self, MemRef};
use crate::numbers::Number::{self, Computed, Known};
use crate::numbers::all_hold;

pub(crate) fn patterns<'a>() -> Vec<Pattern<Lowering<'a>>> {
    const READS: &[Opcode] = &[vector::LOAD, vector::MASKEDLOAD, vector::TRANSFER_READ];
    const WRITES: &[Opcode] = &[vector::STORE, vector::MASKEDSTORE, vector::TRANSFER_WRITE];
    vec![
        Pattern::new("read-block", READS, read),
        Pattern::new("write-block", WRITES, write),
        Pattern::new("gather", &[vector::GATHER], gather),
    ]
}

/// One dimension of a block.
#[derive(Clone, Copy)]
struct Extent {
    /// Which of the memref's dimensions it runs along, and which of the vector's.
    in_memory: usize,
    in_vector: usize,
    size: usize,
    is_in_bounds: bool,
}

/// The elements that an op moves, in the order of the memref's dimensions, which is also that of a mask.
struct Block {
    buffer: Value,
    start: Vec<Number>,
    extents: Vec<Extent>,
    mask: Option<Vec<Value>>,
    /// How many elements go at once.
    run: usize,
    align: u32,
}

impl Block {
    fn of(c: &mut Lowering<'_>, op: Op) -> Result<Block> {
        let (source, Access { base, indices, vector }) = (c.source, Access::of(c.source, op));
        let (element, shape) = (MemRef::of_value(c, base)?.element, shape_of(c, vector)?);
        if element != c.context.element_type(source.ty(vector)) {
            bail!(
                c.loc,
                "'{}' needs a memref of the vector's elements",
                c.context.op_name(source.opcode(op))
            );
        }
        let mut extents = extents(c, op, indices.len(), &shape)?;
        extents.sort_by_key(|extent| extent.in_memory);
        let mask = match source.opcode(op) {
            vector::MASKEDLOAD => Some(vector::MaskedloadOp(op).mask(source)),
            vector::MASKEDSTORE => Some(vector::MaskedstoreOp(op).mask(source)),
            vector::TRANSFER_READ => vector::TransferReadOp(op).mask(source),
            vector::TRANSFER_WRITE => vector::TransferWriteOp(op).mask(source),
            _ => None,
        };
        let (buffer, mask) = (c.part(base), mask.map(|mask| elements(c, mask)));
        if mask.as_ref().is_some_and(|mask| {
            mask.len() != extents.iter().map(|it| it.size).product() || c.ty(mask[0]) != Type::I1
        }) {
            bail!(c.loc, "a mask has an i1 for each element of memory");
        }
        let is_contiguous = memrefs::buffer_of(c, buffer).static_strides().last() == Some(&Some(1))
            && matches!(element.width(), 8 | 16 | 32 | 64 | 128);
        let is_whole = |last: &&Extent| last.in_memory + 1 == indices.len() && last.is_in_bounds;
        let run = extents
            .last()
            .filter(is_whole)
            .filter(|_| is_contiguous && mask.is_none())
            .map_or(1, |it| it.size);
        let promised =
            source.attrs(op).int(c.context, "alignment").and_then(|align| u32::try_from(align).ok());
        let align = promised.filter(|align| align.is_power_of_two() && extents.len() == 1).unwrap_or(1);
        Ok(Block { buffer, start: Number::all(c, indices), extents, mask, run, align })
    }

    fn shape(&self) -> Shape {
        self.extents.iter().map(|extent| extent.size).collect()
    }

    /// Which of the block's elements stands at a position in the vector.
    fn place_of(&self, position: &[usize]) -> usize {
        place(&self.shape(), self.extents.iter().map(|extent| position[extent.in_vector]))
    }

    /// For each run: the number of its first element, its indices, and the condition under which it is moved.
    fn runs(&self, c: &mut Lowering<'_>) -> Vec<(usize, Vec<Value>, Option<Value>)> {
        let locate = |(at, position): (usize, Shape)| {
            let (mut indices, mut tests) =
                (self.start.clone(), Parts::from_iter(self.mask.iter().map(|mask| mask[at])));
            for (extent, index) in self.extents.iter().zip(position) {
                let own = &mut indices[extent.in_memory];
                *own = own.plus(c, Known(index as i64));
                if !extent.is_in_bounds {
                    let size = memrefs::size(c, self.buffer, extent.in_memory);
                    tests.push(own.compare(c, IntPredicate::Slt, size));
                }
            }
            (at, Number::values(c, &indices), all_hold(c, tests))
        };
        positions(&self.shape()).enumerate().step_by(self.run).map(locate).collect()
    }
}

/// The dimensions of a vector that run along those of a memref. A transfer may repeat its elements along others.
fn extents(c: &Lowering<'_>, op: Op, rank: usize, shape: &[usize]) -> Result<Vec<Extent>> {
    let (context, attrs, mut extents) = (c.context, c.source.attrs(op), Vec::<Extent>::new());
    let may_repeat = c.source.opcode(op) == vector::TRANSFER_READ;
    for (in_vector, &size) in shape.iter().enumerate() {
        let in_memory = match attrs.data(context, "permutation_map") {
            Some(AttrData::AffineMap(map)) => match map.results.get(in_vector).map(|terms| &terms[..]) {
                Some(&[AffineTerm::Dimension(dimension)]) => Some(dimension as usize),
                Some([AffineTerm::Constant(0)]) if may_repeat || size == 1 => continue,
                _ => None,
            },
            _ if size == 1 && rank + in_vector < shape.len() => continue,
            _ => (rank + in_vector).checked_sub(shape.len()),
        };
        let is_new = |&own: &usize| own < rank && extents.iter().all(|other| other.in_memory != own);
        let Some(in_memory) = in_memory.filter(is_new) else {
            bail!(
                c.loc,
                "each dimension of the vector must run along one of the memref's that no other does"
            );
        };
        let is_in_bounds = match attrs.data(context, "in_bounds") {
            Some(AttrData::Array(flags)) => {
                matches!(
                    flags.get(in_vector).map(|&it| context.attr_data(it)),
                    Some(AttrData::Number { bits: 1, .. })
                )
            }
            _ => true,
        };
        extents.push(Extent { in_memory, in_vector, size, is_in_bounds });
    }
    Ok(extents)
}

/// Whether a load or a store moves one element of a memref of vectors.
fn moves_element(c: &Lowering<'_>, op: Op) -> bool {
    let Access { base, vector, .. } = Access::of(c.source, op);
    matches!(c.source.opcode(op), vector::LOAD | vector::STORE)
        && c.context.element_type(c.source.ty(base)) == c.source.ty(vector)
}

fn read(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    if moves_element(c, op) {
        return crate::memory::load(c, op);
    }
    let block = Block::of(c, op)?;
    let padding = match c.source.opcode(op) {
        vector::MASKEDLOAD => elements(c, vector::MaskedloadOp(op).pass_thru(c.source)),
        vector::TRANSFER_READ => elements(c, vector::TransferReadOp(op).padding(c.source)),
        _ => Vec::new(),
    };
    let row = memrefs::buffer_of(c, block.buffer).element.vector(block.run as u32);
    let mut all = Vec::new();
    for (at, indices, condition) in block.runs(c) {
        let otherwise: Parts =
            (at..at + block.run).filter_map(|at| padding.get(at).or(padding.first()).copied()).collect();
        all.extend(guarded(c, condition, &otherwise, |c| match block.run {
            1 => Parts::from_slice(&[kernel::load(c, block.buffer, &indices)]),
            _ => {
                let (operands, props) = (
                    [&[block.buffer], &indices[..]].concat(),
                    kernel::LoadVectorProps { align: block.align },
                );
                let vector = c.value(Node::new(kernel::LOAD_VECTOR, &operands, &[row]).with_props(props));
                unpack(c, vector).into()
            }
        })?);
    }
    tabulate(c, op, |_, position| all[block.place_of(position)])
}

fn write(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    if moves_element(c, op) {
        return crate::memory::store(c, op);
    }
    let (block, vector) = (Block::of(c, op)?, Access::of(c.source, op).vector);
    let given = elements(c, vector);
    let mut all = given.clone();
    positions(&shape_of(c, vector)?)
        .zip(given)
        .for_each(|(position, element)| all[block.place_of(&position)] = element);
    for (at, indices, condition) in block.runs(c) {
        guarded(c, condition, &[], |c| {
            match all[at..at + block.run] {
                [element] => kernel::store(c, element, block.buffer, &indices).0,
                ref row => {
                    let operands = [&[pack(c, row), block.buffer], &indices[..]].concat();
                    c.emit(
                        Node::new(kernel::STORE_VECTOR, &operands, &[])
                            .with_props(kernel::StoreVectorProps { align: block.align }),
                    )
                }
            };
            Parts::new()
        })?;
    }
    Ok(())
}

/// The distances count elements of memory, whatever the memref's shape.
fn gather(c: &mut Lowering<'_>, op: Op) -> Result<()> {
    let (source, own) = (c.source, vector::GatherOp(op));
    MemRef::of_value(c, own.base(source))?;
    let [distances, mask, padding] =
        [own.indices(source), own.mask(source), own.pass_thru(source)].map(|it| elements(c, it));
    let (mut start, whole) = (Known(0), memrefs::View::whole(c, c.part(own.base(source))));
    if distances.len() != mask.len() || whole.strides.last().is_some_and(|&stride| stride != Known(1)) {
        bail!(c.loc, "'vector.gather' needs an index for each element, and a memref whose last stride is 1");
    }
    for (index, &stride) in Number::all(c, own.offsets(source)).into_iter().zip(&whole.strides) {
        start = index.times(c, stride).plus(c, start);
    }
    let (flat, mut all) = (whole.at_offset(c, Known(0)).buffer, Vec::new());
    for ((distance, is_wanted), otherwise) in distances.into_iter().zip(mask).zip(padding) {
        all.extend(guarded(c, Some(is_wanted), &[otherwise], |c| {
            let distance = if c.ty(distance) == Type::INDEX {
                distance
            } else {
                arith::index_cast(c, distance, Type::INDEX)
            };
            let index = start.plus(c, Computed(distance)).value(c);
            Parts::from_slice(&[kernel::load(c, flat, &[index])])
        })?);
    }
    map_elements(c, source.result(op, 0), &all);
    Ok(())
}
