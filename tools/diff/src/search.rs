//! Looks for launches that cover A's code, and compares B with it on each that covers something new.
//!
//! A few plain launches come first, and then variations of the best so far. Only A steers the search.

use fastrand::Rng;
use waveloom_sim::{CodeObject, Coverage, FaultKind, Order, RunError};

use crate::inputs::COPIES;
use crate::results::Results;
use crate::signature::Signature;
use crate::{Comparison, Inputs, Options, Verdict};

/// The share of A's instructions that a verdict of "same" needs.
const ENOUGH: f64 = 0.5;
/// The search ends once a row's share is covered and its attempts or its instructions are spent.
const EFFORT: [(f64, usize, u64); 3] = [(0.95, 4, 500_000), (ENOUGH, 24, 2_000_000), (0.0, 120, 12_000_000)];
/// Instructions that a group of A may take, and may take once that many attempts have found nothing shorter.
const STEP_LIMITS: (u64, usize, u64) = (150_000, 10, 1_500_000);
/// How many times A's instructions B may take.
const PATIENCE: u64 = 100;

struct Search<'a> {
    objects: [&'a CodeObject; 2],
    options: Options,
    /// The addresses of the instructions of each function of A that has been entered.
    functions: Vec<Option<Vec<u64>>>,
    /// Instructions that A has executed, or was allowed to.
    spent: u64,
    timeouts: usize,
    /// What ran in the launches on which B agreed.
    covered: Option<Coverage>,
    /// The launch to vary.
    best: Option<Candidate<()>>,
    timed: Option<Candidate<[u64; 2]>>,
    /// Why the launch that covered most could not be compared, or else why the first failed.
    obstacle: Option<(usize, String)>,
}

struct Candidate<T> {
    /// Whether it could be compared, and how many different instructions ran.
    rank: (bool, usize),
    inputs: Inputs,
    value: T,
}

pub fn run(objects: [&CodeObject; 2], signature: Signature, options: Options) -> Comparison {
    let functions = vec![None; objects[0].functions.len()];
    let mut search = Search {
        objects,
        options,
        functions,
        spent: 0,
        timeouts: 0,
        covered: None,
        best: None,
        timed: None,
        obstacle: None,
    };
    let (mut random, mut last, mut difference) = (Rng::with_seed(options.seed), None, None);
    for attempt in 0.. {
        let parent = search.best.as_ref().map(|best| &best.inputs).or(last.as_ref());
        let Some(inputs) =
            Inputs::plain(&signature, attempt, &mut random).or_else(|| Some(parent?.varied(&mut random)))
        else {
            break;
        };
        difference = search.attempt(&inputs).err();
        last = Some(inputs);
        let share = search.share();
        let is_done = |&(enough, attempts, instructions): &(f64, usize, u64)| {
            share >= enough && (attempt + 1 >= attempts || search.spent >= instructions)
        };
        if difference.is_some() || EFFORT.iter().any(is_done) {
            break;
        }
    }
    let coverage = search.share();
    let (cycles, timed) = search.timed.map(|timed| (timed.value, timed.inputs)).unzip();
    let (verdict, inputs) = match (difference, search.obstacle) {
        (Some(difference), _) => (Verdict::Different(difference), last),
        _ if coverage >= ENOUGH => (Verdict::Same, timed),
        (_, Some((ran, why))) if search.best.is_none_or(|best| !best.rank.0 || ran > best.rank.1) => {
            (Verdict::Inconclusive(why), timed)
        }
        _ => (Verdict::Inconclusive("under half of A's instructions ran".to_owned()), timed),
    };
    Comparison { kernel: signature.kernel, verdict, cycles, coverage, inputs }
}

fn kind_of(error: &RunError) -> Option<FaultKind> {
    if let RunError::Fault(fault) = error { Some(fault.kind) } else { None }
}

