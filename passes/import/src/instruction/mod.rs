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

#[inline]
pub fn kind_of(word: &[u8]) -> Option<Kind> {
    Some(match word {
        b"add" => Kind::Wrapping(arith::ADDI),
        b"sub" => Kind::Wrapping(arith::SUBI),
        b"mul" => Kind::Wrapping(arith::MULI),
        b"shl" => Kind::Wrapping(arith::SHLI),
        b"lshr" => Kind::Bitwise(arith::SHRUI),
        b"ashr" => Kind::Bitwise(arith::SHRSI),
        b"and" => Kind::Bitwise(arith::ANDI),
        b"or" => Kind::Bitwise(arith::ORI),
        b"xor" => Kind::Bitwise(arith::XORI),
        b"udiv" => Kind::Division(arith::DIVUI),
        b"sdiv" => Kind::Division(arith::DIVSI),
        b"urem" => Kind::Division(arith::REMUI),
        b"srem" => Kind::Division(arith::REMSI),
        b"fadd" => Kind::Float(arith::ADDF),
        b"fsub" => Kind::Float(arith::SUBF),
        b"fmul" => Kind::Float(arith::MULF),
        b"fdiv" => Kind::Float(arith::DIVF),
        b"frem" => Kind::Float(arith::REMF),
        b"fneg" => Kind::Negate,
        b"icmp" => Kind::CompareInts,
        b"fcmp" => Kind::CompareFloats,
        b"trunc" => Kind::Cast(Cast::TRUNC),
        b"zext" => Kind::Cast(Cast::ZEXT),
        b"sext" => Kind::Cast(Cast::SEXT),
        b"fptrunc" => Kind::Cast(Cast::FPTRUNC),
        b"fpext" => Kind::Cast(Cast::FPEXT),
        b"fptoui" => Kind::Cast(Cast::FPTOUI),
        b"fptosi" => Kind::Cast(Cast::FPTOSI),
        b"uitofp" => Kind::Cast(Cast::UITOFP),
        b"sitofp" => Kind::Cast(Cast::SITOFP),
        b"ptrtoint" | b"ptrtoaddr" => Kind::Cast(Cast::PTRTOINT),
        b"inttoptr" => Kind::Cast(Cast::INTTOPTR),
        b"addrspacecast" => Kind::Cast(Cast::ADDRSPACECAST),
        b"bitcast" => Kind::Cast(Cast::BITCAST),
        b"select" => Kind::Select,
        b"freeze" => Kind::Freeze,
        b"extractelement" => Kind::ExtractElement,
        b"insertelement" => Kind::InsertElement,
        b"shufflevector" => Kind::Shuffle,
        b"extractvalue" => Kind::ExtractValue,
        b"insertvalue" => Kind::InsertValue,
        b"getelementptr" => Kind::GetElementPtr,
        b"alloca" => Kind::Alloca,
        b"load" => Kind::Load,
        b"store" => Kind::Store,
        b"atomicrmw" => Kind::AtomicUpdate,
        b"cmpxchg" => Kind::CompareExchange,
        b"fence" => Kind::Fence,
        b"call" => Kind::Call,
        b"tail" | b"musttail" | b"notail" => Kind::TailCall,
        b"phi" => Kind::Phi,
        b"br" => Kind::Branch,
        b"switch" => Kind::Switch,
        b"ret" => Kind::Return,
        b"unreachable" => Kind::Unreachable,
        b"invoke" | b"callbr" | b"indirectbr" | b"resume" | b"landingpad" | b"catchswitch" | b"catchpad"
        | b"catchret" | b"cleanuppad" | b"cleanupret" | b"va_arg" => Kind::Unsupported,
        _ => return None,
    })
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
        let word = self.lexer.peek_word();
        let Some(kind) = kind_of(word) else {
            if name.is_none() && (self.lexer.peek() == b'}' || self.lexer.label()?.is_some()) {
                bail!(loc, "the block before this does not end with a terminator");
            }
            return Err(self.lexer.expected("an instruction"));
        };
        self.lexer.advance(word.len());
        self.out.constant_loc = self.lexer.loc();

        let mut parts = Parts::new();
        let ty = self.operation(kind, word, &mut parts)?;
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
