//! Instructions: which there are, and the steps that all of them share.

mod aggregate;
mod arithmetic;
mod call;
mod control;
mod memory;

use arithmetic::Cast;
pub use call::Call;
use waveloom_core::{Opcode, Result, Type, Value, bail};
use waveloom_dialects::{arith, cfg, math};

use crate::Reader;
use crate::keywords::{Keywords, Table};
use crate::lexer::{Identifier, Shown};
use crate::operand::Parts;
use crate::types::Ty;

#[derive(Clone, Copy)]
pub enum Kind {
    /// Integer arithmetic that takes `nsw` and `nuw`.
    Wrapping(Opcode),
    Bitwise(Opcode),
    Division(Opcode),
    Float(Opcode),
    Negate,
    CompareInts,
    CompareFloats,
    Cast(Cast),
    Select,
    Freeze,
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue,
    InsertValue,
    GetElementPtr,
    Alloca,
    Load,
    Store,
    AtomicUpdate,
    CompareExchange,
    Fence,
    Call,
    TailCall,
    Phi,
    Branch,
    Switch,
    Return,
    Unreachable,
    Unsupported,
}

const KINDS: Keywords<Kind> = &Table::of([
    ("add", Kind::Wrapping(arith::ADDI)),
    ("sub", Kind::Wrapping(arith::SUBI)),
    ("mul", Kind::Wrapping(arith::MULI)),
    ("shl", Kind::Wrapping(arith::SHLI)),
    ("lshr", Kind::Bitwise(arith::SHRUI)),
    ("ashr", Kind::Bitwise(arith::SHRSI)),
    ("and", Kind::Bitwise(arith::ANDI)),
    ("or", Kind::Bitwise(arith::ORI)),
    ("xor", Kind::Bitwise(arith::XORI)),
    ("udiv", Kind::Division(arith::DIVUI)),
    ("sdiv", Kind::Division(arith::DIVSI)),
    ("urem", Kind::Division(arith::REMUI)),
    ("srem", Kind::Division(arith::REMSI)),
    ("fadd", Kind::Float(arith::ADDF)),
    ("fsub", Kind::Float(arith::SUBF)),
    ("fmul", Kind::Float(arith::MULF)),
    ("fdiv", Kind::Float(arith::DIVF)),
    ("frem", Kind::Float(arith::REMF)),
    ("fneg", Kind::Negate),
    ("icmp", Kind::CompareInts),
    ("fcmp", Kind::CompareFloats),
    ("trunc", Kind::Cast(Cast::TRUNC)),
    ("zext", Kind::Cast(Cast::ZEXT)),
    ("sext", Kind::Cast(Cast::SEXT)),
    ("fptrunc", Kind::Cast(Cast::FPTRUNC)),
    ("fpext", Kind::Cast(Cast::FPEXT)),
    ("fptoui", Kind::Cast(Cast::FPTOUI)),
    ("fptosi", Kind::Cast(Cast::FPTOSI)),
    ("uitofp", Kind::Cast(Cast::UITOFP)),
    ("sitofp", Kind::Cast(Cast::SITOFP)),
    ("ptrtoint", Kind::Cast(Cast::PTRTOINT)),
    ("ptrtoaddr", Kind::Cast(Cast::PTRTOINT)),
    ("inttoptr", Kind::Cast(Cast::INTTOPTR)),
    ("addrspacecast", Kind::Cast(Cast::ADDRSPACECAST)),
    ("bitcast", Kind::Cast(Cast::BITCAST)),
    ("select", Kind::Select),
    ("freeze", Kind::Freeze),
    ("extractelement", Kind::ExtractElement),
    ("insertelement", Kind::InsertElement),
    ("shufflevector", Kind::Shuffle),
    ("extractvalue", Kind::ExtractValue),
    ("insertvalue", Kind::InsertValue),
    ("getelementptr", Kind::GetElementPtr),
    ("alloca", Kind::Alloca),
    ("load", Kind::Load),
    ("store", Kind::Store),
    ("atomicrmw", Kind::AtomicUpdate),
    ("cmpxchg", Kind::CompareExchange),
    ("fence", Kind::Fence),
    ("call", Kind::Call),
    ("tail", Kind::TailCall),
    ("musttail", Kind::TailCall),
    ("notail", Kind::TailCall),
    ("phi", Kind::Phi),
    ("br", Kind::Branch),
    ("switch", Kind::Switch),
    ("ret", Kind::Return),
    ("unreachable", Kind::Unreachable),
    ("invoke", Kind::Unsupported),
    ("callbr", Kind::Unsupported),
    ("indirectbr", Kind::Unsupported),
    ("resume", Kind::Unsupported),
    ("landingpad", Kind::Unsupported),
    ("catchswitch", Kind::Unsupported),
    ("catchpad", Kind::Unsupported),
    ("catchret", Kind::Unsupported),
    ("cleanuppad", Kind::Unsupported),
    ("cleanupret", Kind::Unsupported),
    ("va_arg", Kind::Unsupported),
]);

/// The instruction that a text starts with, and the length of its name.
#[inline(never)]
pub fn kind_of(text: &[u8]) -> Option<(Kind, usize)> {
    KINDS.at_start(text)
}

