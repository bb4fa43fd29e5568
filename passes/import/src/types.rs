//! LLVM's types, and their layout in memory.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use waveloom_core::{Diagnostic, Loc, Result, Type, TypeKind, bail};
use waveloom_dialects::cfg::{Space, Vendor, byte_size};

use crate::keywords::{Keywords, Table};
use crate::lexer::{Identifier, Shown, decimal};
use crate::{Reader, limits};

/// A type with a size. `void` is the empty struct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ty {
    /// A scalar or a vector: one value in our IR.
    Single(Type),
    /// A struct or an array, by its index in [`Types`]. Those of the same shape are one.
    Aggregate(u32),
}

impl Ty {
    pub const VOID: Ty = Ty::Aggregate(0);
}

impl Default for Ty {
    fn default() -> Ty {
        Ty::VOID
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    Array { element: Ty, length: u64 },
    Struct { fields: SmallVec<[Ty; 4]>, packed: bool },
}

#[derive(Clone, Copy)]
pub struct Layout {
    /// With the padding that an array would give it.
    pub size: u64,
    pub align: u32,
    /// The number of scalars and vectors in it.
    pub parts: u64,
    depth: u32,
}

/// A field or an element.
#[derive(Clone, Copy)]
pub struct Member {
    pub ty: Ty,
    pub offset: u64,
    pub first_part: u64,
}

/// The type and the offset of each scalar or vector in a type.
pub type Leaves = SmallVec<[(Type, u64); 4]>;

#[derive(Clone)]
struct Aggregate {
    shape: Shape,
    layout: Layout,
    fields: Vec<Member>,
}

#[derive(Clone, Copy)]
enum Named {
    /// A definition may name later ones, so it is read on its first use.
    At(usize),
    Read(Ty),
}

#[derive(Clone)]
pub struct Types<'a> {
    /// Whose triple the text has.
    pub vendor: Vendor,
    aggregates: Vec<Aggregate>,
    by_shape: FxHashMap<Shape, Ty>,
    named: FxHashMap<Identifier<'a>, Named>,
}

/// The entries of AMDGPU's data layouts in clang 19 to 22, which [`Types::layout`] follows.
#[rustfmt::skip]
pub const DATA_LAYOUT: &[&str] = &[
    "e", "p:64:64", "p1:64:64", "p2:32:32", "p3:32:32", "p4:64:64", "p5:32:32", "i64:64", "v16:16", "v24:32", "v32:32",
    "v48:64", "v96:128", "v192:256", "v256:256", "v512:512", "v1024:1024", "v2048:2048", "A5", "G1",
];

/// Refuses a data layout with an entry that is not among those expected.
pub fn check_data_layout(loc: Loc, layout: &[u8], expected: &[&str]) -> Result<()> {
    for entry in layout.split(|&byte| byte == b'-') {
        let has_no_effect = matches!(entry, [] | [b'm' | b'n' | b'S', ..] | [b'p', b'6'..=b'9', b':', ..]);
        if !has_no_effect && !expected.iter().any(|known| known.as_bytes() == entry) {
            bail!(loc, "the data layout entry '{}' is not supported", Shown(entry));
        }
    }
    Ok(())
}

impl Default for Types<'_> {
    fn default() -> Self {
        let mut types = Types {
            vendor: Vendor::Amd,
            aggregates: Vec::new(),
            by_shape: Default::default(),
            named: Default::default(),
        };
        types.intern(Shape::Struct { fields: SmallVec::new(), packed: false });
        types
    }
}

