//! A function's names for its values and blocks, which may be used before they are defined.

use std::ops::Range;

use rustc_hash::FxHashMap;
use waveloom_core::analysis::Dominance;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::{Block, Body, Diagnostic, Loc, Result, Type, Value, bail};
use waveloom_dialects::alu;

use crate::Reader;
use crate::emitter::Emitter;
use crate::lexer::Identifier;
use crate::types::Ty;

/// The table of names keeps room for so many from one function to the next.
const KEPT_NAMES: usize = 1024;

pub struct Locals<'a> {
    entries: Vec<Local>,
    /// How many entries the functions before had. Those of all are counted from 1, so a slot with no more is free.
    earlier: u32,
    /// The slot of each number. Numbers may have gaps, so those above `dense_limit` go in `named`.
    numbered: Vec<u32>,
    dense_limit: usize,
    named: FxHashMap<Identifier<'a>, u32>,
    /// What a definition without a name is called.
    next_number: u32,
    /// The parts of each value. Until it is defined they are empty, or placeholders if an op needs them.
    parts: Vec<PackedOption<Value>>,
    /// How many placeholders are among those.
    placeholders: usize,
    /// The uses whose definition may not dominate them.
    distant_uses: Vec<DistantUse>,
}

/// The index of a [`Local`].
#[derive(Clone, Copy)]
pub struct LocalId(u32);

struct Local {
    /// Its definition, or its first use until there is one.
    loc: Loc,
    meaning: Meaning,
    /// For a value, where its parts start.
    first_part: u32,
    /// For a value, the block that defines it. For a label, the last of the blocks that its instructions became.
    defined_in: PackedOption<Block>,
    /// A block in which a further use needs no check: that of its definition, or of its last use.
    checked_in: PackedOption<Block>,
}

