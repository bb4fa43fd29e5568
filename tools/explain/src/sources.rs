//! From a location to the line that its author would point at.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use waveloom_core::diagnostic::{self, File};
use waveloom_core::{Context, Loc, Name};

use crate::Place;
use crate::names::short_name;

/// A longer line is cut in a report. The page shows it whole.
const LONGEST_LINE: usize = 200;

pub(crate) type Lines = Rc<Vec<String>>;

/// The files that locations name, each read once.
pub struct Sources<'a> {
    pub(crate) context: &'a Context,
    read: &'a dyn Fn(File<'_>) -> Option<String>,
    files: RefCell<FxHashMap<String, Option<Lines>>>,
    /// Every file that a location has named, whether or not it was read: its directory and its name.
    named: RefCell<FxHashSet<[Name; 2]>>,
}

pub(crate) struct Located {
    pub place: Place,
    pub variable: Option<String>,
    /// Whether nothing better than a line of the IR is known.
    pub is_in_ir: bool,
}

impl<'a> Sources<'a> {
    /// `read` gives the text of a file, if it can and may.
    pub fn new(context: &'a Context, read: &'a dyn Fn(File<'_>) -> Option<String>) -> Sources<'a> {
        Sources { context, read, files: RefCell::default(), named: RefCell::default() }
    }

    /// The files that the reports so far come from.
    pub fn into_named(self) -> BTreeSet<File<'a>> {
        let file = |names: [Name; 2]| {
            let [directory, name] = names.map(|it| self.context.text(it));
            File { name, directory, md5: None }
        };
        self.named.into_inner().into_iter().map(file).collect()
    }

    fn lines_of(&self, file: File<'_>) -> Option<Lines> {
        let mut files = self.files.borrow_mut();
        if !files.contains_key(file.name) {
            let lines = (self.read)(file).map(|text| Rc::new(text.lines().map(str::to_owned).collect()));
            files.insert(file.name.to_owned(), lines);
        }
        files[file.name].clone()
    }

    /// The lines of a file that some location has named.
    pub(crate) fn lines(&self, name: &str) -> Option<Lines> {
        self.files.borrow().get(name)?.clone()
    }

    /// What was inlined from a library is put down to the line that called it.
    pub(crate) fn locate(&self, loc: Loc) -> Option<Located> {
        let origin = self.context.origin(loc)?;
        let names = |place: &diagnostic::Place<'_>| {
            [place.file.directory, place.file.name].map(|it| self.context.name(it))
        };
        self.named.borrow_mut().extend(origin.places().map(names));
        let is_known = |place: &&diagnostic::Place<'_>| place.line > 0;
        let own = origin
            .places()
            .filter(is_known)
            .find(|it| !is_library(it.file) && self.lines_of(it.file).is_some());
        let own = own.or_else(|| origin.places().filter(is_known).find(|it| !is_library(it.file)));
        let own = own.or_else(|| origin.places().rfind(is_known))?;
        let is_inlined = origin.places().next_back().is_some_and(|outermost| outermost != own);
        let function = own.function.filter(|_| is_inlined).map(short_name);
        // A library's names mean nothing at the call.
        let variable =
            origin.variable.as_ref().filter(|it| it.declared.is_none_or(|at| !is_library(at.file)));
        Some(Located {
            place: Place { function, ..self.place(own) },
            variable: variable.map(|variable| variable.name.to_owned()),
            is_in_ir: origin.is_in_ir,
        })
    }

    pub(crate) fn place_of(&self, loc: Loc) -> Place {
        self.locate(loc).map_or_else(|| Place::named("unknown".into()), |located| located.place)
    }

    fn place(&self, at: &diagnostic::Place<'_>) -> Place {
        let lines = self.lines_of(at.file);
        let text = lines.as_ref().and_then(|lines| lines.get(at.line as usize - 1));
        Place {
            location: format!("{}:{}", at.file.name, at.line),
            file: Some(at.file.name.to_owned()),
            line: Some(at.line),
            source: text.map(|text| text.trim().chars().take(LONGEST_LINE).collect()),
            function: None,
        }
    }
}

impl Place {
    pub(crate) fn named(location: String) -> Place {
        Place { location, ..Place::default() }
    }
}

/// The headers of the system, of clang and of ROCm.
fn is_library(file: File<'_>) -> bool {
    let path = std::path::Path::new(file.directory).join(file.name);
    ["/usr/include", "/usr/lib", "/opt/rocm"].iter().any(|root| path.to_string_lossy().starts_with(root))
}
