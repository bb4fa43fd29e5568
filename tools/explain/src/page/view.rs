//! What the page shows of a kernel's code. Rows are linked by their source line, and exactly by their op.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;
use waveloom_core::entity::EntityRef;
use waveloom_core::{Loc, Op, Unit};

use super::graphs::{self, BlockView};
use super::listing::{self, Assembly};
use crate::flow::{Bank, Code, Site};
use crate::peak::Survey;
use crate::sources::{Lines, Sources};
use crate::watch::Trace;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct View {
    /// Each file and line that some row comes from.
    lines: Vec<(String, u32)>,
    #[serde(skip)]
    pub files: BTreeMap<String, Lines>,
    /// The IR at each level.
    levels: Vec<Listing>,
    assembly: Listing,
    /// By row of the assembly: the pressure, and the position of the block.
    vector: Vec<u32>,
    scalar: Vec<u32>,
    block: Vec<usize>,
    peak_row: usize,
    blocks: Vec<BlockView>,
}

#[derive(Clone, Debug, Default, Serialize)]
struct Listing {
    name: &'static str,
    text: Vec<String>,
    /// Into [`View::lines`], or -1.
    line: Vec<i64>,
    /// The op's handle, or -1. Only those from selection on are the same ops.
    op: Vec<i64>,
}

struct Builder<'a> {
    sources: &'a Sources<'a>,
    view: View,
    by_loc: FxHashMap<Loc, i64>,
    by_line: FxHashMap<(String, u32), i64>,
}

impl View {
    pub fn of_code(sources: &Sources<'_>, code: &Code, survey: &Survey) -> View {
        let (mut builder, assembly) = (Builder::new(sources), Assembly::of_code(code, &[]));
        let mut instructions =
            (0..survey.flow.steps.len()).filter(|&step| survey.flow.steps[step].is_instruction());
        let steps: Vec<_> =
            assembly.0.iter().map(|(_, site)| site.and_then(|_| instructions.next())).collect();
        let locs = steps.iter().map(|step| step.map_or(Loc::UNKNOWN, |step| survey.flow.steps[step].loc));
        let rows = assembly.0.into_iter().zip(locs).map(|((text, _), loc)| (text, loc, None));
        builder.view.assembly = builder.listing("assembly", rows);
        builder.view.scalar = along(survey, &steps, Bank::Scalar);
        let is_divergent =
            |position: usize| code.is_divergent_branch(code.span(position).end - 1) == Some(true);
        builder.finish(survey, &steps, graphs::blocks(&code.graph, survey, is_divergent))
    }

    /// `vectors` and `scalars` are earlier states of the function `last`, in which those registers can be followed.
    pub fn of_compiled(
        sources: &Sources<'_>,
        trace: &Trace,
        vectors: (&Unit, &Survey),
        scalars: Option<(&Unit, &Survey)>,
        last: &Unit,
        assembly: Assembly,
    ) -> View {
        let (context, mut builder, (function, survey)) = (sources.context, Builder::new(sources), vectors);
        let mut blocks = graphs::of_function(context, function, survey, trace);
        let levels = [
            ("cfg", trace.unstructured.as_ref()),
            ("dag", trace.selected_dag.as_ref()),
            ("machine", Some(function)),
        ];
        for (name, unit) in levels.into_iter().filter_map(|(name, unit)| Some((name, unit?))) {
            let rows = listing::of_function(context, unit);
            if name == "dag" {
                graphs::add_dags(context, unit, &rows, survey, &mut blocks);
            }
            let loc = |op: Option<Op>| op.map_or(Loc::UNKNOWN, |op| unit.body.loc(op));
            let rows = rows.into_iter().map(|(text, op)| (text, loc(op), op.filter(|_| name != "cfg")));
            let listing = builder.listing(name, rows);
            builder.view.levels.push(listing);
        }
        let op_of = |site| if let Some(Site::Op(op)) = site { Some(op) } else { None };
        let ops: Vec<Option<Op>> = assembly.0.iter().map(|&(_, site)| op_of(site)).collect();
        let steps_in = |(function, survey): (&Unit, &Survey)| {
            let steps = survey.flow.steps_by_op(&function.body);
            ops.iter().map(|&op| *steps.get(op?.index())?).collect::<Vec<_>>()
        };
        builder.view.scalar = scalars.map(|it| along(it.1, &steps_in(it), Bank::Scalar)).unwrap_or_default();
        let rows = assembly.0.into_iter().zip(&ops);
        let rows = rows.map(|((text, _), &op)| (text, op.map_or(Loc::UNKNOWN, |op| last.body.loc(op)), op));
        builder.view.assembly = builder.listing("assembly", rows);
        builder.finish(survey, &steps_in(vectors), blocks)
    }
}

impl<'a> Builder<'a> {
    fn new(sources: &'a Sources<'a>) -> Builder<'a> {
        Builder {
            sources,
            view: View::default(),
            by_loc: FxHashMap::default(),
            by_line: FxHashMap::default(),
        }
    }

    fn line_of(&mut self, loc: Loc) -> i64 {
        let Builder { sources, view, by_loc, by_line } = self;
        *by_loc.entry(loc).or_insert_with(|| {
            let place = sources.place_of(loc);
            let Some((file, line)) = place.file.zip(place.line) else { return -1 };
            *by_line.entry((file.clone(), line)).or_insert_with(|| {
                view.files.extend(sources.lines(&file).map(|lines| (file.clone(), lines)));
                view.lines.push((file, line));
                view.lines.len() as i64 - 1
            })
        })
    }

    fn listing(
        &mut self,
        name: &'static str,
        rows: impl Iterator<Item = (String, Loc, Option<Op>)>,
    ) -> Listing {
        let mut listing = Listing { name, ..Listing::default() };
        for (text, loc, op) in rows {
            listing.text.push(text);
            listing.line.push(self.line_of(loc));
            listing.op.push(op.map_or(-1, |op| op.index() as i64));
        }
        listing
    }

    /// `steps` has the step of each row of the assembly that has one.
    fn finish(mut self, survey: &Survey, steps: &[Option<usize>], blocks: Vec<BlockView>) -> View {
        let highest = survey.highest_step(Bank::Vector);
        let later = steps.iter().enumerate().filter(|&(_, &step)| step >= highest);
        self.view.peak_row = later.min_by_key(|&(_, step)| step).map_or(0, |(row, _)| row);
        self.view.vector = along(survey, steps, Bank::Vector);
        self.view.block = carried_on(steps.iter().map(|step| step.map(|step| survey.flow.steps[step].block)));
        View { blocks, ..self.view }
    }
}

/// The pressure at each row. That of a step with no row, such as a copy, goes to the next that has one.
fn along(survey: &Survey, steps: &[Option<usize>], bank: Bank) -> Vec<u32> {
    let mut pressure: Vec<u32> = survey.liveness.pressure.iter().map(|it| it[bank as usize]).collect();
    let mut has_row = vec![false; pressure.len()];
    steps.iter().flatten().for_each(|&step| has_row[step] = true);
    for step in (1..pressure.len()).filter(|&step| !has_row[step - 1]) {
        pressure[step] = pressure[step].max(pressure[step - 1]);
    }
    carried_on(steps.iter().map(|step| step.map(|step| pressure[step])))
}

/// Each gap has the value before it.
fn carried_on<T: Copy + Default>(values: impl Iterator<Item = Option<T>>) -> Vec<T> {
    let carry = |last: &mut T, value: Option<T>| {
        *last = value.unwrap_or(*last);
        Some(*last)
    };
    values.scan(T::default(), carry).collect()
}
