//! Reading a dialect's declarations into its tables.

mod fields;
mod op;
mod sanity;
mod syntax;
mod terms;

use std::collections::HashSet;

use waveloom_core::dialect::{Dialect, EnumDef, TypeDef};
use waveloom_core::meaning::Scalar;
use waveloom_core::{Context, Type};

use self::fields::Fields;
use crate::error::{Error, Result, fail};
use crate::file::{Pair, Parts, Rule};

/// A dialect as its file declares it: the tables, and the names that only generated Rust needs.
pub(crate) struct Declarations {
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

/// The most entries in any list that tables number with a byte.
pub(crate) const MAX_ENTRIES: usize = 64;
/// Each op searches them one by one.
const MAX_FAMILIES: usize = 256;

impl Declarations {
    fn new(dialect: Dialect) -> Declarations {
        let name = |def: &EnumDef| RustName {
            name: def.name.to_string(),
            doc: String::new(),
            from: (def.owner != dialect.name).then(|| def.owner.to_string()),
        };
        let enums = dialect.enums.iter().map(name).collect();
        Declarations { dialect, enums, records: Vec::new(), op_records: Vec::new() }
    }

    /// What later declarations can name of the dialects that a context has: their types and enums.
    pub(crate) fn registered(context: &Context) -> Vec<Declarations> {
        context.dialects().iter().map(|dialect| Declarations::new(dialect.tables())).collect()
    }

    /// Registers the dialects of a file, and adds them to `all`, whose types, enums and records they may name.
    pub(crate) fn read(items: &[Pair<'_>], context: &mut Context, all: &mut Vec<Declarations>) -> Result<()> {
        let is_declaration = |item: &&Pair| {
            matches!(
                item.as_rule(),
                Rule::dialect | Rule::enumeration | Rule::record | Rule::type_def | Rule::op_def
            )
        };
        let items: Vec<&Pair> = items.iter().filter(is_declaration).collect();
        for items in items.chunk_by(|_, next| next.as_rule() != Rule::dialect) {
            let declared = Declarations::dialect(items[0], &items[1..], all)?;
            let registered = context.register(declared.dialect.tables());
            registered.map_err(|error| Error::at(items[0].head(), error.message()))?;
            all.push(declared);
        }
        Ok(())
    }

    fn dialect(head: &Pair<'_>, items: &[&Pair<'_>], earlier: &[Declarations]) -> Result<Declarations> {
        if head.as_rule() != Rule::dialect {
            fail!(head.head(), "declarations come after a 'dialect NAME'");
        }
        let mut declared = Declarations::new(Dialect::new(head.name().to_owned(), Vec::new()));
        declared.dialect.doc = head.docs().into();
        let (mut families, mut ops) = (Vec::new(), Vec::new());
        check_names([head], "dialect")?;
        for (rule, what) in [(Rule::enumeration, "enum"), (Rule::record, "record")] {
            check_names(items.iter().copied().filter(|item| item.as_rule() == rule), what)?;
        }
        for what in ["type", "attr"] {
            let is_wanted =
                |item: &&Pair| item.part(Rule::type_kind).is_some_and(|kind| kind.as_str() == what);
            check_names(items.iter().copied().filter(is_wanted), what)?;
        }
        for &item in items {
            match item.as_rule() {
                Rule::enumeration => declared.enumeration(item)?,
                Rule::record => {
                    let fields = declared.fields(&item.the(Rule::fields), u64::BITS, earlier)?;
                    declared.records.push(Record { name: RustName::of(item), fields });
                }
                Rule::type_def => declared.type_or_attr(item, earlier)?,
                _ if item.the(Rule::op_kind).as_str() == "op" => ops.push((item, families.len())),
                _ if families.len() < MAX_FAMILIES => families.push(item.clone()),
                _ => fail!(item.head(), "a dialect has at most {MAX_FAMILIES} families"),
            }
        }
        // Ops come last, so that they may name a type that is declared below them.
        for (item, known) in ops {
            declared.op(item, &families[..known], earlier)?;
        }
        Ok(declared)
    }

