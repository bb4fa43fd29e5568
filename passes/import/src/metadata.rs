//! Metadata. Definitions are only located; the few nodes that matter are read once the file has been.

use waveloom_core::{Result, Type, bail};

use crate::Reader;
use crate::lexer::decimal;
use crate::types::{Class, Ty};

#[derive(Default)]
pub struct Metadata {
    /// The number of each node, and where its definition starts.
    nodes: Vec<(u64, usize)>,
    /// Where the module flag states the version of the code object.
    version: Option<usize>,
}

/// Where `!N` or an inline node stands in the text.
#[derive(Clone, Copy)]
pub struct Reference(usize);

/// The attachments that have a meaning for us.
#[derive(Default)]
pub struct Attachments {
    pub accuracy: Option<Reference>,
    pub group_size: Option<Reference>,
    pub is_invariant: bool,
    pub is_nontemporal: bool,
}

impl Metadata {
    /// Prepares for looking nodes up.
    pub fn close(&mut self) {
        self.nodes.sort_unstable();
    }
}

impl Reader<'_> {
    /// `!name = ..`
    pub(crate) fn metadata_definition(&mut self) -> Result<()> {
        const VERSION: &[u8] = b"!{i32 1, !\"amdhsa_code_object_version\", i32 ";
        let number = decimal(self.lexer.name(b'!')?);
        self.lexer.expect(b'=')?;
        self.metadata.nodes.extend(number.map(|number| (number, self.lexer.position())));
        if self.lexer.rest().starts_with(VERSION) {
            self.metadata.version = Some(self.lexer.position() + VERSION.len());
        }
        self.lexer.skip_definition()
    }

    /// `!kind !node`
    pub(crate) fn attachment(&mut self, attachments: &mut Attachments) -> Result<()> {
        let kind = self.lexer.name(b'!')?;
        let node = Reference(self.lexer.position());
        match kind {
            b"fpmath" => attachments.accuracy = Some(node),
            b"reqd_work_group_size" => attachments.group_size = Some(node),
            b"invariant.load" => attachments.is_invariant = true,
            b"nontemporal" => attachments.is_nontemporal = true,
            _ => {}
        }
        self.lexer.expect(b'!')?;
        if self.lexer.peek().is_ascii_digit() {
            return self.lexer.number().map(drop);
        }
        self.lexer.word();
        self.lexer.skip_brackets()
    }

    /// Those that end an instruction, each after a comma.
    #[inline]
    pub(crate) fn attachments(&mut self) -> Result<Attachments> {
        let mut attachments = Attachments::default();
        while self.lexer.eat(b',') {
            self.attachment(&mut attachments)?;
        }
        Ok(attachments)
    }

    /// Has `read` read the inside of a node's braces.
    fn node<T>(&mut self, reference: Reference, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.detour(reference.0, |reader| {
            let loc = reader.lexer.loc();
            reader.lexer.expect(b'!')?;
            if let Some(number) = reader.lexer.keyword(decimal) {
                let nodes = &reader.metadata.nodes;
                let Ok(index) = nodes.binary_search_by_key(&number, |&(number, _)| number) else {
                    bail!(loc, "use of undefined metadata '!{number}'");
                };
                reader.lexer.seek(nodes[index].1);
                reader.lexer.eat_word("distinct");
                reader.lexer.expect(b'!')?;
            }
            reader.lexer.expect(b'{')?;
            let result = read(reader)?;
            reader.lexer.expect(b'}')?;
            Ok(result)
        })
    }

    /// The error that `!fpmath` allows, in ulps.
    pub(crate) fn accuracy(&mut self, reference: Reference) -> Result<f32> {
        self.node(reference, |reader| {
            reader.expect_type(Ty::Single(Type::F32))?;
            Ok(f32::from_bits(reader.literal(Type::F32)? as u32))
        })
    }

    pub(crate) fn group_size(&mut self, reference: Reference) -> Result<[u32; 3]> {
        self.node(reference, |reader| {
            let (loc, mut sizes) = (reader.lexer.loc(), [0; 3]);
            for (axis, size) in sizes.iter_mut().enumerate() {
                if axis > 0 {
                    reader.lexer.expect(b',')?;
                }
                reader.scalar_of_class(Class::Int)?;
                *size = reader.lexer.number()?.try_into().unwrap_or(u32::MAX);
            }
            crate::attributes::check_group_size(loc, sizes.into_iter().fold(1, u32::saturating_mul).into())?;
            Ok(sizes)
        })
    }

    /// Refuses a module whose hidden arguments are laid out as before version 5.
    pub(crate) fn check_code_object_version(&mut self) -> Result<()> {
        let Some(position) = self.metadata.version else { return Ok(()) };
        self.detour(position, |reader| match (reader.lexer.loc(), reader.lexer.number()?) {
            (_, 500 | 600) => Ok(()),
            (loc, version) => {
                bail!(loc, "the hidden arguments of code object version {version} are not supported")
            }
        })
    }
}
