//! The manual's examples print what it shows, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::pages::{assert_quoted, check_page, read};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

fn check(page: &str, directory: &Path, on_file: fn(&Path, &str)) {
    check_page(&root().join("docs").join(page), env!("CARGO_BIN_EXE_waveloom").as_ref(), directory, on_file);
}

/// Does as a reader would: starts in an empty directory, and saves each file that the pages show.
fn follow(pages: &[&str]) {
    let directory = tempfile::tempdir().unwrap();
    for page in pages {
        check(page, directory.path(), |path, text| fs::write(path, text).unwrap());
    }
}

#[test]
fn the_guides_to_the_framework_can_be_followed() {
    follow(&["guide/write-a-conversion.md", "guide/test-with-lit.md", "guide/compose-a-pipeline.md"]);
}

#[test]
fn the_guide_to_compiling_can_be_followed() {
    follow(&["guide/compile-and-tune.md"]);
}

#[test]
fn the_page_on_conversion_is_true() {
    check("conversion.md", &root().join("test/rewrite/Inputs"), assert_quoted);
}

#[test]
fn the_page_on_checking_each_pass_is_true() {
    check("check-each.md", &root().join("test/check-each/Inputs"), assert_quoted);
}

/// The project's files with these extensions. A symbolic link is left out, since its file is listed.
fn files(extensions: &[&str]) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(root().to_str().unwrap());
    let places = ["*", "core/**/*", "dialects/**/*", "docs/**/*", "passes/**/*", "test/**/*", "tools/**/*"];
    let paths = places.iter().flat_map(|place| glob::glob(&format!("{root}/{place}")).unwrap());
    let is_wanted =
        |path: &PathBuf| extensions.iter().any(|wanted| path.extension() == Some(wanted.as_ref()));
    paths.map(Result::unwrap).filter(|path| is_wanted(path) && !path.is_symlink()).collect()
}

/// Where the page's links and images lead, within the repository: a path, and an anchor or nothing.
fn links(page: &Path) -> Vec<(PathBuf, String)> {
    let link = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) if !dest_url.contains(':') => {
            let (path, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let path = if path.is_empty() { page.to_owned() } else { page.parent().unwrap().join(path) };
            Some((path, anchor.to_owned()))
        }
        _ => None,
    };
    Parser::new_ext(&read(page), Options::ENABLE_TABLES).filter_map(link).collect()
}

/// The anchors that GitHub gives the page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let (mut anchors, mut words) = (Vec::new(), String::new());
    for event in Parser::new(&read(page)) {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(text) | Event::Code(text) => words.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                words.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
                anchors.push(words.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn links_lead_to_files_and_headings() {
    let mut broken = Vec::new();
    for page in files(&["md"]) {
        for (path, anchor) in links(&page) {
            if !path.exists() || !anchor.is_empty() && !anchors(&path).contains(&anchor) {
                broken.push(format!("{} links to {}#{anchor}", page.display(), path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_pages_that_sources_name_exist() {
    let (root, mention) = (root(), Regex::new(r"docs/[a-z/-]+\.md").unwrap());
    for file in files(&["rs", "loom", "pest", "py", "test", "toml"]) {
        for page in mention.find_iter(&String::from_utf8_lossy(&fs::read(&file).unwrap())) {
            assert!(root.join(page.as_str()).exists(), "{} names {}", file.display(), page.as_str());
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let root = root();
    let listed: Vec<_> = links(&root.join("README.md")).into_iter().map(|(path, _)| path).collect();
    let mut pages = files(&["md"]);
    pages
        .retain(|page| page.starts_with(root.join("docs")) && !page.starts_with(root.join("docs/reference")));
    assert!(!pages.is_empty());
    pages.retain(|page| !listed.contains(page));
    assert!(pages.is_empty(), "README.md lacks {pages:#?}");
}
