//! Control-flow graphs for Graphviz, with their divergent branches marked.

use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use waveloom_core::analysis::Cycles;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Block, Body, Context, Unit};
use waveloom_dialects::cfg;

use crate::Uniformity;

/// A drawing of each `cfg.func` as it is first seen, and again whenever its graph has changed.
#[derive(Default)]
pub struct Drawings(Mutex<Vec<Drawing>>);

struct Drawing {
    function: String,
    title: String,
    /// Each block's label, whether its branch is divergent, and the positions of its successors.
    blocks: Vec<(String, bool, Vec<usize>)>,
}

impl Drawings {
    /// Draws a function, or those of a module. `title` says when, as in "after merge-cfg".
    pub fn add(&self, context: &Context, title: &str, unit: &Unit) {
        unit.children().for_each(|(_, child)| self.add(context, title, child));
        if unit.opcode != cfg::FUNC || unit.body.entry().is_none() {
            return;
        }
        let new = Drawing {
            function: unit.name(context).into(),
            title: title.into(),
            blocks: blocks(context, unit),
        };
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.iter().rfind(|old| old.function == new.function).is_none_or(|old| old.blocks != new.blocks) {
            all.push(new);
        }
    }

    /// One graph in the DOT language, with a cluster for each drawing.
    pub fn to_dot(&self) -> String {
        let mut dot = "digraph {\n  node [shape=box, fontname=monospace];\n".to_owned();
        for (index, drawing) in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().enumerate() {
            let title = quoted(&format!("@{}\n{}", drawing.function, drawing.title));
            let _ = writeln!(dot, "  subgraph cluster{index} {{\n    label={title};");
            for (from, (label, is_divergent, successors)) in drawing.blocks.iter().enumerate() {
                let style = if *is_divergent { ", color=red, style=bold" } else { "" };
                let _ = writeln!(dot, "    b{index}_{from} [label={}{style}];", quoted(label));
                for (edge, to) in successors.iter().enumerate() {
                    let label = if successors.len() == 2 { ["true", "false"][edge] } else { "" };
                    let _ = writeln!(dot, "    b{index}_{from} -> b{index}_{to} [label=\"{label}\"{style}];");
                }
            }
            dot.push_str("  }\n");
        }
        dot + "}\n"
    }
}

fn blocks(context: &Context, function: &Unit) -> Vec<(String, bool, Vec<usize>)> {
    let (body, mut positions) = (&function.body, SecondaryMap::<Block, usize>::new());
    let uniformity = Uniformity::new(context, function, &Cycles::new(body, Body::ROOT));
    body.blocks(Body::ROOT).iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    let describe = |&block: &Block| {
        let is_divergent = uniformity.has_divergent_branch(block);
        let line = body
            .last_op(block)
            .and_then(|op| context.position(body.loc(op)))
            .map(|at| format!(", to line {}", at.line));
        let (ops, kind) = (body.ops(block).count(), if is_divergent { "\ndivergent" } else { "" });
        let label = format!("^bb{}\n{ops} ops{}{kind}", positions[block], line.unwrap_or_default());
        (label, is_divergent, body.successors(block).map(|next| positions[next]).collect())
    };
    body.blocks(Body::ROOT).iter().map(describe).collect()
}

/// Graphviz gives a meaning to backslashes and to entities inside a label.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
            .replace('\n', "\\n")
            .replace(char::is_control, " ")
    )
}
