//! Questions about declarations that the parser, the printer and the verifier all ask.

use smallvec::SmallVec;

use super::{AttrClass, EnumDef, OpDef, Syntax, Traits, TypeClass, TypeConstraint};
use crate::{AttrData, Context, Type};

impl OpDef {
    /// Asking for a field that the op does not declare is a bug, and panics.
    pub fn field_index(&self, name: &str) -> usize {
        let index = self.fields.iter().position(|field| field.name == name);
        index.unwrap_or_else(|| panic!("'{}' has no field '{name}'", self.name))
    }

    /// Whether an attribute belongs to the op itself, so that the generic form has it within `<{..}>`.
    pub fn is_property(&self, name: &str) -> bool {
        self.attrs.iter().any(|attr| attr.name == name)
    }

    /// What a type variable may stand for; any other constraint itself.
    pub fn bound<'a>(&'a self, constraint: &'a TypeConstraint) -> &'a TypeConstraint {
        match *constraint {
            TypeConstraint::Variable(variable) => &self.type_variables[usize::from(variable)],
            _ => constraint,
        }
    }

    pub fn successor_repeats(&self, index: usize) -> bool {
        self.traits.contains(Traits::VARIADIC_SUCCESSORS) && index + 1 == self.successors.len()
    }

    pub fn successors_fit(&self, count: usize) -> bool {
        match self.traits.contains(Traits::VARIADIC_SUCCESSORS) {
            true => count + 1 >= self.successors.len(),
            false => count == self.successors.len(),
        }
    }

    pub fn region_repeats(&self, index: usize) -> bool {
        self.traits.contains(Traits::VARIADIC_REGIONS) && index + 1 == self.regions.len()
    }

    pub fn regions_fit(&self, count: usize) -> bool {
        match self.traits.contains(Traits::VARIADIC_REGIONS) {
            true => count + 1 >= self.regions.len(),
            false => count == self.regions.len(),
        }
    }

    /// Whether the syntax has a region right after the dictionary, so that `{` could start either.
    #[inline]
    pub(crate) fn dictionary_needs_keyword(&self) -> bool {
        !self.regions.is_empty()
            && self.syntax.windows(2).any(|pair| matches!(pair, [Syntax::Dictionary, Syntax::Region(_)]))
    }
}

impl AttrClass {
    /// The element of a dense array whose class says what it is.
    pub fn element(self) -> Option<Type> {
        match self {
            AttrClass::I32s => Some(Type::I32),
            AttrClass::I64s => Some(Type::I64),
            _ => None,
        }
    }

    /// The type of a number whose class says what it is.
    pub fn number_type(self) -> Option<Type> {
        match self {
            AttrClass::I32 => Some(Type::I32),
            AttrClass::Index => Some(Type::INDEX),
            _ => None,
        }
    }

    pub fn admits(self, data: &AttrData) -> bool {
        match (self, data) {
            (AttrClass::Int, AttrData::Number { ty, .. }) => !ty.is_any_float(),
            (AttrClass::Ints, AttrData::DenseArray { element, .. }) => element.is_int(),
            (AttrClass::I32s | AttrClass::I64s, &AttrData::DenseArray { element, .. }) => {
                self.element() == Some(element)
            }
            (AttrClass::I32 | AttrClass::Index, &AttrData::Number { ty, .. }) => {
                self.number_type() == Some(ty)
            }
            (AttrClass::Any, _)
            | (AttrClass::Unit, AttrData::Unit)
            | (AttrClass::String, AttrData::String(_))
            | (AttrClass::Type, AttrData::Type(_))
            | (AttrClass::Array, AttrData::Array(_)) => true,
            _ => false,
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            AttrClass::Any => "an attribute",
            AttrClass::Unit => "a unit attribute",
            AttrClass::Int => "an integer",
            AttrClass::Ints => "a dense array of integers",
            AttrClass::I32 => "an i32",
            AttrClass::Index => "an index",
            AttrClass::I32s => "an array<i32>",
            AttrClass::I64s => "an array<i64>",
            AttrClass::String => "a string",
            AttrClass::Type => "a type",
            AttrClass::Array => "an array",
        }
    }
}

impl TypeClass {
    /// As a declaration writes it.
    pub fn words(self) -> String {
        self.iter_names().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>().join(" | ")
    }
}

impl EnumDef {
    /// The case or the flags that these bits stand for.
    pub fn words(&self, bits: u64) -> String {
        let is_meant =
            |index: usize| if self.is_flags { bits >> index & 1 != 0 } else { bits == index as u64 };
        let cases = self.cases.iter().enumerate().filter(|&(index, _)| is_meant(index));
        let words: Vec<&str> = cases.map(|(_, case)| &**case).collect();
        if words.is_empty() { "none".to_owned() } else { words.join(", ") }
    }

    /// The bits of every flag.
    pub fn all_flags(&self) -> u64 {
        u64::MAX >> (64 - self.cases.len())
    }

    pub fn admits(&self, bits: u64) -> bool {
        if self.is_flags { bits <= self.all_flags() } else { bits < self.cases.len() as u64 }
    }
}

/// What the type variables of one op stand for.
#[derive(Default)]
pub struct TypeVariables(SmallVec<[(u8, Type); 4]>);

impl TypeVariables {
    /// Learns from a value under this constraint. The first type that a variable meets stays.
    #[inline]
    pub fn bind(&mut self, constraint: &TypeConstraint, ty: Type) {
        if let TypeConstraint::Variable(variable) = *constraint
            && self.get(variable).is_none()
        {
            self.0.push((variable, ty));
        }
    }

    #[inline]
    pub fn get(&self, variable: u8) -> Option<Type> {
        self.0.iter().find(|bound| bound.0 == variable).map(|bound| bound.1)
    }

    /// The one type that meets a constraint, if that is known.
    #[inline]
    pub fn infer(&self, context: &Context, constraint: &TypeConstraint) -> Option<Type> {
        match *constraint {
            TypeConstraint::Exactly(ty) => Some(ty),
            TypeConstraint::Class(_) => None,
            TypeConstraint::Named(ref name) => context
                .type_named(name)
                .filter(|&ty| context.type_def(ty).is_some_and(|def| def.1.fields.is_empty())),
            TypeConstraint::Variable(variable) => self.get(variable),
            TypeConstraint::BoolOf(variable) => Some(context.with_element(self.get(variable)?, Type::I1)),
            TypeConstraint::ElementOf(variable) => Some(context.element_type(self.get(variable)?)),
        }
    }
}
