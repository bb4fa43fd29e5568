//! Buffers, their layouts, and views of them.

use super::Generator;
use super::writer::{GPU, KERNEL};
use crate::Feature;
use crate::dice::Dice;
use crate::geometry::buffer;
use crate::types::{Element, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// The first index is the owner's number in the launch, or in the group.
    Global,
    Shared,
    Private,
    /// Global memory that nothing writes, all of which anyone may read.
    ReadOnly,
    Constant,
}

/// The indices that choose a part of a global and of a shared buffer.
#[derive(Clone, PartialEq, Eq)]
pub struct Owner {
    pub global: String,
    pub local: String,
}

impl Owner {
    pub fn own() -> Owner {
        Owner { global: "%global".into(), local: "%local".into() }
    }
}

#[derive(Clone)]
pub struct Buffer {
    pub name: String,
    pub element: Type,
    pub space: Space,
    /// With the owner's dimension, if there is one.
    sizes: Vec<i64>,
    strides: Vec<i64>,
    is_static: bool,
    /// In each dialect.
    pub types: [String; 2],
}

fn row_major(sizes: &[i64]) -> Vec<i64> {
    (0..sizes.len()).map(|dimension| sizes[dimension + 1..].iter().product()).collect()
}

fn list(numbers: &[i64]) -> String {
    Vec::from_iter(numbers.iter().map(i64::to_string)).join(", ")
}

impl Buffer {
    pub fn new(name: String, element: Type, space: Space, sizes: Vec<i64>) -> Buffer {
        let strides = row_major(&sizes);
        Buffer { name, element, space, sizes, strides, is_static: true, types: Default::default() }
            .typed(None)
    }

    /// The offset is that of a view, which only MLIR's types have.
    fn typed(mut self, offset: Option<&str>) -> Buffer {
        let shown = |number: &i64| if self.is_static { number.to_string() } else { "?".into() };
        let shape: String = self.sizes.iter().map(|size| shown(size) + "x").collect();
        let strides = self.strides.iter().map(|stride| if *stride == 1 { "1".into() } else { shown(stride) });
        let strides = Vec::from_iter(strides).join(", ");
        let spaces = match self.space {
            Space::Global | Space::ReadOnly => ["", ""],
            Space::Shared => [", #kernel.shared", ", #gpu.address_space<workgroup>"],
            Space::Private => [", #kernel.private", ", #gpu.address_space<private>"],
            Space::Constant => [", #kernel.constant", ", 4"],
        };
        self.types = [KERNEL, GPU].map(|dialect| {
            let layout = match offset {
                Some(offset) if dialect == GPU => format!(", strided<[{strides}], offset: {offset}>"),
                None if self.strides == row_major(&self.sizes) => String::new(),
                _ => format!(", strided<[{strides}]>"),
            };
            format!("memref<{shape}{}{layout}{}>", self.element.in_mlir(), spaces[dialect])
        });
        self
    }

    pub fn has_owner(&self) -> bool {
        matches!(self.space, Space::Global | Space::Shared)
    }

    pub fn is_writable(&self) -> bool {
        !matches!(self.space, Space::ReadOnly | Space::Constant)
    }

    /// The sizes of an owner's part.
    pub fn extents(&self) -> &[i64] {
        &self.sizes[usize::from(self.has_owner())..]
    }

    pub fn has_unit_stride(&self) -> bool {
        self.strides.last() == Some(&1)
    }

    /// The numbers that a launch passes after the pointer.
    fn carried(&self) -> Vec<i64> {
        let is_strided = self.strides != row_major(&self.sizes);
        let strides = self.strides.iter().filter(|&&stride| is_strided && stride != 1);
        self.sizes.iter().chain(strides).copied().filter(|_| !self.is_static).collect()
    }

    pub fn element_count(&self) -> usize {
        (self.sizes.iter().zip(&self.strides).map(|(size, stride)| (size - 1) * stride).sum::<i64>() + 1)
            as usize
    }
}

impl Generator {
    fn element_type(&mut self) -> Type {
        self.type_where(|ty| ty == ty.widened() && ty.width() <= 64).scalar()
    }

    /// The parts of a global buffer. A loop that starts at the work-item's id can reach a second.
    pub(super) fn part_count(&self) -> i64 {
        self.plan.geometry.work_items() as i64 * if self.has(Feature::Rows) { 2 } else { 1 }
    }

    pub(super) fn add_buffers(&mut self) {
        let shapes: [&[i64]; 6] = [&[8], &[12], &[16], &[19], &[6, 6], &[4, 9]];
        let odds_of_noalias = self.pick(&[0, 2, 4, 4]);
        for number in 0..self.rng.usize(2..5) {
            let (name, element, extents) = (self.out.fresh("%m"), self.element_type(), self.pick(&shapes));
            let spaces = [
                Space::Global,
                Space::Global,
                Space::Shared,
                Space::Private,
                Space::ReadOnly,
                Space::Constant,
            ];
            let space = if number == 0 { Space::Global } else { self.pick(&spaces) };
            if matches!(space, Space::Shared | Space::Private) {
                self.add_local_buffer(Buffer::new(name, element, space, Vec::new()));
                continue;
            }
            let parts = (space == Space::Global).then(|| self.part_count());
            let buffer = self.laid_out(Buffer::new(
                name,
                element,
                space,
                parts.into_iter().chain(extents.to_vec()).collect(),
            ));
            let has_alias = space == Space::Global && self.frame.alias.is_none() && self.one_in(5);
            let is_alone = !has_alias && self.rng.u8(..4) < odds_of_noalias;
            let position = self.pass(&buffer, is_alone);
            if has_alias {
                let alias = Buffer { name: self.out.fresh("%m"), ..buffer.clone() };
                self.frame.alias = Some((self.pass(&alias, false), position));
                self.buffers.push(alias);
            }
            self.buffers.push(buffer);
        }
    }

