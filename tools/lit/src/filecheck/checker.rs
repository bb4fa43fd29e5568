//! Walks the steps of a check file over the input: the meaning of each kind of directive.

use super::Options;
use super::directive::{Directive, Kind, Step};
use super::report::Report;
use super::search::{Searcher, fill_in};
use super::variables::Variables;
use crate::Error;
use crate::source::Source;
use std::ops::Range;
use std::rc::Rc;

pub struct Checker<'a> {
    input: &'a Source,
    options: &'a Options,
    variables: Variables,
    searcher: Searcher,
    /// With `-v`, the offset of each directive that matched, and of its match.
    pub matches: Vec<(usize, usize)>,
}

impl<'a> Checker<'a> {
    pub fn new(input: &'a Source, options: &'a Options, variables: Variables) -> Self {
        Checker {
            input,
            options,
            variables,
            searcher: Searcher::new(options.ignore_case),
            matches: Vec::new(),
        }
    }

    /// Labels cut the input into blocks, which are checked apart: each can report a failure of its own.
    pub fn run(&mut self, steps: &[Step]) -> Result<(), Error> {
        const MOST_FAILURES: usize = 5;
        let mut failures = Vec::new();
        let mut rest = 0..self.input.text.len();
        for block in steps.split_inclusive(|step| step.label().is_some()) {
            let end = match block.last().and_then(Step::label).map(|label| self.expect(label, rest.clone())) {
                Some(Ok(label)) => label.end,
                Some(Err(failure)) => {
                    failures.push(failure.0);
                    break;
                }
                None => rest.end,
            };
            let outcome = block.iter().try_fold(rest.start, |start, step| self.step(step, start..end));
            failures.extend(outcome.err().map(|failure| failure.0));
            if failures.len() == MOST_FAILURES {
                break;
            }
            rest.start = end;
            if self.options.enable_var_scope {
                self.variables.forget_locals();
            }
        }
        if failures.is_empty() { Ok(()) } else { Err(Error(failures.join("\n\n"))) }
    }

    /// Matches a step within `region`, and returns where the next one starts.
    fn step(&mut self, step: &Step, mut region: Range<usize>) -> Result<usize, Error> {
        let mut excluded: &[Rc<Directive>] = &[];
        for group in step.unordered.chunk_by(|one, other| one.kind == other.kind) {
            if group[0].kind == Kind::Not {
                excluded = group;
            } else {
                let found = self.match_in_any_order(group, region.clone())?;
                self.exclude(std::mem::take(&mut excluded), region.start..found.start)?;
                region.start = found.end;
            }
        }
        let found = match &step.ordered {
            Some(directive) => self.match_in_order(directive, region.clone())?,
            None => region.end..region.end,
        };
        self.exclude(excluded, region.start..found.start)?;
        Ok(found.end)
    }

    fn match_in_order(&mut self, directive: &Directive, region: Range<usize>) -> Result<Range<usize>, Error> {
        let mut found = self.expect(directive, region.clone())?;
        if let Kind::Count(count) = directive.kind {
            for seen in 1..count {
                let rest = found.end..region.end;
                let Some(next) = self.find(directive, rest.clone())? else {
                    let problem = format!("expected {count} matches, but found {seen}");
                    return Err(self.report(directive).not_found(&problem, rest));
                };
                if next.end == found.end {
                    // An empty match repeats as often as is asked.
                    break;
                }
                found.end = next.end;
            }
        }
        let line_ends =
            memchr::memchr_iter(b'\n', &self.input.text.as_bytes()[region.start..found.start]).count();
        let problem = match (directive.kind, line_ends) {
            (Kind::Next | Kind::Empty, 0) => "the match is on the same line as the previous one",
            (Kind::Next | Kind::Empty, 2..) => "the match is not on the line after the previous one",
            (Kind::Same, 1..) => "the match is not on the same line as the previous one",
            _ => return Ok(found),
        };
        Err(self.report(directive).misplaced(problem, region.start, found))
    }

    /// Gives each DAG directive the first match that overlaps no earlier one's. Returns the span of them all.
    fn match_in_any_order(
        &mut self,
        group: &[Rc<Directive>],
        region: Range<usize>,
    ) -> Result<Range<usize>, Error> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for directive in group {
            let (mut start, mut index) = (region.start, 0);
            loop {
                let found = self.expect(directive, start..region.end)?;
                if self.options.allow_deprecated_dag_overlap {
                    let all = taken.pop().unwrap_or(found.clone());
                    break taken.push(all.start.min(found.start)..all.end.max(found.end));
                }
                index += taken[index..].partition_point(|other| other.end <= found.start);
                match taken.get(index) {
                    Some(other) if other.start < found.end => (start, index) = (other.end, index + 1),
                    _ => break taken.insert(index, found),
                }
            }
        }
        Ok(taken[0].start..taken[taken.len() - 1].end)
    }

    fn exclude(&mut self, directives: &[Rc<Directive>], region: Range<usize>) -> Result<(), Error> {
        for directive in directives {
            if let Some(found) = self.find(directive, region.clone())? {
                return Err(self.report(directive).misplaced("excluded text found", region.start, found));
            }
        }
        Ok(())
    }

    fn expect(&mut self, directive: &Directive, region: Range<usize>) -> Result<Range<usize>, Error> {
        let found = self.find(directive, region.clone())?;
        found.ok_or_else(|| self.report(directive).not_found("expected text not found", region))
    }

    /// The first match within `region`, whose variables are then bound.
    fn find(&mut self, directive: &Directive, region: Range<usize>) -> Result<Option<Range<usize>>, Error> {
        let error = |message| {
            directive.source.error(directive.span.clone(), format!("{}: {message}", directive.name))
        };
        let text = &self.input.text.as_bytes()[region.clone()];
        let pieces = fill_in(&directive.pattern, &self.variables).map_err(error)?;
        let Some(bounds) = self.searcher.find(&pieces, text).map_err(error)? else { return Ok(None) };
        let end = bounds[pieces.len()];
        for definition in &directive.pattern.definitions {
            let value = &text[bounds[definition.part]..bounds[definition.part + 1]];
            self.variables.bind(definition, value).map_err(error)?;
        }
        // The pattern of EMPTY starts with the line feed before the empty line, which is not part of the match.
        let start = if directive.kind == Kind::Empty { bounds[0] + 1 } else { bounds[0] };
        if self.options.verbose > 0 && directive.kind != Kind::Not {
            self.matches.push((directive.span.start, region.start + start));
        }
        Ok(Some(region.start + start..region.start + end))
    }

    fn report<'b>(&'b self, directive: &'b Directive) -> Report<'b> {
        Report { directive, input: self.input, variables: &self.variables, options: self.options }
    }
}
