//! Damaged and extreme input gives valid IR or a located error.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use waveloom_core::{Loc, text};

use crate::common::{context, import_and_transform};

/// The traps, and the lit tests of what is accepted, without their comments.
fn samples() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test");
    let entries = ["traps", "import"].into_iter().flat_map(|name| fs::read_dir(root.join(name)).unwrap());
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ll"));
    files.sort();
    let texts = files.iter().map(|file| fs::read_to_string(file).unwrap());
    let code = |text: String| {
        text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(';')).collect()
    };
    texts.filter(|text| !text.contains("expected-error") && text.is_ascii()).map(code).collect()
}

/// Whether the text is accepted.
fn survives(text: &str) -> bool {
    let result = import_and_transform(&context(), "input", text);
    assert!(result.as_ref().err().is_none_or(|error| error.loc() != Loc::UNKNOWN), "{text}");
    result.is_ok()
}

#[test]
fn truncations() {
    let mut rng = Rng::with_seed(1);
    for sample in samples() {
        for _ in 0..40 {
            let text = &sample[..rng.usize(..sample.len())];
            let is_in_function = text.rfind("\ndefine ") > text.rfind("\n}");
            assert!(!(survives(text) && is_in_function), "{text}");
        }
    }
}

#[test]
fn mutations() {
    let (mut rng, mut verdicts) = (Rng::with_seed(2), [0; 2]);
    for sample in samples() {
        let words = sample.split_inclusive([' ', '\n', ',', '(', ')']).collect::<Vec<_>>();
        let lines = sample.split_inclusive('\n').collect();
        let bytes = (0..sample.len()).map(|at| &sample[at..=at]).collect();
        for pieces in [&words, &words, &lines, &bytes].repeat(40) {
            let mut pieces = pieces.clone();
            let (here, mut there) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
            match rng.u8(..5) {
                0 => drop(pieces.remove(here)),
                1 => pieces.swap(here, there),
                2 => pieces.insert(here, pieces[there]),
                // Another name, type or number in the place of one gets past the syntax.
                _ => {
                    let kind = |piece: &str| {
                        [piece.bytes().next(), piece.bytes().last()]
                            .map(|byte| byte.filter(|byte| !byte.is_ascii_digit()))
                    };
                    while kind(pieces[there]) != kind(pieces[here]) {
                        there = (there + 1) % pieces.len();
                    }
                    pieces[here] = pieces[there];
                }
            }
            verdicts[usize::from(survives(&pieces.concat()))] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 500), "refused and accepted: {verdicts:?}");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let printed = |text: String| {
        let context = context();
        text::print(&context, &waveloom_import::import(&context, "input", text).unwrap(), Default::default())
    };
    for sample in samples() {
        assert_eq!(printed(format!("\u{feff}{}", sample.trim_end().replace('\n', "\r\n"))), printed(sample));
    }
}

/// Quadratic time would take many minutes.
#[test]
fn a_phi_with_many_inputs() {
    const INPUTS: usize = 100_000;
    let (mut cases, mut blocks, mut inputs) = (String::new(), String::new(), String::new());
    for case in 0..INPUTS {
        writeln!(cases, "i32 {case}, label %b{case}").unwrap();
        writeln!(blocks, "b{case}:\n%v{case} = add i32 %x, %x\nbr label %end").unwrap();
        write!(inputs, ", [%v{case}, %b{case}]").unwrap();
    }
    let source = format!(
        "define i32 @f(i32 %x) {{\nswitch i32 %x, label %end [{cases}]
        end:\n%r = phi i32 [0, %0]{inputs}\nret i32 %r\n{blocks}}}"
    );
    let module = waveloom_import::import(&context(), "input", source).unwrap();
    let body = &module.children().next().unwrap().1.body;
    let end = body.blocks(waveloom_core::Body::ROOT)[1];
    let passed: std::collections::BTreeSet<_> =
        body.incoming(end).iter().map(|&edge| body.edge_args(edge)).collect();
    assert_eq!(passed.len(), INPUTS + 1);
}

#[test]
fn deep_input_is_refused_or_needs_no_stack() {
    let error =
        |text: &str| import_and_transform(&context(), "input", text).unwrap_err().message().to_owned();
    let deep = |open: &str| open.repeat(100_000);
    assert!(error(&format!("@g = addrspace(1) global {}", deep("[1 x "))).contains("nesting is limited"));
    assert!(
        error(&format!("define i32 @f() {{ ret i32 {}", deep("add (i32 "))).contains("nesting is limited")
    );

    let chain = |length: usize, calls: usize| {
        let function = |at: usize| {
            format!(
                "define void @f{at}() {{\n{}ret void\n}}\n",
                format!("call void @f{}()\n", at + 1).repeat(calls)
            )
        };
        format!(
            "define amdgpu_kernel void @k() {{\ncall void @f0()\nret void\n}}\n{}define void @f{length}() {{\nret void\n}}",
            (0..length).map(function).collect::<String>()
        )
    };
    assert!(survives(&chain(10_000, 1)));
    assert!(error(&chain(100, 2)).contains("inlining into '@k' passes the limit"));
}
