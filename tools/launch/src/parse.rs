//! Reads a launch file.
//!
//! `serde_json` checks the syntax and hands back each value as a slice of the source. The slice gives an
//! error its place, and lets a number be read straight into its element type, with no rounding on the way.

use serde::Deserialize;
use serde_json::value::RawValue;
use thiserror::Error;

use crate::{Argument, Buffer, ElementType, Expectation, Launch, Tolerance, limits, zeroes};

/// What is wrong with a launch file, and where. Shown as `LINE:COLUMN: message`.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[error("{line}:{column}: {message}")]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// The same place as a byte offset into the text.
    pub offset: usize,
    pub message: String,
}

type Result<T> = std::result::Result<T, ParseError>;

#[derive(Deserialize)]
struct Versioned<'a> {
    #[serde(borrow)]
    version: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File<'a> {
    #[serde(rename = "version")]
    _version: Option<u64>,
    kernel: String,
    #[serde(borrow)]
    grid: &'a RawValue,
    block: &'a RawValue,
    args: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields<'a> {
    #[serde(borrow, rename = "type")]
    element: Option<&'a RawValue>,
    value: Option<&'a RawValue>,
    buffer: Option<&'a RawValue>,
    count: Option<&'a RawValue>,
    local_bytes: Option<&'a RawValue>,
    expect: Option<&'a RawValue>,
    ulp: Option<&'a RawValue>,
    tolerance: Option<&'a RawValue>,
}

impl Launch {
    /// Reads the text of a launch file.
    pub fn parse(text: &str) -> Result<Self> {
        Parser { text, buffer_bytes: 0 }.file()
    }
}

struct Parser<'a> {
    text: &'a str,
    /// The size of the buffers read so far.
    buffer_bytes: u64,
}

impl<'a> Parser<'a> {
    fn file(&mut self) -> Result<Launch> {
        let body = self.text.trim_start_matches('\u{feff}').trim_ascii_start();
        if self.text.len() > limits::FILE_BYTES {
            return Err(
                self.error(body, format!("a launch file may have at most {} bytes", limits::FILE_BYTES))
            );
        }
        // The version comes first, since a later one may have fields that this one does not.
        if let Some(version) = self.object::<Versioned>(body, "a launch")?.version {
            let number = self.integer(version, "the version", 1, u64::MAX)?;
            if number > limits::VERSION {
                let message = format!("version {number} is too new: the latest known is {}", limits::VERSION);
                return Err(self.error(version.get(), message));
            }
        }
        let file: File = self.object(body, "a launch")?;
        let block = self.dimensions(file.block, "block", limits::GROUP_SIZE)?;
        let group_size = u64::from(block.iter().product::<u32>());
        let grid = self.dimensions(file.grid, "grid", limits::WORK_ITEMS / group_size)?;
        if let Some(extra) = file.args.get(limits::ARGUMENTS) {
            return Err(
                self.error(extra.get(), format!("a launch may have at most {} arguments", limits::ARGUMENTS))
            );
        }
        let arguments = file.args.iter().map(|raw| self.argument(raw.get())).collect::<Result<_>>()?;
        Ok(Launch { kernel: file.kernel, grid, block, arguments })
    }

    fn dimensions(&self, raw: &'a RawValue, name: &str, limit: u64) -> Result<[u32; 3]> {
        let [x, y, z] = self.list(raw)?[..] else {
            return Err(self.error(raw.get(), format!("\"{name}\" must list three sizes: x, y and z")));
        };
        let size = |raw| self.integer(raw, &format!("a {name} size"), 1, limit).map(|size| size as u32);
        let sizes = [size(x)?, size(y)?, size(z)?];
        match sizes.iter().map(|&size| u128::from(size)).product::<u128>() {
            total if total <= limit.into() => Ok(sizes),
            total => Err(self.error(raw.get(), format!("a {name} of {total} is over the limit of {limit}"))),
        }
    }