const _: () = assert!(size_of::<Local>() <= 32);

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Value(Ty),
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
            earlier: 0,
            numbered: Vec::new(),
            dense_limit,
            named: FxHashMap::default(),
            next_number: 0,
            parts: Vec::new(),
            placeholders: 0,
            distant_uses: Vec::new(),
        }
    }

    pub fn reserve(&mut self, names: usize) {
        self.entries.reserve(names);
        self.parts.reserve(names);
        self.named.reserve((names / 8).min(KEPT_NAMES));
    }

    /// Forgets a function, in time that does not depend on the size of earlier ones.
    pub fn clear(&mut self) {
        self.earlier += self.entries.len() as u32;
        self.entries.clear();
        self.named.clear();
        self.named.shrink_to(KEPT_NAMES);
        self.next_number = 0;
        self.parts.clear();
        self.distant_uses.clear();
    }

    /// The entry of a name, which `meaning` describes if it is new.
    #[inline(always)]
    fn entry(
        &mut self,
        name: Identifier<'a>,
        loc: Loc,
        meaning: impl FnOnce(&mut Vec<PackedOption<Value>>) -> Meaning,
    ) -> LocalId {
        let (earlier, next, first_part) = (self.earlier, self.entries.len() as u32, self.parts.len() as u32);
        let slot = match name {
            Identifier::Number(number) if let Some(slot) = self.numbered.get_mut(number as usize) => slot,
            _ => self.distant_slot(name),
        };
        if let Some(known) = slot.checked_sub(earlier + 1) {
            return LocalId(known);
        }
        *slot = earlier + 1 + next;
        let (meaning, none) = (meaning(&mut self.parts), None.into());
        self.entries.push(Local { loc, meaning, first_part, defined_in: none, checked_in: none });
        LocalId(next)
    }

    /// The value of a number, if it has this type and a use in the emitter's block needs no check.
    #[inline(always)]
    fn at_hand(&self, number: u64, ty: Type, out: &Emitter<'_>) -> Option<Value> {
        let slot = self.numbered.get(usize::try_from(number).ok()?)?;
        let local = self.entries.get(slot.checked_sub(self.earlier + 1)? as usize)?;
        let needs_no_check = (local.checked_in == out.block.into()) | (local.defined_in == out.entry.into());
        if local.meaning != Meaning::Value(Ty::Single(ty)) || !needs_no_check {
            return None;
        }
        self.parts.get(local.first_part as usize)?.expand()
    }

    /// Defines a number as a value, if nothing has mentioned it and no placeholder is about. Tells whether it did.
    #[inline(always)]
    fn define_new(&mut self, number: u32, loc: Loc, ty: Ty, value: Value, block: Block) -> bool {
        match self.numbered.get_mut(number as usize) {
            Some(slot) if *slot <= self.earlier && self.placeholders == 0 => {
                *slot = self.earlier + 1 + self.entries.len() as u32;
            }
            _ => return false,
        }
        let (meaning, first_part, block) = (Meaning::Value(ty), self.parts.len() as u32, block.into());
        self.entries.push(Local { loc, meaning, first_part, defined_in: block, checked_in: block });
        self.parts.push(value.into());
        true
    }

    /// For a name that `numbered` does not reach, or not yet.
    #[inline(never)]
    fn distant_slot(&mut self, name: Identifier<'a>) -> &mut u32 {
        match name {
            Identifier::Number(number) if (number as usize) < self.dense_limit => {
                let length = (number as usize + 1).next_power_of_two().max(256);
                self.numbered.resize(length.min(self.dense_limit), 0);
                &mut self.numbered[number as usize]
            }
            _ => self.named.entry(name).or_insert(0),
        }
    }

    #[inline]
    fn get(&self, local: LocalId) -> &Local {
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

    #[inline(always)]
    fn mark_defined(&mut self, local: LocalId, loc: Loc, block: Block) -> Result<()> {
        let entry = &mut self.entries[local.0 as usize];
        if entry.defined_in.is_some() {
            return Err(self.redefinition(local, loc));
        }
        (entry.loc, entry.defined_in, entry.checked_in) = (loc, block.into(), block.into());
        Ok(())
    }

    #[cold]
    fn redefinition(&self, local: LocalId, loc: Loc) -> Diagnostic {
        Diagnostic::error(loc, format!("redefinition of '{}'", self.name(local)))
            .with_note(self.get(local).loc, "it is first defined here")
    }

    /// For errors only, since it searches all the names.
    #[cold]
    pub fn name(&self, local: LocalId) -> Identifier<'a> {
        let numbered = (0..).map(Identifier::Number).zip(&self.numbered);
        let mut slots = numbered.chain(self.named.iter().map(|(&name, slot)| (name, slot)));
        slots.find(|&(_, &slot)| slot == self.earlier + 1 + local.0).expect("each entry has a name").0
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
        let Some(index) = self.entries.iter().position(|local| local.defined_in.is_none()) else {
            return Ok(());
        };
        let Local { loc, meaning, .. } = self.entries[index];
        let what = if let Meaning::Label(_) = meaning { "label" } else { "value" };
        bail!(loc, "use of undefined {what} '{}'", self.name(LocalId(index as u32)))
    }

    pub fn check_dominance(&self, dominance: &Dominance) -> Result<()> {
        for &DistantUse { local, loc, block, is_early } in &self.distant_uses {
            let home = self.get(local).defined_in.expect("every name is defined");
            if dominance.is_reachable(block)
                && (is_early && home == block || !dominance.dominates(home, block))
            {
                let message = format!("the definition of '{}' does not dominate this use", self.name(local));
                return Err(
                    Diagnostic::error(loc, message).with_note(self.get(local).loc, "it is defined here")
                );
            }
        }
        Ok(())
    }
}

#[cold]
fn not_constant(loc: Loc, name: Identifier<'_>) -> Diagnostic {
    Diagnostic::error(loc, format!("a constant cannot use the value '{name}'"))
}

impl<'a> Reader<'a> {
    /// The entry of a value of this type, and where its parts are.
    #[inline(always)]
    pub(crate) fn mention_value(
        &mut self,
        name: Identifier<'a>,
        loc: Loc,
        ty: Ty,
    ) -> Result<(LocalId, Range<usize>)> {
        let count = if let Ty::Single(_) = ty { 1 } else { self.types.layout(ty).parts as usize };
        let local = self.locals.entry(name, loc, |parts| {
            (0..count).for_each(|_| parts.push(None.into()));
            Meaning::Value(ty)
        });
        let Local { meaning, first_part, .. } = *self.locals.get(local);
        if meaning != Meaning::Value(ty) {
            return Err(self.mismatch(local, loc, Some(ty)));
        }
        Ok((local, first_part as usize..first_part as usize + count))
    }

