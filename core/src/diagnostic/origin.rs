//! What a location stands for in the program that a person wrote: a line, a variable and the calls that led there.
//!
//! An op holds only its position in the IR's text. All the rest is looked up from there when somebody asks, so debug
//! information costs a compilation nothing and cannot change its code.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::Ordering;

use super::{Loc, LocKind, Position, Source};
use crate::{Attr, AttrData, Context, LocationData};

/// The most calls that an [`Origin`] lists. Metadata may be cyclic, and aliases may stand for huge trees.
pub const MOST_CALLS: usize = 64;
/// The most parts of a location that are looked at for one answer.
const MOST_STEPS: usize = 16 * MOST_CALLS;

/// A file that a [`Place`] is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct File<'a> {
    pub name: &'a str,
    /// What a relative name starts from; empty if that is not known.
    pub directory: &'a str,
    /// Of its contents, in hexadecimal.
    pub md5: Option<&'a str>,
}

/// A place in a program. Lines and columns count from 1, and a column of 0 is unknown.
/// That is so for a declaration, and where an op with no line of its own has borrowed a neighbour's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place<'a> {
    pub file: File<'a>,
    pub line: u32,
    pub column: u32,
    /// As debug information has it, or else its symbol.
    pub function: Option<&'a str>,
}

/// What a value is called.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variable<'a> {
    /// That in the source, such as `acc`, or without debug information that in the IR, such as `%acc` or `%7`.
    pub name: &'a str,
    /// Which bits of an array or a struct the value is.
    pub fragment: Option<Range<u64>>,
    /// Only debug information gives this.
    pub declared: Option<Place<'a>>,
}

/// Where an op or a value came from. See [`Context::origin`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin<'a> {
    /// In the source if debug information or a `loc(..)` says so, and otherwise in the IR's text.
    pub place: Place<'a>,
    pub variable: Option<Variable<'a>>,
    /// The inlined calls that led to the place, innermost first; the last is in the kernel itself.
    /// Those that Waveloom inlines are there only after [`Context::keep_call_sites`].
    pub calls: Vec<Place<'a>>,
    /// Whether the place is in the IR's text.
    pub is_in_ir: bool,
}

/// How the reader of a language other than MLIR answers for its text. See [`Context::describe`].
pub trait Describer: Send + Sync {
    /// The origin of what stands at a byte of the source.
    fn origin<'a>(&self, context: &'a Context, source: &'a Source, offset: usize) -> Origin<'a>;

    /// The contents of a file, if the source has them embedded.
    fn embedded<'a>(&self, context: &'a Context, source: &'a Source, file: File<'_>) -> Option<&'a str>;

    /// Whether the branch at a byte of the source closes a loop that is not to be unrolled.
    fn forbids_unrolling(&self, _context: &Context, _source: &Source, _offset: usize) -> bool {
        false
    }
}

impl Origin<'_> {
    /// The place, and then the calls.
    pub fn places(&self) -> impl DoubleEndedIterator<Item = &Place<'_>> {
        std::iter::once(&self.place).chain(&self.calls)
    }
}

/// `file:line:column`, or `file:line`.
impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.name, self.line)?;
        if self.column > 0 { write!(f, ":{}", self.column) } else { Ok(()) }
    }
}

impl<'a> From<Position<'a>> for Place<'a> {
    fn from(Position { file, line, column }: Position<'a>) -> Place<'a> {
        let file = File { name: file, ..File::default() };
        Place { file, line: line as u32, column: column as u32, function: None }
    }
}

impl Context {
    /// Has a describer answer for some bytes of a source.
    pub fn describe(&self, source: &Source, part: Range<usize>, describer: impl Describer + 'static) {
        let positions = source.start + part.start as u32..source.start + part.end as u32;
        self.describers.push((positions, Box::new(describer)));
    }

    fn describer_at(&self, position: u32) -> Option<&dyn Describer> {
        let found = self.describers.iter().find(|(_, (positions, _))| positions.contains(&position));
        found.map(|(_, (_, describer))| &**describer)
    }