    /// Row-major, padded, or with any dimension innermost; and with sizes that are known or not.
    fn laid_out(&mut self, mut buffer: Buffer) -> Buffer {
        let mut sizes = buffer.sizes.clone();
        match self.rng.u8(..8) {
            0 => *sizes.last_mut().expect("it has a dimension") += 3,
            1 => sizes.reverse(),
            _ => {}
        }
        buffer.strides = row_major(&sizes);
        if sizes.first() != buffer.sizes.first() {
            buffer.strides.reverse();
        }
        // With one dimension, the dialects differ in what a launch passes.
        buffer.is_static = sizes.len() == 1 || !self.one_in(4);
        buffer.typed(None)
    }

    /// Makes it an argument with random contents, and gives its position in the launch.
    pub(super) fn pass(&mut self, passed: &Buffer, is_alone: bool) -> usize {
        let is_calm = !self.one_in(4);
        let contents = passed.element.element.random_bytes(&mut self.rng, passed.element_count(), is_calm);
        let marks = if is_alone { [" {cfg.noalias}", " {llvm.noalias}"] } else { [""; 2] };
        let position = self.parameter(&passed.name, passed.types.clone(), marks, buffer(contents));
        passed
            .carried()
            .into_iter()
            .for_each(|number| self.frame.arguments.push(super::frame::number(Element::Int(64), number)));
        if passed.is_writable() {
            self.observe_buffer(passed, position);
        }
        position
    }

    /// A buffer in shared or private memory, which starts and ends as a copy of a global one.
    fn add_local_buffer(&mut self, buffer: Buffer) {
        let extents: &[i64] = self.pick(&[&[4][..], &[8], &[9], &[3, 4]]);
        let with_parts = |parts: Option<i64>| parts.into_iter().chain(extents.iter().copied()).collect();
        let group_size = (buffer.space == Space::Shared).then_some(self.plan.geometry.group_size() as i64);
        let local = Buffer::new(buffer.name, buffer.element, buffer.space, with_parts(group_size));
        let home = Buffer::new(
            self.out.fresh("%m"),
            local.element,
            Space::Global,
            with_parts(Some(self.part_count())),
        );
        self.pass(&home, true);
        self.allocate(&local);
        self.copy_part(&home, &local);
        self.frame.homes.push((local.clone(), home));
        self.buffers.push(local);
    }

    /// Those that suit, of which the first buffer must be one.
    pub(super) fn choose_favourites(&mut self, suits: impl Fn(&Buffer) -> bool) {
        let all: Vec<_> = (0..self.buffers.len()).filter(|&at| suits(&self.buffers[at])).collect();
        self.favourites = (0..self.rng.usize(1..4)).map(|_| self.pick(&all)).collect();
        if !self.favourites.iter().any(|&at| self.buffers[at].is_writable()) {
            self.favourites.push(0);
        }
    }

    pub(super) fn favourite(&mut self, suits: impl Fn(&Buffer) -> bool) -> Option<Buffer> {
        let all: Vec<_> =
            self.favourites.iter().map(|&at| &self.buffers[at]).filter(|buffer| suits(buffer)).collect();
        self.rng.choice(all).cloned()
    }

    /// For some statements, accesses go to a buffer and to a view of it.
    pub(super) fn view(&mut self) {
        let Some(base) = self.favourite(|buffer| buffer.is_static && buffer.name.starts_with("%m")) else {
            return self.access();
        };
        let mut view = Buffer { name: self.out.fresh("%w"), ..base.clone() };
        let (mut starts, mut steps) = (vec![0; base.sizes.len()], vec![1; base.sizes.len()]);
        for dimension in usize::from(base.has_owner())..base.sizes.len() {
            (starts[dimension], steps[dimension]) = (self.rng.i64(0..3), self.pick(&[1, 1, 1, 2]));
            view.sizes[dimension] = (base.sizes[dimension] - starts[dimension] - 1) / steps[dimension] + 1;
            view.strides[dimension] *= steps[dimension];
        }
        let is_known = self.one_in(2);
        let offset =
            starts.iter().zip(&base.strides).map(|(start, stride)| start * stride).sum::<i64>().to_string();
        let view = view.typed(Some(if is_known { &offset } else { "?" }));
        let mut indices: Vec<_> = starts.iter().map(|&start| self.out.index(start)).collect();
        if let (false, Some(index), Some(&start)) = (is_known, indices.last_mut(), starts.last()) {
            *index = self.index_argument(start);
        }
        let (indices, Buffer { name, types: from, .. }, to) = (indices.join(", "), &base, &view.types);
        let starts = if is_known { list(&starts) } else { indices.clone() };
        let (sizes, steps) = (list(&view.sizes), list(&steps));
        self.out.either([
            &format!("{} = kernel.view {name}[{indices}] : {} to {}", view.name, from[KERNEL], to[KERNEL]),
            &format!(
                "{} = memref.subview {name}[{starts}] [{sizes}] [{steps}] : {} to {}",
                view.name, from[GPU], to[GPU]
            ),
        ]);
        self.expose(&view.name, view.types.clone());

        let pair = vec![self.buffers.len(), self.buffers.len() + 1, 0];
        let (favourites, count) = (std::mem::replace(&mut self.favourites, pair), self.buffers.len());
        self.buffers.extend([base, view]);
        self.depth += 1;
        if self.one_in(2) {
            self.nests()
        } else {
            self.body()
        }
        self.depth -= 1;
        self.buffers.truncate(count);
        self.favourites = favourites;
    }
}
