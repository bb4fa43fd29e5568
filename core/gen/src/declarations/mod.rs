//! Reading a dialect's declarations into its tables.

mod fields;
mod op;
mod syntax;

use waveloom_core::Type;
use waveloom_core::dialect::{Dialect, EnumDef, TypeDef};

use self::fields::Fields;
use crate::LoomFile;
use crate::error::{Result, fail};
use crate::file::{Pair, Parts, Rule};

/// A dialect as its file declares it: the tables, and the names that only generated Rust needs.
pub struct Declarations {
    pub dialect: Dialect,
    /// One for each of the dialect's enums.
    pub(crate) enums: Vec<RustName>,
    pub(crate) records: Vec<Record>,
    /// For each op, the record that holds its fields, if it names one.
    pub(crate) op_records: Vec<Option<RustName>>,
}

#[derive(Clone)]
pub(crate) struct RustName {
    pub name: String,
    pub doc: String,
    /// The dialect that declares it, if that is another.
    pub from: Option<String>,
}

/// A list of fields that several ops share.
pub(crate) struct Record {
    pub name: RustName,
    pub fields: Fields,
}

impl Declarations {
    /// Reads the one dialect of a file. It may name the enums and records of the `earlier` ones.
    pub fn read(file: &LoomFile, earlier: &[Declarations]) -> Result<Declarations> {
        file.read(|items| {
            let mut declared = Declarations {
                dialect: Dialect::new("", Vec::new()),
                enums: Vec::new(),
                records: Vec::new(),
                op_records: Vec::new(),
            };
            let mut families = Vec::new();
            for (index, item) in items.iter().enumerate() {
                match item.as_rule() {
                    Rule::dialect if index == 0 => {
                        declared.dialect = Dialect::new(item.name().to_owned(), Vec::new());
                        declared.dialect.doc = item.docs().into();
                    }
                    rule if index == 0 || rule == Rule::dialect => {
                        fail!(item.as_span(), "a file of declarations starts with its one 'dialect NAME'")
                    }
                    Rule::enumeration => declared.enumeration(item),
                    Rule::record => {
                        let fields = declared.fields(&item.the(Rule::fields), u64::BITS, earlier)?;
                        declared.records.push(Record { name: RustName::of(item), fields });
                    }
                    Rule::type_def => declared.type_or_attr(item, earlier)?,
                    Rule::op_def if item.the(Rule::op_kind).as_str() == "family" => {
                        families.push(item.clone())
                    }
                    Rule::op_def => declared.op(item, &families, earlier)?,
                    _ => {}
                }
            }
            Ok(declared)
        })
    }

    fn enumeration(&mut self, item: &Pair<'_>) {
        let mnemonic = item.part(Rule::string).map_or("", |string| string.the(Rule::string_text).as_str());
        let owner = self.dialect.name.clone();
        self.dialect.enums.to_mut().push(EnumDef {
            owner,
            mnemonic: mnemonic.to_owned().into(),
            cases: item.names().iter().map(|case| case.as_str().to_owned().into()).collect(),
            is_flags: item.the(Rule::enum_kind).as_str() == "flags",
            all: item.parts(Rule::name).nth(1).map_or("", |all| all.as_str()).to_owned().into(),
        });
        self.enums.push(RustName::of(item));
    }

    fn type_or_attr(&mut self, item: &Pair<'_>, earlier: &[Declarations]) -> Result<()> {
        let is_type = item.the(Rule::type_kind).as_str() == "type";
        let Fields { fields, attrs, .. } = match item.part(Rule::fields) {
            Some(fields) => self.fields(&fields, Type::PAYLOAD_BITS, earlier)?,
            None => Fields::default(),
        };
        if !fields.is_empty() && (!is_type || !attrs.is_empty()) {
            fail!(item.as_span(), "the parameters must all be attributes or, for a type, all be bit fields");
        }
        let table = if is_type { &mut self.dialect.types } else { &mut self.dialect.attrs };
        table.to_mut().push(TypeDef {
            name: item.name().to_owned().into(),
            doc: item.docs().into(),
            fields: fields.into(),
            parameters: attrs.into(),
        });
        Ok(())
    }
}

impl RustName {
    fn of(item: &Pair<'_>) -> RustName {
        RustName { name: item.name().to_owned(), doc: item.docs(), from: None }
    }

    fn imported(&self, dialect: &Dialect) -> RustName {
        RustName { from: self.from.clone().or_else(|| Some(dialect.name.to_string())), ..self.clone() }
    }

    /// Its path from the module of the dialect that uses it.
    pub fn path(&self) -> String {
        self.from.as_ref().map_or_else(|| self.name.clone(), |from| format!("super::{from}::{}", self.name))
    }
}
