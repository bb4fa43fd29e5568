//! A function's names for its values and blocks, which may be used before they are defined.

use std::ops::Range;

use rustc_hash::FxHashMap;
use waveloom_core::analysis::Dominance;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::{Block, Body, Diagnostic, Loc, Result, Type, Value, bail};
use waveloom_dialects::alu;

use crate::Reader;
use crate::lexer::Identifier;
use crate::types::Ty;

pub struct Locals<'a> {
    entries: Vec<Local<'a>>,
    /// The entry of each number, plus 1. Numbers may have gaps, so those above `dense_limit` go in `named`.
    numbered: Vec<u32>,
    dense_limit: usize,
    named: FxHashMap<Identifier<'a>, u32>,
    /// What a definition without a name is called.
    next_number: u32,
    /// The parts of each value. Until it is defined they are empty, or placeholders if an op needs them.
    parts: Vec<PackedOption<Value>>,
    /// The uses whose definition may not dominate them.
    distant_uses: Vec<DistantUse>,
}

/// The index of a [`Local`].
#[derive(Clone, Copy)]
pub struct LocalId(u32);

struct Local<'a> {
    name: Identifier<'a>,
    /// Its definition, or its first use until there is one.
    loc: Loc,
    meaning: Meaning,
    /// For a value, the block that defines it. For a label, the last of the blocks that its instructions became.
    defined_in: PackedOption<Block>,
}

#[derive(Clone, Copy)]
enum Meaning {
    Value { ty: Ty, first_part: u32 },
    Label(Block),
}

struct DistantUse {
    local: LocalId,
    loc: Loc,
    block: Block,
    /// The use comes before the definition in the text, and is not a phi's.
    is_early: bool,
}

impl<'a> Locals<'a> {
    pub fn new(dense_limit: usize) -> Locals<'a> {
        Locals {
            entries: Vec::new(),
            numbered: Vec::new(),
            dense_limit,
            named: FxHashMap::default(),
            next_number: 0,
            parts: Vec::new(),
            distant_uses: Vec::new(),
        }
    }

    /// Forgets a function, in time that does not depend on the size of earlier ones.
    pub fn clear(&mut self) {
        for local in self.entries.drain(..) {
            if let Identifier::Number(number) = local.name
                && let Some(slot) = self.numbered.get_mut(number as usize)
            {
                *slot = 0;
            }
        }
        self.named.clear();
        self.named.shrink_to(1024);
        self.next_number = 0;
        self.parts.clear();
        self.distant_uses.clear();
    }

    /// The entry of a name, which `meaning` describes if it is new.
    #[inline]
    fn entry(
        &mut self,
        name: Identifier<'a>,
        loc: Loc,
        meaning: impl FnOnce(&mut Vec<PackedOption<Value>>) -> Meaning,
    ) -> LocalId {
        let slot = match name {
            Identifier::Number(number) if (number as usize) < self.dense_limit => {
                let number = number as usize;
                if number >= self.numbered.len() {
                    self.numbered.resize((number + 1).next_power_of_two(), 0);
                }
                &mut self.numbered[number]
            }
            _ => self.named.entry(name).or_insert(0),
        };
        if *slot == 0 {
            self.entries.push(Local {
                name,
                loc,
                meaning: meaning(&mut self.parts),
                defined_in: None.into(),
            });
            *slot = self.entries.len() as u32;
        }
        LocalId(*slot - 1)
    }

    #[inline]
    fn get(&self, local: LocalId) -> &Local<'a> {
        &self.entries[local.0 as usize]
    }

    /// The name that a definition gets.
    #[inline]
    fn name_definition(&mut self, name: Option<Identifier<'a>>) -> Identifier<'a> {
        let name = name.unwrap_or(Identifier::Number(self.next_number));
        if let Identifier::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        name
    }

    #[inline]
    fn mark_defined(&mut self, local: LocalId, loc: Loc, block: Block) -> Result<()> {
        let local = &mut self.entries[local.0 as usize];
        if local.defined_in.is_some() {
            let error = Diagnostic::error(loc, format!("redefinition of '{}'", local.name));
            return Err(error.with_note(local.loc, "it is first defined here"));
        }
        (local.loc, local.defined_in) = (loc, block.into());
        Ok(())
    }

    pub fn name(&self, local: LocalId) -> Identifier<'a> {
        self.get(local).name
    }

    /// The block that holds a label's terminator.
    pub fn last_block(&self, label: LocalId) -> Block {
        self.get(label).defined_in.expect("every name is defined")
    }

    pub fn set_last_block(&mut self, label: LocalId, block: Block) {
        self.entries[label.0 as usize].defined_in = block.into();
    }

    /// Keeps a constant's parts with those of the values, and returns where they start.
    pub fn keep_parts(&mut self, parts: &[Value]) -> usize {
        self.parts.extend(parts.iter().map(|&part| PackedOption::from(part)));
        self.parts.len() - parts.len()
    }

    #[inline]
    pub fn part(&self, index: usize) -> Value {
        self.parts[index].expect("the value is defined or has a placeholder")
    }

    /// Notes that a phi reads a value at the end of a block.
    pub fn use_at_end(&mut self, local: LocalId, loc: Loc, block: Block) {
        if self.get(local).defined_in != block.into() {
            self.distant_uses.push(DistantUse { local, loc, block, is_early: false });
        }
    }

    pub fn check_defined(&self) -> Result<()> {
        match self.entries.iter().find(|local| local.defined_in.is_none()) {
            None => Ok(()),
            Some(Local { name, loc, meaning: Meaning::Label(_), .. }) => {
                bail!(*loc, "use of undefined label '{name}'")
            }
            Some(Local { name, loc, .. }) => bail!(*loc, "use of undefined value '{name}'"),
        }
    }

    pub fn check_dominance(&self, dominance: &Dominance) -> Result<()> {
        for &DistantUse { local, loc, block, is_early } in &self.distant_uses {
            let local = self.get(local);
            let home = local.defined_in.expect("every name is defined");
            if dominance.is_reachable(block)
                && (is_early && home == block || !dominance.dominates(home, block))
            {
                let message = format!("the definition of '{}' does not dominate this use", local.name);
                return Err(Diagnostic::error(loc, message).with_note(local.loc, "it is defined here"));
            }
        }
        Ok(())
    }
}