impl Search<'_> {
    /// The error is a difference.
    fn attempt(&mut self, inputs: &Inputs) -> Result<(), String> {
        let [a, b] = self.objects;
        let (short, timeouts, long) = STEP_LIMITS;
        let step_limit = if self.timeouts >= timeouts && self.share() < ENOUGH { long } else { short };
        let of_a = match inputs.run_alone(a, Order::Forward, step_limit) {
            Ok(report) => report,
            Err(error) => {
                self.fail(&error, step_limit);
                return Ok(());
            }
        };
        self.spent += of_a.stats.instructions;
        self.enter_functions(&of_a.coverage);
        let ran = self.instructions().filter(|&address| of_a.coverage.contains(address)).count();
        let is_new = |address| {
            of_a.coverage.contains(address) && !self.covered.as_ref().is_some_and(|it| it.contains(address))
        };
        // Launches that cover as much as the best are compared too, for their other data.
        if !self.instructions().any(is_new) && self.best.as_ref().is_some_and(|best| ran < best.rank.1) {
            return Ok(());
        }

        let results = match Results::new(a, inputs, &of_a) {
            Ok(results) => results,
            Err(error) => {
                self.fail(&error, step_limit);
                return Ok(());
            }
        };
        let backward = inputs.run_alone(a, Order::Backward, 2 * step_limit);
        let order_matters = match backward.and_then(|report| Results::new(a, inputs, &report)) {
            Ok(backward) => results.first_difference(&backward, ["first to last", "last to first"], None),
            Err(error @ RunError::NoMemory(_)) => {
                self.fail(&error, step_limit);
                return Ok(());
            }
            Err(error) => Some(format!("from last to first, {error}")),
        };
        let mut obstacle = match &order_matters {
            Some(difference) => Some(format!("the result depends on the order of waves: {difference}")),
            None => (!results.has_stores()).then(|| "nothing was stored".to_owned()),
        };
        let is_worth_timing = self.timed.as_ref().is_none_or(|timed| (obstacle.is_none(), ran) > timed.rank);
        let mut difference = None;
        if is_worth_timing || order_matters.is_none() {
            let of_b = inputs.run_alone(b, Order::Forward, PATIENCE * of_a.stats.instructions + short);
            match of_b.and_then(|report| Ok((Results::new(b, inputs, &report)?, report))) {
                Ok((others, of_b)) => {
                    if order_matters.is_none() {
                        difference = results.first_difference(&others, ["A", "B"], self.options.tolerance);
                    }
                    if is_worth_timing {
                        let value = [&of_a, &of_b].map(|report| report.cycles_of_copies(COPIES));
                        self.timed = Some(Candidate {
                            rank: (obstacle.is_none(), ran),
                            inputs: inputs.clone(),
                            value,
                        });
                    }
                }
                Err(error)
                    if order_matters.is_some()
                        || matches!(kind_of(&error), None | Some(FaultKind::Unsupported)) =>
                {
                    obstacle.get_or_insert(format!("B does not run: {error}"));
                }
                Err(error) => difference = Some(format!("A runs to its end and B does not: {error}")),
            }
        }

        let rank = (obstacle.is_none(), ran);
        if self.best.as_ref().is_none_or(|best| rank >= best.rank) {
            self.best = Some(Candidate { rank, inputs: inputs.clone(), value: () });
        }
        match (obstacle, &mut self.covered) {
            (Some(why), _) => self.note_obstacle(ran, why),
            (None, Some(covered)) => covered.add(&of_a.coverage),
            (None, None) => self.covered = Some(of_a.coverage),
        }
        difference.map_or(Ok(()), Err)
    }

    fn fail(&mut self, error: &RunError, step_limit: u64) {
        let why = match kind_of(error) {
            Some(FaultKind::Race) => "the result depends on the order of waves",
            Some(FaultKind::StepLimit) => {
                self.timeouts += 1;
                self.spent += step_limit;
                "A does not end"
            }
            _ => "A does not run",
        };
        self.note_obstacle(0, format!("{why}: {error}"));
    }

    fn note_obstacle(&mut self, ran: usize, why: String) {
        if self.obstacle.as_ref().is_none_or(|(most, _)| ran > *most) {
            self.obstacle = Some((ran, why));
        }
    }

    fn enter_functions(&mut self, coverage: &Coverage) {
        for (function, addresses) in self.objects[0].functions.iter().zip(&mut self.functions) {
            if addresses.is_none() {
                let all = || self.objects[0].instructions(function).map(|(address, _)| address);
                // A kernel whose arguments are preloaded is entered some way in.
                let is_entered = [0, 256].into_iter().any(|entry| {
                    entry < function.size && coverage.contains(function.address.wrapping_add(entry))
                });
                *addresses = is_entered.then(|| all().collect());
            }
        }
    }

    /// Those of A's kernel, and of the functions that it was seen to call.
    fn instructions(&self) -> impl Iterator<Item = u64> {
        self.functions.iter().flatten().flatten().copied()
    }

    fn share(&self) -> f64 {
        let Some(covered) = &self.covered else { return 0.0 };
        self.instructions().filter(|&address| covered.contains(address)).count() as f64
            / self.instructions().count().max(1) as f64
    }
}
