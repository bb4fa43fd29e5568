//! Writing types, attributes and locations.

use std::fmt::Write;

use super::aliases::Aliases;
use crate::dialect::{Dialect, EnumDef, FieldDef, FieldKind, TypeDef};
use crate::text::{float, is_identifier_byte, starts_identifier};
use crate::{Attr, AttrData, Attributes, Context, LocationData, Name, Signedness, Type, TypeData, TypeKind};

/// Appends text, with no space around it.
pub(super) struct Writer<'a> {
    pub context: &'a Context,
    pub out: &'a mut String,
    pub aliases: Option<&'a mut Aliases>,
}

impl Context {
    /// A type as it is written, for messages.
    pub fn display(&self, ty: Type) -> String {
        let mut out = String::new();
        Writer { context: self, out: &mut out, aliases: None }.ty(ty);
        out
    }

    pub fn display_attr(&self, attr: Attr) -> String {
        let mut out = String::new();
        Writer { context: self, out: &mut out, aliases: None }.attr(attr);
        out
    }
}

impl Writer<'_> {
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline]
    pub fn integer(&mut self, value: impl itoa::Integer) {
        self.text(itoa::Buffer::new().format(value));
    }

    pub fn list<T>(
        &mut self,
        open: &str,
        items: impl IntoIterator<Item = T>,
        close: &str,
        item: impl Fn(&mut Self, T),
    ) {
        self.text(open);
        for (index, value) in items.into_iter().enumerate() {
            self.text(if index > 0 { ", " } else { "" });
            item(self, value);
        }
        self.text(close);
    }

    pub fn string(&mut self, bytes: &[u8]) {
        self.text("\"");
        for &byte in bytes {
            match byte {
                b'\\' => self.text("\\\\"),
                b' '..=b'~' if byte != b'"' => self.out.push(byte.into()),
                _ => drop(write!(self.out, "\\{byte:02X}")),
            }
        }
        self.text("\"");
    }

    pub fn keyword_or_string(&mut self, name: &str) {
        if name.bytes().next().is_some_and(starts_identifier) && name.bytes().all(is_identifier_byte) {
            self.text(name);
        } else {
            self.string(name.as_bytes());
        }
    }

    pub fn symbol(&mut self, name: &str) {
        self.text("@");
        self.keyword_or_string(name);
    }

    pub fn ty(&mut self, ty: Type) {
        if ty.is_vector() {
            return self.shaped("vector<", &[Some(ty.lanes().into())], ty.element(), [None; 2]);
        }
        match ty.kind() {
            TypeKind::None => self.text("none"),
            TypeKind::Index => self.text("index"),
            TypeKind::Float(format) => self.text(format.name()),
            TypeKind::RareFloat(format) => self.text(format.name()),
            TypeKind::Int { width, signedness } => {
                self.text(["i", "si", "ui"][signedness as usize]);
                self.integer(width);
            }
            TypeKind::Dialect { dialect, kind, payload } => {
                let dialect = self.context.dialect(dialect);
                let def = &dialect.types[usize::from(kind)];
                self.dialect_item("!", dialect, def, &[]);
                let is_needed = |field: &FieldDef| !field.has_default || field.get(payload.into()) != 0;
                if let Some(last) = def.fields.iter().rposition(is_needed) {
                    self.list("<", &def.fields[..=last], ">", |it, field| {
                        it.field(dialect, field, payload.into())
                    });
                }
            }
            TypeKind::Interned => {
                self.interned_type(self.context.type_data(ty).expect("the type is interned"))
            }
        }
    }

    fn interned_type(&mut self, data: &TypeData) {
        match data {
            TypeData::Function { inputs, results } => self.signature(inputs, results),
            TypeData::Tuple(members) => self.list("tuple<", members.iter().copied(), ">", Self::ty),
            &TypeData::Complex(part) => self.list("complex<", [part], ">", Self::ty),
            TypeData::Vector { shape, scalable, element } => {
                self.text("vector<");
                for (&size, &is_scalable) in shape.iter().zip(scalable) {
                    let (open, close) = if is_scalable { ("[", "]x") } else { ("", "x") };
                    self.list(open, [size], close, Self::size);
                }
                self.list("", [*element], ">", Self::ty);
            }
            &TypeData::Tensor { ref shape, element, encoding } => {
                self.shaped("tensor<", shape, element, [encoding, None])
            }
            &TypeData::UnrankedTensor { element } => self.shaped("tensor<*x", &[], element, [None; 2]),
            &TypeData::MemRef { ref shape, element, layout, space } => {
                self.shaped("memref<", shape, element, [layout, space])
            }
            &TypeData::UnrankedMemRef { element, space } => {
                self.shaped("memref<*x", &[], element, [None, space])
            }
            TypeData::Dialect { dialect, kind, parameters } => {
                let dialect = self.context.dialect(*dialect);
                self.dialect_item("!", dialect, &dialect.types[usize::from(*kind)], parameters);
            }
            TypeData::Opaque(opaque) => self.opaque("!", opaque),
        }
    }

    /// The last of the attributes is a memory space.
    fn shaped(
        &mut self,
        open: &str,
        shape: &[Option<u64>],
        element: Type,
        [first, space]: [Option<Attr>; 2],
    ) {
        self.text(open);
        for &size in shape {
            self.size(size);
            self.text("x");
        }
        self.ty(element);
        first.into_iter().for_each(|attr| self.list(", ", [attr], "", Self::attr));
        space.into_iter().for_each(|attr| self.list(", ", [attr], "", Self::attr_without_default_type));
        self.text(">");
    }

    pub fn size(&mut self, size: Option<impl itoa::Integer>) {
        match size {
            Some(size) => self.integer(size),
            None => self.text("?"),
        }
    }

    pub fn signature(&mut self, inputs: &[Type], results: &[Type]) {
        self.list("(", inputs.iter().copied(), ") -> ", Self::ty);
        self.result_types(results);
    }

    pub fn result_types(&mut self, results: &[Type]) {
        match *results {
            [only] if !matches!(self.context.type_data(only), Some(TypeData::Function { .. })) => {
                self.ty(only)
            }
            _ => self.list("(", results.iter().copied(), ")", Self::ty),
        }
    }

    fn dialect_item(&mut self, sigil: &str, dialect: &Dialect, def: &TypeDef, parameters: &[Attr]) {
        self.out.extend([sigil, &dialect.name, ".", &def.name]);
        if !parameters.is_empty() {
            self.list("<", parameters.iter().copied(), ">", Self::attr_without_default_type);
        }
    }

    /// The bare value of a field that is not a constant.
    pub fn field(&mut self, dialect: &Dialect, field: &FieldDef, props: u64) {
        let bits = field.get(props);
        match (field.kind, field.number(props)) {
            (FieldKind::Bool, _) => self.literal(Type::I1, bits.into()),
            (FieldKind::Symbol, _) => self.symbol(self.context.text(Name::numbered(bits as u32))),
            (FieldKind::Enum(choice), _) => self.enum_cases(&dialect.enums[usize::from(choice)], bits),
            (_, Some(number)) => self.integer(number),
            (_, None) => self.text("none"),
        }
    }

    fn enum_cases(&mut self, def: &EnumDef, bits: u64) {
        if !def.admits(bits) {
            self.integer(bits);
        } else if !def.is_flags {
            self.text(&def.cases[bits as usize]);
        } else if bits == 0 {
            self.text("none");
        } else if bits == def.all_flags() && !def.all.is_empty() {
            self.text(&def.all);
        } else {
            let set = def.cases.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0);
            self.list("", set, "", |it, (_, case)| it.text(case));
        }
    }

    pub fn literal(&mut self, ty: Type, bits: u128) {
        match ty.kind() {
            TypeKind::Float(_) | TypeKind::RareFloat(_) => drop(float::write(self.out, bits, ty)),
            _ if ty == Type::I1 => self.text(if bits == 0 { "false" } else { "true" }),
            TypeKind::Int { signedness: Signedness::Unsigned, .. }
            | TypeKind::Int { width: 0 | 129.., .. } => {
                self.integer(bits);
            }
            _ => self.integer((bits << (128 - ty.width())) as i128 >> (128 - ty.width())),
        }
    }

    pub fn number(&mut self, ty: Type, bits: u128) {
        self.literal(ty, bits);
        if ty != Type::I1 {
            self.type_suffix(ty);
        }
    }

    fn type_suffix(&mut self, ty: Type) {
        self.text(" : ");
        self.ty(ty);
    }

    /// Where MLIR leaves out `: i64` and `: f64`, as in arrays.
    pub fn attr_without_default_type(&mut self, attr: Attr) {
        match *self.context.attr_data(attr) {
            AttrData::Number { ty: Type::I64, bits } => self.literal(Type::I64, bits),
            AttrData::Number { ty: Type::F64, bits } => {
                if !float::write(self.out, bits, Type::F64) {
                    self.text(" : f64");
                }
            }
            _ => self.attr(attr),
        }
    }

    pub fn attr(&mut self, attr: Attr) {
        match self.context.attr_data(attr) {
            AttrData::AffineMap(_) => self.alias(attr, "#map"),
            AttrData::IntegerSet(_) => self.alias(attr, "#set"),
            _ => self.attr_in_full(attr),
        }
    }

    /// Not as an alias.
    pub fn attr_in_full(&mut self, attr: Attr) {
        match self.context.attr_data(attr) {
            AttrData::Unit => self.text("unit"),
            &AttrData::Number { ty, bits } => self.number(ty, bits),
            AttrData::String(bytes) => self.string(bytes),
            &AttrData::Type(ty) => self.ty(ty),
            AttrData::Symbol(path) => {
                for (index, &name) in path.iter().enumerate() {
                    self.text(if index > 0 { "::" } else { "" });
                    self.symbol(self.context.text(name));
                }
            }
            AttrData::Array(items) => {
                self.list("[", items.iter().copied(), "]", Self::attr_without_default_type)
            }
            AttrData::Dictionary(attrs) => self.dictionary(attrs),
            AttrData::DenseArray { element, bits } => {
                self.text("array<");
                self.ty(*element);
                let open = if bits.is_empty() { "" } else { ": " };
                self.list(open, bits.iter(), ">", |it, &bits| it.literal(*element, bits.into()));
            }
            AttrData::Dense { ty, .. }
            | AttrData::DenseBytes { ty, .. }
            | AttrData::DenseStrings { ty, .. }
            | AttrData::DenseText { ty, .. }
            | AttrData::DenseResource { ty, .. }
            | AttrData::Sparse { ty, .. } => {
                self.elements(attr);
                self.type_suffix(*ty);
            }
            AttrData::WideInteger { ty, value } => {
                self.text(&value.to_string());
                self.type_suffix(*ty);
            }
            &AttrData::Typed { ty, value } => {
                self.attr(value);
                self.type_suffix(ty);
            }
            AttrData::AffineMap(map) => self.affine_map(map),
            AttrData::IntegerSet(set) => self.integer_set(set),
            AttrData::Strided { strides, offset } => self.strided_layout(strides, *offset),
            &AttrData::Distinct { id, value } => {
                self.list("distinct[", [id], "]", Self::integer);
                self.list(
                    "<",
                    Some(value).filter(|&it| *self.context.attr_data(it) != AttrData::Unit),
                    ">",
                    Self::attr,
                );
            }
            AttrData::Location(_) => {
                self.text("loc(");
                self.location(attr);
                self.text(")");
            }
            AttrData::Dialect { dialect, kind, parameters } => {
                let dialect = self.context.dialect(*dialect);
                self.dialect_item("#", dialect, &dialect.attrs[usize::from(*kind)], parameters);
            }
            AttrData::Opaque(opaque) => self.opaque("#", opaque),
        }
    }

    pub fn dictionary(&mut self, attrs: &Attributes) {
        self.list("{", attrs.iter(), "}", |it, (name, attr)| it.entry(it.context.text(name), attr));
    }

    pub fn entry(&mut self, name: &str, attr: Attr) {
        self.keyword_or_string(name);
        if *self.context.attr_data(attr) != AttrData::Unit {
            self.text(" = ");
            self.attr(attr);
        }
    }

    pub fn file_location(&mut self, file: &str, line: usize, column: usize) {
        self.string(file.as_bytes());
        let _ = write!(self.out, ":{line}:{column}");
    }

    /// What stands within `loc(..)`.
    pub fn location(&mut self, attr: Attr) {
        let AttrData::Location(location) = self.context.attr_data(attr) else { return self.attr(attr) };
        match *location {
            LocationData::Unknown => self.text("unknown"),
            LocationData::File { file, line, column } => {
                self.file_location(self.context.text(file), line as usize, column as usize);
            }
            LocationData::Range { file, start, end } => {
                self.file_location(self.context.text(file), start.0 as usize, start.1 as usize);
                self.list(" to ", (end.0 != start.0).then_some(end.0), ":", Self::integer);
                self.integer(end.1);
            }
            LocationData::Named { name, child } => {
                self.string(self.context.text(name).as_bytes());
                if child.is_some() {
                    self.list("(", child, ")", Self::location);
                }
            }
            LocationData::CallSite { callee, caller } => {
                self.list("callsite(", [callee], " at ", Self::location);
                self.list("", [caller], ")", Self::location);
            }
            LocationData::Fused { metadata, ref parts } => {
                self.text("fused");
                metadata.into_iter().for_each(|attr| self.list("<", [attr], ">", Self::attr));
                self.list("[", parts.iter().copied(), "]", Self::location);
            }
        }
    }
}