impl Types<'_> {
    #[inline]
    pub fn layout(&self, ty: Ty) -> Layout {
        match ty {
            Ty::Single(ty) => {
                let size = byte_size(self.in_memory(ty)).next_power_of_two();
                let align = if ty.is_vector() || self.vendor == Vendor::Nvidia { size } else { size.min(8) };
                Layout { size, align: align as u32, parts: 1, depth: 0 }
            }
            Ty::Aggregate(index) => self.aggregates[index as usize].layout,
        }
    }

    pub fn shape(&self, ty: Ty) -> Option<&Shape> {
        let Ty::Aggregate(index) = ty else { return None };
        Some(&self.aggregates[index as usize].shape)
    }

    pub fn member(&self, ty: Ty, index: u64) -> Option<Member> {
        let Ty::Aggregate(aggregate) = ty else { return None };
        let aggregate = &self.aggregates[aggregate as usize];
        match aggregate.shape {
            Shape::Struct { .. } => aggregate.fields.get(index as usize).copied(),
            Shape::Array { element, length } => (index < length).then(|| {
                let Layout { size, parts, .. } = self.layout(element);
                Member { ty: element, offset: index * size, first_part: index * parts }
            }),
        }
    }

    /// For a type within [`limits::AGGREGATE_PARTS`].
    #[inline]
    pub fn leaves(&self, ty: Ty) -> Leaves {
        let mut leaves = Leaves::new();
        self.add_leaves(ty, 0, &mut leaves);
        leaves
    }

    #[inline(always)]
    fn add_leaves(&self, ty: Ty, offset: u64, leaves: &mut Leaves) {
        match ty {
            Ty::Single(ty) => leaves.push((ty, offset)),
            _ => self.add_leaves_of_members(ty, offset, leaves),
        }
    }

    fn add_leaves_of_members(&self, ty: Ty, offset: u64, leaves: &mut Leaves) {
        if self.layout(ty).parts > 0 {
            for member in (0..).map_while(|index| self.member(ty, index)) {
                self.add_leaves(member.ty, offset + member.offset, leaves);
            }
        }
    }

    /// `{ first, second }`.
    pub fn pair(&mut self, first: Type, second: Type) -> Ty {
        let fields = [first, second].into_iter().map(Ty::Single).collect();
        self.intern(Shape::Struct { fields, packed: false }).expect("two values are small")
    }

    /// `None` if the type is too large or too deep.
    fn intern(&mut self, shape: Shape) -> Option<Ty> {
        const LARGEST: u64 = 1 << 48;
        if let Some(&known) = self.by_shape.get(&shape) {
            return Some(known);
        }
        let mut members = Vec::new();
        let mut layout = Layout { size: 0, align: 1, parts: 0, depth: 0 };
        match shape {
            Shape::Array { element, length } => {
                layout = self.layout(element);
                layout.size = layout.size.checked_mul(length).filter(|&size| size <= LARGEST)?;
                layout.parts *= length;
            }
            Shape::Struct { ref fields, packed } => {
                for &ty in fields {
                    let field = self.layout(ty);
                    let align = if packed { 1 } else { field.align };
                    let offset = layout.size.next_multiple_of(align.into());
                    members.push(Member { ty, offset, first_part: layout.parts });
                    layout = Layout {
                        size: Some(offset + field.size).filter(|&size| size <= LARGEST)?,
                        align: layout.align.max(align),
                        parts: layout.parts + field.parts,
                        depth: layout.depth.max(field.depth),
                    };
                }
                layout.size = layout.size.next_multiple_of(layout.align.into());
            }
        }
        layout.depth = Some(layout.depth + 1).filter(|&depth| depth <= limits::NESTING)?;
        let ty = Ty::Aggregate(self.aggregates.len() as u32);
        self.by_shape.insert(shape.clone(), ty);
        self.aggregates.push(Aggregate { shape, layout, fields: members });
        Some(ty)
    }

    /// The type as LLVM writes it, with what is inside a member left out.
    pub fn spell(&self, ty: Ty) -> String {
        let member = |ty| match ty {
            Ty::Single(ty) => spell(ty),
            Ty::Aggregate(_) => "..".to_owned(),
        };
        match self.shape(ty) {
            None => member(ty),
            Some(_) if ty == Ty::VOID => "void".to_owned(),
            Some(&Shape::Array { element, length }) => format!("[{length} x {}]", member(element)),
            Some(Shape::Struct { fields, .. }) => {
                let shown: Vec<_> = fields.iter().take(8).map(|&field| member(field)).collect();
                format!("{{ {}{} }}", shown.join(", "), if shown.len() < fields.len() { ", .." } else { "" })
            }
        }
    }
}

