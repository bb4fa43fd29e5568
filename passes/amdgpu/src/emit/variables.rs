//! The variables that live in the code object.

use rustc_hash::FxHashMap;
use waveloom_core::memory::check_memory_for_variable;
use waveloom_core::{Body, Context, Loc, Name, Result, Unit, bail, builtin};
use waveloom_dialects::cfg::{self, Pointer, Space};

use super::can_export;

/// Segments are aligned to pages, so nothing in them can ask for more.
pub const PAGE: usize = 4096;
/// The most bytes of variables, with contents and without.
const STORED_LIMIT: usize = 1 << 28;
const ZEROED_LIMIT: usize = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    ReadOnly,
    Writable,
    /// All zero, so it takes no room in the file.
    Zeroed,
}

pub struct Variable<'a> {
    /// The name by which the host finds it, if that can be a symbol.
    pub symbol: Option<&'a str>,
    pub section: Section,
    /// From the first variable of its section.
    pub offset: usize,
    pub size: usize,
    pub align: usize,
    /// The first bytes. The rest are 0.
    pub data: &'a [u8],
    /// In the order of their offsets. The loader writes them.
    pub pointers: Vec<Pointer>,
}

#[derive(Default)]
pub struct Variables<'a> {
    pub all: Vec<Variable<'a>>,
    by_name: FxHashMap<Name, usize>,
    /// The bytes in each section.
    sizes: [usize; 3],
}

impl<'a> Variables<'a> {
    pub fn of(context: &'a Context, module: &Unit) -> Result<Variables<'a>> {
        let mut variables = Variables::default();
        let (body, mut targets) = (&module.body, Vec::new());
        for op in body.ops_in(Body::ROOT) {
            if body.opcode(op) != cfg::GLOBAL {
                continue;
            }
            let global = cfg::GlobalOp(op).props(body);
            if !matches!(global.space, Space::Global | Space::Constant | Space::Flat) {
                continue;
            }
            let (attrs, loc) = (body.attrs(op), body.loc(op));
            let name = attrs.string(context, builtin::SYMBOL_NAME).unwrap_or("");
            let data = attrs.bytes(context, "data").unwrap_or(&[]);
            let (size, align) = (global.size as usize, global.align as usize);
            if data.len() > size {
                bail!(loc, "the variable has {} bytes of data but a size of {size}", data.len());
            }
            if align > PAGE {
                bail!(loc, "a variable can be aligned to at most {PAGE} bytes");
            }
            let mut pointers = Pointer::all_in(context, body, op)?;
            pointers.sort_by_key(|pointer| pointer.offset);
            if pointers.windows(2).any(|pair| pair[0].offset + Pointer::SIZE > pair[1].offset) {
                bail!(loc, "two of the variable's pointers overlap");
            }
            targets.extend(pointers.iter().map(|pointer| (pointer.to, loc)));
            let (section, limit) = match global.constant {
                _ if !pointers.is_empty() => (Section::Writable, STORED_LIMIT),
                true => (Section::ReadOnly, STORED_LIMIT),
                false if data.iter().all(|&byte| byte == 0) => (Section::Zeroed, ZEROED_LIMIT),
                false => (Section::Writable, STORED_LIMIT),
            };
            let end = &mut variables.sizes[section as usize];
            let offset = end.next_multiple_of(align);
            *end = offset + size;
            if *end > limit {
                bail!(loc, "the variables of this kind take more than {limit} bytes");
            }
            let stored = variables.size_of(Section::ReadOnly) + variables.size_of(Section::Writable);
            check_memory_for_variable(stored as u64, loc)?;
            let data = if section == Section::Zeroed { &[] } else { data };
            variables.by_name.insert(context.name(name), variables.all.len());
            variables.all.push(Variable {
                symbol: can_export(name).then_some(name),
                section,
                offset,
                size,
                align,
                data,
                pointers,
            });
        }
        for (name, loc) in targets {
            variables.index_of(context, name, loc)?;
        }
        Ok(variables)
    }

    /// The variable's place in [`Self::all`].
    pub fn index_of(&self, context: &Context, name: Name, loc: Loc) -> Result<usize> {
        let Some(&index) = self.by_name.get(&name) else {
            bail!(loc, "'@{}' is not a variable in global or constant memory", context.text(name));
        };
        Ok(index)
    }

    /// The same for the variable that one of these points to.
    pub fn target_of(&self, pointer: Pointer) -> usize {
        self.by_name[&pointer.to]
    }

    pub fn in_section(&self, section: Section) -> impl Iterator<Item = &Variable<'a>> {
        self.all.iter().filter(move |variable| variable.section == section)
    }

    pub fn size_of(&self, section: Section) -> usize {
        self.sizes[section as usize]
    }

    pub fn alignment_of(&self, section: Section) -> usize {
        self.in_section(section).map(|variable| variable.align).max().unwrap_or(1)
    }
}