    /// `None` stands for the type of a label.
    #[cold]
    fn mismatch(&self, local: LocalId, loc: Loc, here: Option<Ty>) -> Diagnostic {
        let (name, local) = (self.locals.name(local), self.locals.get(local));
        let elsewhere = if let Meaning::Value(ty) = local.meaning { Some(ty) } else { None };
        let [here, elsewhere] =
            [here, elsewhere].map(|ty| ty.map_or("label".to_owned(), |ty| self.types.spell(ty)));
        let verb = if local.defined_in.is_some() { "defined" } else { "used" };
        Diagnostic::error(
            loc,
            format!("'{name}' has type '{here}' here, but is {verb} with type '{elsewhere}'"),
        )
        .with_note(local.loc, format!("it is {verb} here"))
    }

    /// Reads `%name` as an operand in the current block, and returns where its parts are.
    #[inline(always)]
    pub(crate) fn use_local(&mut self, ty: Ty) -> Result<Range<usize>> {
        let loc = self.lexer.loc();
        let name = self.lexer.local()?;
        if self.out.in_constant {
            return Err(not_constant(loc, name));
        }
        let (local, parts) = self.mention_value(name, loc, ty)?;
        if self.locals.get(local).checked_in != self.out.block.into() {
            self.use_from_afar(local, loc, ty, parts.clone());
        }
        Ok(parts)
    }

    /// Notes the first use in the current block of a value that it has not defined.
    #[inline(never)]
    fn use_from_afar(&mut self, local: LocalId, loc: Loc, ty: Ty, parts: Range<usize>) {
        let (entry, block) = (&mut self.locals.entries[local.0 as usize], self.out.block);
        entry.checked_in = block.into();
        let home = entry.defined_in;
        if home != self.out.entry.into() {
            self.locals.distant_uses.push(DistantUse { local, loc, block, is_early: home.is_none() });
            if home.is_none() {
                self.add_placeholders(ty, parts);
            }
        }
    }

    #[cold]
    fn add_placeholders(&mut self, ty: Ty, parts: Range<usize>) {
        for (part, (ty, _)) in self.locals.parts[parts].iter_mut().zip(self.types.leaves(ty)) {
            if part.is_none() {
                *part = self.out.body.placeholder(ty).into();
                self.locals.placeholders += 1;
            }
        }
    }

    #[inline(always)]
    pub(crate) fn define_value(
        &mut self,
        name: Option<Identifier<'a>>,
        loc: Loc,
        ty: Ty,
        values: &[Value],
    ) -> Result<()> {
        let name = self.locals.name_definition(name);
        match (name, values) {
            (Identifier::Number(number), &[value])
                if self.locals.define_new(number, loc, ty, value, self.out.block) =>
            {
                Ok(())
            }
            _ => self.define_any_value(name, loc, ty, values),
        }
    }

    #[inline(never)]
    fn define_any_value(&mut self, name: Identifier<'a>, loc: Loc, ty: Ty, values: &[Value]) -> Result<()> {
        let (local, parts) = self.mention_value(name, loc, ty)?;
        self.locals.mark_defined(local, loc, self.out.block)?;
        match *values {
            [value] if self.locals.placeholders == 0 => self.locals.parts[parts.start] = value.into(),
            _ => self.bind_parts(parts, values),
        }
        Ok(())
    }

    #[inline(never)]
    fn bind_parts(&mut self, parts: Range<usize>, values: &[Value]) {
        // A name must not stand for a placeholder, which would go stale. Freezing is always allowed, and gives a value.
        let settled = |&value: &Value| match self.out.body.defining_block(value) {
            Some(_) => value,
            None => alu::freeze(&mut self.out, value),
        };
        let values: crate::operand::Parts = values.iter().map(settled).collect();
        for (part, &value) in self.locals.parts[parts].iter_mut().zip(&values) {
            if let Some(placeholder) = std::mem::replace(part, value.into()).expand() {
                self.out.body.replace_all_uses(placeholder, value);
                self.locals.placeholders -= 1;
            }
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
            Meaning::Value(_) => Err(self.mismatch(local, loc, None)),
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
    #[inline(never)]
    pub(crate) fn use_single(&mut self, ty: Type) -> Result<Value> {
        if let Some((number, length)) = self.lexer.peek_number(1)
            && let Some(value) = self.locals.at_hand(number, ty, &self.out)
            && !self.out.in_constant
        {
            self.lexer.advance(length);
            return Ok(value);
        }
        self.use_any_single(ty)
    }

    #[inline(never)]
    fn use_any_single(&mut self, ty: Type) -> Result<Value> {
        let parts = self.use_local(Ty::Single(ty))?;
        Ok(self.locals.part(parts.start))
    }
}
