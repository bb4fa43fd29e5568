//! Questions about vectors, tensors and memrefs, and about the dense data of such types.

use smallvec::SmallVec;

use crate::{Attr, AttrData, Context, Type, TypeData};

/// The size of each dimension; `None` if it is dynamic.
pub type Shape = SmallVec<[Option<u64>; 4]>;

/// MLIR prints dense data of more elements than this in hexadecimal, and it is then kept as bytes.
pub(crate) const MAX_LISTED_ELEMENTS: usize = 100;

impl Context {
    /// The element of a vector, a memref or a tensor; any other type itself.
    #[inline]
    pub fn element_type(&self, ty: Type) -> Type {
        match self.type_data(ty) {
            Some(
                &(TypeData::Vector { element, .. }
                | TypeData::Tensor { element, .. }
                | TypeData::MemRef { element, .. }
                | TypeData::UnrankedTensor { element }
                | TypeData::UnrankedMemRef { element, .. }),
            ) => element,
            _ => ty.element(),
        }
    }

    /// The same vector, tensor or memref with another element. For any other type, that element.
    #[inline]
    pub fn with_element(&self, ty: Type, new: Type) -> Type {
        match self.type_data(ty) {
            None => ty.with_element(new),
            Some(data) => self.interned_with_element(data.clone(), new),
        }
    }

    fn interned_with_element(&self, mut data: TypeData, new: Type) -> Type {
        match &mut data {
            TypeData::Vector { element, .. }
            | TypeData::Tensor { element, .. }
            | TypeData::MemRef { element, .. }
            | TypeData::UnrankedTensor { element }
            | TypeData::UnrankedMemRef { element, .. } => *element = new,
            _ => return new,
        }
        self.intern_type(data)
    }

    /// Whether this is a vector of any shape. [`Type::is_vector`] knows only those of one fixed dimension.
    #[inline]
    pub fn is_any_vector(&self, ty: Type) -> bool {
        ty.is_vector() || matches!(self.type_data(ty), Some(TypeData::Vector { .. }))
    }

    #[inline]
    pub fn is_tensor(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), Some(TypeData::Tensor { .. } | TypeData::UnrankedTensor { .. }))
    }

    #[inline]
    pub fn is_memref(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), Some(TypeData::MemRef { .. } | TypeData::UnrankedMemRef { .. }))
    }

    /// The shape of a vector, or of a tensor or a memref of known rank.
    pub fn shape(&self, ty: Type) -> Option<Shape> {
        match self.type_data(ty) {
            Some(
                TypeData::Vector { shape, .. }
                | TypeData::Tensor { shape, .. }
                | TypeData::MemRef { shape, .. },
            ) => Some(Shape::from_slice(shape)),
            _ => ty.is_vector().then(|| Shape::from_slice(&[Some(ty.lanes().into())])),
        }
    }

    /// The number of elements in a type whose shape is static, or `u64::MAX` if there are more.
    pub fn element_count(&self, ty: Type) -> Option<u64> {
        self.shape(ty)?.into_iter().try_fold(1, |count: u64, size| Some(count.saturating_mul(size?)))
    }

    /// A tensor with no encoding.
    pub fn tensor_type(&self, shape: &[Option<u64>], element: Type) -> Type {
        self.intern_type(TypeData::Tensor { shape: shape.into(), element, encoding: None })
    }

    /// The vector with these dimensions, each a size from 1 up and whether it is scalable.
    pub fn vector_type(&self, dimensions: &[(u64, bool)], element: Type) -> Type {
        match *dimensions {
            [(lanes, false)] if lanes <= Type::MAX_LANES.into() => element.vector(lanes as u32),
            _ => self.intern_type(TypeData::Vector {
                shape: dimensions.iter().map(|dimension| Some(dimension.0)).collect(),
                scalable: dimensions.iter().map(|dimension| dimension.1).collect(),
                element,
            }),
        }
    }

    /// The dimensions of a vector, as [`Self::vector_type`] takes them. Any other type has none.
    pub fn vector_dimensions(&self, ty: Type) -> SmallVec<[(u64, bool); 4]> {
        match self.type_data(ty) {
            Some(TypeData::Vector { shape, scalable, .. }) => {
                shape.iter().flatten().copied().zip(scalable.iter().copied()).collect()
            }
            _ => ty.is_vector().then(|| (ty.lanes().into(), false)).into_iter().collect(),
        }
    }

    /// `dense<..>` from the bits of each element, or from one entry for all. The elements have at most 128 bits.
    pub fn dense(&self, ty: Type, bits: &[u128]) -> Attr {
        let size = self.element_type(ty).number_width().div_ceil(8) as usize;
        let bytes = bits
            .iter()
            .flat_map(|bits| bits.to_le_bytes().into_iter().chain(std::iter::repeat(0)).take(size.max(1)));
        self.attr(self.dense_from_bytes(ty, bytes.collect()))
    }

    /// The bits of each element of dense data, or one entry for all; `None` unless they are numbers of at most 128 bits.
    pub fn dense_bits(&self, attr: Attr) -> Option<Vec<u128>> {
        match self.attr_data(attr) {
            AttrData::Dense { bits, .. } => Some(bits.to_vec()),
            AttrData::DenseBytes { ty, bytes } => {
                let layout = DenseLayout::of(self, *ty).filter(DenseLayout::is_simple)?;
                Some(bytes.chunks(layout.size()).map(little_endian).collect())
            }
            _ => None,
        }
    }

    /// Picks the one form that equal data always has.
    pub(crate) fn dense_from_bytes(&self, ty: Type, mut bytes: Vec<u8>) -> AttrData {
        let layout = DenseLayout::of(self, ty).expect("the elements are numbers");
        let size = layout.size();
        if bytes.chunks(size).all(|element| *element == bytes[..size]) {
            bytes.truncate(size);
        }
        match layout.is_simple() && (ty.is_vector() || bytes.len() / size <= MAX_LISTED_ELEMENTS) {
            true => AttrData::Dense { ty, bits: bytes.chunks(size).map(little_endian).collect() },
            false => AttrData::DenseBytes { ty, bytes: bytes.into() },
        }
    }
}

/// How the elements of [`AttrData::DenseBytes`] are stored: each number in whole bytes, the least significant first.
#[derive(Clone, Copy)]
pub(crate) struct DenseLayout {
    pub number: Type,
    pub is_complex: bool,
}

impl DenseLayout {
    /// `None` if the elements of the type are not numbers.
    pub fn of(context: &Context, ty: Type) -> Option<DenseLayout> {
        let (number, is_complex) = match context.type_data(context.element_type(ty)) {
            Some(&TypeData::Complex(part)) => (part, true),
            _ => (context.element_type(ty), false),
        };
        number.is_number().then_some(DenseLayout { number, is_complex })
    }

    pub fn number_size(&self) -> usize {
        self.number.number_width().div_ceil(8).max(1) as usize
    }

    pub fn size(&self) -> usize {
        self.number_size() << usize::from(self.is_complex)
    }

    fn is_simple(&self) -> bool {
        !self.is_complex && self.number.number_width() <= u128::BITS
    }
}

/// The number in at most 16 bytes.
pub(crate) fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}