    fn enumeration(&mut self, item: &Pair<'_>) -> Result<()> {
        let (cases, is_flags) = (item.names(), item.the(Rule::enum_kind).as_str() == "flags");
        if is_flags && cases.len() >= u64::BITS as usize {
            fail!(item.head(), "there can be at most 63 flags");
        }
        check_distinct(&cases, "case")?;
        self.dialect.enums.to_mut().push(EnumDef {
            name: item.name().to_owned().into(),
            owner: self.dialect.name.clone(),
            mnemonic: if item.has(Rule::string) { item.string() } else { "" }.to_owned().into(),
            cases: cases.iter().map(|case| case.as_str().to_owned().into()).collect(),
            is_flags,
            all: item.parts(Rule::name).nth(1).map_or("", |all| all.as_str()).to_owned().into(),
        });
        self.enums.push(RustName::of(item));
        Ok(())
    }

    /// The declaration of `!dialect.name`.
    fn type_named<'d>(&'d self, path: &str, earlier: &'d [Declarations]) -> Option<&'d TypeDef> {
        self.types(earlier).find(|(name, _)| name == path).map(|(_, ty)| ty)
    }

    fn types<'d>(&'d self, earlier: &'d [Declarations]) -> impl Iterator<Item = (String, &'d TypeDef)> {
        let dialects = earlier.iter().chain([self]).map(|declared| &declared.dialect);
        dialects.flat_map(|it| it.types.iter().map(move |ty| (format!("{}.{}", it.name, ty.name), ty)))
    }

    fn type_or_attr(&mut self, item: &Pair<'_>, earlier: &[Declarations]) -> Result<()> {
        let is_type = item.the(Rule::type_kind).as_str() == "type";
        let Fields { fields, attrs, .. } = match item.part(Rule::fields) {
            Some(fields) => self.fields(&fields, Type::PAYLOAD_BITS, earlier)?,
            None => Fields::default(),
        };
        if !fields.is_empty() && (!is_type || !attrs.is_empty()) {
            fail!(item.head(), "the parameters must all be attributes or, for a type, all be bit fields");
        }
        let meaning = match item
            .part(Rule::type_means)
            .map(|it| it.the(Rule::name))
            .map(|word| (Type::from_keyword(word.as_str()), word))
        {
            None => Type::NONE,
            Some((Some(ty), _)) if is_type && Scalar::is_inline(ty) => ty,
            Some((_, word)) => {
                fail!(word.as_span(), "a type can mean an integer or a float of up to 64 bits")
            }
        };
        if let Some(clause) = item.part(Rule::verify).filter(|_| !is_type) {
            fail!(clause.as_span(), "'verify' is for ops and types");
        }
        let checks = item.parts(Rule::verify).map(|clause| self.type_check(&fields, &attrs, &clause));
        let checks = checks.collect::<Result<_>>()?;
        let table = if is_type { &mut self.dialect.types } else { &mut self.dialect.attrs };
        table.to_mut().push(TypeDef {
            name: dotted_name(item).into(),
            doc: item.docs().into(),
            fields: fields.into(),
            parameters: attrs.into(),
            meaning,
            checks,
        });
        Ok(())
    }
}

/// Fails unless the items of a list have different names, and are few enough.
fn check_names<'a, 'i: 'a>(items: impl IntoIterator<Item = &'a Pair<'i>>, what: &str) -> Result<()> {
    let names: Vec<Pair> = items.into_iter().map(|item| item.the(Rule::name)).collect();
    if let Some(excess) = names.get(MAX_ENTRIES) {
        fail!(excess.as_span(), "this {what} is one too many: the limit is {MAX_ENTRIES}");
    }
    check_distinct(&names, what)
}

fn check_distinct(names: &[Pair<'_>], what: &str) -> Result<()> {
    let mut seen = HashSet::new();
    for name in names {
        if name.as_str().contains('$') {
            fail!(name.as_span(), "a '$' belongs in the rules of a 'for'");
        }
        if !seen.insert(name.as_str()) {
            fail!(name.as_span(), "the {what} '{}' is declared twice", name.as_str());
        }
    }
    Ok(())
}

/// The name of an op or a type, which may have a dot in it.
fn dotted_name(item: &Pair<'_>) -> String {
    item.name().to_owned() + item.part(Rule::name_tail).map_or("", |tail| tail.as_str())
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
