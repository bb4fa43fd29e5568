//! `canonicalize`.
//!
//! Each round applies the folders, rules and patterns until none applies, leaves one op for each constant, and then
//! simplifies control flow and removes dead code, which may give the next round more to do. A [`Pinned`] function
//! gets only the folders and the rules. The work-items that ran a convergent op together still do.

use super::{Constants, Effect, Flushing, Pinned, regions, remove_dead_structure, uncast};
use crate::pass::{Everywhere, OptionDef, OptionKind, Options, Pass, PassContext, PassDef, Preserved};
use crate::rewrite::{Canonicalization, Match, Parts, Pattern, Rewriter, constant_of, require};
use crate::{Body, Build, Op, Result, Traits, Unit, bail, builtin};

const fn option(name: &'static str, summary: &'static str, kind: OptionKind) -> OptionDef {
    OptionDef { name, summary, kind }
}

pub const CANONICALIZE: PassDef = PassDef {
    name: "canonicalize",
    summary: "Folds constants, applies each dialect's rules, simplifies control flow and removes dead code",
    anchor: None,
    options: &[
        option("max-iterations", "The most rounds, or -1 for no limit", OptionKind::Signed(10)),
        option(
            "max-num-rewrites",
            "The most rewrites in each half of a round, or -1 for no limit",
            OptionKind::Signed(-1),
        ),
        option(
            "region-simplify",
            "Whether blocks and their arguments are simplified; aggressive is the same as normal",
            OptionKind::Choice(&["normal", "disabled", "aggressive"]),
        ),
        option("test-convergence", "Whether it is an error to run out of rounds", OptionKind::Bool(false)),
        option("top-down", "Whether ops are first visited in order, not in reverse", OptionKind::Bool(true)),
    ],
    create: |options| Box::new(Everywhere(Canonicalizer::new(options))),
};

/// The pass, for one unit without those inside it.
pub struct Canonicalizer {
    max_rounds: usize,
    max_rewrites: usize,
    simplifies_regions: bool,
    must_converge: bool,
    is_top_down: bool,
}

impl Canonicalizer {
    /// The options are those of [`CANONICALIZE`].
    pub fn new(options: &Options) -> Canonicalizer {
        let limit = |name| usize::try_from(options.signed(name)).unwrap_or(usize::MAX);
        Canonicalizer {
            max_rounds: limit("max-iterations"),
            max_rewrites: limit("max-num-rewrites"),
            simplifies_regions: options.choice("region-simplify") != "disabled",
            must_converge: options.bool("test-convergence"),
            is_top_down: options.bool("top-down"),
        }
    }

    fn rewrite<'a>(&self, rewriter: &mut Rewriter<'a>, patterns: &[Pattern<Rewriter<'a>>]) -> Result<()> {
        let context = rewriter.context;
        let rules =
            |op, body: &Body| context.interface(body.opcode(op)).map(|Canonicalization(rules)| *rules);
        rewriter.run(rules, patterns, self.max_rewrites)
    }
}

impl Pass for Canonicalizer {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let (context, is_pinned) = (pass.context, Pinned::holds(pass.context, unit));
        let (flushes, op_count) = (Flushing::holds(context, unit), unit.body.op_count());
        let Some(mut rewriter) = Rewriter::new(context, &mut unit.body) else {
            return Ok(Preserved::Everything);
        };
        rewriter.flushes = flushes;
        rewriter.queue_all(self.is_top_down);
        if is_pinned {
            return self.rewrite(&mut rewriter, &[]).map(|()| Preserved::ControlFlow);
        }
        rewriter.applies_canonical_patterns = true;
        let patterns = patterns();
        let mut rounds = 0;
        while rounds < self.max_rounds && !rewriter.is_idle() {
            rounds += 1;
            self.rewrite(&mut rewriter, &patterns)?;
            share_constants(&mut rewriter);
            // Values that are now one may let more rules apply.
            let before = rewriter.body().op_count();
            self.rewrite(&mut rewriter, &patterns)?;
            if rewriter.body().op_count() > before {
                share_constants(&mut rewriter);
            }
            let (body, is_optional) =
                (rewriter.body_mut(), |body: &Body, op| Effect::of(context, body, op) != Effect::Anything);
            if self.simplifies_regions
                && regions::remove_unreachable_blocks_throughout(context, body)
                    | regions::simplify(context, body)
                    | remove_dead_structure(context, body, is_optional)
            {
                rewriter.queue_all(self.is_top_down);
            }
        }
        pass.count("rewrites", rewriter.rewrite_count());
        if self.must_converge && !rewriter.is_idle() {
            bail!(unit.loc, "canonicalization did not converge in {rounds} iterations");
        }
        // One new op doubles the vectors of a compact body.
        if unit.body.op_count() > op_count {
            unit.body = std::mem::take(&mut unit.body).compacted();
        }
        Ok(Preserved::Nothing)
    }
}

/// Those that serve every dialect.
fn patterns<'a>() -> [Pattern<Rewriter<'a>>; 5] {
    let [branch, run, idle] = regions::patterns();
    let commute = Pattern::new("constant-to-right", &[], commute).when(has_constant_left);
    let casts = Pattern::new("casts-cancel", &[builtin::UNREALIZED_CONVERSION_CAST], cancel_casts)
        .when(|rewriter, op| require(uncast(rewriter.body(), op).is_some(), "it changes the types"));
    [commute, casts, branch, run, idle]
}

fn cancel_casts(rewriter: &mut Rewriter<'_>, op: Op) -> Result<()> {
    rewriter.replace(op, &Parts::from_slice(uncast(rewriter.body(), op).expect("the pattern has matched")));
    Ok(())
}

fn share_constants(rewriter: &mut Rewriter<'_>) {
    let (context, mut constants) = (rewriter.context, Constants::default());
    for op in Constants::all_in(context, rewriter.body()) {
        if let Some(equal) = constants.place(context, rewriter.body_mut(), op) {
            rewriter.replace(op, &[equal]);
        }
    }
}

fn has_constant_left(rewriter: &Rewriter<'_>, op: Op) -> Match {
    let (context, body) = (rewriter.context, rewriter.body());
    let is_constant = |value| constant_of(context, body, value).is_some();
    let is_reversed =
        matches!(*body.operands(op), [left, right, ..] if is_constant(left) && !is_constant(right));
    require(is_reversed && context.traits(body.opcode(op)).contains(Traits::COMMUTATIVE), "it is in order")
}

fn commute(rewriter: &mut Rewriter<'_>, op: Op) -> Result<()> {
    let body = rewriter.body_mut();
    let (left, right) = (body.operands(op)[0], body.operands(op)[1]);
    body.set_operand(op, 0, right);
    body.set_operand(op, 1, left);
    Ok(())
}
