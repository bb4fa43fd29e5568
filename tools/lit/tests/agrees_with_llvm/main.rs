//! Compares our verdicts with those of LLVM's FileCheck on generated pairs of checks and input.
//!
//! The checks are derived from the input, so that many pass, and some are then mutated, so that many nearly do.
//! `FILECHECK_CASES=N` sets the number of pairs.

mod blessing;

use fastrand::Rng;
use libtest_mimic::{Arguments, Failed, Trial};
use std::process::{Command, ExitCode, Stdio};
use waveloom_lit::driver::skips_are_forbidden;
use waveloom_lit::filecheck::{Invocation, check};

const ORACLE: &str = "FileCheck-22";

const WORDS: &[&str] =
    &["a", "ab", "abab", "b", "Ab", "v1", "v12", "7", "8", "-3", "0x1f", "007", "[x]", "a.b", "\\"];
const REGEXES: &[&str] = &[
    ".*",
    ".+",
    "a|ab",
    "(a|ab)(b|bab)?",
    "[a-z]+",
    "[^ ]*",
    "v[0-9]+",
    "[[:alnum:]]+",
    "[]x[]+",
    "[\\]",
    "\\d",
    "^",
    "$",
    "^ *a",
    "b$",
    "(ab){1,2} ?",
    "[[:space:]]+",
    "[^x]+",
    "a?",
    "[0-9-]+",
    "\\[x]",
];
const NUMBERS: &[&str] = &[
    "#",
    "#N:",
    "#N",
    "#N+1",
    "#N - 1",
    "#M:N+1",
    "#M",
    "#%d,D:",
    "#D",
    "#%d,N-10",
    "#%#x,H:",
    "#H",
    "#%x,H",
    "#%.3u,N",
    "#%.3u,",
    "#max(N,8)",
    "#div(N,M-8)",
    "#mul(2,(3+1))",
    "#==7",
    "#N+H",
    "@LINE+6",
    "#@LINE",
    "#%X,",
];
const SUFFIXES: &[&str] = &["", "-NEXT", "-SAME", "-NOT", "-DAG", "-LABEL", "-COUNT-2", "{LITERAL}"];
const OPTIONS: &[&str] = &[
    "--match-full-lines",
    "--strict-whitespace",
    "--ignore-case",
    "--enable-var-scope",
    "--implicit-check-not=v12",
    "--implicit-check-not={{^b}}",
    "--check-prefixes=CHECK,CHECK-B",
    "--allow-unused-prefixes",
    "-allow-unused-prefixes=false",
    "--allow-deprecated-dag-overlap",
    "-vv",
];

fn main() -> ExitCode {
    let ignored = which::which(ORACLE).is_err() && !skips_are_forbidden();
    let trials = [
        Trial::test("generated_pairs", generated_pairs),
        Trial::test("blessed_tests", blessing::blessed_tests),
    ];
    let trials = trials.map(|trial| trial.with_ignored_flag(ignored));
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit_code()
}

fn cases() -> Result<u64, Failed> {
    Ok(std::env::var("FILECHECK_CASES").map_or(Ok(400), |cases| cases.parse())?)
}