    /// Whether the input asks that the loop which the branch at this location closes stay rolled.
    pub fn forbids_unrolling(&self, loc: Loc) -> bool {
        let LocKind::Position(at) = self.innermost(loc).kind() else { return false };
        let place = self.describer_at(at).zip(self.source_at(at));
        place.is_some_and(|(describer, (source, offset))| describer.forbids_unrolling(self, source, offset))
    }

    /// From now on, [`Self::inlined`] remembers calls. That takes a little time and memory for each inlined op.
    pub fn keep_call_sites(&self) {
        self.keeps_call_sites.store(true, Ordering::Relaxed);
    }

    /// The location for the copy of a callee's op that takes the place of a call.
    #[inline]
    pub fn inlined(&self, loc: Loc, call: Loc) -> Loc {
        if !self.keeps_call_sites.load(Ordering::Relaxed) {
            return loc;
        }
        let called = |loc| Loc(self.inlined.push((loc, call)) as u32 | Loc::INLINED_BITS);
        match (loc.kind(), self.counts(loc)) {
            (_, Some(counts)) => self.with_counts(called(self.without_counts(loc)), counts),
            // While a profile is recorded, a location with no counts yet is what tells its branch from others.
            (LocKind::Unknown | LocKind::Counted(_), None) => loc,
            _ => called(loc),
        }
    }

    /// Without counts and calls: a position, an attribute or unknown.
    pub(crate) fn innermost(&self, mut loc: Loc) -> Loc {
        loop {
            match loc.kind() {
                LocKind::Counted(_) => loc = self.without_counts(loc),
                LocKind::Inlined(index) => loc = self.inlined[index as usize].0,
                _ => return loc,
            }
        }
    }

    /// Where a location comes from; `None` if nothing is known. [`Self::position`] gives its line in the IR's text.
    ///
    /// The first question about a source takes one walk over its text, and each later one a binary search.
    pub fn origin(&self, loc: Loc) -> Option<Origin<'_>> {
        // Of `callsite(callee at caller)`, a callee that has no place leaves the caller's.
        let (mut found, mut pending, mut steps) = (None::<Origin<'_>>, vec![loc], MOST_STEPS);
        while let Some(loc) = pending.pop().filter(|_| steps > 0) {
            steps -= 1;
            let next = match loc.kind() {
                LocKind::Unknown => None,
                LocKind::Counted(_) => {
                    pending.push(self.without_counts(loc));
                    None
                }
                LocKind::Inlined(index) => {
                    let (callee, call) = self.inlined[index as usize];
                    pending.extend([call, callee]);
                    None
                }
                LocKind::Position(at) => self.position_origin(at),
                LocKind::Attr(attr) => self.attribute_origin(attr, &mut steps),
            };
            found = called_from(found, next);
        }
        // clang makes an OpenCL kernel a call of its own body, which nobody wrote.
        let mut origin = found?;
        let mut functions = origin.places().rev().map(|place| place.function);
        let is_wrapper = functions.next().flatten().is_some_and(|last| functions.next() == Some(Some(last)));
        drop(functions);
        origin.calls.truncate(origin.calls.len() - usize::from(is_wrapper));
        Some(origin)
    }

