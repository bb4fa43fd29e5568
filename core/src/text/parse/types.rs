//! Reading types.

use smallvec::SmallVec;

use super::Parser;
use super::dialect_items::DialectItem;
use crate::text::MAX_NESTING;
use crate::{AttrData, Result, Shape, Type, TypeData, TypeKind, bail};

pub(super) type Types = SmallVec<[Type; 4]>;

const COMPOUND_TYPES: [&str; 5] = ["vector", "memref", "tensor", "tuple", "complex"];

impl<'a> Parser<'a> {
    pub fn is_at_type(&self) -> bool {
        let word = self.peek_keyword();
        matches!(self.peek(), b'!' | b'(')
            || Type::from_keyword(word).is_some()
            || COMPOUND_TYPES.contains(&word)
    }

    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        let word = self.peek_keyword();
        match Type::from_keyword(word) {
            Some(ty) => {
                self.advance(word.len());
                Ok(ty)
            }
            None => self.nested(|parser| parser.compound_type(word)),
        }
    }

    /// One type or more, with commas between.
    pub fn types(&mut self) -> Result<Types> {
        let mut types = Types::new();
        self.separated(|parser| parser.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    fn types_between(&mut self, open: &str, close: &str) -> Result<Types> {
        let mut types = Types::new();
        self.delimited(open, close, |parser| parser.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    /// What follows an arrow: one type, or any number in parentheses.
    pub fn result_types(&mut self) -> Result<Types> {
        if self.peek() == b'(' { self.types_between("(", ")") } else { Ok(Types::from_slice(&[self.ty()?])) }
    }

    /// `(inputs) -> results`.
    pub fn signature(&mut self) -> Result<(Types, Types)> {
        let inputs = self.types_between("(", ")")?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    fn compound_type(&mut self, word: &str) -> Result<Type> {
        let loc = self.loc();
        match self.peek() {
            b'!' => return self.dialect_type(),
            b'(' => return self.signature().map(|(from, to)| self.context.function_type(&from, &to)),
            _ if !COMPOUND_TYPES.contains(&word) => return Err(self.expected("a type")),
            _ => self.advance(word.len()),
        }
        if word == "tuple" {
            let members = self.types_between("<", ">")?;
            return Ok(self.context.intern_type(TypeData::Tuple(members.into_boxed_slice())));
        }
        self.expect("<")?;
        let ty = match word {
            "vector" => self.vector_type()?,
            "tensor" => self.tensor_type()?,
            "memref" => self.memref_type()?,
            _ => match self.ty()? {
                part if part.is_number() && part != Type::INDEX => {
                    self.context.intern_type(TypeData::Complex(part))
                }
                _ => bail!(loc, "the parts of a complex number are integers or floats"),
            },
        };
        self.expect(">")?;
        Ok(ty)
    }

    fn vector_type(&mut self) -> Result<Type> {
        let mut dimensions = SmallVec::<[(u64, bool); 4]>::new();
        while matches!(self.peek(), b'0'..=b'9' | b'[' | b'?') {
            let (loc, is_scalable) = (self.loc(), self.eat("["));
            let Some(size @ 1..) = self.dimension()? else {
                bail!(loc, "the sizes of a vector are numbers from 1 up")
            };
            dimensions.push((size, is_scalable));
            if is_scalable {
                self.expect("]")?;
            }
            self.times(dimensions.len())?;
        }
        let (loc, element) = (self.loc(), self.ty()?);
        let is_other_dialects =
            matches!(self.context.type_data(element), Some(TypeData::Opaque(_) | TypeData::Dialect { .. }));
        if element.is_vector()
            || matches!(element.kind(), TypeKind::None | TypeKind::Interned) && !is_other_dialects
        {
            bail!(loc, "a vector cannot hold this type");
        }
        Ok(self.context.vector_type(&dimensions, element))
    }

    fn tensor_type(&mut self) -> Result<Type> {
        let data = match self.shape_and_element("tensor")? {
            (None, element) => TypeData::UnrankedTensor { element },
            (Some(shape), element) => {
                let encoding = if self.eat(",") { Some(self.attribute()?) } else { None };
                TypeData::Tensor { shape: shape[..].into(), element, encoding }
            }
        };
        Ok(self.context.intern_type(data))
    }

    fn memref_type(&mut self) -> Result<Type> {
        let (context, (shape, element)) = (self.context, self.shape_and_element("memref")?);
        let (loc, mut layout, mut space) = (self.loc(), None, None);
        if self.eat(",") {
            let first = self.attribute()?;
            let is_layout =
                |attr| matches!(context.attr_data(attr), AttrData::AffineMap(_) | AttrData::Strided { .. });
            (layout, space) = match self.eat(",") {
                true => (Some(first), Some(self.attribute()?)),
                false if is_layout(first) => (Some(first), None),
                false => (None, Some(first)),
            };
            if space.is_some_and(is_layout) {
                bail!(loc, "a memref has one layout, and then its memory space");
            }
        }
        space = space.filter(|&space| !matches!(context.attr_data(space), AttrData::Number { bits: 0, .. }));
        let rank = shape.as_ref().map(|shape| shape.len());
        match layout.map(|layout| context.attr_data(layout)) {
            Some(AttrData::AffineMap(map)) if rank == Some(map.dimensions as usize) => {
                layout = layout.filter(|_| !map.is_identity());
            }
            Some(AttrData::Strided { strides, .. }) if rank == Some(strides.len()) => {}
            Some(AttrData::Opaque(_) | AttrData::Dialect { .. }) if rank.is_some() => {}
            Some(_) => bail!(loc, "a memref's layout must be strides or an affine map, of the memref's rank"),
            None => {}
        }
        Ok(context.intern_type(match shape {
            Some(shape) => TypeData::MemRef { shape: shape[..].into(), element, layout, space },
            None => TypeData::UnrankedMemRef { element, space },
        }))
    }

    /// `4x?xf32`, or with no shape `*xf32`.
    fn shape_and_element(&mut self, container: &str) -> Result<(Option<Shape>, Type)> {
        let mut shape = if self.eat("*") { self.times(0).map(|()| None)? } else { Some(Shape::new()) };
        while let Some(shape) = shape.as_mut().filter(|_| matches!(self.peek(), b'0'..=b'9' | b'?')) {
            shape.push(self.dimension()?);
            self.times(shape.len())?;
        }
        let (loc, element) = (self.loc(), self.ty()?);
        let is_structure =
            matches!(self.context.type_data(element), Some(TypeData::Function { .. } | TypeData::Tuple(_)));
        if is_structure || element == Type::NONE || self.context.is_tensor(element) {
            bail!(loc, "a {container} cannot hold this type");
        }
        Ok((shape, element))
    }

    /// `?`, or decimal digits: `0x4` is two dimensions.
    fn dimension(&mut self) -> Result<Option<u64>> {
        let digits = &self.text[self.at..self.run_end(self.at, |byte| byte.is_ascii_digit())];
        let size = match digits.parse::<i64>() {
            Ok(size) => Some(size as u64),
            Err(_) if self.peek() == b'?' => None,
            Err(_) if digits.is_empty() => return Err(self.expected("a size")),
            Err(_) => bail!(self.loc(), "this dimension is too large"),
        };
        self.advance(digits.len().max(1));
        Ok(size)
    }

    /// The `x` after so many dimensions, which the next word may touch.
    fn times(&mut self, rank: usize) -> Result<()> {
        if rank > MAX_NESTING {
            bail!(self.loc(), "a shape has at most {MAX_NESTING} dimensions");
        }
        if self.peek() != b'x' {
            return Err(self.expected("'x'"));
        }
        self.advance(1);
        Ok(())
    }

    fn dialect_type(&mut self) -> Result<Type> {
        if self.is_alias(self.at) {
            let &AttrData::Type(ty) = self.context.attr_data(self.alias_use()?) else {
                unreachable!("an alias that starts with '!' is defined as a type");
            };
            return Ok(ty);
        }
        let loc = self.loc();
        let ty = match self.dialect_item("type", |dialect| &dialect.types)? {
            DialectItem::Unregistered(text) => self.context.intern_type(TypeData::Opaque(text)),
            DialectItem::Declared(dialect, kind, def) if def.parameters.is_empty() => {
                Type::dialect(dialect.tag, kind, self.type_fields(dialect, def)?)
            }
            DialectItem::Declared(dialect, kind, def) => {
                let parameters = self.parameters(def)?;
                self.context.intern_type(TypeData::Dialect { dialect: dialect.tag, kind, parameters })
            }
        };
        self.context.verify_type(ty, loc)
    }
}
