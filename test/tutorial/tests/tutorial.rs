//! Runs the crate's lit suite with its own driver, and keeps the manual's page about it true.

#[path = "../../../tools/waveloom/tests/command/pages.rs"]
mod pages;

use std::path::Path;
use std::process::Command;

use pages::{assert_quoted, check_page, read};

const TILE: &str = env!("CARGO_BIN_EXE_tile");

fn here() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn the_lit_suite_passes() {
    let output = Command::new(TILE).args(["lit", "lit"]).current_dir(here()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn the_tutorial_is_true() {
    check_page(&here().join("../../docs/guide/tutorial.md"), TILE.as_ref(), here(), assert_quoted);
}

/// The lines of each item that starts with this word, with its documentation.
fn item_lengths(file: &str, word: &str) -> Vec<usize> {
    let text = read(&here().join("src").join(file));
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let length = |start: usize| {
        let docs = lines[..start].iter().rev().take_while(|line| line.starts_with("///")).count();
        let mut depth = 0;
        let is_inside = |line: &&&str| {
            depth += line.matches(['{', '(']).count();
            depth -= line.matches(['}', ')']).count();
            depth > 0 || line.starts_with("rule") && !line.contains("=>")
        };
        docs + 1 + lines[start..].iter().take_while(is_inside).count()
    };
    (0..lines.len()).filter(|&at| lines[at].starts_with(word)).map(length).collect()
}

#[test]
fn ops_and_conversions_are_as_short_as_the_tutorial_says() {
    let longest = |file, word| item_lengths(file, word).into_iter().max().unwrap();
    assert!(longest("tile.loom", "op ") <= 6);
    assert_eq!(longest("lowering.loom", "rule "), 1);
    assert!(longest("lowering.rs", "fn ") <= 15);
    assert!(read(&here().join("src/main.rs")).lines().count() <= 10);
}
