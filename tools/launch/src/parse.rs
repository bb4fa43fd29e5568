//! Reads a launch file.
//!
//! `serde_json` checks the syntax and hands back each value as a slice of the source. The slice gives an
//! error its place, and lets a number be read straight into its element type, with no rounding on the way.

use std::fmt;

use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use thiserror::Error;

use crate::{Argument, Buffer, ElementType, Expectation, Launch, NoMemory, Tolerance, check_room, limits};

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
    args: &'a RawValue,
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

/// Hands each item of a list to a function, until that fails.
struct Items<F>(F);

impl<'a, F: FnMut(&'a RawValue) -> Result<()>> Visitor<'a> for Items<F> {
    type Value = Result<()>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<S: SeqAccess<'a>>(mut self, mut items: S) -> std::result::Result<Result<()>, S::Error> {
        while let Some(item) = items.next_element()? {
            if let Err(error) = self.0(item) {
                while let Some(IgnoredAny) = items.next_element()? {}
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    }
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
        let listed = self.first_items(file.args, limits::ARGUMENTS + 1)?;
        if let Some(extra) = listed.get(limits::ARGUMENTS) {
            return Err(
                self.error(extra.get(), format!("a launch may have at most {} arguments", limits::ARGUMENTS))
            );
        }
        let arguments = listed.iter().map(|raw| self.argument(raw.get())).collect::<Result<_>>()?;
        Ok(Launch { kernel: file.kernel, grid, block, arguments })
    }

    fn dimensions(&self, raw: &'a RawValue, name: &str, limit: u64) -> Result<[u32; 3]> {
        let [x, y, z] = self.first_items(raw, 4)?[..] else {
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
                let bytes = match value.get().starts_with('[') {
                    true => self.bytes(element, value)?,
                    false => self.element(element, value)?.to_le_bytes()[..element.size()].to_vec(),
                };
                if bytes.is_empty() {
                    return Err(self.error(value.get(), "a vector needs at least one element"));
                }
                Ok(Argument::Value { element, bytes })
            }
            (None, Some(contents), None, None) => {
                let element = self.element_type(text, &fields)?;
                let bytes = self.bytes(element, contents)?;
                self.buffer(element, bytes, &fields)
            }
            (None, None, Some(raw), None) => {
                let element = self.element_type(text, &fields)?;
                let count = self.integer(raw, "a count", 0, u64::MAX)?;
                let bytes = self.allocate(raw, element, count)?;
                self.buffer(element, bytes, &fields)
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
        let (listed, count) = (self.length(expect)?, bytes.len() / element.size());
        if listed != count {
            let message = format!("\"expect\" has {listed} values, but the buffer has {count}");
            return Err(self.error(expect.get(), message));
        }
        check_room(count * size_of::<Option<u64>>(), "these values")
            .map_err(|error| self.error(expect.get(), error.to_string()))?;
        let mut values = Vec::with_capacity(count);
        self.for_each(expect, |raw| {
            values.push((raw.get() != "null").then(|| self.element(element, raw)).transpose()?);
            Ok(())
        })?;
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

    /// Zeroes for so many elements.
    fn allocate(&mut self, raw: &RawValue, element: ElementType, count: u64) -> Result<Vec<u8>> {
        let size = count.saturating_mul(element.size() as u64);
        self.buffer_bytes = self.buffer_bytes.saturating_add(size);
        if self.buffer_bytes > limits::BUFFER_BYTES {
            let message = format!("the buffers together may have at most {} bytes", limits::BUFFER_BYTES);
            return Err(self.error(raw.get(), message));
        }
        // A run holds each buffer twice: as the launch gives it, and as the kernel changes it.
        let refusal = |error: NoMemory| self.error(raw.get(), error.to_string());
        check_room((self.buffer_bytes + size) as usize, "this buffer").map_err(refusal)?;
        Ok(vec![0; size as usize])
    }

    fn element_type(&self, argument: &str, fields: &Fields<'a>) -> Result<ElementType> {
        let raw = fields.element.ok_or_else(|| self.error(argument, "this argument needs a \"type\""))?;
        let name = self.read::<String>(raw.get()).unwrap_or_default();
        ElementType::ALL.into_iter().find(|element| element.name() == name).ok_or_else(|| {
            self.unexpected(raw, &format!("a type ({})", ElementType::ALL.map(ElementType::name).join(", ")))
        })
    }

    fn bytes(&mut self, element: ElementType, list: &'a RawValue) -> Result<Vec<u8>> {
        let mut bytes = self.allocate(list, element, self.length(list)? as u64)?;
        bytes.clear();
        self.for_each(list, |raw| {
            bytes.extend_from_slice(&self.element(element, raw)?.to_le_bytes()[..element.size()]);
            Ok(())
        })?;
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

    /// A list is never collected whole, since a slice for each item may take eight times the room of its text.
    fn for_each(&self, list: &'a RawValue, visit: impl FnMut(&'a RawValue) -> Result<()>) -> Result<()> {
        let visited = serde_json::Deserializer::from_str(list.get()).deserialize_seq(Items(visit));
        visited.unwrap_or_else(|_| Err(self.unexpected(list, "a list")))
    }

    fn length(&self, list: &'a RawValue) -> Result<usize> {
        let items: serde_json::Result<Vec<IgnoredAny>> = serde_json::from_str(list.get());
        items.map(|items| items.len()).map_err(|_| self.unexpected(list, "a list"))
    }

    fn first_items(&self, list: &'a RawValue, most: usize) -> Result<Vec<&'a RawValue>> {
        let mut items = Vec::new();
        self.for_each(list, |raw| {
            items.extend((items.len() < most).then_some(raw));
            Ok(())
        })?;
        Ok(items)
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