fn generated_pairs() -> Result<(), Failed> {
    let cases = cases()?;
    let directory = tempfile::tempdir()?;
    let mut accepted = 0;
    let mut disagreements = Vec::new();
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let lines: Vec<Vec<&str>> =
            (0..rng.usize(2..7)).map(|_| (0..rng.usize(0..4)).map(|_| pick(rng, WORDS)).collect()).collect();
        let mut input: String =
            lines.iter().map(|words| words.join(pick(rng, &[" ", " ", " ", " \t"])) + "\n").collect();
        let checks = generate_checks(rng, &lines);
        // Many near misses, or one long line, make the search change its method.
        if rng.usize(..8) == 0 {
            let noise: String = (0..400).flat_map(|_| [pick(rng, WORDS), " "]).collect();
            input.insert_str(0, &(noise.replace(pick(rng, &[" a", "none"]), "\n") + "\n"));
        }
        let mut arguments = vec!["checks", "--input-file=input", "-DX=ab", "-D$G=a", "-D#N=7"];
        arguments.extend(OPTIONS.iter().filter(|_| rng.usize(..20) == 0));

        std::fs::write(directory.path().join("checks"), &checks)?;
        std::fs::write(directory.path().join("input"), &input)?;
        let theirs =
            Command::new(ORACLE).args(&arguments).current_dir(&directory).stderr(Stdio::null()).status()?;
        let ours = check(&checks, &input, &Invocation::from_words("", &arguments)?.options);
        accepted += u64::from(theirs.success());
        // A crash is no verdict.
        if theirs.code().is_some() && theirs.success() != ours.is_ok() {
            let ours = ours.map_or_else(|error| error.to_string(), |()| "success".into());
            disagreements.push(format!(
                "seed {seed}, {arguments:?}\n{checks}--- input\n{input}--- LLVM: {theirs}; ours: {ours}\n"
            ));
        }
    }
    println!("LLVM accepts {accepted} of {cases} pairs");
    assert!(disagreements.is_empty(), "{} disagreements:\n{}", disagreements.len(), disagreements.join("\n"));
    assert!((cases / 5..cases * 4 / 5).contains(&accepted), "the pairs are too lopsided to tell much");
    Ok(())
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn generate_checks(rng: &mut Rng, lines: &[Vec<&str>]) -> String {
    let mut checks: Vec<String> = Vec::new();
    for words in lines {
        if rng.usize(..4) == 0 {
            continue;
        }
        if words.is_empty() {
            checks.extend((!checks.is_empty()).then(|| "CHECK-EMPTY:".into()));
            continue;
        }
        let (head, tail) = words.split_at(rng.usize(1..=words.len()));
        let suffix = if rng.usize(..4) == 0 { pick(rng, SUFFIXES) } else { pick(rng, &["", "", "-DAG"]) };
        let prefix =
            if rng.usize(..12) == 0 { pick(rng, &["CHECK-B", "COM: CHECK", "XCHECK"]) } else { "CHECK" };
        checks.push(format!("// {prefix}{suffix}: {}", generate_pattern(rng, head)));
        if !tail.is_empty() {
            checks.push(format!(
                "CHECK{}:{}",
                pick(rng, &["-SAME", "-DAG", ""]),
                generate_pattern(rng, tail)
            ));
        }
        if rng.usize(..6) == 0 {
            let word = pick(rng, WORDS);
            checks.push(format!("CHECK-NOT: {}", generate_pattern(rng, &[word])));
        }
    }
    if checks.len() > 1 && rng.usize(..8) == 0 {
        let index = rng.usize(1..checks.len());
        checks.swap(index - 1, index);
    }
    let mut text = checks.join("\n");
    if !text.is_empty() && rng.usize(..6) == 0 {
        let at = rng.usize(..text.len());
        let replacement =
            pick(rng, &["", "", " ", "[", "]", "{", "}", "(", ")", "*", "|", ":", "_", "-", "\\", "0", ","]);
        text.replace_range(at..at + rng.usize(..2), replacement);
    }
    text + "\n"
}

fn generate_pattern(rng: &mut Rng, words: &[&str]) -> String {
    let part = |&word: &&str| {
        let regex = if rng.usize(..4) == 0 {
            pick(rng, REGEXES)
        } else {
            pick(rng, &["[[:graph:]]+", "[!-~]+", "[^ ]+"])
        };
        match (rng.usize(..24), word) {
            (0..3, _) => format!("{{{{{regex}}}}}"),
            (3..6, _) => format!("[[{}:{regex}]]", pick(rng, &["X", "Y", "$G"])),
            (6, _) => format!("[[{}]]", pick(rng, &["X", "Y", "$G"])),
            (7..14, "a") => "[[$G]]".into(),
            (7..14, "ab") => "[[X]]".into(),
            (7..14, "7") => format!("[[{}]]", pick(rng, &["#N", "#M:N", "#%d,D:", "#min(N,9)"])),
            (7..14, "8") => format!("[[{}]]", pick(rng, &["#N+1", "#N:", "#M:", "#max(N,8)"])),
            (14..18, "7" | "8" | "-3" | "0x1f" | "007") => format!("[[{}]]", pick(rng, NUMBERS)),
            _ => word.to_string(),
        }
    };
    words.iter().map(part).collect::<Vec<_>>().join(" ")
}
