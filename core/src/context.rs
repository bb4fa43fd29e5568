//! What all the IR of one compilation shares: dialects, interned names, types and attributes, and sources.

use std::any::{Any, TypeId};
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::diagnostic::{BranchCounts, Describer, Source};
use crate::dialect::{Dialect, DialectTag, OpDef, Opcode, Traits, TypeDef};
use crate::interner::Interner;
use crate::meaning::Scalar;
use crate::rewrite::Tracer;
use crate::{Attr, AttrData, Loc, Name, Result, Type, TypeData, bail, builtin};

const DIALECT_SLOTS: usize = 2048;
/// Room for those of the standard dialects, so that the table need not grow at every start.
const USUAL_INTERFACES: usize = 400;

type Interfaces = FxHashMap<(Opcode, TypeId), Arc<dyn Any + Send + Sync>>;

/// Dialects are registered first, through `&mut`. Everything else takes `&self` and may be called from any thread.
///
/// Handles depend on the order in which threads intern, so output must never be sorted by one.
pub struct Context {
    dialects: Vec<Dialect>,
    /// By the low bits of a tag, the index in `dialects` of the first one registered with them.
    dialect_slots: [u8; DIALECT_SLOTS],
    interfaces: Arc<Interfaces>,
    unregistered: Interner<String>,
    unregistered_def: OpDef,
    names: Interner<Box<str>>,
    types: Interner<TypeData>,
    attrs: Interner<AttrData>,
    sources: boxcar::Vec<Source>,
    next_position: Mutex<u32>,
    /// The place and the counts of each location that has some.
    pub(crate) counted: boxcar::Vec<(Loc, BranchCounts)>,
    /// The callee's location and the call's, for each that is of an inlined op.
    pub(crate) inlined: boxcar::Vec<(Loc, Loc)>,
    pub(crate) keeps_call_sites: AtomicBool,
    /// With the positions that each answers for.
    pub(crate) describers: boxcar::Vec<(Range<u32>, Box<dyn Describer>)>,
    pub(crate) tracer: Option<Tracer>,
}

impl Default for Context {
    fn default() -> Context {
        Context::new()
    }
}

impl Context {
    /// A context that knows the `builtin` dialect alone.
    pub fn new() -> Context {
        let mut builtin = builtin::dialect();
        builtin.gather_traits();
        let mut interfaces = Interfaces::with_capacity_and_hasher(USUAL_INTERFACES, FxBuildHasher);
        interfaces.extend(std::mem::take(&mut builtin.interfaces));
        Context::knowing(vec![builtin], [0; DIALECT_SLOTS], Arc::new(interfaces))
    }

    /// A new context with the dialects and interfaces of this one, and none of its names, types or sources.
    pub fn fresh(&self) -> Context {
        Context::knowing(self.dialects.clone(), self.dialect_slots, self.interfaces.clone())
    }

    fn knowing(
        dialects: Vec<Dialect>,
        dialect_slots: [u8; DIALECT_SLOTS],
        interfaces: Arc<Interfaces>,
    ) -> Context {
        Context {
            dialects,
            dialect_slots,
            interfaces,
            unregistered: Interner::default(),
            unregistered_def: OpDef { traits: Traits::UNREGISTERED, ..OpDef::named("") },
            names: Interner::default(),
            types: Interner::default(),
            attrs: Interner::default(),
            sources: boxcar::Vec::new(),
            next_position: Mutex::new(1),
            counted: boxcar::Vec::new(),
            inlined: boxcar::Vec::new(),
            keeps_call_sites: AtomicBool::new(false),
            describers: boxcar::Vec::new(),
            tracer: None,
        }
    }

    pub fn register(&mut self, mut dialect: Dialect) -> Result<()> {
        if let Some(other) = self.dialects.iter().find(|d| d.tag == dialect.tag || d.name == dialect.name) {
            if other.name == dialect.name {
                bail!(Loc::UNKNOWN, "the dialect '{}' is already registered", dialect.name);
            }
            bail!(
                Loc::UNKNOWN,
                "the dialects '{}' and '{}' share a tag: rename one",
                other.name,
                dialect.name
            );
        }
        let Ok(index) = u8::try_from(self.dialects.len()) else {
            bail!(Loc::UNKNOWN, "a context holds at most 256 dialects");
        };
        let slot = &mut self.dialect_slots[usize::from(dialect.tag.0) % DIALECT_SLOTS];
        *slot = if *slot == 0 { index } else { *slot };
        Arc::make_mut(&mut self.interfaces).extend(std::mem::take(&mut dialect.interfaces));
        dialect.gather_traits();
        self.dialects.push(dialect);
        Ok(())
    }

