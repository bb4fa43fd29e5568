//! Runs the crate's lit suite with its own driver, and keeps the manual's pages about it true.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const TILE: &str = env!("CARGO_BIN_EXE_tile");

fn here() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: PathBuf) -> String {
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Each fenced block of a page, as the words after its fence and its text.
fn blocks(page: &str) -> Vec<(Vec<&str>, &str)> {
    let fenced = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(words, text)| (words.split_whitespace().collect(), text)).collect()
}

/// A block that names a file is a part of it. A `console` block's commands print what follows them.
fn check_page(name: &str, directory: &Path) {
    let page = read(here().join("../../docs").join(name));
    for (words, text) in blocks(&page) {
        match words[..] {
            [_, path] => {
                assert!(read(directory.join(path)).contains(text), "{name} misquotes {path}:\n{text}")
            }
            ["console"] => text.split("$ ").skip(1).for_each(|example| check_command(example, directory)),
            _ => panic!("{name} has a block that is neither a quotation nor a command:\n{text}"),
        }
    }
}

fn check_command(example: &str, directory: &Path) {
    let (command, expected) = example.split_once('\n').unwrap();
    let script = format!("tile() {{ \"$0\" \"$@\"; }}; waveloom() {{ tile \"$@\"; }}; {{ {command}; }} 2>&1");
    let output = Command::new("sh").args(["-c", &script, TILE]).current_dir(directory).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{command}");
}

#[test]
fn the_lit_suite_passes() {
    let output = Command::new(TILE).args(["lit", "lit"]).current_dir(here()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn the_tutorial_is_true() {
    check_page("guide/tutorial.md", here());
}

#[test]
fn the_page_on_conversion_is_true() {
    check_page("conversion.md", &here().join("../rewrite/Inputs"));
}

#[test]
fn the_page_on_checking_each_pass_is_true() {
    check_page("check-each.md", &here().join("../check-each/Inputs"));
}

/// The lines of each item that starts with this word, with its documentation.
fn item_lengths(file: &str, word: &str) -> Vec<usize> {
    let text = read(here().join("src").join(file));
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
    assert!(read(here().join("src/main.rs")).lines().count() <= 10);
}
