//! The functions that terms are made of. Where SMT-LIB has the same function, they agree with it.

/// Each group is its description, its variants with their names, and the number of arguments that they take.
macro_rules! primitives {
    ($($(#[doc = $doc:literal])+ $($variant:ident $name:literal)+ ($count:pat);)*) => {
        primitives!(@define $(concat!($($doc),+), $count, $($variant $name)+;)*);
    };
    (@define $($doc:expr, $count:pat, $($variant:ident $name:literal)+;)*) => {
        /// Each is strict unless it says otherwise: a poison argument makes the result poison.
        ///
        /// Integer primitives work on the bits of any type. A literal beside a typed argument takes that type: its
        /// low bits, or for a float primitive its value. A float primitive rounds to nearest even, and any NaN that
        /// it computes is the positive quiet one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Primitive {
            $($(#[doc = concat!("`", $name, "`:", $doc)] $variant,)+)*
        }

        impl Primitive {
            /// In the order of the variants.
            pub const NAMES: &[&str] = &[$($($name,)+)*];

            /// The primitive that declarations and rules call by this name, if it takes that many arguments.
            pub fn named(name: &str, arguments: usize) -> Option<Primitive> {
                match (name, arguments) {
                    $($(($name, $count) => Some(Primitive::$variant),)+)*
                    _ => None,
                }
            }
        }
    };
}

primitives! {
    /// Arithmetic that wraps.
    Add "add" Sub "sub" Mul "mul" (2);
    /// The first argument to the power of the second, which is unsigned. It wraps.
    Pow "pow" (2);
    /// Division towards zero, and its remainder. Signed overflow and a zero or poison divisor are undefined.
    UDiv "udiv" SDiv "sdiv" URem "urem" SRem "srem" (2);
    /// The high half of a product.
    UMulHigh "umulh" SMulHigh "smulh" (2);
    /// Whether the arithmetic overflows.
    UAddOverflows "uaddo" SAddOverflows "saddo" USubOverflows "usubo" SSubOverflows "ssubo"
    UMulOverflows "umulo" SMulOverflows "smulo" (2);
    /// Bitwise logic.
    And "and" Or "or" Xor "xor" (2);
    /// Shifts. A count of the width or more shifts every bit out.
    Shl "shl" LShr "lshr" AShr "ashr" (2);
    /// Comparisons, which give an `i1`.
    Eq "eq" Ne "ne" ULt "ult" ULe "ule" UGt "ugt" UGe "uge" SLt "slt" SLe "sle" SGt "sgt" SGe "sge" (2);
    /// The lesser or the greater.
    UMin "umin" UMax "umax" SMin "smin" SMax "smax" (2);
    /// Whether the first argument has every bit of the second.
    Has "has" (2);
    /// Negation, the complement, and the bytes or the bits in reverse.
    Neg "neg" Not "not" ByteSwap "bswap" BitReverse "bitreverse" (1);
    /// The number of leading zeros, of trailing zeros, and of ones.
    Ctlz "ctlz" Cttz "cttz" Popcount "popcount" (1);
    /// Whether exactly one bit is set.
    IsPow2 "is_pow2" (1);
    /// The index of the highest bit that is set; -1 for 0.
    Log2 "log2" (1);
    /// The width of the argument's type, as a literal.
    Width "width" (1);
    /// The first argument's bits in the type of the second, cut or extended as needed. Only `sext` copies the sign.
    ZExt "zext" SExt "sext" Trunc "trunc" Bits "bits" (2);

    /// Float arithmetic. The remainder has the sign of the dividend.
    FAdd "fadd" FSub "fsub" FMul "fmul" FDiv "fdiv" FRem "frem" (2);
    /// `a * b + c`, rounded once.
    Fma "fma" (3);
    /// The lesser or the greater, with -0 below 0. If one argument is NaN, the other.
    FMin "fmin" FMax "fmax" (2);
    /// Ordered comparisons, and whether either argument is NaN.
    FEq "feq" FLt "flt" FLe "fle" FUnordered "funordered" (2);
    /// Flips or clears the sign bit, and no other.
    FNeg "fneg" FAbs "fabs" (1);
    /// The first argument with the sign bit of the second.
    FCopySign "fcopysign" (2);
    /// The argument, as arithmetic would give it.
    FCanonical "fcanonical" (1);
    /// Rounding to an integer. `fround` breaks ties away from zero.
    FFloor "ffloor" FCeil "fceil" FTrunc "ftrunc" FRound "fround" FRoundEven "froundeven" (1);
    /// The square root, correctly rounded.
    FSqrt "fsqrt" (1);
    /// Elementary functions, computed in `f64` and then rounded. A turn is 2π radians.
    FRsqrt "frsqrt" FExp "fexp" FExp2 "fexp2" FLog "flog" FLog2 "flog2" FLog10 "flog10" FSin "fsin" FCos "fcos"
    FTan "ftan" FAsin "fasin" FAcos "facos" FAtan "fatan" FSinh "fsinh" FCosh "fcosh" FTanh "ftanh"
    FAsinh "fasinh" FAcosh "facosh" FAtanh "fatanh" FCbrt "fcbrt" FErf "ferf" FErfc "ferfc"
    FExpm1 "fexpm1" FLog1p "flog1p" FExp10 "fexp10" FSinTurns "fsin_turns" FCosTurns "fcos_turns" (1);
    /// C's `pow` and `atan2`, computed in `f64` and then rounded.
    FPow "fpow" FAtan2 "fatan2" (2);
    /// The two results of C's `frexp`. The exponent is a literal, and 0 for an infinity or NaN.
    FMantissa "fmantissa" FExponent "fexponent" (1);
    /// The first argument times 2 to the power of the second, a signed integer.
    FScale "fscale" (2);
    /// A literal with one bit set for the kind of float, in the order of `llvm.is.fpclass`.
    FClass "fclass" (1);
    /// The first argument's value, rounded to the float type of the second.
    FConvert "fconvert" UIToFP "uitofp" SIToFP "sitofp" (2);
    /// As `fconvert`, but rounded down, up, towards zero, or to the nearest with ties away from zero.
    FConvertDown "fconvert_down" FConvertUp "fconvert_up" FConvertToZero "fconvert_to_zero"
    FConvertAway "fconvert_away" (2);
    /// A float rounded towards zero, to the nearest value of the second argument's integer type. NaN gives 0.
    FPToUI "fptoui" FPToSI "fptosi" (2);
    /// Whether the float is NaN, or once rounded lies outside that type.
    FPToUIOverflows "fptouio" FPToSIOverflows "fptosio" (2);

    /// `ite(condition, a, b)` is `a` unless the condition is 0. The other is not evaluated.
    Ite "ite" (3);
    /// `pick(n, a, b, ..)` is the argument that `n` numbers from 0. The others are not evaluated.
    Pick "pick" (2..);
    /// `poison_if(a, b, .., value)` is poison if all the conditions hold, and otherwise the value.
    PoisonIf "poison_if" (2..);
    /// As `poison_if`, but the behaviour is undefined.
    UndefinedIf "undefined_if" (2..);
    /// `fast(flags, value, operands..)` is the value. It is poison if the value or an operand is NaN and the flags
    /// have bit 1 (`nnan`), or is infinite and they have bit 2 (`ninf`).
    Fast "fast" (2..);
    /// The argument, or 0 if it is poison.
    Freeze "freeze" (1);
}
