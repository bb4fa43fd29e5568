//! Writes a launch file.

use serde_json::json;

use crate::{Argument, Bindings, ElementType, Launch, Tolerance};

impl Launch {
    /// This launch as a file, with each buffer's contents in `bindings` under `"buffer"`.
    pub fn to_json(&self, bindings: &Bindings) -> String {
        let arguments = self.arguments.iter().enumerate();
        let lines: Vec<_> =
            arguments.map(|(index, given)| argument(given, bindings.contents(index))).collect();
        let Self { kernel, grid, block, .. } = self;
        let (kernel, lines) = (json!(kernel), lines.join(","));
        format!("{{\"kernel\": {kernel}, \"grid\": {grid:?}, \"block\": {block:?}, \"args\": [{lines}\n]}}\n")
    }
}

fn argument(given: &Argument, contents: &[u8]) -> String {
    let fields = match given {
        Argument::Local { bytes } => format!("\"local_bytes\": {bytes}"),
        Argument::Value { element, bytes } => {
            let values = list(*element, element.elements(bytes).map(Some));
            let values = if bytes.len() == element.size() { values } else { format!("[{values}]") };
            format!("\"type\": \"{}\", \"value\": {values}", element.name())
        }
        Argument::Buffer(buffer) => {
            let element = buffer.element;
            let values = list(element, element.elements(contents).map(Some));
            let mut fields = format!("\"type\": \"{}\", \"buffer\": [{values}]", element.name());
            if let Some(expectation) = &buffer.expectation {
                fields += &format!(", \"expect\": [{}]", list(element, expectation.values.iter().copied()));
                match expectation.tolerance {
                    Tolerance::Exact => {}
                    Tolerance::Ulp(limit) => fields += &format!(", \"ulp\": {limit}"),
                    Tolerance::Absolute(limit) => fields += &format!(", \"tolerance\": {limit:?}"),
                }
            }
            fields
        }
    };
    format!("\n  {{{fields}}}")
}

fn list(element: ElementType, values: impl Iterator<Item = Option<u64>>) -> String {
    let mut text = String::new();
    for value in values {
        if !text.is_empty() {
            text += ", ";
        }
        text += &value.map_or_else(|| "null".to_owned(), |bits| element.format(bits));
    }
    text
}
