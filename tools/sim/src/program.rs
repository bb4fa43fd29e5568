//! The code, with each instruction decoded the first time that a wave reaches it.

use std::sync::OnceLock;

use waveloom_gcn_isa::{Chip, DecodeError, Effects, Illegal, Inst, decode};

use crate::check::{self, Allocation};
use crate::error::{FaultKind, Faulting};
use crate::execute::{self, Action, Environment};
use crate::object::{CodeObject, Descriptor, Image};
use crate::timing::Cost;
use crate::wave::Mode;

pub struct Instruction {
    pub action: Action,
    pub facts: check::Facts,
    pub size: u64,
    pub cost: Cost,
    /// 1 for a branch.
    pub branches: u64,
}

pub struct Program<'a> {
    object: &'a CodeObject,
    code: &'a [u8],
    /// The address of `code` within the code object.
    start: u64,
    pub environment: Environment,
    /// One for each dword of the code.
    decoded: Vec<OnceLock<Box<Instruction>>>,
}

impl<'a> Program<'a> {
    pub fn new(
        object: &'a CodeObject,
        image: &'a Image,
        chip: &'static Chip,
        descriptor: &Descriptor,
        checks_hazards: bool,
    ) -> Self {
        let code = &image.bytes[image.code.clone()];
        let environment = Environment {
            chip,
            xnack: object.may_have_xnack(),
            allocation: Allocation::of(descriptor, chip, object.may_have_xnack()),
            mode: Mode(descriptor.mode()),
            sramecc: object.may_have_sramecc(),
            checks_hazards,
        };
        let decoded = std::iter::repeat_with(OnceLock::new).take(code.len() / 4).collect();
        Self { object, code, start: image.code.start as u64, environment, decoded }
    }

    /// The addresses of the code.
    pub fn range(&self) -> std::ops::Range<u64> {
        self.start..self.start + self.code.len() as u64
    }

    #[inline]
    pub fn fetch(&self, address: u64) -> Faulting<&Instruction> {
        let offset = address.wrapping_sub(self.start) as usize;
        let Some(slot) = self.decoded.get(offset / 4).filter(|_| offset.is_multiple_of(4)) else {
            return Err(
                FaultKind::OutOfBounds.because("the program counter is misaligned or outside the code")
            );
        };
        match slot.get() {
            Some(instruction) => Ok(instruction),
            None => self.prepare(offset).map(|instruction| &**slot.get_or_init(|| instruction)),
        }
    }

    #[cold]
    fn prepare(&self, offset: usize) -> Faulting<Box<Instruction>> {
        let inst = self.decode(offset)?;
        check::statically(&inst, &self.environment)?;
        Ok(Box::new(Instruction {
            action: execute::action(&inst, &self.environment)?,
            facts: check::Facts::of(&inst, &self.environment),
            size: inst.size().into(),
            cost: Cost::of(&inst, self.environment.chip),
            branches: inst.info().effects.contains(Effects::BRANCH).into(),
        }))
    }

    fn decode(&self, offset: usize) -> Faulting<Inst> {
        decode(&self.code[offset..], self.environment.chip).map_err(|error| match error {
            DecodeError::Illegal(_, Illegal::Alignment(_)) => {
                FaultKind::Misaligned.because(error.to_string())
            }
            _ => match Chip::ALL
                .into_iter()
                .find_map(|other| Some(decode(&self.code[offset..], other).ok()?.text(other).to_string()))
            {
                Some(text) => FaultKind::WrongChip
                    .because(format!("{} does not have `{text}`", self.environment.chip.name)),
                None => FaultKind::Undecodable.because(error.to_string()),
            },
        })
    }

    /// An instruction's address, its place in its function and its text.
    pub fn describe(&self, address: u64) -> String {
        let mut text = format!("{address:#x}");
        let mut functions = self.object.functions.iter();
        if let Some(function) =
            functions.find(|function| address.wrapping_sub(function.address) < function.size)
        {
            text += &format!(" ({}+{:#x})", function.name.escape_debug(), address - function.address);
        }
        let offset = address.wrapping_sub(self.start) as usize;
        let Some(&word) = self.code.get(offset..).and_then(<[u8]>::first_chunk) else { return text };
        match self.decode(offset) {
            Ok(inst) => format!("{text}: {}", inst.text(self.environment.chip)),
            Err(_) => format!("{text}: .long {:#010x}", u32::from_le_bytes(word)),
        }
    }
}
