//! Writes a launch file.

use std::io::{self, BufWriter, Write};

use serde_json::json;

use crate::{Argument, Bindings, ElementType, Launch, Tolerance};

impl Launch {
    /// This launch as a file, with each buffer's contents in `bindings` under `"buffer"`.
    pub fn to_json(&self, bindings: &Bindings) -> String {
        let mut text = Vec::new();
        self.write_json(bindings, &mut text).expect("a vector takes all that is written");
        String::from_utf8(text).expect("JSON is text")
    }

    /// The same piece by piece, since the text is several times as large as the buffers.
    pub fn write_json(&self, bindings: &Bindings, out: &mut dyn Write) -> io::Result<()> {
        let (Self { kernel, grid, block, .. }, out) = (self, &mut BufWriter::new(out));
        write!(
            out,
            "{{\"kernel\": {}, \"grid\": {grid:?}, \"block\": {block:?}, \"args\": [",
            json!(kernel)
        )?;
        for (index, given) in self.arguments.iter().enumerate() {
            write!(out, "{}\n  {{", if index == 0 { "" } else { "," })?;
            fields(out, given, bindings.contents(index))?;
            write!(out, "}}")?;
        }
        writeln!(out, "\n]}}")?;
        out.flush()
    }
}

fn fields(out: &mut impl Write, given: &Argument, contents: &[u8]) -> io::Result<()> {
    match given {
        Argument::Local { bytes } => write!(out, "\"local_bytes\": {bytes}"),
        Argument::Value { element, bytes } => {
            write!(out, "\"type\": \"{}\", \"value\": ", element.name())?;
            match element.elements(bytes).next() {
                Some(bits) if bytes.len() == element.size() => write!(out, "{}", element.format(bits)),
                _ => list(out, *element, element.elements(bytes).map(Some)),
            }
        }
        Argument::Buffer(buffer) => {
            let element = buffer.element;
            write!(out, "\"type\": \"{}\", \"buffer\": ", element.name())?;
            list(out, element, element.elements(contents).map(Some))?;
            let Some(expectation) = &buffer.expectation else { return Ok(()) };
            write!(out, ", \"expect\": ")?;
            list(out, element, expectation.values.iter().copied())?;
            match expectation.tolerance {
                Tolerance::Exact => Ok(()),
                Tolerance::Ulp(limit) => write!(out, ", \"ulp\": {limit}"),
                Tolerance::Absolute(limit) => write!(out, ", \"tolerance\": {limit:?}"),
            }
        }
    }
}

fn list(
    out: &mut impl Write,
    element: ElementType,
    values: impl Iterator<Item = Option<u64>>,
) -> io::Result<()> {
    out.write_all(b"[")?;
    for (index, value) in values.enumerate() {
        if index != 0 {
            out.write_all(b", ")?;
        }
        out.write_all(value.map(|bits| element.format(bits)).as_deref().unwrap_or("null").as_bytes())?;
    }
    out.write_all(b"]")
}