    fn position_origin(&self, at: u32) -> Option<Origin<'_>> {
        let (source, offset) = self.source_at(at)?;
        if let Some(describer) = self.describer_at(at) {
            return Some(describer.origin(self, source, offset));
        }
        Some(Origin {
            place: Place { function: source.function_at(offset), ..source.position(offset).into() },
            variable: source.value_named_at(offset).map(|name| Variable { name, ..Variable::default() }),
            calls: Vec::new(),
            is_in_ir: true,
        })
    }

    /// The parser limits how deep attributes nest.
    fn attribute_origin(&self, attr: Attr, steps: &mut usize) -> Option<Origin<'_>> {
        *steps = steps.checked_sub(1)?;
        let AttrData::Location(location) = self.attr_data(attr) else { return None };
        match *location {
            LocationData::Unknown => None,
            LocationData::File { file, line, column }
            | LocationData::Range { file, start: (line, column), .. } => {
                let file = File { name: self.text(file), ..File::default() };
                Some(Origin { place: Place { file, line, column, function: None }, ..Origin::default() })
            }
            LocationData::Named { name, child } => {
                let variable = Some(Variable { name: self.text(name), ..Variable::default() });
                Some(Origin { variable, ..self.attribute_origin(child?, steps)? })
            }
            LocationData::CallSite { callee, caller } => {
                called_from(self.attribute_origin(callee, steps), self.attribute_origin(caller, steps))
            }
            LocationData::Fused { metadata, ref parts } => {
                let mut origin =
                    parts.iter().take(*steps).find_map(|&part| self.attribute_origin(part, steps))?;
                origin.place.function = origin.place.function.or_else(|| self.function_named_by(metadata?));
                Some(origin)
            }
        }
    }

    /// Of `fused<@name>`, which we print, or of MLIR's `fused<#llvm.di_subprogram<name = "name">>`.
    fn function_named_by(&self, metadata: Attr) -> Option<&str> {
        match self.attr_data(metadata) {
            AttrData::Symbol(path) => Some(self.text(*path.last()?)),
            AttrData::Opaque(opaque) => {
                let fields = opaque.text.strip_prefix("llvm.di_subprogram<")?;
                fields.split_once(" name = \"")?.1.split('"').next()
            }
            _ => None,
        }
    }

    /// The contents of a file that the context holds: a text that was read, or one embedded in debug information.
    pub fn text_of(&self, file: File<'_>) -> Option<&str> {
        let mut describers = self.describers.iter();
        let embedded = describers.find_map(|(_, (positions, describer))| {
            describer.embedded(self, self.source_at(positions.start)?.0, file)
        });
        let is_plain = file == File { name: file.name, ..File::default() };
        embedded.or_else(|| Some(&self.sources().filter(|it| is_plain && it.name == file.name).last()?.text))
    }

    /// The `loc(..)` that says what [`Self::origin`] does, for a location that has more than a position.
    pub(crate) fn origin_as_attribute(&self, loc: Loc) -> Option<Attr> {
        match self.without_counts(loc).kind() {
            LocKind::Inlined(_) => {}
            LocKind::Position(at) if self.describer_at(at).is_some() => {}
            _ => return None,
        }
        let origin = self.origin(loc)?;
        let location = |data| self.attr(AttrData::Location(data));
        let shows_functions = !origin.is_in_ir || !origin.calls.is_empty();
        let place = |&Place { file, line, column, function }: &Place<'_>| {
            let plain = location(LocationData::File { file: self.name(file.name), line, column });
            function.filter(|_| shows_functions).map_or(plain, |function| {
                let metadata = Some(self.attr(AttrData::Symbol([self.name(function)].into())));
                location(LocationData::Fused { metadata, parts: [plain].into() })
            })
        };
        let places = origin.places().rev().map(place);
        let all = places.reduce(|caller, callee| location(LocationData::CallSite { callee, caller }));
        match &origin.variable {
            Some(variable) => {
                Some(location(LocationData::Named { name: self.name(variable.name), child: all }))
            }
            None => all,
        }
    }
}

fn called_from<'a>(callee: Option<Origin<'a>>, caller: Option<Origin<'a>>) -> Option<Origin<'a>> {
    let Some(mut callee) = callee else { return caller };
    callee.calls.extend(caller.into_iter().flat_map(|it| std::iter::once(it.place).chain(it.calls)));
    // The outermost call is the one that a reader knows best.
    if callee.calls.len() > MOST_CALLS {
        callee.calls.drain(MOST_CALLS - 1..callee.calls.len() - 1);
    }
    Some(callee)
}
