//! The values of a kernel that is being built, with Rust's operators.

use std::cmp::Ordering;
use std::ops;

use waveloom_core::meaning::Scalar;
use waveloom_core::{Build, Node, Opcode, Type, Value};
use waveloom_dialects::arith::{self, FloatPredicate, IntPredicate};
use waveloom_dialects::cfg::Update;
use waveloom_dialects::{kernel, math};

use super::Kernel;

/// A value in a kernel: a number, a vector or a buffer.
///
/// An operator builds the op of `arith` for integers or for floats. Integers count as signed and wrap; for the unsigned
/// ops, and all others, there is [`Kernel::op`].
#[derive(Clone, Copy)]
pub struct Val<'k> {
    pub(super) kernel: Kernel<'k>,
    pub(super) value: Value,
    pub(super) ty: Type,
}

/// A [`Val`], or a Rust number, which becomes a constant of the type that is wanted. One that does not fit is an error.
pub trait Operand<'k>: Copy {
    /// `None` for a number.
    fn own_type(self) -> Option<Type> {
        None
    }

    #[track_caller]
    fn to_val(self, kernel: Kernel<'k>, wanted: Type) -> Val<'k>;
}

impl<'k> Operand<'k> for Val<'k> {
    fn own_type(self) -> Option<Type> {
        Some(self.ty)
    }

    fn to_val(self, _: Kernel<'k>, _: Type) -> Val<'k> {
        self
    }
}

/// `bits` is `None` if the type has no such number.
#[track_caller]
fn constant<'k>(kernel: Kernel<'k>, ty: Type, bits: Option<u128>, number: &dyn std::fmt::Debug) -> Val<'k> {
    let Some(bits) = bits else {
        kernel.fail(format!("{number:?} is not a value of '{}'", kernel.context().display(ty)));
        return kernel.op([], move |b, []| b.body.placeholder(ty));
    };
    kernel.op([], move |b, []| arith::constant_lanes(b, ty, &[bits]))
}

/// An integer fits if it does as a signed or as an unsigned one.
fn integer_bits(element: Type, number: i128) -> Option<u128> {
    if element.is_float() {
        return Some(Scalar::from_f64(element, number as f64).bits);
    }
    let is_integer = element == Type::INDEX || element.is_int() && element.width() <= u128::BITS;
    let scalar = is_integer.then(|| Scalar::new(element, number as u128))?;
    (scalar.signed() == number || scalar.bits == number as u128).then_some(scalar.bits)
}

macro_rules! numbers {
    ($($number:ty),* => $bits:expr) => {$(
        impl<'k> Operand<'k> for $number {
            fn to_val(self, kernel: Kernel<'k>, wanted: Type) -> Val<'k> {
                constant(kernel, wanted, $bits(wanted.element(), self as _), &self)
            }
        }
    )*};
}

numbers!(bool, i32, i64, i128, u32, u64, usize => integer_bits);
numbers!(f32, f64 => |element: Type, number: f64| element.is_float().then(|| Scalar::from_f64(element, number).bits));

macro_rules! operators {
    ($($operator:ident $method:ident $for_integers:ident $for_floats:ident,)*) => {$(
        impl<'k, T: Operand<'k>> ops::$operator<T> for Val<'k> {
            type Output = Val<'k>;

            #[track_caller]
            fn $method(self, other: T) -> Val<'k> {
                self.binary(other, [arith::$for_integers, arith::$for_floats])
            }
        }
    )*};
}

// The verifier refuses the last five on floats.
operators! {
    Add add ADDI ADDF,
    Sub sub SUBI SUBF,
    Mul mul MULI MULF,
    Div div DIVSI DIVF,
    Rem rem REMSI REMF,
    BitAnd bitand ANDI ANDI,
    BitOr bitor ORI ORI,
    BitXor bitxor XORI XORI,
    Shl shl SHLI SHLI,
    Shr shr SHRSI SHRSI,
}

impl<'k> ops::Neg for Val<'k> {
    type Output = Val<'k>;

    #[track_caller]
    fn neg(self) -> Val<'k> {
        if self.is_float() { self.kernel.op([self], |b, [x]| arith::negf(b, x)) } else { self.like(0) - self }
    }
}

impl<'k> ops::Not for Val<'k> {
    type Output = Val<'k>;

    #[track_caller]
    fn not(self) -> Val<'k> {
        self ^ -1
    }
}