    fn argument(&mut self, text: &'a str) -> Result<Argument> {
        let fields: Fields = self.object(text, "an argument")?;
        match (fields.value, fields.buffer, fields.count, fields.local_bytes) {
            (Some(value), None, None, None) => {
                self.refuse([fields.expect, fields.ulp, fields.tolerance], "only a buffer can be checked")?;
                let element = self.element_type(text, &fields)?;
                let values = if value.get().starts_with('[') { self.list(value)? } else { vec![value] };
                if values.is_empty() {
                    return Err(self.error(value.get(), "a vector needs at least one element"));
                }
                Ok(Argument::Value { element, bytes: self.bytes(element, &values)? })
            }
            (None, Some(contents), None, None) => {
                let element = self.element_type(text, &fields)?;
                let values = self.list(contents)?;
                self.reserve(contents, element, values.len() as u64)?;
                self.buffer(element, self.bytes(element, &values)?, &fields)
            }
            (None, None, Some(raw), None) => {
                let element = self.element_type(text, &fields)?;
                let count = self.integer(raw, "a count", 0, u64::MAX)?;
                self.reserve(raw, element, count)?;
                self.buffer(element, vec![0; count as usize * element.size()], &fields)
            }
            (None, None, None, Some(bytes)) => {
                let others = [fields.element, fields.expect, fields.ulp, fields.tolerance];
                self.refuse(others, "\"local_bytes\" takes no other field")?;
                Ok(Argument::Local { bytes: self.integer(bytes, "a size", 0, limits::LOCAL_BYTES)? as u32 })
            }
            _ => Err(self.error(
                text,
                "an argument needs exactly one of \"value\", \"buffer\", \"count\" and \"local_bytes\"",
            )),
        }
    }

    fn buffer(&self, element: ElementType, bytes: Vec<u8>, fields: &Fields<'a>) -> Result<Argument> {
        let Some(expect) = fields.expect else {
            self.refuse([fields.ulp, fields.tolerance], "a tolerance needs \"expect\"")?;
            return Ok(Argument::Buffer(Buffer { element, bytes, expectation: None }));
        };
        let listed = self.list(expect)?;
        let count = bytes.len() / element.size();
        if listed.len() != count {
            let message = format!("\"expect\" has {} values, but the buffer has {count}", listed.len());
            return Err(self.error(expect.get(), message));
        }
        let value = |raw: &&RawValue| (raw.get() != "null").then(|| self.element(element, raw)).transpose();
        let values = listed.iter().map(value).collect::<Result<_>>()?;
        let expectation = Some(Expectation { values, tolerance: self.tolerance(fields)? });
        Ok(Argument::Buffer(Buffer { element, bytes, expectation }))
    }

    fn tolerance(&self, fields: &Fields<'a>) -> Result<Tolerance> {
        match (fields.ulp, fields.tolerance) {
            (None, None) => Ok(Tolerance::Exact),
            (Some(ulp), None) => self.integer(ulp, "a number of ulp", 0, u64::MAX).map(Tolerance::Ulp),
            (None, Some(raw)) => match raw.get().parse() {
                Ok(limit) if (0.0..f64::INFINITY).contains(&limit) => Ok(Tolerance::Absolute(limit)),
                _ => Err(self.unexpected(raw, "a tolerance of 0 or more")),
            },
            (Some(_), Some(raw)) => Err(self.error(raw.get(), "give \"ulp\" or \"tolerance\", not both")),
        }
    }

    fn reserve(&mut self, raw: &RawValue, element: ElementType, count: u64) -> Result<()> {
        let size = count.saturating_mul(element.size() as u64);
        self.buffer_bytes = self.buffer_bytes.saturating_add(size);
        if self.buffer_bytes > limits::BUFFER_BYTES {
            let message = format!("the buffers together may have at most {} bytes", limits::BUFFER_BYTES);
            return Err(self.error(raw.get(), message));
        }
        // A run holds each buffer twice: as the launch gives it, and as the kernel changes it.
        match zeroes(self.buffer_bytes + size) {
            Some(_) => Ok(()),
            None => Err(self.error(raw.get(), "there is not enough memory for this buffer")),
        }
    }