/// The type as LLVM writes it.
pub fn spell(ty: Type) -> String {
    match (ty.kind(), Space::of(ty)) {
        _ if ty.is_vector() => format!("<{} x {}>", ty.lanes(), spell(ty.element())),
        (_, Some(Space::Flat)) => "ptr".to_owned(),
        (_, Some(space)) => format!("ptr addrspace({})", space as u32),
        (TypeKind::Float(format), _) => ["half", "bfloat", "float", "double"][format as usize].to_owned(),
        _ => format!("i{}", ty.width()),
    }
}

/// What the element of a type must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Int,
    Float,
    Pointer,
}

impl Class {
    #[inline]
    pub fn of(ty: Type) -> Class {
        match ty.element() {
            element if element.is_int() => Class::Int,
            element if element.is_float() => Class::Float,
            _ => Class::Pointer,
        }
    }
}

/// Whether both are scalars, or vectors of one length.
#[inline]
pub fn same_shape(first: Type, second: Type) -> bool {
    first.with_element(second) == second
}

/// The types of most operands, spelt as LLVM prints them. Each is read in one step.
const USUAL_TYPES: Keywords<Type> = &Table::of([
    ("i32", Type::I32),
    ("i64", Type::I64),
    ("i1", Type::I1),
    ("i8", Type::I8),
    ("i16", Type::I16),
    ("float", Type::F32),
    ("double", Type::F64),
    ("half", Type::F16),
    ("ptr addrspace(1)", Space::Global.ptr()),
    ("ptr addrspace(3)", Space::Shared.ptr()),
    ("ptr addrspace(4)", Space::Constant.ptr()),
    ("ptr addrspace(5)", Space::Private.ptr()),
    ("ptr", Space::Flat.ptr()),
    ("<2 x float>", Type::F32.vector(2)),
    ("<2 x i32>", Type::I32.vector(2)),
    ("<2 x double>", Type::F64.vector(2)),
    ("<3 x float>", Type::F32.vector(3)),
    ("<3 x i32>", Type::I32.vector(3)),
    ("<3 x double>", Type::F64.vector(3)),
    ("<4 x float>", Type::F32.vector(4)),
    ("<4 x i32>", Type::I32.vector(4)),
    ("<4 x double>", Type::F64.vector(4)),
]);

