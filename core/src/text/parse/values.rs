//! The names of values: their scopes, and uses that come before the definition.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Parser;
use super::names::{Binding, Names};
use super::regions::Labels;
use crate::{
    Attr, AttrData, Attributes, Body, Context, Diagnostic, Loc, Opcode, Result, Type, Unit, Value, bail,
    builtin,
};

/// `%name` or `%name#index`, not yet looked up.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub(super) name: &'a str,
    index: u32,
    pub loc: Loc,
}

/// The name and the type of a block argument.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub name: Operand<'a>,
    pub ty: Type,
}

pub type Operands<'a> = SmallVec<[Operand<'a>; 4]>;

struct ForwardUse {
    placeholder: Value,
    /// `None` while no use has said.
    ty: Option<Type>,
    loc: Loc,
}

/// A unit being read.
pub(super) struct Scope<'a> {
    pub opcode: Opcode,
    pub body: Body,
    /// Whether the unit's own region has begun.
    pub has_root: bool,
    /// One for each open region.
    pub labels: Vec<Labels<'a>>,
    pub names: Names<'a>,
    forward: FxHashMap<(&'a str, u32), ForwardUse>,
    has_had_forward_use: bool,
}

impl<'a> Scope<'a> {
    /// A small function is read without growing its vectors.
    const FIRST_CAPACITY: usize = 32;

    pub fn new(opcode: Opcode, text: &'a str) -> Self {
        Scope {
            opcode,
            body: Body::with_capacity(Self::FIRST_CAPACITY),
            has_root: false,
            labels: Vec::new(),
            names: Names::new(text),
            forward: FxHashMap::default(),
            has_had_forward_use: false,
        }
    }

