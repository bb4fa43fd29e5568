//! IR and assembly as rows of text, each with the op that it shows.

use std::collections::BTreeSet;

use waveloom_core::text::{PrintOptions, print};
use waveloom_core::{Body, Context, Op, Unit};

use crate::flow::{Code, Site};

/// A label has no site.
pub(crate) struct Assembly(pub Vec<(String, Option<Site>)>);

impl Assembly {
    /// With `origins`, the site of an instruction is its op, and otherwise its offset.
    pub fn of_code(code: &Code, origins: &[Op]) -> Assembly {
        let targets: BTreeSet<usize> =
            (0..code.instructions.len()).filter_map(|index| code.target(index)).collect();
        let (mut rows, label) = (Vec::new(), |index: usize| format!(".L{:x}", code.instructions[index].0));
        for (index, (offset, inst)) in code.instructions.iter().enumerate() {
            rows.extend(targets.contains(&index).then(|| (label(index) + ":", None)));
            let text = match code.target(index) {
                Some(target) => format!("{offset:5x}  {} {}", inst.op.mnemonic(), label(target)),
                None => format!("{offset:5x}  {}", inst.text(code.chip)),
            };
            rows.push((text, Some(origins.get(index).map_or(Site::Offset(*offset), |&op| Site::Op(op)))));
        }
        Assembly(rows)
    }

    pub fn of_ptx(lines: Vec<(String, Option<Op>)>) -> Assembly {
        Assembly(lines.into_iter().map(|(text, op)| (text.replace('\t', "  "), op.map(Site::Op))).collect())
    }
}

/// A function without regions prints a line for its head, for each label but the first, and for each op.
pub(super) fn of_function(context: &Context, function: &Unit) -> Vec<(String, Option<Op>)> {
    let (text, body) = (
        print(context, function, PrintOptions { local_scope: true, ..PrintOptions::default() }),
        &function.body,
    );
    let blocks = body.blocks(Body::ROOT).iter();
    let mut ops = blocks.flat_map(|&block| std::iter::once(None).chain(body.ops(block).map(Some)));
    text.lines().map(|line| (line.to_owned(), ops.next().flatten())).collect()
}