impl Reader<'_> {
    /// `%name = type ..`
    pub(crate) fn type_definition(&mut self) -> Result<()> {
        let loc = self.lexer.loc();
        let name = self.lexer.local()?;
        self.lexer.expect(b'=')?;
        self.lexer.expect_word("type")?;
        if self.types.named.insert(name, Named::At(self.lexer.position())).is_some() {
            bail!(loc, "redefinition of type '{name}'");
        }
        if self.lexer.peek() == b'{' {
            return self.lexer.skip_brackets();
        }
        self.lexer.skip_definition()
    }

    #[inline(always)]
    pub(crate) fn ty(&mut self) -> Result<Ty> {
        self.usual_type().map_or_else(|| self.any_type(), |ty| Ok(Ty::Single(ty)))
    }

    #[inline(never)]
    pub(crate) fn usual_type(&mut self) -> Option<Type> {
        let (start, ty) = (self.lexer.position(), self.lexer.eat_one_of(USUAL_TYPES)?);
        if self.may_go_on_as_pointer() {
            self.lexer.seek(start);
            return None;
        }
        Some(ty)
    }

    /// Whether `*` or `addrspace` may come next.
    #[inline]
    fn may_go_on_as_pointer(&self) -> bool {
        matches!(self.lexer.peek(), b'*' | b'a')
    }

    #[inline(never)]
    fn any_type(&mut self) -> Result<Ty> {
        let ty = match self.lexer.peek() {
            b'<' if !self.lexer.rest().starts_with(b"<{") => self.vector_type().map(Ty::Single),
            b'<' | b'{' | b'[' | b'%' => self.nested(Self::aggregate_type),
            _ => self.scalar_type().map(Ty::Single),
        }?;
        if self.may_go_on_as_pointer() { self.typed_pointer(ty) } else { Ok(ty) }
    }

    /// The rest of `T*` or `T addrspace(N)*`, which LLVM still reads as an opaque pointer.
    #[cold]
    fn typed_pointer(&mut self, mut ty: Ty) -> Result<Ty> {
        loop {
            let has_space = self.lexer.rest().starts_with(b"addrspace(");
            let space = if has_space { self.address_space()? } else { None };
            if space.is_none() && self.lexer.peek() != b'*' {
                return Ok(ty);
            }
            self.lexer.expect(b'*')?;
            ty = Ty::Single(space.unwrap_or(Space::Flat).ptr());
        }
    }

    /// A type that a value may have.
    #[inline(never)]
    pub(crate) fn value_type(&mut self) -> Result<Ty> {
        let start = self.lexer.position();
        let ty = self.ty()?;
        if matches!(ty, Ty::Aggregate(_)) && self.types.layout(ty).parts > limits::AGGREGATE_PARTS {
            bail!(
                self.lexer.loc_at(start),
                "a struct or an array used as a value is limited to {} parts",
                limits::AGGREGATE_PARTS
            );
        }
        Ok(ty)
    }

    pub(crate) fn return_type(&mut self) -> Result<Ty> {
        if self.lexer.eat_word("void") { Ok(Ty::VOID) } else { self.value_type() }
    }

    #[inline(never)]
    pub(crate) fn single_type(&mut self) -> Result<Type> {
        let start = self.lexer.position();
        match self.ty()? {
            Ty::Single(ty) => Ok(ty),
            ty => Err(self.wrong_type(self.lexer.loc_at(start), "a scalar or vector type", ty)),
        }
    }

    /// A scalar or a vector of one class.
    #[inline(never)]
    pub(crate) fn type_of_class(&mut self, class: Class) -> Result<Type> {
        let start = self.lexer.position();
        let ty = self.single_type()?;
        if Class::of(ty) != class {
            let wanted = ["an integer type", "a floating-point type", "a pointer type"][class as usize];
            return Err(self.wrong_type(self.lexer.loc_at(start), wanted, Ty::Single(ty)));
        }
        Ok(ty)
    }

    #[inline]
    pub(crate) fn scalar_of_class(&mut self, class: Class) -> Result<Type> {
        let start = self.lexer.position();
        match self.type_of_class(class)? {
            ty if ty.is_vector() => {
                Err(self.wrong_type(self.lexer.loc_at(start), "a scalar type", Ty::Single(ty)))
            }
            ty => Ok(ty),
        }
    }

    #[inline(never)]
    pub(crate) fn expect_type(&mut self, wanted: Ty) -> Result<()> {
        let start = self.lexer.position();
        match self.ty()? {
            ty if ty == wanted => Ok(()),
            ty => {
                Err(self.wrong_type(self.lexer.loc_at(start), &format!("'{}'", self.types.spell(wanted)), ty))
            }
        }
    }

    #[cold]
    pub(crate) fn wrong_type(&self, loc: Loc, wanted: &str, found: Ty) -> Diagnostic {
        Diagnostic::error(loc, format!("expected {wanted}, found '{}'", self.types.spell(found)))
    }

    #[inline(never)]
    fn scalar_type(&mut self) -> Result<Type> {
        const WIDEST: u64 = limits::INT_WIDTH as u64;
        let lexer = &mut self.lexer;
        Ok(match lexer.peek() {
            b'i' if let Some((width @ 1..=WIDEST, length)) = lexer.peek_number(1) => {
                lexer.advance(length);
                Type::int(width as u32)
            }
            _ if lexer.eat_word("ptr") => self.address_space()?.unwrap_or(Space::Flat).ptr(),
            _ if lexer.eat_word("float") => Type::F32,
            _ if lexer.eat_word("double") => Type::F64,
            _ if lexer.eat_word("half") => Type::F16,
            _ if lexer.eat_word("bfloat") => Type::BF16,
            _ => return Err(self.not_a_type()),
        })
    }

    #[cold]
    fn not_a_type(&self) -> Diagnostic {
        let message = match self.lexer.peek_word() {
            word @ (b"fp128" | b"x86_fp80" | b"ppc_fp128" | b"x86_amx" | b"token" | b"target"
            | b"metadata" | b"opaque") => format!("the type '{}' is not supported", Shown(word)),
            [b'i', digits @ ..] if let Some(width @ 1..) = decimal(digits) => {
                format!("'i{width}' is not supported: integers are limited to {} bits", limits::INT_WIDTH)
            }
            _ => return self.lexer.expected("a type"),
        };
        Diagnostic::error(self.lexer.loc(), message)
    }

    /// `addrspace(N)`, if that comes next.
    #[inline(always)]
    pub(crate) fn address_space(&mut self) -> Result<Option<Space>> {
        let loc = self.lexer.loc();
        if self.lexer.eat_word("addrspace") { self.space_number(loc).map(Some) } else { Ok(None) }
    }

    fn space_number(&mut self, loc: Loc) -> Result<Space> {
        self.lexer.expect(b'(')?;
        let number = self.lexer.number()?;
        self.lexer.expect(b')')?;
        match Space::ALL.get(number as usize) {
            None | Some(Space::Region) => bail!(loc, "address space {number} is not supported"),
            Some(&space) => Ok(space),
        }
    }

    #[inline(never)]
    fn vector_type(&mut self) -> Result<Type> {
        let loc = self.lexer.loc();
        self.lexer.advance(1);
        if self.lexer.eat_word("vscale") {
            bail!(loc, "scalable vectors are not supported");
        }
        let lanes = self.lexer.number()?;
        if !(1..=limits::VECTOR_LANES.into()).contains(&lanes) {
            bail!(
                loc,
                "a vector of {lanes} lanes is not supported: the range is 1 to {}",
                limits::VECTOR_LANES
            );
        }
        self.lexer.expect_word("x")?;
        let element = self.scalar_type()?;
        self.lexer.expect(b'>')?;
        Ok(element.vector(lanes as u32))
    }

    #[inline(never)]
    fn aggregate_type(&mut self) -> Result<Ty> {
        let loc = self.lexer.loc();
        if self.lexer.peek() == b'%' {
            return self.named_type();
        }
        let shape = if self.lexer.eat(b'[') {
            let length = self.lexer.number()?;
            self.lexer.expect_word("x")?;
            let element = self.ty()?;
            self.lexer.expect(b']')?;
            Shape::Array { element, length }
        } else {
            let (packed, mut fields) = (self.lexer.eat(b'<'), SmallVec::new());
            self.lexer.expect(b'{')?;
            self.list(b'}', |reader| reader.ty().map(|field| fields.push(field)))?;
            if packed {
                self.lexer.expect(b'>')?;
            }
            Shape::Struct { fields, packed }
        };
        self.types.intern(shape).ok_or_else(|| Diagnostic::error(loc, "this type is too large or too deep"))
    }

    fn named_type(&mut self) -> Result<Ty> {
        let loc = self.lexer.loc();
        let name = self.lexer.local()?;
        match self.types.named.get(&name) {
            None => bail!(loc, "expected a type, found '{name}', which is not defined as one above"),
            Some(&Named::Read(ty)) => Ok(ty),
            Some(&Named::At(position)) => {
                let ty = self.detour(position, Self::ty)?;
                self.types.named.insert(name, Named::Read(ty));
                Ok(ty)
            }
        }
    }

    /// Reads a constant struct or array, and has `member` read each value in it.
    pub(crate) fn members(
        &mut self,
        ty: Ty,
        mut member: impl FnMut(&mut Self, Member) -> Result<()>,
    ) -> Result<()> {
        let (open, close) = match self.types.shape(ty) {
            Some(Shape::Struct { packed: true, .. }) => ("<{", "}>"),
            Some(Shape::Struct { .. }) => ("{", "}"),
            _ => ("[", "]"),
        };
        open.bytes().try_for_each(|bracket| self.lexer.expect(bracket))?;
        for index in 0.. {
            let Some(next) = self.types.member(ty, index) else { break };
            if index > 0 {
                self.lexer.expect(b',')?;
            }
            self.expect_type(next.ty)?;
            self.nested(|reader| member(reader, next))?;
        }
        close.bytes().try_for_each(|bracket| self.lexer.expect(bracket))
    }
}