    pub fn finish(self, context: &Context, loc: Loc, attrs: Attributes) -> Result<Unit> {
        match self.forward.iter().min_by_key(|(_, first)| first.placeholder) {
            Some(((name, 0), first)) => bail!(first.loc, "use of undefined value '%{name}'"),
            Some(((name, index), first)) => bail!(first.loc, "use of undefined value '%{name}#{index}'"),
            None => {}
        }
        let mut unit = Unit { opcode: self.opcode, loc, attrs, body: self.body.compacted() };
        if self.has_had_forward_use {
            super::dead_blocks::drop_if_disordered(context, &mut unit);
        }
        Ok(unit)
    }
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn operand(&mut self) -> Result<Operand<'a>> {
        let mut operand = self.value_name()?;
        if self.peek() == b'#' && self.byte(self.at + 1).is_ascii_digit() {
            self.advance(1);
            operand.index = self.integer()?;
        }
        Ok(operand)
    }

    /// `%name`, where a value is being defined.
    #[inline]
    pub fn value_name(&mut self) -> Result<Operand<'a>> {
        Ok(Operand { loc: self.loc(), name: self.name(b'%', "a value, such as '%name'")?, index: 0 })
    }

    /// Whether an operand is next, as opposed to the next op's result.
    #[inline]
    pub fn is_at_operand(&self) -> bool {
        let follows_mark = || self.token_end > 0 && b"([<,=".contains(&self.byte(self.token_end - 1));
        self.continues_with(b'%') || self.peek() == b'%' && follows_mark()
    }

    /// Any number of operands with commas between. A comma with no operand after it stays.
    pub fn operands(&mut self) -> Result<Operands<'a>> {
        let mut operands = Operands::new();
        let mut more = self.is_at_operand();
        while more {
            operands.push(self.operand()?);
            more = self.eat_comma_before(|parser| parser.peek() == b'%');
        }
        Ok(operands)
    }

    /// `%a, %b : i32, f32` if it is there, as values.
    pub fn typed_operands(&mut self, values: &mut impl Extend<Value>) -> Result<()> {
        let operands = self.operands()?;
        if operands.is_empty() {
            return Ok(());
        }
        self.expect(":")?;
        let (loc, types) = (self.loc(), self.types()?);
        self.resolve_all(&operands, &types, loc, values)
    }

    /// `%a, 4, %b`, up to a closing bracket: the operands, and an `array<i64>` that marks their places as dynamic.
    pub fn mixed_list(&mut self) -> Result<(Operands<'a>, Attr)> {
        let (mut operands, mut bits) = (Operands::new(), Vec::new());
        if !matches!(self.peek(), b']' | b')') {
            self.separated(|parser| {
                if parser.peek() != b'%' {
                    return parser.integer().map(|number: i64| bits.push(number as u64));
                }
                bits.push(builtin::DYNAMIC);
                parser.operand().map(|operand| operands.push(operand))
            })?;
        }
        Ok((operands, self.context.attr(AttrData::DenseArray { element: Type::I64, bits: bits.into() })))
    }

    pub(super) fn eat_comma_before(&mut self, is_next: impl FnOnce(&Self) -> bool) -> bool {
        let before = (self.at, self.token_end);
        if self.eat(",") && is_next(self) {
            return true;
        }
        (self.at, self.token_end) = before;
        false
    }

    /// `%name: type`, and its location if that is there.
    pub fn argument(&mut self) -> Result<Argument<'a>> {
        let mut name = self.value_name()?;
        self.expect(":")?;
        let ty = self.ty()?;
        name.loc = self.optional_location()?.unwrap_or(name.loc);
        Ok(Argument { name, ty })
    }

    /// The value that an operand names, which must have this type.
    #[inline]
    pub fn resolve(&mut self, operand: Operand<'a>, ty: Type) -> Result<Value> {
        self.resolve_as(operand, Some(ty))
    }

    /// The value that an operand names, whatever its type.
    pub fn resolve_untyped(&mut self, operand: Operand<'a>) -> Result<Value> {
        self.resolve_as(operand, None)
    }

    /// Resolves each operand with its type, and adds the values to a list. `loc` is that of the types.
    pub fn resolve_all(
        &mut self,
        operands: &[Operand<'a>],
        types: &[Type],
        loc: Loc,
        values: &mut impl Extend<Value>,
    ) -> Result<()> {
        if operands.len() != types.len() {
            bail!(loc, "expected one type for each operand: {} in all, not {}", operands.len(), types.len());
        }
        for (&operand, &ty) in operands.iter().zip(types) {
            values.extend([self.resolve(operand, ty)?]);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn resolve_as(&mut self, operand: Operand<'a>, ty: Option<Type>) -> Result<Value> {
        let Operand { name, index, loc } = operand;
        let Some(binding) = self.scope.names.get(name) else { return self.forward_use(operand, ty) };
        if index >= binding.count {
            bail!(loc, "'%{name}' has no result number {index}");
        }
        let value = Value::from_u32(binding.first.as_u32() + index);
        let actual = self.scope.body.ty(value);
        match ty {
            Some(ty) if ty != actual => {
                Err(self.mismatch(name, (loc, ty), (self.binding_loc(binding), actual)))
            }
            _ => Ok(value),
        }
    }

    fn forward_use(&mut self, Operand { name, index, loc }: Operand<'a>, ty: Option<Type>) -> Result<Value> {
        self.scope.has_had_forward_use = true;
        let Scope { forward, body, .. } = &mut self.scope;
        let first = (forward.entry((name, index))).or_insert_with(|| ForwardUse {
            placeholder: body.placeholder(ty.unwrap_or_default()),
            ty,
            loc,
        });
        match (first.ty, ty) {
            (Some(earlier), Some(ty)) if earlier != ty => {
                let (ty, earlier) = (self.context.display(ty), self.context.display(earlier));
                let message = format!("'%{name}' is used as '{ty}' here, but as '{earlier}' before");
                return Err(Diagnostic::error(loc, message).with_note(first.loc, "the earlier use"));
            }
            (None, Some(_)) => (first.ty, first.loc) = (ty, loc),
            _ => {}
        }
        Ok(first.placeholder)
    }

    /// Gives a name to `count` values with consecutive handles.
    #[inline]
    pub(super) fn define(
        &mut self,
        Operand { name, loc, .. }: Operand<'a>,
        first: Value,
        count: u32,
    ) -> Result<()> {
        if let Some(earlier) = self.scope.names.get(name) {
            return Err(Diagnostic::error(loc, format!("redefinition of '%{name}'"))
                .with_note(self.binding_loc(earlier), "it is first defined here"));
        }
        self.scope.names.bind(name, first, count);
        if self.scope.forward.is_empty() {
            return Ok(());
        }
        for index in 0..count {
            let Some(used) = self.scope.forward.remove(&(name, index)) else { continue };
            let value = Value::from_u32(first.as_u32() + index);
            let actual = self.scope.body.ty(value);
            if let Some(ty) = used.ty.filter(|&ty| ty != actual) {
                return Err(self.mismatch(name, (used.loc, ty), (loc, actual)));
            }
            self.scope.body.replace_all_uses(used.placeholder, value);
        }
        Ok(())
    }

    fn binding_loc(&self, binding: Binding) -> Loc {
        self.source.loc(binding.start as usize - 1)
    }

    #[cold]
    fn mismatch(&self, name: &str, used: (Loc, Type), defined: (Loc, Type)) -> Diagnostic {
        let (wanted, actual) = (self.context.display(used.1), self.context.display(defined.1));
        Diagnostic::error(used.0, format!("'%{name}' is used as '{wanted}', but its type is '{actual}'"))
            .with_note(defined.0, "it is defined here")
    }
}
