//! Why a launch did not run to its end.

use std::fmt;

use thiserror::Error;
use waveloom_launch::{MemoryError, NoMemory};

#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum RunError {
    /// The launch does not fit the code object, or the code object cannot be loaded.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Fault(Box<Fault>),
    #[error(transparent)]
    NoMemory(#[from] NoMemory),
}

impl From<Box<Fault>> for RunError {
    fn from(fault: Box<Fault>) -> RunError {
        match fault.kind {
            FaultKind::NoMemory(error) => RunError::NoMemory(error),
            _ => RunError::Fault(fault),
        }
    }
}

pub(crate) fn refuse<T>(message: impl Into<String>) -> Result<T, RunError> {
    Err(RunError::Refused(message.into()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// An access outside a buffer, the group's LDS or the lane's scratch, or a jump outside the code.
    OutOfBounds,
    ReadOnly,
    /// A misaligned register tuple or atomic.
    Misaligned,
    /// A register beyond the descriptor's allocation.
    Unallocated,
    Undecodable,
    /// An instruction of another chip than the object's.
    WrongChip,
    /// A valid instruction that the simulator does not model in this form.
    Unsupported,
    /// A register touched before an `s_waitcnt` guarantees its load.
    MissingWait,
    /// Too few wait states between two instructions.
    Hazard,
    BrokenClause,
    /// A scalar load of memory written during the dispatch.
    StaleScalarLoad,
    /// A value from uninitialised storage decides an address, a branch or exec.
    Undefined,
    /// Two waves race on LDS.
    Race,
    Trap,
    StepLimit,
    /// No fault of the kernel's, so a run reports it as [`RunError::NoMemory`].
    NoMemory(NoMemory),
}

/// Something a wave did that the hardware would trap on or leave undefined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub kernel: String,
    pub group: [u32; 3],
    /// The wave's index in its group.
    pub wave: usize,
    /// The lane and its work-item's id, unless the whole wave is at fault.
    pub lane: Option<(usize, [u32; 3])>,
    /// The instruction with its address in the code object.
    pub instruction: String,
    /// The earlier instruction that this one conflicts with.
    pub earlier: Option<String>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, group, wave, message, instruction, .. } = self;
        write!(f, "fault in kernel {kernel:?}, group {group:?}, wave {wave}")?;
        if let Some((lane, work_item)) = self.lane {
            write!(f, ", lane {lane} (work-item {work_item:?})")?;
        }
        write!(f, ": {message}\n     at {instruction}")?;
        self.earlier.iter().try_for_each(|earlier| write!(f, "\n  after {earlier}"))
    }
}

impl std::error::Error for Fault {}

/// A fault as the instruction knows it, before the dispatch adds where it happened.
#[derive(Debug)]
pub(crate) struct Cause {
    pub kind: FaultKind,
    pub message: String,
    pub lane: Option<usize>,
    /// The address of the earlier instruction.
    pub earlier: Option<u64>,
}

/// Boxed, so that the result of every instruction fits in registers.
pub(crate) type Faulting<T = ()> = Result<T, Box<Cause>>;

impl FaultKind {
    #[cold]
    pub(crate) fn because(self, message: impl Into<String>) -> Box<Cause> {
        Box::new(Cause { kind: self, message: message.into(), lane: None, earlier: None })
    }
}

impl Cause {
    pub fn in_lane(mut self: Box<Self>, lane: usize) -> Box<Self> {
        self.lane = Some(lane);
        self
    }

    pub fn after(mut self: Box<Self>, address: u64) -> Box<Self> {
        self.earlier = Some(address);
        self
    }
}

impl From<MemoryError> for Box<Cause> {
    fn from(error: MemoryError) -> Self {
        match error {
            MemoryError::ReadOnly { .. } => FaultKind::ReadOnly.because(error.to_string()),
            _ => FaultKind::OutOfBounds.because(error.to_string()),
        }
    }
}

impl From<NoMemory> for Box<Cause> {
    fn from(error: NoMemory) -> Self {
        FaultKind::NoMemory(error).because(error.to_string())
    }
}

pub(crate) fn unsupported<T>(what: &str) -> Faulting<T> {
    Err(FaultKind::Unsupported.because(format!("the simulator does not model {what}")))
}
