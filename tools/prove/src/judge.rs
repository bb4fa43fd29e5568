//! Deciding claims: by samples first, which is cheap and gives plain counterexamples, and then by the solver.

use fastrand::Rng;
use waveloom_core::dialect::FieldKind;
use waveloom_core::meaning::{Failure, Scalar};
use waveloom_core::{Context, Result, Type};

use crate::claim::{Claim, Shown, Value, lane_type};
use crate::program::{Id, Outcome, Role, Signs, is_true};
use crate::sample::sample;
use crate::smt::{Answer, Encoder, Precision, Query, Solver};
use crate::{Counterexample, Options, Verdict};

/// How many samples come before the solver, and how many are drawn for each that is to meet a claim's conditions.
const FIRST_SAMPLES: u32 = 8;
const DRAWS: u32 = 4;
/// How often the solver is asked again because other signs of zeros excuse what it found.
const MAX_EXCUSES: usize = 16;
/// Of a vector with more lanes and more bits than these, a counterexample shows one lane. No bitcast that is checked
/// has more bits, so that lane depends on no other.
const SHOWN_LANES: usize = 8;
const SHOWN_BITS: usize = 128;
/// The fewest variables of a counterexample that are cleared together.
const MIN_CLEARED: usize = 32;

const APPROXIMATE: &str = "it is approximate, as its flags or its ops allow";

pub struct Judge<'a> {
    pub context: &'a Context,
    pub options: &'a Options,
    solver: Solver,
    random: Rng,
}

/// What the claims of one rewrite have come to.
#[derive(Default)]
pub struct Tally {
    pub cases: usize,
    pub samples: u64,
    wrong: Option<Counterexample>,
    /// The first reason for which a claim was not proved, and for which one was not tested either.
    unproved: Option<String>,
    untested: Option<String>,
    /// The least width at which the solver has given up. It is not asked about wider claims.
    too_wide: Option<u32>,
    is_hopeless: bool,
}

impl Tally {
    /// Whether more claims can change nothing.
    pub fn is_settled(&self) -> bool {
        self.wrong.is_some() || self.is_hopeless
    }

    /// The same for claims that are reported apart, but are no easier.
    pub fn next(&self) -> Tally {
        Tally { too_wide: self.too_wide, ..Tally::default() }
    }

    pub fn verdict(&self) -> Verdict {
        match self {
            Tally { wrong: Some(counterexample), .. } => Verdict::Wrong(counterexample.clone()),
            Tally { untested: Some(reason), .. } => Verdict::Untested(reason.clone()),
            Tally { unproved: Some(reason), .. } => Verdict::Tested(reason.clone()),
            _ => Verdict::Proved,
        }
    }
}

enum Search {
    Nothing,
    /// The evaluator has confirmed it.
    Found(Vec<u128>),
    Undecided(&'static str),
}

/// What samples have shown.
#[derive(Default)]
struct Trial {
    applied: u32,
    wrong: Option<Vec<u128>>,
    /// Whether one gave another result, which the original's flags or approximations excuse.
    was_excused: bool,
}

impl<'a> Judge<'a> {
    pub fn new(context: &'a Context, options: &'a Options) -> Judge<'a> {
        Judge {
            context,
            options,
            solver: Solver::new(&options.solver, options.effort),
            random: Rng::with_seed(0),
        }
    }

    /// Starts on a rewrite, whose samples do not depend on those before it.
    pub fn tally(&mut self) -> Tally {
        self.random.seed(0);
        Tally::default()
    }

    fn draw(&mut self, claim: &Claim) -> Vec<u128> {
        claim.program.variables.iter().map(|&(ty, role)| sample(&mut self.random, ty, role)).collect()
    }