    pub fn dialects(&self) -> &[Dialect] {
        &self.dialects
    }

    #[inline]
    pub fn dialect(&self, tag: DialectTag) -> &Dialect {
        self.dialect_in_slot(tag).unwrap_or_else(|| self.displaced_dialect(tag))
    }

    #[inline]
    fn dialect_in_slot(&self, tag: DialectTag) -> Option<&Dialect> {
        let index = self.dialect_slots[usize::from(tag.0) % DIALECT_SLOTS];
        self.dialects.get(usize::from(index)).filter(|dialect| dialect.tag == tag)
    }

    /// The dialect whose slot another took first.
    #[cold]
    fn displaced_dialect(&self, tag: DialectTag) -> &Dialect {
        self.dialects.iter().find(|dialect| dialect.tag == tag).unwrap_or(&self.dialects[0])
    }

    pub fn dialect_named(&self, name: &str) -> Option<&Dialect> {
        self.dialects.iter().find(|dialect| dialect.name == name)
    }

    #[inline]
    pub fn op_def(&self, opcode: Opcode) -> &OpDef {
        // This is inlined in hundreds of places, so all that is rare shares one call.
        let usual =
            self.dialect_in_slot(opcode.dialect()).and_then(|dialect| dialect.ops.get(opcode.index()));
        usual.unwrap_or_else(|| self.rare_op_def(opcode))
    }

    #[cold]
    fn rare_op_def(&self, opcode: Opcode) -> &OpDef {
        match opcode.dialect() {
            DialectTag::UNREGISTERED => &self.unregistered_def,
            tag => &self.dialect(tag).ops[opcode.index()],
        }
    }

    #[inline]
    pub fn traits(&self, opcode: Opcode) -> Traits {
        let usual =
            self.dialect_in_slot(opcode.dialect()).and_then(|dialect| dialect.traits.get(opcode.index()));
        usual.copied().unwrap_or_else(|| self.rare_op_def(opcode).traits)
    }

    /// The name with its dialect, such as `arith.addi`.
    pub fn op_name(&self, opcode: Opcode) -> String {
        match opcode.dialect() {
            DialectTag::UNREGISTERED => self.unregistered.get(opcode.index()).clone(),
            tag => format!("{}.{}", self.dialect(tag).name, self.op_def(opcode).name),
        }
    }

    /// The op that folding and rules make constants with: the first registered one with the trait `constant`.
    pub fn constant_opcode(&self) -> Option<Opcode> {
        self.dialects.iter().flat_map(Dialect::opcodes).find(|&op| self.traits(op).contains(Traits::CONSTANT))
    }

    /// The registered op with this full name.
    pub fn opcode_named(&self, name: &str) -> Option<Opcode> {
        let (dialect, name) = name.split_once('.')?;
        self.dialect_named(dialect)?.opcode_named(name).filter(|&opcode| opcode != builtin::UNIT)
    }

    /// An opcode for an op that no dialect declares, or `None` once there are 65,536 such names.
    pub fn unregistered_opcode(&self, name: &str) -> Option<Opcode> {
        let index = u16::try_from(self.unregistered.intern(name.to_owned())).ok()?;
        Some(Opcode::new(DialectTag::UNREGISTERED, index))
    }

    /// What a dialect attached with [`Dialect::with_interface`], to this op or else to all of its ops.
    pub fn interface<T: Any>(&self, opcode: Opcode) -> Option<&T> {
        let find = |opcode| self.interfaces.get(&(opcode, TypeId::of::<T>()));
        find(opcode).or_else(|| find(Opcode::every(opcode.dialect())))?.downcast_ref()
    }

