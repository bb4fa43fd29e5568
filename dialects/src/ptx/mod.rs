//! The `ptx` dialect.

mod verify;

use waveloom_core::dialect::{Dialect, OpDef};
use waveloom_core::{Body, Op, Type, Value};

use crate::cfg::{Scope, Space, Update};
use crate::dag;

waveloom_core::include_loom!("ptx");

/// The lanes in a warp.
pub const WARP_SIZE: u32 = 32;

/// What the multiprocessors of sm_80 and sm_90 have in common.
pub mod multiprocessor {
    pub const SCHEDULERS: u32 = 4;
    pub const WARPS_PER_SCHEDULER: u32 = 16;
    /// The registers of one scheduler for each lane, and how many of those a warp takes at a time.
    pub const REGISTERS_PER_LANE: u32 = 512;
    pub const REGISTER_GRANULE: u32 = 8;
}

/// The names of a kernel's attributes that become directives.
pub mod attrs {
    /// The most registers for each thread.
    pub const MAX_REGISTERS: &str = "ptx.maxnreg";
    /// The fewest groups that must fit on a multiprocessor together.
    pub const MIN_GROUPS: &str = "ptx.minnctapersm";
}

pub fn dialect() -> Dialect {
    verify::attach(declared())
}

/// The assembly that an op's description starts with, if it does.
pub fn template(definition: &OpDef) -> Option<&str> {
    Some(definition.doc.strip_prefix('`')?.split_once('`')?.0)
}

/// An op's operands, without its chain.
pub fn sources(body: &Body, op: Op) -> impl Iterator<Item = Value> {
    body.operands(op).iter().copied().filter(|&value| !dag::is_token(body.ty(value)))
}

/// An op's results, without its chain.
pub fn destinations(body: &Body, op: Op) -> impl Iterator<Item = Value> {
    body.results(op).filter(|&value| !dag::is_token(body.ty(value)))
}

/// The values that an access of so many bytes moves; none if there is no such access.
pub fn moved_types(size: u32) -> &'static [Type] {
    match size {
        1 | 2 | 4 => &[Type::I32],
        8 => &[Type::I64],
        16 => &[Type::I32; 4],
        _ => &[],
    }
}

/// How `atom` spells an update, up to the width of its type; `None` if it has none.
pub fn atomic_operation(space: Space, update: Update, ty: Type) -> Option<&'static str> {
    let is_int = matches!(ty, Type::I32 | Type::I64);
    Some(match update {
        _ if !matches!(space, Space::Flat | Space::Global | Space::Shared) => return None,
        Update::Fadd if matches!(ty, Type::F32 | Type::F64) => "add.f",
        _ if !is_int => return None,
        Update::Exchange => "exch.b",
        Update::Add => "add.u",
        Update::And => "and.b",
        Update::Or => "or.b",
        Update::Xor => "xor.b",
        Update::Smax => "max.s",
        Update::Smin => "min.s",
        Update::Umax => "max.u",
        Update::Umin => "min.u",
        Update::IncWrap if ty == Type::I32 => "inc.u",
        Update::DecWrap if ty == Type::I32 => "dec.u",
        _ => return None,
    })
}

impl Level {
    /// The narrowest that covers a scope.
    pub fn of(scope: Scope) -> Level {
        match scope {
            Scope::System => Level::Sys,
            Scope::Device => Level::Gpu,
            Scope::Group | Scope::Wave | Scope::Item => Level::Cta,
        }
    }
}