    /// Looks for variables that make the goals true whatever signs the original gives its zeros.
    fn search(&mut self, claim: &Claim, encoder: &mut Encoder<'_>, goals: &[Id]) -> Result<Search> {
        let (program, mut signs) = (&claim.program, vec![Signs::new()]);
        if encoder.query(goals, Precision::Rough).is_none() {
            return Ok(Search::Nothing);
        }
        let (mut precision, mut reason) = (Some(Precision::Rough), "");
        while let Some(current) = precision {
            // A rough model seldom teaches which zeros to turn, and it costs little to offer the likely ones.
            let (is_rough, mut offered) = (current == Precision::Rough, signs.clone());
            offered.extend(if is_rough { program.likely_signs() } else { Vec::new() });
            let Some(query) = encoder.query_with(goals, current, &offered) else {
                return Ok(Search::Nothing);
            };
            let answer = match self.solver.ask(query.clone())? {
                Answer::Unknown if !is_rough => self.case_by_case(claim, &query)?,
                answer => answer,
            };
            reason = match answer {
                Answer::No => return Ok(Search::Nothing),
                Answer::Unknown => "the solver reached its limit",
                Answer::Yes(model) => {
                    let mut bits = vec![0; program.variables.len()];
                    model.into_iter().for_each(|(index, value)| bits[index] = value);
                    match program
                        .signs_against(&bits, |values| goals.iter().all(|&goal| is_true(values, goal)))
                    {
                        None => return Ok(Search::Found(bits)),
                        Some(known) if offered.contains(&known) => {
                            "the solver does not know one of its functions"
                        }
                        Some(_) if signs.len() > MAX_EXCUSES => "too many zeros may have either sign",
                        Some(excuse) => {
                            signs.push(excuse);
                            continue;
                        }
                    }
                }
            };
            precision = is_rough.then_some(Precision::Exact);
            // An approximation is either the very same function, or has another value somewhere.
            if program.known(claim.is_strict).is_some_and(|is_strict| is_strict.bits == 0) {
                return Ok(Search::Undecided(APPROXIMATE));
            }
        }
        Ok(Search::Undecided(reason))
    }

    /// A constant is often a count of bits or next to a power of two. If the first must be, each of those is easy.
    fn case_by_case(&mut self, claim: &Claim, query: &Query) -> Result<Answer> {
        let is_open = |&(index, &(ty, role)): &(usize, &(Type, Role))| {
            role == Role::Constant && !ty.is_float() && query.mentions(index)
        };
        let Some((index, &(ty, _))) = claim.program.variables.iter().enumerate().find(is_open) else {
            return Ok(Answer::Unknown);
        };
        let width = ty.width();
        let counts: Vec<u128> = (0..width.into()).collect();
        let powers: Vec<u128> =
            (0..width).flat_map(|bit| [0, 1].map(|more| Scalar::new(ty, (1 << bit) + more).bits)).collect();
        for numbers in [counts, powers] {
            if self.solver.ask(query.restricted(index, width, &numbers, false))? == Answer::No {
                let mut answers = numbers
                    .iter()
                    .map(|&number| self.solver.ask(query.restricted(index, width, &[number], true)));
                return answers.find(|answer| !matches!(answer, Ok(Answer::No))).unwrap_or(Ok(Answer::No));
            }
        }
        Ok(Answer::Unknown)
    }

    fn satisfy(&mut self, claim: &Claim, goal: Id) -> Result<Search> {
        if claim.program.known(goal).is_some_and(|known| known.bits == 0) {
            return Ok(Search::Nothing);
        }
        for _ in 0..DRAWS * FIRST_SAMPLES {
            let bits = self.draw(claim);
            if is_true(&claim.program.run(&bits, goal), goal) {
                return Ok(Search::Found(bits));
            }
        }
        self.search(claim, &mut Encoder::new(&claim.program), &[goal])
    }

    pub fn can_hold(&mut self, claim: &Claim, goal: Id) -> Result<bool> {
        Ok(!matches!(self.satisfy(claim, goal)?, Search::Nothing))
    }

    /// All the lines, for variables that make one true.
    pub fn example(&mut self, claim: &Claim, goal: Id) -> Result<Option<Vec<Outcome>>> {
        Ok(if let Search::Found(bits) = self.satisfy(claim, goal)? {
            Some(claim.program.run_all(&bits))
        } else {
            None
        })
    }

    /// Each sample is the last one that applied, with about half of its variables drawn again.
    fn try_samples(&mut self, claim: &Claim, count: u32, mut last: Vec<u128>, trial: &mut Trial) {
        let count = if claim.program.variables.is_empty() { count.min(1) } else { count };
        for draw in 0..count.saturating_mul(DRAWS) {
            let mut bits = self.draw(claim);
            // Narrow conditions need smaller steps.
            let kept = if draw > 2 * trial.applied + 8 { 6 } else { 3 };
            bits.iter_mut()
                .zip(&last)
                .filter(|_| self.random.u8(..8) < kept)
                .for_each(|(new, &old)| *new = old);
            if !is_true(&claim.program.run(&bits, claim.applies), claim.applies) {
                continue;
            }
            trial.applied += 1;
            if is_always(claim, &bits, |is| is(claim.is_wrong)) {
                if refutes(claim, &bits) {
                    trial.wrong = Some(bits);
                    return;
                }
                trial.was_excused = true;
            }
            if trial.applied >= count {
                return;
            }
            last = bits;
        }
    }

