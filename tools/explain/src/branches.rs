//! Which branches are divergent, and the chain of values that makes each so.

use waveloom_cfg::{Cause, Causes};
use waveloom_core::analysis::Cycles;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Block, Body, Unit, Value};

use crate::flow::Code;
use crate::peak::Survey;
use crate::{Branch, Link, Reason, Sources};

/// A longer chain has its start and its source.
const MOST_LINKS: usize = 24;

/// Those of a `cfg.func`, in layout order.
pub(crate) fn of_function(sources: &Sources<'_>, function: &Unit) -> Vec<Branch> {
    let body = &function.body;
    let causes = Causes::new(sources.context, function, &Cycles::new(body, Body::ROOT));
    let mut chains = Chains { sources, body, causes, roots: SecondaryMap::new() };
    let branching = body.blocks(Body::ROOT).iter().filter(|&&block| body.outgoing(block).len() > 1);
    let describe = |&block: &Block| {
        let place = sources.place_of(body.loc(body.last_op(block)?));
        let divergent = chains.causes.of_branch(block).is_some();
        Some(Branch { place, divergent, chain: chains.of(block) })
    };
    branching.filter_map(describe).collect()
}

/// A divergent branch with no jump around it leaves no branch in the code, and is not among these.
pub(crate) fn of_code(sources: &Sources<'_>, code: &Code, survey: &Survey) -> Vec<Branch> {
    let describe = |(position, block): (usize, &crate::flow::FlowBlock)| {
        let divergent = code.is_divergent_branch(code.span(position).end - 1)?;
        Some(Branch { place: survey.place(sources, block.steps.end - 1), divergent, chain: Vec::new() })
    };
    survey.flow.blocks.iter().enumerate().filter_map(describe).collect()
}

struct Chains<'a> {
    sources: &'a Sources<'a>,
    body: &'a Body,
    causes: Causes,
    /// Where each value's chain ends, once that has been asked.
    roots: SecondaryMap<Value, Option<Value>>,
}

impl Chains<'_> {
    fn condition(&self, block: Block) -> Option<Value> {
        self.body.operands(self.body.last_op(block)?).first().copied()
    }

    /// The value behind a cause. A branch that follows a loop's exit has a uniform condition, and is passed over.
    fn behind(&self, mut cause: Cause) -> Option<Value> {
        loop {
            match cause {
                Cause::Source => return None,
                Cause::Operand(value) => return Some(value),
                Cause::Join(block) | Cause::Exit(block) => cause = self.causes.of_branch(block)?,
            }
        }
    }

    fn next(&self, value: Value) -> Option<Value> {
        self.behind(self.causes.of_value(value)?)
    }

    fn root(&mut self, value: Value) -> Value {
        let unknown = |value: &Value| self.next(*value).filter(|_| self.roots[*value].is_none());
        let path: Vec<Value> = std::iter::successors(Some(value), unknown).collect();
        let last = path[path.len() - 1];
        let root = self.roots[last].unwrap_or(last);
        path.into_iter().for_each(|value| self.roots[value] = Some(root));
        root
    }

    fn of(&mut self, block: Block) -> Vec<Link> {
        let Some((cause, condition)) = self.causes.of_branch(block).zip(self.condition(block)) else {
            return Vec::new();
        };
        let mut chain = Vec::new();
        if !matches!(cause, Cause::Operand(_)) {
            chain.push(self.link(condition, cause));
        }
        let mut rest = std::iter::successors(self.behind(cause), |&value| self.next(value));
        let link = |value| self.link(value, self.causes.of_value(value).unwrap_or(Cause::Source));
        chain.extend(rest.by_ref().take(MOST_LINKS).map(link));
        if let Some(next) = rest.next() {
            let root = self.root(next);
            chain
                .last_mut()
                .into_iter()
                .filter(|_| root != next)
                .for_each(|last| last.because = Reason::Omitted);
            chain.push(self.link(root, Cause::Source));
        }
        chain
    }

    fn link(&self, value: Value, cause: Cause) -> Link {
        let (context, body, loc) = (self.sources.context, self.body, self.body.value_loc(value));
        let operation = body.defining_op(value).map(|op| context.op_def(body.opcode(op)).name.to_string());
        Link {
            location: self.sources.place_of(loc).location,
            variable: self.sources.locate(loc).and_then(|located| located.variable),
            operation: operation.unwrap_or_else(|| "argument".into()),
            because: match cause {
                Cause::Source => Reason::Source,
                Cause::Operand(_) => Reason::Operand,
                Cause::Join(_) => Reason::Join,
                Cause::Exit(_) => Reason::LoopExit,
            },
        }
    }
}
