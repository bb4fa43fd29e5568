//! Source locations, and the errors that point at them.

mod counts;
mod origin;
mod render;
mod source;

pub use counts::BranchCounts;
pub use origin::{Describer, File, MOST_CALLS, Origin, Place, Variable};
pub use render::{Position, counted, suggestion};
pub use source::Source;

use crate::Attr;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Where an op came from, in four bytes: a position among the context's sources, or a location attribute.
/// With a profile, a branch has one of those together with its [`BranchCounts`].
/// [`Context::origin`](crate::Context::origin) tells the line and the variable that it stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Loc(u32);

/// What a [`Loc`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocKind {
    Unknown,
    /// See [`Context::source_at`](crate::Context::source_at).
    Position(u32),
    Attr(Attr),
    /// See [`Context::counts`](crate::Context::counts) and [`Context::without_counts`](crate::Context::without_counts).
    Counted(u32),
    /// See [`Context::inlined`](crate::Context::inlined).
    Inlined(u32),
}

impl Loc {
    pub const UNKNOWN: Loc = Loc(0);
    /// Positions stay below this bit, which marks an attribute.
    pub(crate) const ATTR_BIT: u32 = 1 << 31;
    /// No context has room for so many attributes that their numbers would reach the second of these.
    const COUNTED_BITS: u32 = 3 << 30;
    const INLINED_BITS: u32 = 7 << 29;

    pub fn from_attr(attr: Attr) -> Loc {
        Loc(attr.as_u32() | Self::ATTR_BIT)
    }

    /// This one, unless it is unknown.
    #[inline]
    pub fn or(self, other: Loc) -> Loc {
        if self == Loc::UNKNOWN { other } else { self }
    }

    pub fn kind(self) -> LocKind {
        match self.0 {
            0 => LocKind::Unknown,
            position if position < Self::ATTR_BIT => LocKind::Position(position),
            index if index >= Self::INLINED_BITS => LocKind::Inlined(index - Self::INLINED_BITS),
            index if index >= Self::COUNTED_BITS => LocKind::Counted(index - Self::COUNTED_BITS),
            attr => LocKind::Attr(Attr::from_u32(attr - Self::ATTR_BIT)),
        }
    }
}

/// An error with a location. It is boxed, so that a `Result` costs little on the path that succeeds.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Diagnostic(Box<Report>);

#[derive(Clone, Debug)]
struct Report {
    loc: Loc,
    message: String,
    notes: Vec<Note>,
    is_internal: bool,
}

/// A second remark on a [`Diagnostic`], which may point elsewhere.
#[derive(Clone, Debug)]
pub struct Note {
    pub loc: Loc,
    pub message: String,
}

impl Diagnostic {
    #[cold]
    pub fn error(loc: Loc, message: impl Into<String>) -> Diagnostic {
        Diagnostic(Box::new(Report { loc, message: message.into(), notes: Vec::new(), is_internal: false }))
    }

    pub fn with_note(mut self, loc: Loc, message: impl Into<String>) -> Diagnostic {
        self.0.notes.push(Note { loc, message: message.into() });
        self
    }

    /// Marks the error as a fault of the compiler, and not of its input. The command then writes a reproducer.
    pub fn internal(mut self) -> Diagnostic {
        self.0.is_internal = true;
        self
    }

    pub fn is_internal(&self) -> bool {
        self.0.is_internal
    }

    pub fn loc(&self) -> Loc {
        self.0.loc
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn notes(&self) -> &[Note] {
        &self.0.notes
    }
}

/// Returns an error at a location, with a formatted message.
#[macro_export]
macro_rules! bail {
    ($loc:expr, $($message:tt)+) => {
        return Err($crate::Diagnostic::error($loc, format!($($message)+)))
    };
}