    fn element_type(&self, argument: &str, fields: &Fields<'a>) -> Result<ElementType> {
        let raw = fields.element.ok_or_else(|| self.error(argument, "this argument needs a \"type\""))?;
        let name = self.read::<String>(raw.get()).unwrap_or_default();
        ElementType::ALL.into_iter().find(|element| element.name() == name).ok_or_else(|| {
            self.unexpected(raw, &format!("a type ({})", ElementType::ALL.map(ElementType::name).join(", ")))
        })
    }

    fn bytes(&self, element: ElementType, values: &[&RawValue]) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(values.len() * element.size());
        for raw in values {
            bytes.extend_from_slice(&self.element(element, raw)?.to_le_bytes()[..element.size()]);
        }
        Ok(bytes)
    }

    fn element(&self, element: ElementType, raw: &RawValue) -> Result<u64> {
        element.parse(raw.get()).map_err(|expected| self.unexpected(raw, &expected))
    }

    fn integer(&self, raw: &RawValue, what: &str, lowest: u64, highest: u64) -> Result<u64> {
        match raw.get().parse() {
            Ok(value) if (lowest..=highest).contains(&value) => Ok(value),
            _ if highest == u64::MAX => {
                Err(self.unexpected(raw, &format!("{what}, an integer of {lowest} or more")))
            }
            _ => Err(self.unexpected(raw, &format!("{what}, an integer from {lowest} to {highest}"))),
        }
    }

    fn refuse<const N: usize>(&self, fields: [Option<&RawValue>; N], why: &str) -> Result<()> {
        fields.into_iter().flatten().next().map_or(Ok(()), |raw| Err(self.error(raw.get(), why)))
    }

    fn list(&self, raw: &'a RawValue) -> Result<Vec<&'a RawValue>> {
        if raw.get().starts_with('[') { self.read(raw.get()) } else { Err(self.unexpected(raw, "a list")) }
    }

    fn object<T: Deserialize<'a>>(&self, text: &'a str, what: &str) -> Result<T> {
        if !text.starts_with('{') {
            return Err(self.error(text, format!("expected {what}, which is a JSON object")));
        }
        self.read(text)
    }

    /// Deserializes `part`, a slice of the source.
    fn read<T: Deserialize<'a>>(&self, part: &'a str) -> Result<T> {
        serde_json::from_str(part).map_err(|error| {
            let (offset, message) = locate_json_error(part, &error);
            self.error(&part[offset..], clip(&message, 160))
        })
    }

    fn unexpected(&self, raw: &RawValue, expected: &str) -> ParseError {
        self.error(raw.get(), format!("expected {expected}, found {}", clip(raw.get(), 40)))
    }

    /// An error at the start of `part`, a slice of the source.
    fn error(&self, part: &str, message: impl Into<String>) -> ParseError {
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        let before = self.text[..offset].trim_start_matches('\u{feff}');
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let (line, column) = (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1);
        ParseError { line, column, offset, message: message.into() }
    }
}

/// The byte of a text that an error in reading it points at, and the message without that place.
pub fn locate_json_error(text: &str, error: &serde_json::Error) -> (usize, String) {
    let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let mut message = error.to_string();
    message.truncate(message.rfind(" at line ").unwrap_or(message.len()));
    (text.floor_char_boundary(offset), message)
}

/// The start of `text`'s first line.
fn clip(text: &str, length: usize) -> String {
    let line = text.lines().next().unwrap_or_default();
    match &line[..line.floor_char_boundary(length)] {
        kept if kept.len() == text.len() => kept.to_owned(),
        kept => format!("{kept}..."),
    }
}
