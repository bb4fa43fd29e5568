//! Checking a rule: each row of the decision tree that leads to it, at each typing.

mod host;
mod instance;
mod shape;
mod typing;

use waveloom_core::meaning::{Primitive, Term};
use waveloom_core::rewrite::RuleTable;
use waveloom_core::rewrite::table::Step;
use waveloom_core::{Context, Opcode, Result, Traits, Type};

pub use self::host::Table;
use self::instance::{Instance, Subjects};
use self::shape::{Row, Shape};
use self::typing::{Typing, Verifier, named_types, typings, usual_types, wide_types};
use crate::claim::{has_meaning, lane_type};
use crate::judge::Judge;
use crate::machine::Meanings;
use crate::program::length;
use crate::{Kind, Report, USUAL_WIDTHS, Verdict};

/// A table with its rows, and those of the tables before it.
pub struct Rows<'t> {
    table: &'t Table,
    own: Vec<Row>,
    earlier: Vec<(&'static RuleTable, Row)>,
}

impl<'t> Rows<'t> {
    pub fn of(table: &'t Table) -> Rows<'t> {
        let rows =
            |&earlier: &&'static RuleTable| shape::rows(earlier).into_iter().map(move |row| (earlier, row));
        Rows { table, own: shape::rows(table.rules), earlier: table.earlier.iter().flat_map(rows).collect() }
    }

    /// The first entry of each rule.
    pub fn rules(&self) -> impl Iterator<Item = usize> {
        let all = &self.table.rules.rules;
        (0..all.len()).filter(|&at| at == 0 || all[at - 1].line != all[at].line)
    }

    pub fn name(&self, rule: usize) -> &str {
        self.table.rules.name(rule)
    }

    pub fn check(&self, rule: usize, meanings: &Meanings, judge: &mut Judge<'_>) -> Result<Report> {
        match self.check_at(&judge.options.widths, rule, meanings, judge)? {
            (report, false) => Ok(report),
            (_, true) => Ok(self.check_at(&(1..=128).collect::<Vec<_>>(), rule, meanings, judge)?.0),
        }
    }

    /// Also says whether it applies in no case, but might at other widths.
    fn check_at(
        &self,
        widths: &[u32],
        rule: usize,
        meanings: &Meanings,
        judge: &mut Judge<'_>,
    ) -> Result<(Report, bool)> {
        let (&Table { pass, rules: table, host, .. }, context) = (self.table, judge.context);
        let (mut verifier, mut shapes, mut cases) = (Verifier::new(context, host), Vec::new(), Vec::new());
        let (mut is_complete, mut has_each_width) = (true, true);
        for (at, row) in self
            .own
            .iter()
            .enumerate()
            .filter(|(_, row)| table.rules[row.rule].line == table.rules[rule].line)
        {
            let Some(shape) = Shape::of(context, row) else { continue };
            let found = self.typings(&mut verifier, row, &shape, widths);
            has_each_width &= found.is_some();
            let found = found.or_else(|| self.typings(&mut verifier, row, &shape, USUAL_WIDTHS));
            is_complete &= found.is_some();
            cases.extend(found.into_iter().flatten().map(|typing| (shapes.len(), typing)));
            let before = self
                .earlier
                .iter()
                .map(|(table, row)| (*table, row))
                .chain(self.own[..at].iter().map(|row| (table, row)));
            let earlier: Vec<_> = before.filter(|it| it.1.opcode == row.opcode).collect();
            shapes.push((row, shape, earlier));
        }
        // Bytes make the plainest counterexamples.
        cases.sort_by_key(|(_, typing)| {
            let (size, is_shaped) =
                (size(context, typing), typing.iter().any(|&ty| context.element_type(ty) != ty));
            (is_shaped, size.max(8), size != 8)
        });

        let (mut tally, mut fires, mut rivals) = (judge.tally(), false, Vec::new());
        let subjects: Vec<Subjects<'_>> = (shapes.iter())
            .map(|(row, shape, earlier)| Subjects { meanings, host, table, row, shape, earlier })
            .collect();
        for (shape, types) in &cases {
            let Instance { claim, matches, rivals: own_rivals } =
                Instance::new(&subjects[*shape], types, &mut verifier);
            if claim.program.known(claim.applies).is_some_and(|applies| applies.bits == 0) || !fires {
                let applies = judge.can_hold(&claim, claim.applies)?;
                if !applies && !fires {
                    rivals.extend(judge.example(&claim, matches)?.into_iter().flat_map(|values| {
                        own_rivals
                            .iter()
                            .find(|rival| crate::program::is_true(&values, rival.0))
                            .map(|rival| rival.1)
                    }));
                }
                fires |= applies;
                if !applies {
                    continue;
                }
            }
            judge.weigh(&claim, size(context, types), &mut tally)?;
            if tally.is_settled() {
                break;
            }
        }

        let built = table.rules[rule].steps.of(&table.steps).iter().filter_map(|step| match *step {
            Step::Op { opcode, .. } => Some(opcode),
            _ => None,
        });
        let matched: Vec<Opcode> = shapes.iter().take(1).flat_map(|it| it.1.opcodes()).collect();
        let named = || matched.iter().copied().chain(built.clone());
        let meaningless = matched.iter().find(|&&opcode| !has_meaning(context, opcode));
        let has_floats =
            cases.iter().all(|case| case.1.iter().any(|&ty| context.element_type(ty).is_float()));
        let kind = match has_floats {
            _ if named().any(|opcode| is_about_more_than_numbers(context, opcode)) => Kind::Other,
            true if !cases.is_empty() => Kind::Float,
            _ => Kind::Integer,
        };
        rivals.sort_unstable();
        rivals.dedup();
        let condition = table.rules[rule].condition.of(&table.terms);
        let verdict = match tally.verdict() {
            wrong @ Verdict::Wrong(_) => wrong,
            _ if !is_complete => Verdict::Untested("it has too many combinations of types".to_owned()),
            Verdict::Proved | Verdict::Tested(_)
                if fires && let Some(opcode) = named().find(|&opcode| has_effects(context, opcode)) =>
            {
                Verdict::Untested(format!("'{}' does more than its meaning says", context.op_name(opcode)))
            }
            verdict if fires => verdict,
            _ if may_fire_when_wide(&subjects, &mut verifier, judge)? => {
                Verdict::Untested("it may apply only to integers of over 128 bits".to_owned())
            }
            _ if !cases.is_empty() && rivals.is_empty() && may_hold_elsewhere(condition, has_each_width) => {
                Verdict::Untested("its condition holds at none of the widths that were tried".to_owned())
            }
            _ if !rivals.is_empty() => {
                Verdict::NeverFires(format!("'{}' always applies first", rivals.join("' or '")))
            }
            _ if !cases.is_empty() => Verdict::NeverFires("its condition never holds".to_owned()),
            _ if let Some(&opcode) = meaningless.filter(|_| !host.selects()) => {
                Verdict::Untested(format!("'{}' has no meaning", context.op_name(opcode)))
            }
            _ => Verdict::NeverFires("no types fit its pattern".to_owned()),
        };
        let (name, text) = (table.name(rule).to_owned(), table.line(rule).to_owned());
        let is_idle = !fires && !cases.is_empty() || matches!(verdict, Verdict::NeverFires(_));
        let report = Report {
            pass,
            name,
            text,
            origin: Some((table, table.offset(rule))),
            kind,
            verdict,
            cases: tally.cases,
            samples: tally.samples,
        };
        Ok((report, is_idle))
    }

    /// `None` if these widths give too many.
    fn typings(
        &self,
        verifier: &mut Verifier<'_>,
        row: &Row,
        shape: &Shape,
        widths: &[u32],
    ) -> Option<Vec<Typing>> {
        let (table, context) = (self.table.rules, verifier.context);
        let named = named_types(context, shape, table.rules[row.rule].condition.of(&table.terms));
        let mut candidates = usual_types(context, widths);
        for &ty in &named {
            candidates.extend((!candidates.contains(&ty)).then_some(ty));
        }
        typings(verifier, shape, &candidates)
    }
}

/// Whether a rule that applies to none of the types that can be checked may apply to a wider integer.
fn may_fire_when_wide(
    rows: &[Subjects<'_>],
    verifier: &mut Verifier<'_>,
    judge: &mut Judge<'_>,
) -> Result<bool> {
    for of in rows {
        let all = of.earlier.iter().copied().chain([(of.table, of.row)]);
        let wide = wide_types(all.flat_map(|(table, row)| table.rules[row.rule].condition.of(&table.terms)));
        let condition = of.table.rules[of.row.rule].condition.of(&of.table.terms);
        let mut candidates = usual_types(judge.context, &[1, 8, 32, 64]);
        candidates.extend(named_types(judge.context, of.shape, condition).iter().chain(&wide));
        let Some(found) = typings(verifier, of.shape, &candidates) else { return Ok(true) };
        for types in found.iter().filter(|types| types.iter().any(|ty| wide.contains(ty))) {
            let Instance { claim, .. } = Instance::new(of, types, verifier);
            if judge.can_hold(&claim, claim.applies)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Whether a condition may hold at widths that were not tried. If it only compares a width, those beside its numbers
/// stand for all the wide ones.
fn may_hold_elsewhere(condition: &[Term], has_each_width: bool) -> bool {
    use Primitive::*;
    (0..condition.len()).any(|at| {
        let Term::Call(primitive, count) = condition[at] else { return false };
        let mut rest = &condition[at + 1..];
        let mut arguments = (0..count).filter_map(|_| rest.split_off(..length(rest)));
        arguments.any(|argument| argument[0] == Term::Call(Width, 1))
            && !(has_each_width
                && matches!(primitive, Eq | Ne | ULt | ULe | UGt | UGe | SLt | SLe | SGt | SGe))
    })
}

/// The greatest width among some types.
fn size(context: &Context, types: &[Type]) -> u32 {
    types.iter().filter_map(|&ty| lane_type(context, ty)).map(Type::width).max().unwrap_or(0)
}

/// Whether an op touches memory or depends on other lanes, which `means` cannot state.
fn has_effects(context: &Context, opcode: Opcode) -> bool {
    let effects = Traits::READS_MEMORY | Traits::WRITES_MEMORY | Traits::ALLOCATES | Traits::CONVERGENT;
    context.op_def(opcode).traits.intersects(effects)
}

/// Whether an op has effects, involves other lanes, or tells of the launch or of an address.
fn is_about_more_than_numbers(context: &Context, opcode: Opcode) -> bool {
    let (definition, dialect) = (context.op_def(opcode), &context.dialect(opcode.dialect()).name);
    has_effects(context, opcode)
        || !has_meaning(context, opcode)
            && (definition.traits & (Traits::PURE | Traits::CONVERGENT) != Traits::PURE
                || definition.operands.is_empty()
                || !matches!(&**dialect, "amdgpu" | "gcn"))
}
