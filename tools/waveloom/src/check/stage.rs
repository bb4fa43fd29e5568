//! The module between two passes, and what the launch gives on it.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use waveloom_core::{Context, Diagnostic, Loc, Unit};
use waveloom_interpreter::{Choices, Failure, Options, Outcome};
use waveloom_launch::{Argument, Bindings, Bound, ElementType, Launch, NoMemory, check_room};

/// An element of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub argument: usize,
    pub index: usize,
}

/// The launch, and what is needed to run it.
#[derive(Clone)]
pub(super) struct Launcher<'a> {
    pub context: &'a Context,
    pub launch: &'a Launch,
    /// What the process has had no memory for. A run that fails is evidence, so no verdict stands after that.
    pub shortage: Arc<OnceLock<Diagnostic>>,
}

/// What one run left in the buffers.
#[derive(Clone)]
pub(super) struct Run {
    /// By argument. Most runs give the same bytes, and share them.
    buffers: Vec<Arc<Vec<u8>>>,
    pub undefined: BTreeSet<Place>,
    pub outcome: Outcome,
}

pub(super) struct Stage {
    pub module: Unit,
    /// Those of `usual`.
    pub options: Options,
    pub usual: Run,
    /// The run with [`CONTRARY`] choices, unless that faults. It shows at once if a pass makes a result depend on those.
    pub contrary: Option<Run>,
}

/// About the most that the sets and lists of a check take for an element that differs.
const BYTES_FOR_PLACE: usize = 160;
const PLACES: &str = "a list of the elements that differ between runs";

/// Every order is reversed, and every bit of garbage flipped.
pub(super) const CONTRARY: Choices = Choices { values: 1, order: 1, floats: 0 };

impl Launcher<'_> {
    pub fn element_type(&self, argument: usize) -> ElementType {
        match &self.launch.arguments[argument] {
            Argument::Buffer(buffer) => buffer.element,
            _ => ElementType::U8,
        }
    }

    pub fn value_count(&self) -> usize {
        let count = |argument: &Argument| match argument {
            Argument::Buffer(buffer) => buffer.bytes.len() / buffer.element.size(),
            _ => 0,
        };
        self.launch.arguments.iter().map(count).sum()
    }

    /// A step limit for code that may take so many times the steps of a run, and a little for loops that are new.
    pub fn steps_after(&self, run: &Run, times: u64) -> u64 {
        const FOR_EACH_WORK_ITEM: u64 = 1 << 16;
        run.outcome
            .steps
            .saturating_mul(times)
            .saturating_add(FOR_EACH_WORK_ITEM * u64::from(self.launch.group_size()))
    }

    /// Interprets the launch. The result shares what it can with `like`.
    pub fn run(&self, module: &Unit, options: &Options, like: Option<&Run>) -> Result<Run, Failure> {
        if let Some(error) = self.shortage.get() {
            return Err(Failure::NoMemory(error.clone()));
        }
        let run = || {
            let mut bindings = self.launch.try_bind()?;
            let outcome =
                waveloom_interpreter::execute(self.context, module, self.launch, &mut bindings, options)?;
            check_room(outcome.undefined.len() * BYTES_FOR_PLACE, PLACES)?;
            Ok(self.results(bindings, outcome, like))
        };
        run().inspect_err(|failure| {
            if let Failure::NoMemory(error) = failure {
                self.shortage.get_or_init(|| error.clone());
            }
        })
    }

    pub fn note_shortage(&self, error: &NoMemory) {
        self.shortage.get_or_init(|| Diagnostic::error(Loc::UNKNOWN, error.to_string()));
    }

    pub fn results(&self, mut bindings: Bindings, mut outcome: Outcome, like: Option<&Run>) -> Run {
        let place = |address: u64| {
            bindings.arguments.iter().enumerate().find_map(|(argument, bound)| {
                let Bound::Buffer(start) = *bound else { return None };
                let offset = usize::try_from(address.checked_sub(start)?).ok()?;
                let index = offset / self.element_type(argument).size();
                (offset < bindings.contents(argument).len()).then_some(Place { argument, index })
            })
        };
        let undefined = std::mem::take(&mut outcome.undefined).into_iter().filter_map(place).collect();
        let buffer =
            |argument| match (bindings.take_contents(argument), like.map(|run| &run.buffers[argument])) {
                (bytes, Some(same)) if **same == bytes => Arc::clone(same),
                (bytes, _) => Arc::new(bytes),
            };
        Run { buffers: (0..self.launch.arguments.len()).map(buffer).collect(), undefined, outcome }
    }

    pub fn bits(&self, run: &Run, Place { argument, index }: Place) -> u64 {
        let element = self.element_type(argument);
        element
            .elements(&run.buffers[argument][index * element.size()..])
            .next()
            .expect("it is in the buffer")
    }

    /// Whether two runs left the same in an element. All NaNs are the same, but the two zeros are not.
    pub fn agree(&self, first: &Run, second: &Run, place: Place) -> bool {
        let ([a, b], element) =
            ([first, second].map(|run| self.bits(run, place)), self.element_type(place.argument));
        a == b || [a, b].into_iter().all(|bits| element.float(bits).is_some_and(f64::is_nan))
    }

    /// The elements in which they do not, and those that only the second left undefined, in order.
    pub fn differences(&self, first: &Run, second: &Run) -> BTreeSet<Place> {
        let mut places: BTreeSet<Place> = second.undefined.difference(&first.undefined).copied().collect();
        for (argument, (a, b)) in first
            .buffers
            .iter()
            .zip(&second.buffers)
            .enumerate()
            .filter(|(_, (a, b))| !Arc::ptr_eq(a, b) && a != b)
        {
            let size = self.element_type(argument).size();
            let changed =
                a.chunks_exact(size).zip(b.chunks_exact(size)).enumerate().filter(|(_, (a, b))| a != b);
            if let Err(error) = check_room((places.len() + changed.clone().count()) * BYTES_FOR_PLACE, PLACES)
            {
                self.note_shortage(&error);
                break;
            }
            let changed = changed.map(|(index, _)| Place { argument, index });
            places.extend(changed.filter(|&place| !self.agree(first, second, place)));
        }
        places
    }
}
