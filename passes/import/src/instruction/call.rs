//! Calls, to intrinsics and to functions of the module.

use smallvec::SmallVec;
use waveloom_core::{Build, Loc, Result, Type, bail};
use waveloom_dialects::arith::FastMath;
use waveloom_dialects::cfg::{self, Ordering, Scope};

use crate::Reader;
use crate::operand::Parts;
use crate::types::Ty;

/// A call that has been read.
pub struct Call<'a> {
    /// Where the callee is named.
    pub loc: Loc,
    pub callee: &'a [u8],
    pub fast_math: FastMath,
    pub returns: Ty,
    pub arguments: Parts,
    /// The stated alignment of the first two arguments.
    pub aligns: [u32; 2],
}

impl Reader<'_> {
    pub(super) fn call(&mut self, parts: &mut Parts) -> Result<Option<Ty>> {
        let fast_math = self.fast_math();
        let result = match self.usual_type() {
            Some(ty) => Some(Ty::Single(ty)),
            None => self.attributed_result()?,
        };
        let returns = result.unwrap_or(Ty::VOID);
        if self.lexer.peek() == b'(' {
            self.lexer.skip_brackets()?;
        }
        let loc = self.lexer.loc();
        let is_assembly = self.lexer.peek() != b'@';
        let callee = match self.lexer.peek() {
            b'%' => bail!(loc, "an indirect call is not supported"),
            _ if self.lexer.eat_word("asm") => b"asm",
            _ => self.lexer.name(b'@')?,
        };
        let mut call = Call { loc, callee, fast_math, returns, arguments: Parts::new(), aligns: [1; 2] };
        if is_assembly {
            self.empty_assembly(&mut call, parts)?;
        } else if callee.starts_with(b"llvm.") {
            let intrinsic = self.intrinsic_named(loc, callee)?;
            self.intrinsic(intrinsic, &mut call, parts)?;
        } else {
            self.arguments(&mut call)?;
            let inputs: SmallVec<[Type; 8]> =
                call.arguments.iter().map(|&argument| self.out.ty(argument)).collect();
            let results: SmallVec<[Type; 4]> = self.types.leaves(returns).iter().map(|&(ty, _)| ty).collect();
            let name = self.symbols.aliased(self.intern_symbol(loc, callee)?);
            self.symbols.use_function(name, loc, self.signature(&inputs, returns));
            let op = cfg::call(&mut self.out, &call.arguments, &results, name);
            parts.extend(self.out.body.results(op.0));
        }
        self.call_attributes()?;
        Ok(result)
    }

    /// The type of a call's result, if it has one, after the convention and the attributes.
    fn attributed_result(&mut self) -> Result<Option<Ty>> {
        self.linkage_and_convention()?;
        self.parameter_attributes()?;
        self.address_space()?;
        if self.lexer.eat_word("void") { Ok(None) } else { self.value_type().map(Some) }
    }

    /// Assembly with no instructions only holds an optimiser back: it keeps accesses on their side, or passes a value on.
    #[inline(never)]
    fn empty_assembly(&mut self, call: &mut Call<'_>, parts: &mut Parts) -> Result<()> {
        self.lexer.eat_word("sideeffect");
        if self.lexer.peek() != b'"' || !self.lexer.string()?.trim_ascii().is_empty() {
            bail!(call.loc, "inline assembly is not supported");
        }
        self.lexer.expect(b',')?;
        let constraints = self.lexer.string()?;
        self.arguments(call)?;
        match (call.returns, constraints, &call.arguments[..]) {
            (returns, ..) if returns == Ty::VOID => {
                cfg::fence(&mut self.out, Ordering::AcqRel, Scope::Item);
            }
            (Ty::Single(ty), b"=v,0" | b"=s,0", &[value]) if self.out.ty(value) == ty => parts.push(value),
            _ => bail!(call.loc, "inline assembly is not supported with these constraints"),
        }
        Ok(())
    }

    pub(crate) fn arguments(&mut self, call: &mut Call<'_>) -> Result<()> {
        self.lexer.expect(b'(')?;
        self.list(b')', |reader| {
            let ty = reader.value_type()?;
            let align = reader.parameter_attributes()?.align;
            if let (Some(align), Some(slot)) = (align, call.aligns.get_mut(call.arguments.len())) {
                *slot = align;
            }
            reader.parts(ty, &mut call.arguments)
        })
    }

    /// Passes attributes and operand bundles. Only the end of the line tells an attribute from the next instruction.
    fn call_attributes(&mut self) -> Result<()> {
        while self.lexer.continues_line() {
            match self.lexer.peek() {
                b'#' => drop(self.group_number()?),
                b'[' => self.lexer.skip_brackets()?,
                b'"' | b'a'..=b'z' if super::kind_of(self.lexer.rest()).is_none() => {
                    self.function_attribute(&mut Default::default())?;
                }
                _ => break,
            }
        }
        Ok(())
    }
}
