//! Reading the bit fields of ops and types, and the dictionaries that may hold them.

use super::attrs::Entries;
use super::{OperationState, Parser};
use crate::dialect::{Dialect, EnumDef, FieldDef, FieldKind, Spelling, TypeDef};
use crate::meaning::Scalar;
use crate::{AttrData, Loc, Result, Type, bail};

impl Parser<'_> {
    /// `{name = value, ..}` if it is there. Entries that name the op's fields set those, and the rest are attributes.
    #[inline]
    pub fn optional_attributes(&mut self, op: &mut OperationState) -> Result<()> {
        if self.peek() != b'{' {
            return Ok(());
        }
        self.op_dictionary(op, |_, _, _| Ok(()))
    }

    /// `attributes {..}` if it is there: the form for an op whose region would look like a dictionary.
    pub fn optional_attributes_with_keyword(&mut self, op: &mut OperationState) -> Result<()> {
        if !self.eat("attributes") {
            return Ok(());
        }
        self.op_dictionary(op, |_, _, _| Ok(()))
    }

    /// `{..}`, whose names must pass a check.
    pub(super) fn op_dictionary(
        &mut self,
        op: &mut OperationState,
        check: impl Fn(&Self, &str, Loc) -> Result<()>,
    ) -> Result<()> {
        let mut entries = Entries::default();
        self.entries(|parser, name, loc| {
            check(parser, name, loc)?;
            parser.op_entry(op, &mut entries, name, loc)
        })?;
        op.attrs = self.merged(&op.attrs, entries)?;
        Ok(())
    }

    fn op_entry(
        &mut self,
        op: &mut OperationState,
        entries: &mut Entries,
        name: &str,
        loc: Loc,
    ) -> Result<()> {
        let fields = &self.context.op_def(op.opcode).fields;
        let Some(index) = fields.iter().position(|field| field.name == name) else {
            return self.entry(entries, name, loc);
        };
        let field = &fields[index];
        if op.given_fields >> index & 1 != 0 {
            bail!(loc, "'{name}' is given twice");
        }
        let is_flag = field.kind == FieldKind::Bool;
        if !is_flag {
            self.expect("=")?;
        } else if !self.eat("=") || self.eat("unit") {
            op.set_field(index, field, 1);
            return Ok(());
        }
        if let FieldKind::Enum(choice) = field.kind {
            let def = &self.context.dialect(op.opcode.dialect()).enums[usize::from(choice)];
            op.set_field(index, field, self.enum_attribute(def)?);
        } else {
            self.field_at(op, index)?;
        }
        if field.kind != FieldKind::Constant && self.eat(":") {
            let loc = self.loc();
            if !self.ty()?.is_int() {
                bail!(loc, "expected an integer type");
            }
        }
        Ok(())
    }

    /// The value of the op's field of this name, as a declared syntax would read it.
    pub fn field(&mut self, op: &mut OperationState, name: &str) -> Result<()> {
        self.field_at(op, self.context.op_def(op.opcode).field_index(name))
    }

    /// Sets the op's `bool` field of this name if the keyword is next.
    pub fn flag(&mut self, op: &mut OperationState, keyword: &str, name: &str) {
        let def = self.context.op_def(op.opcode);
        if self.eat(keyword) {
            op.set_field(def.field_index(name), &def.fields[def.field_index(name)], 1);
        }
    }

    pub(super) fn field_at(&mut self, op: &mut OperationState, index: usize) -> Result<()> {
        let field = &self.context.op_def(op.opcode).fields[index];
        let bits = if field.kind == FieldKind::Constant {
            let (ty, bits) = self.constant()?;
            op.constant_type = Some(ty);
            bits
        } else {
            self.field_bits(self.context.dialect(op.opcode.dialect()), field)?
        };
        op.set_field(index, field, bits);
        Ok(())
    }

    fn constant(&mut self) -> Result<(Type, u64)> {
        let loc = self.loc();
        let attr = match self.is_at_literal() {
            true => match self.number()? {
                AttrData::Number { ty, bits } if Scalar::is_inline(ty) => return Ok((ty, bits as u64)),
                data => self.context.attr(data),
            },
            false => self.attribute()?,
        };
        match *self.context.attr_data(attr) {
            AttrData::Number { ty, bits } if Scalar::is_inline(ty) => Ok((ty, bits as u64)),
            ref data if let Some(ty) = data.ty() => Ok((ty, attr.as_u32().into())),
            _ => bail!(loc, "expected a number or 'dense<..>'"),
        }
    }

    fn field_bits(&mut self, dialect: &Dialect, field: &FieldDef) -> Result<u64> {
        let loc = self.loc();
        match field.kind {
            FieldKind::Bool => Ok(self.literal_of(Type::I1)? as u64),
            FieldKind::Symbol => Ok(self.symbol()?.number().into()),
            FieldKind::Enum(choice) => self.enum_cases(&dialect.enums[usize::from(choice)]),
            FieldKind::Optional if self.eat("none") => Ok(0),
            kind => {
                let mut number: i128 = self.integer()?;
                if kind == FieldKind::Signed && field.width == 64 && u64::try_from(number).is_ok() {
                    number = (number as i64).into();
                }
                match field.bits_of(number) {
                    Some(bits) => Ok(bits),
                    None if kind == FieldKind::PowerOfTwo => {
                        bail!(loc, "'{}' must be a power of two, below 2^32", field.name)
                    }
                    None => bail!(loc, "{number} is out of range for '{}'", field.name),
                }
            }
        }
    }

    /// `#dialect.mnemonic<cases>`, a case's number, or the bare case.
    pub(super) fn enum_attribute(&mut self, def: &EnumDef) -> Result<u64> {
        let loc = self.loc();
        match self.peek() {
            b'#' => {
                let (name, inner) = match def.spelling() {
                    Spelling::Dotted(name) => (format!("#{}.{name}", def.owner), None),
                    Spelling::Bracketed(name) => (format!("#{}", def.owner), Some(name)),
                    _ => return Err(self.expected("a number")),
                };
                if self.sigil_word(self.at) != name {
                    return Err(self.expected(&format!("'{name}'")));
                }
                self.advance(name.len());
                self.expect("<")?;
                inner.map_or(Ok(()), |inner| self.expect(inner))?;
                let bits = self.enum_cases(def)?;
                self.expect(">")?;
                Ok(bits)
            }
            b'0'..=b'9' => match self.integer::<u64>()? {
                number
                    if let bits =
                        number.saturating_add((def.spelling() == Spelling::OptionalNumber).into())
                        && def.admits(bits) =>
                {
                    Ok(bits)
                }
                bits => bail!(loc, "{bits} stands for none of: {}", def.cases.join(", ")),
            },
            _ => self.enum_case(def),
        }
    }

    /// One case, or for flags a list of them.
    fn enum_cases(&mut self, def: &EnumDef) -> Result<u64> {
        let mut bits = self.enum_case(def)?;
        while def.is_flags && self.eat(",") {
            bits |= self.enum_case(def)?;
        }
        Ok(bits)
    }

    fn enum_case(&mut self, def: &EnumDef) -> Result<u64> {
        let quotes = if self.peek() == b'"' { 2 } else { 0 };
        let word = if quotes > 0 {
            &self.text[self.at + 1..self.string_end(self.at)? - 1]
        } else {
            self.peek_keyword()
        };
        let bits = match def.cases.iter().position(|case| case == word) {
            Some(index) if def.is_flags => 1 << index,
            Some(index) => index as u64,
            None if def.is_flags && word == "none" => 0,
            None if !word.is_empty() && word == def.all => def.all_flags(),
            None => return Err(self.expected(&format!("one of {}", def.cases.join(", ")))),
        };
        self.advance(word.len() + quotes);
        Ok(bits)
    }

    /// `<a, b>` as a type's payload. Fields with a default may be left off the end.
    pub(super) fn type_fields(&mut self, dialect: &Dialect, def: &TypeDef) -> Result<u32> {
        let (mut payload, mut count) = (0, 0);
        for field in def.fields.iter() {
            let mark = if count == 0 { "<" } else { "," };
            if !self.eat(mark) {
                if def.fields[count..].iter().all(|field| field.has_default) {
                    break;
                }
                return Err(self.expected(&format!("'{mark}' and the type's {}", field.name)));
            }
            payload = field.set(payload, self.field_bits(dialect, field)?);
            count += 1;
        }
        if count > 0 {
            self.expect(">")?;
        }
        Ok(payload as u32)
    }
}