macro_rules! comparisons {
    ($($method:ident $operator:literal $for_integers:ident $for_booleans:ident $for_floats:ident,)*) => {$(
        #[doc = concat!("`self ", $operator, " other` as Rust has it, NaNs included. It gives an `i1`.")]
        #[track_caller]
        pub fn $method(self, other: impl Operand<'k>) -> Val<'k> {
            let is_float = self.is_float();
            let predicate =
                if self.is_boolean() { IntPredicate::$for_booleans } else { IntPredicate::$for_integers };
            self.kernel.op([self, self.like(other)], move |b, [x, y]| match is_float {
                true => arith::cmpf(b, x, y, FloatPredicate::$for_floats),
                false => arith::cmpi(b, x, y, predicate),
            })
        }
    )*};
}

impl<'k> Val<'k> {
    /// Its handle, for the functions that declarations generate.
    pub fn value(self) -> Value {
        self.value
    }

    pub fn ty(self) -> Type {
        self.ty
    }

    fn is_float(self) -> bool {
        self.ty.element().is_float()
    }

    /// An `i1` is 0 or 1, as Rust's `bool` is. As a signed number, true would be -1.
    fn is_boolean(self) -> bool {
        self.ty.element() == Type::I1
    }

    #[track_caller]
    fn like(self, other: impl Operand<'k>) -> Val<'k> {
        other.to_val(self.kernel, self.ty)
    }

    #[track_caller]
    fn binary(self, other: impl Operand<'k>, opcodes: [Opcode; 2]) -> Val<'k> {
        let (opcode, ty) = (opcodes[usize::from(self.is_float())], self.ty);
        self.kernel
            .op([self, self.like(other)], move |b, operands| b.value(Node::new(opcode, &operands, &[ty])))
    }

    comparisons! {
        lt "<" Slt Ult Olt,
        le "<=" Sle Ule Ole,
        gt ">" Sgt Ugt Ogt,
        ge ">=" Sge Uge Oge,
        eq "==" Eq Eq Oeq,
        ne "!=" Ne Ne Une,
    }

    /// Of two floats, it passes over a NaN.
    #[track_caller]
    pub fn min(self, other: impl Operand<'k>) -> Val<'k> {
        self.binary(other, [if self.is_boolean() { arith::MINUI } else { arith::MINSI }, arith::MINNUMF])
    }

    #[track_caller]
    pub fn max(self, other: impl Operand<'k>) -> Val<'k> {
        self.binary(other, [if self.is_boolean() { arith::MAXUI } else { arith::MAXSI }, arith::MAXNUMF])
    }

    /// `self * factor + addend` on floats, rounded once.
    #[track_caller]
    pub fn mul_add(self, factor: impl Operand<'k>, addend: impl Operand<'k>) -> Val<'k> {
        self.kernel.op([self, self.like(factor), self.like(addend)], |b, [x, y, z]| math::fma(b, x, y, z))
    }

    /// `if self { if_true } else { if_false }`, with no branch.
    #[track_caller]
    pub fn select(self, if_true: Val<'k>, if_false: impl Operand<'k>) -> Val<'k> {
        self.kernel
            .op([self, if_true, if_true.like(if_false)], |b, [test, x, y]| arith::select(b, test, x, y))
    }

    /// The same number in another type, or with another element. An `i1` is 0 or 1, and a float is cut towards 0.
    #[track_caller]
    pub fn cast(self, element: Type) -> Val<'k> {
        let (from, ty) = (self.ty.element(), self.kernel.context().with_element(self.ty, element));
        let is_index = [from, element].contains(&Type::INDEX);
        let opcode = match (from.is_float(), element.is_float(), from.width().cmp(&element.width())) {
            _ if from == element => return self,
            (true, true, Ordering::Equal) => return self.cast(Type::F32).cast(element),
            (true, true, Ordering::Less) => arith::EXTF,
            (true, true, Ordering::Greater) => arith::TRUNCF,
            (false, false, _) if is_index && from == Type::I1 => arith::INDEX_CASTUI,
            (false, false, _) if is_index => arith::INDEX_CAST,
            _ if is_index => return self.cast(Type::I64).cast(element),
            (true, false, _) if element == Type::I1 => arith::FPTOUI,
            (true, false, _) => arith::FPTOSI,
            (false, true, _) if from == Type::I1 => arith::UITOFP,
            (false, true, _) => arith::SITOFP,
            (false, false, Ordering::Less) if from == Type::I1 => arith::EXTUI,
            (false, false, Ordering::Less) => arith::EXTSI,
            (false, false, _) => arith::TRUNCI,
        };
        self.kernel.op([self], move |b, operands| b.value(Node::new(opcode, &operands, &[ty])))
    }

    /// An element of a buffer.
    #[track_caller]
    pub fn load<const N: usize>(self, indices: [impl Operand<'k>; N]) -> Val<'k> {
        let indices = self.indices(indices);
        self.kernel.op([self], move |b, [buffer]| kernel::load(b, buffer, &indices))
    }

    #[track_caller]
    pub fn store<const N: usize>(self, indices: [impl Operand<'k>; N], value: impl Operand<'k>) {
        let indices = self.indices(indices);
        self.kernel.ops([self, self.element(value)], move |b, [buffer, value]| {
            kernel::store(b, value, buffer, &indices)
        });
    }

    /// Combines an element with a value in one step, and gives what was there.
    #[track_caller]
    pub fn atomic<const N: usize>(
        self,
        update: Update,
        indices: [impl Operand<'k>; N],
        value: impl Operand<'k>,
    ) -> Val<'k> {
        let indices = self.indices(indices);
        let build = move |b: &mut waveloom_core::Builder<'_>, [buffer, value]: [Value; 2]| {
            kernel::atomic_update(b, value, buffer, &indices, update)
        };
        self.kernel.op([self, self.element(value)], build)
    }

    #[track_caller]
    fn element(self, value: impl Operand<'k>) -> Val<'k> {
        value.to_val(self.kernel, self.kernel.context().element_type(self.ty))
    }

    /// A loop, since a closure would not pass the caller on.
    #[track_caller]
    fn indices<const N: usize>(self, indices: [impl Operand<'k>; N]) -> [Value; N] {
        let mut values = [self.value; N];
        for (value, index) in values.iter_mut().zip(indices) {
            *value = index.to_val(self.kernel, Type::INDEX).value;
        }
        values
    }
}
