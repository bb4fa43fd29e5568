//! Arithmetic, comparisons and casts.

use waveloom_core::{Build, Node, Opcode, Result, Type, Value, bail};
use waveloom_dialects::arith::{self, CmpfProps, FastMath, FloatPredicate, IntPredicate, Overflow};
use waveloom_dialects::cfg;

use crate::Reader;
use crate::keywords::{Keywords, Table};
use crate::types::{Class, Ty, same_shape, spell};

#[derive(Default)]
pub struct IntegerFlags {
    pub overflow: Overflow,
    is_disjoint: bool,
}

#[derive(Clone, Copy)]
enum IntegerFlag {
    Overflow(Overflow),
    Disjoint,
    /// It has an argument.
    InRange,
    Dropped,
}

const INTEGER_FLAGS: Keywords<IntegerFlag> = &Table::of([
    ("nsw", IntegerFlag::Overflow(Overflow::NSW)),
    ("nuw", IntegerFlag::Overflow(Overflow::NUW)),
    ("disjoint", IntegerFlag::Disjoint),
    ("inbounds", IntegerFlag::Dropped),
    ("inrange", IntegerFlag::InRange),
    ("nneg", IntegerFlag::Dropped),
    ("nusw", IntegerFlag::Dropped),
    ("exact", IntegerFlag::Dropped),
]);

const FAST_MATH: Keywords<FastMath> = &Table::of([
    ("fast", FastMath::all()),
    ("contract", FastMath::CONTRACT),
    ("reassoc", FastMath::REASSOC),
    ("nnan", FastMath::NNAN),
    ("ninf", FastMath::NINF),
    ("nsz", FastMath::NSZ),
    ("arcp", FastMath::ARCP),
    ("afn", FastMath::AFN),
]);

/// Each has its place in the list of all predicates.
#[rustfmt::skip]
const INT_PREDICATES: Keywords<usize> = &Table::of([
    ("eq", 0), ("ne", 1), ("slt", 2), ("sle", 3), ("sgt", 4), ("sge", 5),
    ("ult", 6), ("ule", 7), ("ugt", 8), ("uge", 9),
]);
#[rustfmt::skip]
const FLOAT_PREDICATES: Keywords<usize> = &Table::of([
    ("false", 0), ("oeq", 1), ("ogt", 2), ("oge", 3), ("olt", 4), ("ole", 5), ("one", 6), ("ord", 7),
    ("ueq", 8), ("ugt", 9), ("uge", 10), ("ult", 11), ("ule", 12), ("une", 13), ("uno", 14), ("true", 15),
]);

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
    #[inline(never)]
    pub(crate) fn integer_flags(&mut self) -> Result<IntegerFlags> {
        let mut flags = IntegerFlags::default();
        while let Some(flag) = self.lexer.eat_one_of(INTEGER_FLAGS) {
            match flag {
                IntegerFlag::Overflow(promise) => flags.overflow |= promise,
                IntegerFlag::Disjoint => flags.is_disjoint = true,
                IntegerFlag::InRange => self.lexer.skip_brackets()?,
                IntegerFlag::Dropped => {}
            }
        }
        Ok(flags)
    }

    #[inline(never)]
    pub(crate) fn fast_math(&mut self) -> FastMath {
        let mut flags = FastMath::empty();
        while let Some(flag) = self.lexer.eat_one_of(FAST_MATH) {
            flags |= flag;
        }
        flags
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
        self.lexer.eat_word("samesign");
        let predicate = IntPredicate::ALL[self.predicate(INT_PREDICATES)?];
        let (loc, ty) = (self.lexer.loc(), self.single_type()?);
        if Class::of(ty) == Class::Float {
            return Err(self.wrong_type(loc, "an integer or pointer type", Ty::Single(ty)));
        }
        let [lhs, rhs] = self.two_values(ty)?;
        let (lhs, rhs) = (self.out.as_integer(lhs), self.out.as_integer(rhs));
        Ok(arith::cmpi(&mut self.out, lhs, rhs, predicate))
    }

    pub(super) fn compare_floats(&mut self) -> Result<Value> {
        let fastmath = self.fast_math();
        let predicate = FloatPredicate::ALL[self.predicate(FLOAT_PREDICATES)?];
        let ty = self.type_of_class(Class::Float)?;
        let (operands, result) = (self.two_values(ty)?, [ty.with_element(Type::I1)]);
        Ok(self
            .out
            .value(Node::new(arith::CMPF, &operands, &result).with_props(CmpfProps { predicate, fastmath })))
    }

    fn predicate(&mut self, names: Keywords<usize>) -> Result<usize> {
        self.lexer.eat_one_of(names).ok_or_else(|| self.lexer.expected("a predicate"))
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