    /// Adds a claim, whose widest type has this width.
    pub fn weigh(&mut self, claim: &Claim, width: u32, tally: &mut Tally) -> Result<()> {
        if let Some(obstacle) = &claim.obstacle {
            tally.is_hopeless = tally.cases == 0;
            tally.untested.get_or_insert_with(|| obstacle.clone());
            return Ok(());
        }
        tally.cases += 1;
        // A sample cannot say what an unknown op gives, nor try every choice.
        let can_sample = claim.unknown.is_none() && !claim.program.has(Role::Choice);
        let mut trial = Trial::default();
        if can_sample {
            let count =
                if claim.has_floats { self.options.samples } else { FIRST_SAMPLES.min(self.options.samples) };
            self.try_samples(claim, count, Vec::new(), &mut trial);
        }
        let mut unproved = None;
        if trial.wrong.is_none() {
            unproved = self.solve(claim, width, tally, &mut trial)?;
        }
        if unproved.is_some() && can_sample && trial.wrong.is_none() && trial.applied < self.options.samples {
            match self.satisfy(claim, claim.applies)? {
                Search::Nothing => unproved = None,
                Search::Found(start) => self.try_samples(claim, self.options.samples, start, &mut trial),
                Search::Undecided(_) => {}
            }
        }
        tally.samples += u64::from(trial.applied);
        match (trial.wrong, unproved, &claim.unknown) {
            (Some(_), _, Some(unknown)) => tally.untested = Some(unknown.clone()),
            (Some(bits), ..) => tally.wrong = Some(self.describe(claim, &bits)),
            (_, Some(reason), _) if trial.applied == 0 => drop(tally.untested.get_or_insert(reason)),
            (_, Some(reason), _) => drop(tally.unproved.get_or_insert(reason)),
            (_, None, _) => {}
        }
        Ok(())
    }

    /// Gives the reason if the claim is not proved.
    fn solve(
        &mut self,
        claim: &Claim,
        width: u32,
        tally: &mut Tally,
        trial: &mut Trial,
    ) -> Result<Option<String>> {
        let at_width = |reason: &str| Some(format!("{reason} at {width} bits"));
        if tally.too_wide.is_some_and(|limit| width >= limit) && !trial.was_excused {
            return Ok(at_width("the solver gave up on an easier case, and was not asked"));
        }
        let mut encoder = Encoder::new(&claim.program);
        let rests_on = |op: &String| format!("it rests on the accuracy of '{op}'");
        if !trial.was_excused {
            match self.search(claim, &mut encoder, &[claim.applies, claim.is_wrong])? {
                Search::Nothing => return Ok(claim.approximation.as_ref().map(rests_on)),
                Search::Found(bits)
                    if is_true(&claim.program.run(&bits, claim.is_strict), claim.is_strict) =>
                {
                    trial.wrong = Some(bits);
                    return Ok(None);
                }
                Search::Found(_) => {}
                Search::Undecided(APPROXIMATE) => return Ok(Some(APPROXIMATE.to_owned())),
                Search::Undecided(reason) => {
                    tally.too_wide = Some(width);
                    return Ok(claim.approximation.as_ref().map(rests_on).or(at_width(reason)));
                }
            }
        }
        if let Search::Found(bits) =
            self.search(claim, &mut encoder, &[claim.is_strict, claim.applies, claim.is_wrong])?
        {
            trial.wrong = Some(bits);
        }
        Ok(Some(APPROXIMATE.to_owned()))
    }