impl<'a> Reader<'a> {
    /// The entry of a value of this type, and where its parts are.
    #[inline]
    pub(crate) fn mention_value(
        &mut self,
        name: Identifier<'a>,
        loc: Loc,
        ty: Ty,
    ) -> Result<(LocalId, Range<usize>)> {
        let count = if let Ty::Single(_) = ty { 1 } else { self.types.layout(ty).parts as usize };
        let local = self.locals.entry(name, loc, |parts| {
            let first_part = parts.len();
            parts.resize(first_part + count, None.into());
            Meaning::Value { ty, first_part: first_part as u32 }
        });
        match self.locals.get(local).meaning {
            Meaning::Value { ty: known, first_part } if known == ty => {
                Ok((local, first_part as usize..first_part as usize + count))
            }
            _ => Err(self.mismatch(local, loc, &self.types.spell(ty))),
        }
    }

    #[cold]
    fn mismatch(&self, local: LocalId, loc: Loc, here: &str) -> Diagnostic {
        let local = self.locals.get(local);
        let elsewhere = match local.meaning {
            Meaning::Value { ty, .. } => self.types.spell(ty),
            Meaning::Label(_) => "label".to_owned(),
        };
        let verb = if local.defined_in.is_some() { "defined" } else { "used" };
        Diagnostic::error(
            loc,
            format!("'{}' has type '{here}' here, but is {verb} with type '{elsewhere}'", local.name),
        )
        .with_note(local.loc, format!("it is {verb} here"))
    }

    /// Reads `%name` as an operand in the current block, and returns where its parts are.
    #[inline]
    pub(crate) fn use_local(&mut self, ty: Ty) -> Result<Range<usize>> {
        let loc = self.lexer.loc();
        let name = self.lexer.local()?;
        if self.out.in_constant {
            bail!(loc, "a constant cannot use the value '{name}'");
        }
        let (local, parts) = self.mention_value(name, loc, ty)?;
        let (home, block) = (self.locals.get(local).defined_in, self.out.block);
        if home != block.into() && home != self.out.entry.into() {
            self.locals.distant_uses.push(DistantUse { local, loc, block, is_early: home.is_none() });
            if home.is_none() {
                self.add_placeholders(ty, parts.clone());
            }
        }
        Ok(parts)
    }

    #[cold]
    fn add_placeholders(&mut self, ty: Ty, parts: Range<usize>) {
        for (part, (ty, _)) in self.locals.parts[parts].iter_mut().zip(self.types.leaves(ty)) {
            if part.is_none() {
                *part = self.out.body.placeholder(ty).into();
            }
        }
    }

    #[inline]
    pub(crate) fn define_value(
        &mut self,
        name: Option<Identifier<'a>>,
        loc: Loc,
        ty: Ty,
        values: &[Value],
    ) -> Result<()> {
        let name = self.locals.name_definition(name);
        let (local, parts) = self.mention_value(name, loc, ty)?;
        self.locals.mark_defined(local, loc, self.out.block)?;
        // A name must not stand for a placeholder, which would go stale. Freezing is always allowed, and gives a value.
        let settled = |reader: &mut Self, value| match reader.out.body.defining_block(value) {
            Some(_) => value,
            None => alu::freeze(&mut reader.out, value),
        };
        if let [value] = *values {
            let value = settled(self, value);
            self.bind_part(parts.start, value);
        } else {
            let values: crate::operand::Parts = values.iter().map(|&value| settled(self, value)).collect();
            parts.zip(values).for_each(|(part, value)| self.bind_part(part, value));
        }
        Ok(())
    }

    #[inline]
    fn bind_part(&mut self, part: usize, value: Value) {
        if let Some(placeholder) = std::mem::replace(&mut self.locals.parts[part], value.into()).expand() {
            self.out.body.replace_all_uses(placeholder, value);
        }
    }

    /// The entry of a label, and the first of its blocks: `block`, or else a new one.
    pub(crate) fn mention_label(
        &mut self,
        name: Identifier<'a>,
        loc: Loc,
        block: Option<Block>,
    ) -> Result<(LocalId, Block)> {
        let body = &mut self.out.body;
        let local = self
            .locals
            .entry(name, loc, |_| Meaning::Label(block.unwrap_or_else(|| body.add_block(Body::ROOT))));
        match self.locals.get(local).meaning {
            Meaning::Label(block) => Ok((local, block)),
            Meaning::Value { .. } => Err(self.mismatch(local, loc, "label")),
        }
    }

    /// Reads a block's label, if it has one.
    pub(crate) fn define_label(&mut self, block: Option<Block>) -> Result<(LocalId, Block)> {
        let loc = self.lexer.loc();
        let name = self.lexer.label()?;
        let name = self.locals.name_definition(name);
        let (local, block) = self.mention_label(name, loc, block)?;
        self.locals.mark_defined(local, loc, block)?;
        Ok((local, block))
    }

    /// The value of an operand that has one part.
    #[inline]
    pub(crate) fn use_single(&mut self, ty: Type) -> Result<Value> {
        let parts = self.use_local(Ty::Single(ty))?;
        Ok(self.locals.part(parts.start))
    }
}
