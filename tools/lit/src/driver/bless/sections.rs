//! Cuts an output into sections, one for each function, by the look of its lines.

use super::file::TestFile;
use regex::Regex;
use std::sync::LazyLock;

/// The line that defines a symbol: in MLIR's custom form, in its generic form, or in LLVM IR.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?:"([^"]*)"|([-A-Za-z0-9_$.]+))"#;
    let forms = [
        format!(r"(?:[a-z0-9_.]+\.)?(?:func|function|kernel|module|entry) (?:[a-z_]+ )*@{name}"),
        format!(r#""[a-z0-9_.]+\.(?:func|function|kernel|module|entry)"\(.*sym_name = {name}"#),
        format!(r"define [^@]*@{name}"),
    ];
    Regex::new(&format!(r"^[ \t]*(?:{})", forms.join("|"))).expect("the regex is valid")
});

pub struct Section<'a> {
    /// How many split markers precede it.
    pub part: usize,
    /// The symbol that its first line defines.
    pub name: Option<&'a str>,
    /// `None` stands for lines that go unchecked.
    pub lines: Vec<Option<&'a str>>,
}

pub fn symbol_defined_by(line: &str) -> Option<&str> {
    let groups = DEFINITION.captures(line)?;
    groups.iter().skip(1).flatten().next().map(|name| name.as_str())
}

pub fn is_split_marker(line: &str) -> bool {
    matches!(line.trim(), "// -----" | "; -----")
}

/// Unless `labelled`, the whole output is one section.
pub fn cut<'a>(output: &'a str, labelled: bool, file: &TestFile) -> Vec<Section<'a>> {
    let mut sections = vec![Section { part: 0, name: None, lines: Vec::new() }];
    let (mut part, mut in_module) = (0, false);
    for line in output.split_terminator('\n') {
        let is_blank = !line.is_empty() && line.trim_matches([' ', '\t']).is_empty();
        let mut checked = (!is_blank).then_some(line);
        if labelled {
            // In assembly, a function starts with a label that the test file names.
            let label = || line.strip_suffix(':').filter(|name| file.defines(name));
            if is_split_marker(line) {
                (part, checked) = (part + 1, None);
                sections.push(Section { part, name: None, lines: Vec::new() });
            } else if let name @ Some(_) = symbol_defined_by(line).or_else(label) {
                sections.push(Section { part, name, lines: Vec::new() });
            } else if line == if in_module { "}" } else { "module {" } {
                // The module that the printer wraps everything in says nothing.
                (in_module, checked) = (!in_module, None);
            }
        }
        sections.last_mut().expect("there is a first section").lines.push(checked);
    }
    for Section { lines, .. } in &mut sections {
        let has_text = |line: &Option<&str>| line.is_some_and(|line| !line.is_empty());
        lines.truncate(lines.iter().rposition(has_text).map_or(0, |last| last + 1));
        lines.drain(..lines.iter().position(has_text).unwrap_or(0));
    }
    sections.retain(|section| !section.lines.is_empty());
    sections
}
