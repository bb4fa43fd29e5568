//! The rules about which crates may know which, checked against the workspace's manifests.

use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

/// The packages of the workspace, as `cargo metadata` describes them.
static PACKAGES: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--format-version=1", "--no-deps", "--offline"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["packages"].as_array().unwrap().clone()
});

/// The kinds of dependency. Those of tests do not count: a test may drive a crate with any other.
const RUN_TIME: &[Option<&str>] = &[None];
const RUN_OR_BUILD_TIME: &[Option<&str>] = &[None, Some("build")];

fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap()
}

fn package(name: &str) -> &'static Value {
    PACKAGES
        .iter()
        .find(|package| package["name"] == name)
        .unwrap_or_else(|| panic!("no crate is named {name}"))
}

/// The crates of the workspace that `name` depends on, directly or not.
fn dependencies(name: &str, kinds: &[Option<&str>]) -> BTreeSet<&'static str> {
    let mut found = BTreeSet::new();
    for dependency in package(name)["dependencies"].as_array().unwrap() {
        if dependency["path"].is_string() && kinds.contains(&dependency["kind"].as_str()) {
            found.insert(text(dependency, "name"));
            found.extend(dependencies(text(dependency, "name"), kinds));
        }
    }
    found
}

/// The crates under a top-level directory.
fn crates_in(directory: &str) -> Vec<&'static str> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join(directory);
    let inside =
        PACKAGES.iter().filter(|package| Path::new(text(package, "manifest_path")).starts_with(&root));
    let names: Vec<_> = inside.map(|package| text(package, "name")).collect();
    assert!(!names.is_empty(), "{directory}/ holds no crate");
    names
}

#[track_caller]
fn assert_knows_only(name: &str, kinds: &[Option<&str>], allowed: &[&str]) {
    let others: Vec<_> =
        dependencies(name, kinds).into_iter().filter(|other| !allowed.contains(other)).collect();
    assert!(others.is_empty(), "{name} must not depend on {others:?}");
}

#[test]
fn core_knows_no_dialect() {
    let core = crates_in("core");
    for name in &core {
        assert_knows_only(name, RUN_OR_BUILD_TIME, &core);
    }
}

#[test]
fn the_instruction_table_stands_alone() {
    assert_knows_only("waveloom-gcn-isa", RUN_OR_BUILD_TIME, &[]);
}

#[test]
fn dialects_depend_on_core_alone() {
    for name in crates_in("dialects") {
        assert_knows_only(name, RUN_TIME, &["waveloom-core", "waveloom-gcn-isa"]);
        assert_knows_only(name, RUN_OR_BUILD_TIME, &["waveloom-core", "waveloom-gcn-isa", "waveloom-gen"]);
    }
}

#[test]
fn the_simulator_knows_neither_the_ir_nor_a_pass() {
    assert_knows_only("waveloom-sim", RUN_OR_BUILD_TIME, &["waveloom-gcn-isa", "waveloom-launch"]);
}

#[test]
fn diff_knows_only_code_objects() {
    assert_knows_only(
        "waveloom-diff",
        RUN_OR_BUILD_TIME,
        &["waveloom-gcn-isa", "waveloom-launch", "waveloom-sim"],
    );
}

#[test]
fn the_interpreter_knows_no_pass() {
    let allowed =
        [crates_in("core"), crates_in("dialects"), vec!["waveloom-launch", "waveloom-sim"]].concat();
    assert_knows_only("waveloom-interpreter", RUN_OR_BUILD_TIME, &allowed);
}

#[test]
fn the_reducer_knows_no_dialect() {
    assert_knows_only(
        "waveloom-reduce",
        RUN_OR_BUILD_TIME,
        &["waveloom-core", "waveloom-lit", "waveloom-output"],
    );
}

#[test]
fn plumbing_knows_no_part_of_the_compiler() {
    for name in ["waveloom-launch", "waveloom-output"] {
        assert_knows_only(name, RUN_OR_BUILD_TIME, &[]);
    }
    assert_knows_only("waveloom-lit", RUN_OR_BUILD_TIME, &["waveloom-output"]);
    assert_knows_only("waveloom-cuda", RUN_OR_BUILD_TIME, &[]);
}

#[test]
fn passes_know_no_tool_and_no_back_end() {
    let back_ends = ["waveloom-amdgpu", "waveloom-nvptx"];
    let shared = ["core", "dialects", "passes"].map(crates_in).concat();
    let shared: Vec<_> = shared.into_iter().filter(|name| !back_ends.contains(name)).collect();
    for name in crates_in("passes") {
        assert_knows_only(name, RUN_OR_BUILD_TIME, &shared);
    }
}

#[test]
fn the_tutorial_needs_only_what_users_depend_on() {
    let own = package("tile-tutorial")["dependencies"].as_array().unwrap().iter();
    let ours: BTreeSet<_> =
        own.filter(|it| it["path"].is_string() && it["kind"] != "dev").map(|it| text(it, "name")).collect();
    assert_eq!(ours, ["waveloom"].into());
}

#[test]
fn only_the_cuda_driver_may_be_unsafe() {
    for package in
        PACKAGES.iter().filter(|package| !matches!(text(package, "name"), "waveloom-cuda" | "tile-tutorial"))
    {
        let manifest = std::fs::read_to_string(text(package, "manifest_path")).unwrap();
        assert!(
            manifest.contains("[lints]\nworkspace = true"),
            "{} must take the workspace's lints",
            package["name"]
        );
    }
}