    /// Attaches an interface to an op of a dialect that is already registered.
    pub fn attach_interface<T: Any + Send + Sync>(&mut self, opcode: Opcode, interface: T) {
        Arc::make_mut(&mut self.interfaces).insert((opcode, TypeId::of::<T>()), Arc::new(interface));
    }

    pub fn name(&self, text: &str) -> Name {
        Name::from_u32(self.names.intern_as::<str>(text) as u32)
    }

    #[inline]
    pub fn text(&self, name: Name) -> &str {
        self.names.get(name.as_u32() as usize)
    }

    /// Interns a type that does not fit in the bits of a [`Type`].
    pub fn intern_type(&self, data: TypeData) -> Type {
        Type::interned(self.types.intern(data) as u32)
    }

    /// The structure of an interned type; `None` for a type that is all in its bits.
    #[inline]
    pub fn type_data(&self, ty: Type) -> Option<&TypeData> {
        Some(self.types.get(ty.interned_index()? as usize))
    }

    /// The declaration of a dialect's type, with that dialect.
    pub fn type_def(&self, ty: Type) -> Option<(&Dialect, &TypeDef)> {
        let (tag, kind) = match self.type_data(ty) {
            Some(&TypeData::Dialect { dialect, kind, .. }) => (dialect, kind),
            _ => ty.dialect_kind()?,
        };
        let dialect = self.dialect(tag);
        Some((dialect, &dialect.types[usize::from(kind)]))
    }

    /// A parameter of a dialect's type, if it has that one and it is a number.
    pub fn type_parameter(&self, ty: Type, index: usize) -> Option<i128> {
        let Some(TypeData::Dialect { parameters, .. }) = self.type_data(ty) else {
            return self.type_def(ty)?.1.fields.get(index)?.number(ty.payload().into());
        };
        match *self.attr_data(*parameters.get(index)?) {
            AttrData::Number { ty, bits } if !ty.is_float() => Some(Scalar { ty, bits }.signed()),
            _ => None,
        }
    }

    /// The registered type with this full name, such as `dag.chain`, with all its fields 0.
    pub fn type_named(&self, name: &str) -> Option<Type> {
        let (dialect, name) = name.split_once('.')?;
        let dialect = self.dialect_named(dialect)?;
        let kind = dialect.types.iter().position(|ty| ty.name == name && ty.parameters.is_empty())?;
        Some(Type::dialect(dialect.tag, kind as u8, 0))
    }

    pub fn function_type(&self, inputs: &[Type], results: &[Type]) -> Type {
        self.intern_type(TypeData::Function { inputs: inputs.into(), results: results.into() })
    }

    pub fn attr(&self, data: AttrData) -> Attr {
        Attr::from_u32(self.attrs.intern(data) as u32)
    }

    pub fn attr_data(&self, attr: Attr) -> &AttrData {
        self.attrs.get(attr.as_u32() as usize)
    }

    /// Every attribute and every type that has been interned.
    pub(crate) fn interned(&self) -> (impl Iterator<Item = &AttrData>, impl Iterator<Item = &TypeData>) {
        (self.attrs.iter(), self.types.iter())
    }

    /// Whether bits that should be an attribute's are.
    pub fn is_attr(&self, bits: u64) -> bool {
        bits < self.attrs.count() as u64
    }

    /// Keeps a text for locations to point into, without any byte order mark.
    pub fn add_source(&self, name: impl Into<String>, mut text: String) -> Result<&Source> {
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        let name = name.into();
        let mut next = self.next_position.lock().unwrap_or_else(PoisonError::into_inner);
        let start = *next;
        if text.len() >= (Loc::ATTR_BIT - start - 1) as usize {
            bail!(Loc::UNKNOWN, "{name} is too large: the sources of one compilation are limited to 2 GiB");
        }
        *next += text.len() as u32 + 1;
        Ok(&self.sources[self.sources.push(Source::new(name, text, start))])
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().map(|(_, source)| source)
    }

    /// The source that holds a position, and the byte offset within it.
    pub fn source_at(&self, position: u32) -> Option<(&Source, usize)> {
        let source = self.sources().filter(|source| source.start <= position).last()?;
        Some((source, (position - source.start) as usize))
    }
}