/// Whether a block goes on after an instruction.
#[derive(PartialEq, Eq)]
pub enum Flow {
    Continues,
    Ends,
}

impl<'a> Reader<'a> {
    pub(crate) fn instruction(&mut self) -> Result<Flow> {
        let loc = self.lexer.loc();
        self.out.loc = loc;
        let name = match self.lexer.peek() {
            b'%' => {
                let name = self.lexer.local()?;
                self.lexer.expect(b'=')?;
                Some(name)
            }
            b'#' if self.lexer.rest().starts_with(b"#dbg_") => {
                self.lexer.name(b'#')?;
                return self.lexer.skip_brackets().map(|()| Flow::Continues);
            }
            _ => None,
        };
        let rest = self.lexer.rest();
        let Some((kind, length)) = kind_of(rest) else {
            if name.is_none() && (self.lexer.peek() == b'}' || self.lexer.label()?.is_some()) {
                bail!(loc, "the block before this does not end with a terminator");
            }
            return Err(self.lexer.expected("an instruction"));
        };
        self.lexer.advance(length);
        self.out.constant_loc = self.lexer.loc();

        let mut parts = Parts::new();
        let ty = self.operation(kind, &rest[..length], &mut parts)?;
        if !matches!(kind, Kind::Phi) {
            self.function.allows_phi = false;
        }
        if self.lexer.peek() == b',' {
            self.trailing_metadata(kind, &parts)?;
        }
        self.name_result(name, ty, &parts)?;
        let ends = matches!(kind, Kind::Branch | Kind::Switch | Kind::Return | Kind::Unreachable);
        Ok(if ends { Flow::Ends } else { Flow::Continues })
    }

    /// Reads what follows the instruction's name, and returns the type of its result, if it has one.
    #[inline(always)]
    fn operation(&mut self, kind: Kind, word: &[u8], parts: &mut Parts) -> Result<Option<Ty>> {
        let value = match kind {
            Kind::Wrapping(opcode) => self.integer_binary(opcode, true)?,
            Kind::Bitwise(opcode) | Kind::Division(opcode) => self.integer_binary(opcode, false)?,
            Kind::Float(opcode) => self.float_binary(opcode)?,
            Kind::Negate => self.negate()?,
            Kind::CompareInts => self.compare_ints()?,
            Kind::CompareFloats => self.compare_floats()?,
            Kind::Cast(cast) => {
                self.integer_flags()?;
                self.fast_math();
                self.cast(cast)?
            }
            Kind::ExtractElement => self.extract_element()?,
            Kind::InsertElement => self.insert_element()?,
            Kind::Shuffle => self.shuffle()?,
            Kind::GetElementPtr => {
                self.integer_flags()?;
                self.element_pointer()?
            }
            Kind::Alloca => self.alloca()?,
            Kind::AtomicUpdate => self.atomic_update()?,

            Kind::Select => return self.select(parts).map(Some),
            Kind::Freeze => return self.freeze(parts).map(Some),
            Kind::ExtractValue => return self.extract_value(parts).map(Some),
            Kind::InsertValue => return self.insert_value(parts).map(Some),
            Kind::Load => return self.load(parts).map(Some),
            Kind::CompareExchange => return self.compare_exchange(parts).map(Some),
            Kind::Phi => return self.phi(parts).map(Some),
            Kind::Call => return self.call(parts),
            Kind::TailCall => return self.lexer.expect_word("call").and_then(|()| self.call(parts)),

            Kind::Store => return self.store().map(|()| None),
            Kind::Fence => return self.fence().map(|()| None),
            Kind::Branch => return self.branch().map(|()| None),
            Kind::Switch => return self.switch().map(|()| None),
            Kind::Return => return self.ret().map(|()| None),
            Kind::Unsupported => bail!(self.out.loc, "the instruction '{}' is not supported", Shown(word)),
            Kind::Unreachable => {
                cfg::unreachable(&mut self.out);
                return Ok(None);
            }
        };
        parts.push(value);
        Ok(Some(Ty::Single(self.out.body.ty(value))))
    }

    /// Reads the attachments of an instruction other than a load or a store, which read their own.
    #[inline(never)]
    fn trailing_metadata(&mut self, kind: Kind, results: &[Value]) -> Result<()> {
        let (accuracy, body) = (self.attachments()?.accuracy, &self.out.body);
        if let (Some(accuracy), Kind::Float(_) | Kind::Call | Kind::TailCall, &[result]) =
            (accuracy, kind, results)
            && let Some(op) = body.defining_op(result)
            && matches!(body.opcode(op), arith::DIVF | math::SQRT)
            && body.loc(op) == self.out.loc
            && body.ty(result).element() == Type::F32
        {
            self.function.approximable.push((op, accuracy));
        }
        Ok(())
    }

    #[inline(always)]
    fn name_result(&mut self, name: Option<Identifier<'a>>, ty: Option<Ty>, parts: &[Value]) -> Result<()> {
        match (ty, name) {
            (Some(ty), _) => self.define_value(name, self.out.loc, ty, parts),
            (None, None) => Ok(()),
            (None, Some(name)) => bail!(self.out.loc, "'{name}' names an instruction that has no result"),
        }
    }
}
