//! Arithmetic, comparisons and casts.

use waveloom_core::{Build, Node, Opcode, Result, Type, Value, bail};
use waveloom_dialects::arith::{self, CmpfProps, FastMath, FloatPredicate, IntPredicate, Overflow};
use waveloom_dialects::cfg;

use crate::Reader;
use crate::types::{Class, Ty, same_shape, spell};

#[derive(Default)]
pub struct IntegerFlags {
    pub overflow: Overflow,
    is_disjoint: bool,
}

/// A cast's op, and what it asks of its two types.
#[derive(Clone, Copy)]
pub struct Cast(Opcode, Rule);

#[derive(Clone, Copy)]
enum Rule {
    Narrows(Class),
    Widens(Class),
    Converts(Class, Class),
    KeepsBits,
}

impl Cast {
    pub const TRUNC: Cast = Cast(arith::TRUNCI, Rule::Narrows(Class::Int));
    pub const ZEXT: Cast = Cast(arith::EXTUI, Rule::Widens(Class::Int));
    pub const SEXT: Cast = Cast(arith::EXTSI, Rule::Widens(Class::Int));
    pub const FPTRUNC: Cast = Cast(arith::TRUNCF, Rule::Narrows(Class::Float));
    pub const FPEXT: Cast = Cast(arith::EXTF, Rule::Widens(Class::Float));
    pub const FPTOUI: Cast = Cast(arith::FPTOUI, Rule::Converts(Class::Float, Class::Int));
    pub const FPTOSI: Cast = Cast(arith::FPTOSI, Rule::Converts(Class::Float, Class::Int));
    pub const UITOFP: Cast = Cast(arith::UITOFP, Rule::Converts(Class::Int, Class::Float));
    pub const SITOFP: Cast = Cast(arith::SITOFP, Rule::Converts(Class::Int, Class::Float));
    pub const PTRTOINT: Cast = Cast(cfg::PTR_TO_INT, Rule::Converts(Class::Pointer, Class::Int));
    pub const INTTOPTR: Cast = Cast(cfg::INT_TO_PTR, Rule::Converts(Class::Int, Class::Pointer));
    pub const ADDRSPACECAST: Cast = Cast(cfg::SPACE_CAST, Rule::Converts(Class::Pointer, Class::Pointer));
    pub const BITCAST: Cast = Cast(arith::BITCAST, Rule::KeepsBits);
}

impl Rule {
    fn allows(self, from: Type, to: Type) -> bool {
        let are = |first, second| same_shape(from, to) && Class::of(from) == first && Class::of(to) == second;
        match self {
            Rule::Narrows(class) => are(class, class) && from.width() > to.width(),
            Rule::Widens(class) => are(class, class) && from.width() < to.width(),
            Rule::Converts(first, second) => are(first, second) && from != to,
            Rule::KeepsBits => {
                from == to
                    || [from, to].map(Class::of).iter().all(|&class| class != Class::Pointer)
                        && cfg::bit_size(from) == cfg::bit_size(to)
            }
        }
    }
}

