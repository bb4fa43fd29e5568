//! One self-contained page. It holds the reports as JSON, and the scripts in `assets` draw them.
//!
//! Nothing from the input is ever markup: the JSON cannot end its element, and the scripts only set text.

mod graphs;
mod listing;
mod view;

use std::collections::BTreeMap;

pub(crate) use listing::Assembly;
use serde_json::{Value, json};
pub(crate) use view::View;

use crate::Report;
use crate::names::short_name;
use crate::text::{self, details, values};

const SKELETON: &str = include_str!("assets/page.html");
const STYLES: [&str; 2] = [include_str!("assets/theme.css"), include_str!("assets/layout.css")];
/// Each uses only those before it.
const SCRIPTS: [&str; 7] = [
    include_str!("assets/dom.js"),
    include_str!("assets/pane.js"),
    include_str!("assets/plot.js"),
    include_str!("assets/layers.js"),
    include_str!("assets/graphs.js"),
    include_str!("assets/summary.js"),
    include_str!("assets/main.js"),
];

/// The listings and the graphs are there only for reports that were made with [`Options::page`](crate::Options::page).
pub fn page(reports: &[Report]) -> String {
    let reports = text::heaviest_first(reports);
    let files: BTreeMap<_, _> = reports.iter().flat_map(|it| &it.view).flat_map(|view| &view.files).collect();
    let entry = |it: &&Report| json!({"name": short_name(&it.kernel), "vgprs": it.figures.vgprs, "waves": it.figures.waves});
    let index = json!({
        "kernels": reports.iter().map(entry).collect::<Value>(),
        "files": files.into_iter().map(|(name, lines)| json!([name, **lines])).collect::<Value>(),
    });
    // Each kernel has an element of its own, which is parsed only when it is shown.
    let data = std::iter::once(index.to_string()).chain(reports.iter().map(|report| kernel(report)));
    let data: String = data
        .map(|it| format!("<script type=\"application/json\">{}</script>\n", it.replace('<', "\\u003c")))
        .collect();
    let (head, body) = SKELETON.split_once("</head>").expect("the page has a head");
    format!(
        "{head}<style>\n{}</style>\n</head>{body}{data}<script>\n\"use strict\";\n{}</script>\n",
        STYLES.concat(),
        SCRIPTS.concat()
    )
}

/// The sentences are those of the text report.
fn kernel(report: &Report) -> String {
    let (cause, when) = (report.cause(), text::when(report.demand.is_some()));
    let branch = |(branch, count): (&crate::Branch, u32)| {
        let crate::Place { location, file, line, .. } = &branch.place;
        json!({"location": location, "file": file, "line": line, "count": count, "divergent": branch.divergent, "chain": details::chain_words(branch)})
    };
    let branches = [true, false].into_iter().flat_map(|divergent| details::by_line(report, divergent));
    let scalars = text::telling_scalars(report);
    let summary = json!({
        "name": report.demangled,
        "verdict": text::verdict(report),
        "isHeldBack": report.is_held_back(),
        "unit": if report.is_ptx() { "warp" } else { "wave" },
        "figures": text::figure_lines(report).iter().chain(&report.notes).collect::<Vec<_>>(),
        "headline": values::headline(cause, text::register_noun(report), when),
        "roles": values::roles(cause).into_iter().chain(values::uniform(cause)).collect::<Vec<_>>().join("; "),
        "balance": text::balance(report),
        "rows": values::rows(cause),
        "held": cause.values.iter().map(|it| json!([it.place.file, it.place.line, it.registers])).collect::<Value>(),
        "scalarHeadline": scalars.map(|(peak, when)| values::headline(peak, "scalar register", when)),
        "scalarRows": scalars.map(|(peak, _)| values::rows(peak)),
        "advice": report.advice.iter().map(|it| json!([it.text, it.figures.vgpr_spills])).collect::<Value>(),
        "tried": report.tried,
        "passes": report.passes,
        "steepest": details::steepest(&report.passes).map(|(at, _)| at),
        "branches": branches.map(branch).collect::<Value>(),
        "nextWaves": report.occupancy.next_wave.as_ref().map(|next| next.waves),
        "steps": report.occupancy.steps,
    });
    let view = serde_json::to_string(&report.view).expect("a view has no map");
    format!("{{\"summary\":{summary},\"view\":{view}}}")
}
