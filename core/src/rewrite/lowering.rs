//! A whole conversion of a unit: its signature, and its body in rounds until no illegal op is left.
//!
//! Each round is one sweep of the [`Converter`], so an op that a rewrite builds is converted by the next. Most
//! conversions take one round.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::trace::endless;
use super::{Conversion, Converter, Firing, Legality, Types};
use crate::{AttrData, Body, Context, Loc, Op, Opcode, Result, Type, Unit, bail, builtin};

/// Beyond this many rounds, or the work of that many on a body of the first size, the rewrites are taken to loop.
const MAX_ROUNDS: usize = 256;
/// The attribute that holds a dictionary for each result of a function.
const RESULT_ATTRIBUTES: &str = "res_attrs";

/// What a conversion would do with an op that is not legal.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub loc: Loc,
    pub converts: bool,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Rewrite {
    Rule(usize),
    Pattern(&'static str),
    Renaming(Opcode),
}

/// What one round hands to the next.
#[derive(Default)]
pub(super) struct Round {
    number: usize,
    /// For each old op, whether it is final glue.
    is_final: Vec<bool>,
    /// The rewrites of the round before, each with the first op that it built and the op that it took.
    earlier: Vec<(usize, Rewrite, Opcode)>,
    rewrites: Vec<(usize, Rewrite, Opcode)>,
    /// The last round in which each rewrite applied.
    latest: FxHashMap<Rewrite, usize>,
    /// There if the conversion only analyses.
    verdicts: Option<Vec<Verdict>>,
}

impl Round {
    pub fn only_analyzes(&self) -> bool {
        self.verdicts.is_some()
    }

    fn is_final(&self, op: Op) -> bool {
        self.is_final.get(op.index()) == Some(&true)
    }
}

/// Converts a unit in place, but not the units inside it: wrap the pass in [`Everywhere`](crate::pass::Everywhere)
/// for that. Ops that rewrites build are converted in turn, so types that convert must not be what others become.
pub fn lower<C: for<'a> Conversion<'a>>(context: &Context, unit: &mut Unit, state: C) -> Result<()> {
    run(context, unit, state, Round::default()).map(drop)
}

/// What [`lower`] would do with each op that is not legal, and with those that it would build. An op that cannot be
/// converted is no error here.
pub fn analyze<C: for<'a> Conversion<'a>>(context: &Context, unit: &Unit, state: C) -> Result<Vec<Verdict>> {
    let round = Round { verdicts: Some(Vec::new()), ..Round::default() };
    Ok(run(context, &mut unit.clone(), state, round)?.verdicts.unwrap_or_default())
}

fn run<C: for<'a> Conversion<'a>>(
    context: &Context,
    unit: &mut Unit,
    mut state: C,
    mut round: Round,
) -> Result<Round> {
    let legality = state.unit_legality(unit.opcode);
    convert_outside(context, unit, &state, legality, &mut round)?;
    let body = &unit.body;
    if body.entry().is_none_or(|entry| body.args(entry).is_empty())
        && body.ops_in(Body::ROOT).all(|op| body.unit(op).is_some())
    {
        return Ok(round);
    }
    let (mut budget, mut is_unfinished) = (MAX_ROUNDS * (body.op_count() + MAX_ROUNDS), true);
    loop {
        let mut converter = Converter::new(context, unit, state);
        let pending = (round.number > 0).then(|| converter.first_pending(&round)).flatten();
        if !is_unfinished && pending.is_none() {
            return Ok(round);
        }
        if round.number == MAX_ROUNDS || budget < unit.body.op_count() {
            let lately = round.latest.iter().filter(|&(_, &last)| 2 * last >= round.number);
            let names = lately.map(|(&rewrite, _)| converter.describe(rewrite).1).collect();
            bail!(pending.map_or(unit.loc, |op| unit.body.loc(op)), "{}", endless(names));
        }
        budget -= unit.body.op_count();
        converter.round = Some(round);
        match legality {
            Legality::Legal => {
                converter.convert_region_as(Body::ROOT, Body::ROOT, &Converter::keep_signature)?
            }
            _ => converter.convert_region_as(Body::ROOT, Body::ROOT, &C::convert_signature)?,
        }
        converter.remove_unused_glue();

        round = converter.round.take().expect("the round was set above");
        round.number += 1;
        round.earlier = std::mem::take(&mut round.rewrites);
        round.is_final = vec![false; converter.target.op_count()];
        converter.glue.ops.iter().for_each(|&(op, is_final)| round.is_final[op.index()] = is_final);
        is_unfinished = converter.glue.ops.iter().any(|&(_, is_final)| !is_final);
        let Converter { target, state: after, .. } = converter;
        (unit.body, state) = (target, after);
    }
}

/// Converts what is seen of a unit from outside: its opcode and its signature.
fn convert_outside<C: for<'a> Conversion<'a>>(
    context: &Context,
    unit: &mut Unit,
    state: &C,
    legality: Legality,
    round: &mut Round,
) -> Result<()> {
    let (loc, name) = (unit.loc, || context.op_name(unit.opcode));
    match (legality, &mut round.verdicts) {
        (Legality::Legal, _) => return Ok(()),
        (Legality::Illegal, None) => {
            bail!(
                loc,
                "failed to legalize '{}': a function or a module can only be renamed or retyped",
                name()
            )
        }
        (Legality::Illegal, Some(verdicts)) => {
            verdicts.push(Verdict {
                loc,
                converts: false,
                message: format!("'{}' cannot be converted", name()),
            });
        }
        (Legality::Renamed(opcode), _) => {
            announce(context, round, ("renaming", &context.op_name(opcode)), unit.opcode, loc);
            unit.opcode = opcode;
        }
        (Legality::Retyped | Legality::Unknown, _) => {}
    }
    let Some((inputs, results)) = unit.attrs.signature(context) else { return Ok(()) };
    let mut convert = |types: &[Type], attrs_name: &str| {
        let parts = types.iter().map(|&ty| state.map_type(context, ty)).collect::<Result<Vec<Types>>>()?;
        // Each part has the attributes of the whole.
        if let Some(AttrData::Array(all)) = unit.attrs.data(context, attrs_name) {
            let repeated =
                all.iter().zip(&parts).flat_map(|(&attrs, parts)| parts.iter().map(move |_| attrs));
            unit.attrs.set(context, attrs_name, AttrData::Array(repeated.collect()));
        }
        Ok::<Vec<Type>, crate::Diagnostic>(parts.into_iter().flatten().collect())
    };
    let (inputs, results) =
        (convert(inputs, builtin::ARGUMENT_ATTRIBUTES)?, convert(results, RESULT_ATTRIBUTES)?);
    unit.attrs.set(context, builtin::FUNCTION_TYPE, AttrData::Type(context.function_type(&inputs, &results)));
    Ok(())
}

/// Tells the analysis of a rewrite, and the trace of a renaming; rules and patterns trace themselves.
fn announce(
    context: &Context,
    round: &mut Round,
    (kind, name): (&'static str, &str),
    opcode: Opcode,
    loc: Loc,
) {
    if let Some(verdicts) = &mut round.verdicts {
        let message = format!("'{}' is converted by the {kind} '{name}'", context.op_name(opcode));
        verdicts.push(Verdict { loc, converts: true, message });
    }
    if kind == "renaming" {
        context.trace(Firing { kind, name, rule: None, opcode, loc });
    }
}

impl<'a, C: Conversion<'a>> Converter<'a, C> {
    /// The first old op that must still be converted.
    fn first_pending(&self, round: &Round) -> Option<Op> {
        self.source.walk(Body::ROOT).find(|&op| {
            !round.is_final(op)
                && self.source.unit(op).is_none()
                && matches!(C::legality(self, op), Legality::Illegal | Legality::Renamed(_))
        })
    }

    /// Deals with an op that is a nested unit or that only adapts types, and says whether it is one.
    #[inline(never)]
    pub(super) fn convert_glue(&mut self, op: Op) -> Result<bool> {
        self.require_mapped_operands(op)?;
        if self.drop_cast(op)? {
            Ok(true)
        } else if self.round.as_ref().is_some_and(|round| round.is_final(op)) {
            self.copy_as_final(op).map(|()| true)
        } else if self.source.unit(op).is_some() {
            self.copy(op, false).map(|()| true)
        } else {
            Ok(false)
        }
    }

    /// Records that a rewrite is about to take an op.
    #[inline]
    pub(super) fn note(&mut self, op: Op, rewrite: Rewrite) {
        if self.round.is_some() {
            self.record(op, rewrite);
        }
    }

    fn record(&mut self, op: Op, rewrite: Rewrite) {
        let (context, opcode) = (self.context, self.source.opcode(op));
        let is_watched = context.is_tracing() || self.round.as_ref().is_some_and(Round::only_analyzes);
        let description = is_watched.then(|| self.describe(rewrite));
        let Some(round) = &mut self.round else { return };
        round.rewrites.push((self.target.op_count(), rewrite, opcode));
        round.latest.insert(rewrite, round.number);
        if let Some((kind, name)) = description {
            announce(context, round, (kind, &name), opcode, self.loc);
        }
    }

    /// A rewrite's kind and name.
    fn describe(&self, rewrite: Rewrite) -> (&'static str, String) {
        match rewrite {
            Rewrite::Rule(rule) => (
                "rule",
                self.state.chosen_rules().map(|rules| rules.table.name(rule).to_owned()).unwrap_or_default(),
            ),
            Rewrite::Pattern(name) => ("pattern", name.to_owned()),
            Rewrite::Renaming(opcode) => ("renaming", self.context.op_name(opcode)),
        }
    }

    /// For an illegal op that a rewrite built, a sentence that says which.
    pub(super) fn origin(&self, op: Op) -> Option<String> {
        let &(_, rewrite, opcode) = self.round.as_ref()?.earlier.iter().rfind(|it| it.0 <= op.index())?;
        let (kind, name) = self.describe(rewrite);
        Some(format!("the {kind} '{name}' built it for '{}'", self.context.op_name(opcode)))
    }

    /// In an analysis, notes that nothing takes an illegal op, and goes on.
    pub(super) fn pass_over(&mut self, op: Op) -> Result<()> {
        let summary = format!("'{}' cannot be converted", self.context.op_name(self.source.opcode(op)));
        let message = self.reasons(op).iter().fold(summary, |all, reason| all + "; " + reason);
        let verdicts = self.round.iter_mut().flat_map(|round| &mut round.verdicts);
        verdicts
            .for_each(|all| all.push(Verdict { loc: self.loc, converts: false, message: message.clone() }));
        self.copy_as_final(op)
    }
}