impl Reader<'_> {
    /// The flags of integer and pointer instructions. Dropping one is always safe, and most are dropped.
    #[inline]
    pub(crate) fn integer_flags(&mut self) -> Result<IntegerFlags> {
        let mut flags = IntegerFlags::default();
        loop {
            let lexer = &mut self.lexer;
            match lexer.peek() {
                b'n' if lexer.eat_word("nsw") => flags.overflow |= Overflow::NSW,
                b'n' if lexer.eat_word("nuw") => flags.overflow |= Overflow::NUW,
                b'd' if lexer.eat_word("disjoint") => flags.is_disjoint = true,
                b'n' if lexer.eat_word("nneg") || lexer.eat_word("nusw") => {}
                b'i' if lexer.eat_word("inbounds") => {}
                b'i' if lexer.eat_word("inrange") => lexer.skip_brackets()?,
                b'e' if lexer.eat_word("exact") => {}
                _ => return Ok(flags),
            }
        }
    }

    #[inline]
    pub(crate) fn fast_math(&mut self) -> FastMath {
        let mut flags = FastMath::empty();
        loop {
            let lexer = &mut self.lexer;
            flags |= match lexer.peek() {
                b'f' if lexer.eat_word("fast") => FastMath::all(),
                b'c' if lexer.eat_word("contract") => FastMath::CONTRACT,
                b'r' if lexer.eat_word("reassoc") => FastMath::REASSOC,
                b'n' if lexer.eat_word("nnan") => FastMath::NNAN,
                b'n' if lexer.eat_word("ninf") => FastMath::NINF,
                b'n' if lexer.eat_word("nsz") => FastMath::NSZ,
                b'a' if lexer.eat_word("arcp") => FastMath::ARCP,
                b'a' if lexer.eat_word("afn") => FastMath::AFN,
                _ => return flags,
            };
        }
    }

    #[inline]
    fn two_values(&mut self, ty: Type) -> Result<[Value; 2]> {
        let lhs = self.value(ty)?;
        self.lexer.expect(b',')?;
        Ok([lhs, self.value(ty)?])
    }

    pub(super) fn integer_binary(&mut self, opcode: Opcode, wraps: bool) -> Result<Value> {
        let flags = self.integer_flags()?;
        let ty = self.type_of_class(Class::Int)?;
        let operands = self.two_values(ty)?;
        // As a sum, a constant can end up in the offset of an access. Other `or`s are cheaper as they are.
        if opcode == arith::ORI
            && flags.is_disjoint
            && ty != Type::I1
            && arith::as_scalar(&self.out.body, operands[1]).is_some()
        {
            return Ok(self.out.apply(arith::ADDI, &operands, Overflow::all().bits()));
        }
        Ok(self.out.apply(opcode, &operands, if wraps { flags.overflow.bits() } else { 0 }))
    }

    pub(super) fn float_binary(&mut self, opcode: Opcode) -> Result<Value> {
        let flags = self.fast_math();
        let ty = self.type_of_class(Class::Float)?;
        let operands = self.two_values(ty)?;
        Ok(self.out.apply(opcode, &operands, flags.bits()))
    }

    pub(super) fn negate(&mut self) -> Result<Value> {
        let flags = self.fast_math();
        let ty = self.type_of_class(Class::Float)?;
        let operand = self.value(ty)?;
        Ok(self.out.apply(arith::NEGF, &[operand], flags.bits()))
    }

    pub(super) fn compare_ints(&mut self) -> Result<Value> {
        const NAMES: [&[u8]; 10] =
            [b"eq", b"ne", b"slt", b"sle", b"sgt", b"sge", b"ult", b"ule", b"ugt", b"uge"];
        self.lexer.eat_word("samesign");
        let predicate = IntPredicate::ALL[self.predicate(&NAMES)?];
        let (loc, ty) = (self.lexer.loc(), self.single_type()?);
        if Class::of(ty) == Class::Float {
            return Err(self.wrong_type(loc, "an integer or pointer type", Ty::Single(ty)));
        }
        let [lhs, rhs] = self.two_values(ty)?;
        let (lhs, rhs) = (self.out.as_integer(lhs), self.out.as_integer(rhs));
        Ok(arith::cmpi(&mut self.out, lhs, rhs, predicate))
    }

    pub(super) fn compare_floats(&mut self) -> Result<Value> {
        const NAMES: [&[u8]; 16] = [
            b"false", b"oeq", b"ogt", b"oge", b"olt", b"ole", b"one", b"ord", b"ueq", b"ugt", b"uge", b"ult",
            b"ule", b"une", b"uno", b"true",
        ];
        let fastmath = self.fast_math();
        let predicate = FloatPredicate::ALL[self.predicate(&NAMES)?];
        let ty = self.type_of_class(Class::Float)?;
        let (operands, result) = (self.two_values(ty)?, [ty.with_element(Type::I1)]);
        Ok(self
            .out
            .value(Node::new(arith::CMPF, &operands, &result).with_props(CmpfProps { predicate, fastmath })))
    }

    fn predicate(&mut self, names: &[&[u8]]) -> Result<usize> {
        let index = self.lexer.keyword(|word| names.iter().position(|&name| name.iter().eq(word)));
        index.ok_or_else(|| self.lexer.expected("a predicate"))
    }

    /// `T value to U`
    pub(crate) fn cast(&mut self, Cast(opcode, rule): Cast) -> Result<Value> {
        let (loc, from) = (self.lexer.loc(), self.single_type()?);
        let value = self.value(from)?;
        self.lexer.expect_word("to")?;
        let to = self.single_type()?;
        if !rule.allows(from, to) {
            bail!(loc, "this kind of cast cannot turn '{}' into '{}'", spell(from), spell(to));
        }
        let opcode = if same_shape(from, to) { opcode } else { cfg::BITCAST };
        Ok(if from == to { value } else { self.out.value(Node::new(opcode, &[value], &[to])) })
    }
}
