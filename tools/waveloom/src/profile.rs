//! Profiles: what the waves of a launch did at each branch. docs/profiles.md gives the file's format.

use std::collections::HashMap;
use std::hash::Hasher;

use fnv::FnvHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use waveloom_core::diagnostic::{BranchCounts, Source};
use waveloom_core::pass::{Remark, Remarks};
use waveloom_core::text::{self, PrintOptions};
use waveloom_core::{Attributes, Body, Context, Diagnostic, Loc, Op, Result, Traits, Unit, bail};
use waveloom_dialects::{cf, cfg, kernel, scf};

const FORMAT: &str = "waveloom-profile";
const VERSION: u64 = 1;
/// The largest integer that every reader of JSON keeps exact. Sums of such counts cannot overflow.
const MOST_WAVES: u64 = 1 << 53;

/// [`Compiler::record_profile`](crate::Compiler::record_profile) makes one, and
/// [`CompileOptions::profile`](crate::CompileOptions::profile) takes one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    format: String,
    version: u64,
    wave_size: u32,
    functions: Vec<Function>,
}

/// What every version of the file has.
#[derive(Deserialize)]
#[serde(expecting = "an object with a format and a version")]
struct Header {
    format: String,
    version: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a name, a hash and branches")]
struct Function {
    name: String,
    hash: String,
    branches: Vec<Branch>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with the counts all, none and parted")]
struct Branch {
    all: u64,
    none: u64,
    parted: u64,
}

impl Profile {
    #[inline(never)]
    pub fn parse(source: &Source) -> Result<Profile> {
        let Header { format, version } = from_json(source)?;
        if format != FORMAT {
            bail!(source.loc(0), "this is not a profile: its format must be \"{FORMAT}\"");
        }
        if !(1..=VERSION).contains(&version) {
            bail!(
                source.loc(0),
                "the profile has version {version}, and this release reads version {VERSION}: record it again"
            );
        }
        let profile: Profile = from_json(source)?;
        let is_huge = |it: &Branch| it.all.max(it.none).max(it.parted) > MOST_WAVES;
        if let Some(Function { name, .. }) =
            profile.functions.iter().find(|it| it.branches.iter().any(is_huge))
        {
            bail!(source.loc(0), "the profile has a count of more than 2^53 for '@{name}'");
        }
        Ok(profile)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a profile is plain data") + "\n"
    }

    /// `count` runs a copy of the module in which no two branches have one location, and may lower it first.
    pub(crate) fn record(
        context: &Context,
        module: &Unit,
        (kernel, wave_size): (&str, u32),
        count: impl FnOnce(Unit) -> Result<HashMap<Loc, BranchCounts>>,
    ) -> Result<Profile> {
        let mut labelled = module.clone();
        for function in functions_in(context, &mut labelled) {
            attach(context, &mut function.body, std::iter::repeat(BranchCounts::default()));
        }
        let counts = count(labelled.clone())?;
        let mut functions = Vec::new();
        for function in functions_in(context, &mut labelled) {
            let found: Vec<Option<&BranchCounts>> =
                branches(&function.body).map(|op| counts.get(&function.body.loc(op))).collect();
            let name = function.name(context).to_owned();
            if name == kernel || found.iter().any(Option::is_some) {
                let found = found.into_iter().map(|counts| counts.copied().unwrap_or_default());
                let branches = found.map(|BranchCounts { all, none, parted }| Branch { all, none, parted });
                functions.push(Function {
                    name,
                    hash: hash(context, function),
                    branches: branches.collect(),
                });
            }
        }
        Ok(Profile { format: FORMAT.into(), version: VERSION, wave_size, functions })
    }

    /// Gives its counts to the functions that they fit, and warns of the rest.
    pub(crate) fn apply(&self, context: &Context, module: &mut Unit, wave_size: u32, warnings: &Remarks) {
        let warn = |loc, message| warnings.push(Remark { pass: "profile", loc, message });
        if self.wave_size != wave_size {
            let own = self.wave_size;
            return warn(
                Loc::UNKNOWN,
                format!(
                    "not used: it was recorded on waves of {own} lanes, and the target's have {wave_size}"
                ),
            );
        }
        // Two nested modules may each have a function of one name.
        let mut named: HashMap<&str, Vec<(&mut Unit, Option<String>)>> = HashMap::new();
        for function in functions_in(context, module) {
            named.entry(function.name(context)).or_default().push((function, None));
        }
        for Function { name, hash: recorded, branches: counts } in &self.functions {
            let Some(namesakes) = named.get_mut(name.as_str()) else {
                warn(Loc::UNKNOWN, format!("not used for '@{name}': the input defines no such function"));
                continue;
            };
            let fitting = namesakes.iter_mut().position(|(function, own)| {
                own.get_or_insert_with(|| hash(context, function)) == recorded
                    && branches(&function.body).count() == counts.len()
            });
            let counts =
                counts.iter().map(|&Branch { all, none, parted }| BranchCounts { all, none, parted });
            match fitting {
                Some(index) => attach(context, &mut namesakes[index].0.body, counts),
                None => warn(
                    namesakes[0].0.loc,
                    format!("not used for '@{name}': the function has changed since it was recorded"),
                ),
            }
        }
    }
}

fn from_json<T: DeserializeOwned>(source: &Source) -> Result<T> {
    serde_json::from_str(&source.text).map_err(|error| {
        let (offset, message) = waveloom_launch::locate_json_error(&source.text, &error);
        Diagnostic::error(source.loc(offset), format!("this is not a valid profile: {message}"))
    })
}

/// Those with a body, in order, at any depth of modules.
fn functions_in<'u>(context: &Context, module: &'u mut Unit) -> Vec<&'u mut Unit> {
    let (mut functions, mut pending) = (Vec::new(), vec![module]);
    while let Some(unit) = pending.pop() {
        if !context.traits(unit.opcode).contains(Traits::FUNCTION) {
            pending.extend(unit.body.units_mut().into_iter().rev());
        } else if unit.body.entry().is_some() {
            functions.push(unit);
        }
    }
    functions
}

/// The ops that have counts, in the order of the text. Adding a kind takes a new version of the format.
fn branches(body: &Body) -> impl Iterator<Item = Op> + '_ {
    body.walk(Body::ROOT).filter(|&op| {
        matches!(
            body.opcode(op),
            cfg::COND_BR
                | cf::COND_BR
                | kernel::IF
                | kernel::FOR
                | kernel::WHILE
                | scf::IF
                | scf::FOR
                | scf::WHILE
        )
    })
}

fn attach(context: &Context, body: &mut Body, counts: impl Iterator<Item = BranchCounts>) {
    for (op, counts) in branches(body).zip(counts).collect::<Vec<_>>() {
        body.set_loc(op, context.with_counts(body.loc(op), counts));
    }
}

/// Of the body in generic form, which has no comments, no locations, and its own names for values and blocks.
fn hash(context: &Context, function: &Unit) -> String {
    let bare = Unit { attrs: Attributes::default(), ..function.clone() };
    let options = PrintOptions { generic: true, locations: false, local_scope: true };
    let mut hasher = FnvHasher::default();
    hasher.write(text::print(context, &bare, options).as_bytes());
    format!("{:016x}", hasher.finish())
}
