//! A bounded walk back through what a value is made of.

use smallvec::SmallVec;
use waveloom_core::{Body, Definition, Op, Value};

/// Whether a value is sure to have a property, by a look at no more than `BUDGET` values.
///
/// A block's argument has it if all that is passed to it does. For an op's result, `needs` gives the values that must
/// have it too, or `None` if the result lacks it whatever they are.
pub(super) fn holds_throughout<'a, const BUDGET: usize>(
    body: &'a Body,
    value: Value,
    needs: impl Fn(Op, Value) -> Option<&'a [Value]>,
) -> bool {
    let (mut sources, mut done) = (SmallVec::<[Value; BUDGET]>::from_slice(&[value]), 0);
    while let Some(&value) = sources.get(done) {
        done += 1;
        let mut add = |source: Value| {
            if !sources.contains(&source) {
                sources.push(source);
            }
            sources.len() <= BUDGET
        };
        let holds = match body.def(value) {
            Definition::Argument(block, index) => {
                body.incoming(block).iter().all(|&edge| add(body.edge_args(edge)[index]))
            }
            Definition::Result(op, _) => needs(op, value).is_some_and(|it| it.iter().copied().all(add)),
        };
        if !holds {
            return false;
        }
    }
    true
}