    /// Takes away whatever poison, flags and bits it can, so that what is left matters.
    fn simplified(&self, claim: &Claim, bits: &[u128]) -> Vec<u128> {
        let (mut bits, program) = (bits.to_vec(), &claim.program);
        if program.has(Role::Choice) {
            return bits;
        }
        // Each trial runs every lane, so one for each variable of a long vector would take quadratic time.
        let mut size = bits.len() / 2;
        while size >= MIN_CLEARED {
            for start in (0..bits.len()).step_by(size) {
                let mut cleared = bits.clone();
                cleared[start..].iter_mut().take(size).for_each(|it| *it = 0);
                if cleared != bits && refutes(claim, &cleared) {
                    bits = cleared;
                }
            }
            size /= 2;
        }
        for (index, &(ty, _)) in program.variables.iter().enumerate() {
            let (own, one) = (bits[index], if ty.is_float() { Scalar::from_f64(ty, 1.0).bits } else { 1 });
            let mut plainer = [0, one, 2, 3, 4]
                .into_iter()
                .take(if ty.is_float() { 2 } else { 5 })
                .take_while(|&it| it != own);
            bits[index] = plainer
                .find(|&it| {
                    bits[index] = it;
                    refutes(claim, &bits)
                })
                .unwrap_or(own);
        }
        bits
    }

    fn describe(&self, claim: &Claim, bits: &[u128]) -> Counterexample {
        let (context, program) = (self.context, &claim.program);
        let values = program.run_all(&self.simplified(claim, bits));
        let first_lane = |way: usize| claim.lane_faults.iter().find(|it| is_true(&values, it.1[way]));
        let at_fault = first_lane(0).or(first_lane(1)).map_or(0, |it| it.0);
        let shown = |value: &Value| {
            let (count, width) = (value.lanes.len(), lane_type(context, value.ty).map_or(64, Type::width));
            if count > SHOWN_LANES && count * width as usize > SHOWN_BITS {
                let index = at_fault.min(count - 1);
                let lane = written(values[value.lanes[index].0]);
                return format!("{lane} in lane {index} : {}", context.display(value.ty));
            }
            let lanes = value.lanes.iter().map(|lane| written(values[lane.0])).collect::<Vec<_>>().join(", ");
            let lanes = if value.lanes.len() > 1 { format!("[{lanes}]") } else { lanes };
            format!("{lanes} : {}", context.display(value.ty))
        };
        let input = |it: &Shown| match *it {
            Shown::Value(ref name, ref value) => Some((name.clone(), shown(value))),
            Shown::Answer(ref name, answer) => Some((name.clone(), written(values[answer.0]))),
            Shown::Field(ref name, opcode, index, bits) => {
                let (field, bits) = (&context.op_def(opcode).fields[index], values[bits.0].ok()?.bits as u64);
                let text = match field.kind {
                    FieldKind::Enum(at) => {
                        context.dialect(opcode.dialect()).enums[usize::from(at)].words(bits)
                    }
                    _ => field
                        .number(bits << field.shift)
                        .map_or("none".to_owned(), |number| number.to_string()),
                };
                // What the rule does not name matters only if it is set.
                (bits != 0 || !name.contains(' ')).then(|| (name.clone(), text))
            }
        };
        let fault = claim.faults.iter().find(|fault| is_true(&values, fault.0));
        Counterexample {
            fault: fault.map(|fault| fault.1.clone()).unwrap_or_default(),
            inputs: claim.shown.iter().filter_map(input).collect(),
            results: claim.results.iter().map(|(old, new)| (shown(old), shown(new))).collect(),
        }
    }
}

/// Whether a claim applies and its lines pass a test, whatever signs the original gives its zeros.
fn is_always(claim: &Claim, bits: &[u128], test: impl Fn(&dyn Fn(Id) -> bool) -> bool) -> bool {
    let passes = |values: &[Outcome]| is_true(values, claim.applies) && test(&|id| is_true(values, id));
    claim.program.signs_against(bits, passes).is_none()
}

fn refutes(claim: &Claim, bits: &[u128]) -> bool {
    is_always(claim, bits, |is| is(claim.is_wrong) && (is(claim.is_strict) || is(claim.is_inexcusable)))
}

fn written(outcome: Outcome) -> String {
    match outcome {
        Err(Failure::Poison) => "poison".to_owned(),
        Err(Failure::Undefined(cause)) => format!("undefined ({cause})"),
        Ok(Scalar { ty: Type::I1, bits }) => (bits != 0).to_string(),
        Ok(value) => match value.as_f64() {
            Some(number) if value.ty == Type::F64 => format!("{number:?} ({:#x})", value.bits),
            Some(number) => format!("{:?} ({:#x})", number as f32, value.bits),
            None if value.bits < 256 && value.signed() >= 0 || value.ty == Type::NONE => {
                value.signed().to_string()
            }
            None => format!("{} ({:#x})", value.signed(), value.bits),
        },
    }
}
