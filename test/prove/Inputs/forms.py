"""Usage: forms.py GROUP TEMPORARY TARGET...

Makes a kernel with an expression for each rule that ordinary programs seldom reach. The interpreter
runs it as it is written, and its code for each target must then give the same.
"""

import itertools
import json
import subprocess
import sys
from pathlib import Path

from kernels import Kernel, Value

INTEGER_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
FLOAT_PREDICATES = [
    "false",
    "oeq",
    "ogt",
    "oge",
    "olt",
    "ole",
    "one",
    "ord",
    "ueq",
    "ugt",
    "uge",
    "ult",
    "ule",
    "une",
    "uno",
    "true",
]
# 20 of an f64's bits.
APPROXIMATE_ULPS = 2**33


def folds() -> Kernel:
    """For `canonicalize`."""
    k = Kernel()
    op, cast, keep, x, y = k.op, k.cast, k.keep, k.any(), k.any()
    keep(op("subi", x, op("subi", x, y)))
    keep(op("subi", op("subi", x, y), x))
    for shift in ("shli", "shrui", "shrsi"):
        keep(op(shift, 0, op("andi", x, 7)))
    for division in ("divsi", "ceildivsi", "floordivsi", "remsi"):
        keep(op(division, x, 1))
    for name in ("andi", "ori", "minsi", "maxsi", "minui", "maxui"):
        keep(op(name, x, x))
        keep(op(name, op(name, x, y), y))
    for name in ("andi", "ori", "minui", "maxui"):
        keep(op(name, x, 0))
        keep(op(name, x, -1))
        keep(op(name, x, op("xori", x, -1)))
    for name in ("ori", "xori"):
        keep(op(name, op(name, x, 12), 6))
    for predicate in INTEGER_PREDICATES:
        keep(op("xori", k.compare(predicate, x, y), 1))
        keep(k.compare(predicate, x, x))
        keep(k.compare(predicate, 5, x))
    keep(k.select(op("xori", k.compare("oeq", k.any("f32"), 1.0), 1), x, y))
    keep(k.select(k.any("i1"), 1, 0, "i1"))
    for predicate in ("eq", "ne"):
        keep(k.select(k.compare(predicate, x, y), x, y))
    keep(cast("extui", cast("extui", x, "i48"), "i64"))
    keep(cast("trunci", cast("trunci", x, "i16"), "i8"))
    keep(cast("trunci", cast("extsi", x, "i64"), "i8"))
    keep(cast("index_castui", cast("index_castui", x, "index"), "i32"))
    keep(cast("bitcast", cast("bitcast", x, "f32"), "i32"))
    a = k.any("f32")
    keep(op("subf", a, 0.0))
    keep(op("divf", a, 1.0))
    keep(op("negf", op("negf", a)))
    for name in ("minnumf", "maxnumf", "minimumf", "maximumf"):
        keep(op(name, a, a))
    return k


def combines() -> Kernel:
    k = Kernel()
    op, cast, keep, x = k.op, k.cast, k.keep, k.any

    def unused(value: Value) -> None:
        keep(k.select(k.compare("ult", x(), 0), value, x(value.ty)))

    def undefined(ty: str) -> Value:
        return k.line(f"cfg.undef : {ty}", ty)

    def wide(extension: str, value: Value | None = None) -> Value:
        return cast(extension, value or x(), "i64")

    unused(op("andi", x("i64"), undefined("i64")))
    unused(op("alu.freeze", undefined("i32")))
    unused(undefined("i128"))
    keep(k.select(k.compare("uge", x(), 0), 5, undefined("i32")))
    for integer, number in (("i32", "f32"), ("i64", "f64"), ("i16", "bf16")):
        chosen = k.select(x("i1"), x(number), x(number))
        keep(cast("bitcast", cast("bitcast", chosen, integer), number))
    for half in ("f16", "bf16"):
        for word in (
            op("ori", x(), op("shli", x(), 16)),
            op("ori", op("shli", x(), 16), x()),
            op("andi", x(), 0xFFFF),
        ):
            keep(cast("bitcast", cast("trunci", word, "i16"), half))
    keep(op("andi", op("shli", x(), 8), 0xFF))
    keep(op("shli", op("shrsi", x(), 3), 3))
    keep(op("andi", cast("trunci", op("shrui", x("i64"), 4), "i32"), 0xFF))
    keep(op("shrui", op("shli", x("i64"), 32), 4))
    keep(op("muli", wide("extsi"), wide("extui", op("shrui", x(), 1))))
    for extension in ("extsi", "extui"):
        keep(op("addi", op("muli", wide(extension), wide(extension)), x("i64")))
    a, b = x(), x()
    low, high = (wide("extui", op(name, a, b)) for name in ("muli", "alu.mulhiu"))
    keep(op("addi", op("ori", low, op("shli", high, 32)), x("i64")))
    for division in ("divui", "remui"):
        keep(op(division, wide("extui"), wide("extui", op("ori", x(), 1))))
    for predicate in INTEGER_PREDICATES:
        keep(k.compare(predicate, wide("extui"), wide("extui")))
    keep(k.compare("slt", wide("extsi"), wide("extsi")))
    keep(op("alu.fshr", x(), x(), 32))
    keep(k.compare("eq", k.select(x("i1"), 5, 0), 0))
    keep(k.compare("ne", k.select(x("i1"), 5, 0), 5))
    for predicate, pattern in itertools.product(("eq", "ne"), (0, 3)):
        keep(
            k.compare(
                predicate,
                op("ori", op("shli", k.select(x("i1"), 1, 0), 1), k.select(x("i1"), 1, 0)),
                pattern,
            )
        )
    keep(cast("sitofp", k.select(x("i1"), -3, 7), "f32"))
    for predicate in FLOAT_PREDICATES:
        keep(op("xori", k.compare(predicate, x("f32"), x("f32")), 1))
    keep(op("divsi", op("shrsi", x(), 1), -1))
    for space in ("shared", "private"):
        pointer = f"!cfg.ptr<{space}>"
        start = k.line(f"cfg.alloca {{align = 4, size = 64}} : {pointer}", pointer)
        for offset in (k.constant(4, "i32"), Value("%lane", "i32")):
            place = k.line(f"cfg.ptr_add {start.name}, {offset.name} * 4 : {pointer}, i32", pointer)
            flat = cast("cfg.space_cast", place, "!cfg.ptr<flat>")
            moved = k.line(f"cfg.ptr_add {flat.name}, %lane * 4 : {flat.ty}, i32", flat.ty)
            for end in (flat, moved):
                ends = [
                    cast("cfg.ptr_to_int", it, "i32")
                    for it in (cast("cfg.space_cast", end, pointer), start)
                ]
                keep(op("subi", *ends))
    return k


def expansions() -> Kernel:
    k = Kernel()
    op, cast, keep, x = k.op, k.cast, k.keep, k.any
    for ty in ("i64", "i128"):
        for name in ("math.cttz", "alu.bswap", "alu.freeze"):
            keep(op(name, x(ty)))
        for name in ("alu.mulhiu", "alu.mulhis", "alu.addsatu", "alu.addsats"):
            keep(op(name, x(ty), x(ty)))
    keep(cast("trunci", x("i128"), "i32"))
    for extension in ("extui", "extsi"):
        keep(cast(extension, x(), "i128"))
    for predicate in INTEGER_PREDICATES:
        keep(k.compare(predicate, x("i128"), x("i128")))
    keep(op("divsi", op("shrsi", x("i128"), 1), op("ori", x("i128"), 1)))
    for half in ("f16", "bf16"):
        keep(
            op(
                "math.copysign",
                k.ordinary("f16") if half == "f16" else x(half),
                k.cast("sitofp", x(), half),
            )
        )
    keep(op("math.round", x("f32")))
    keep(op("math.absf", x("bf16")))
    for conversion in ("uitofp", "sitofp"):
        keep(cast(conversion, x(), "bf16"))
        keep(cast(conversion, cast("extui", x(), "i64"), "f64"))
        keep(cast(conversion, cast("extui", x(), "i64"), "bf16"))
        keep(cast(conversion, x("i128"), "f16"))
    for conversion in ("fptoui", "fptosi"):
        keep(cast(conversion, k.ordinary("f16"), "i128"))
    signs, sizes = ("negative", "positive"), ("normal", "subnormal", "zero")
    finite = ", ".join(f"{sign}_{size}" for sign in signs for size in sizes)
    for ty, classes in itertools.product(
        ("f32", "f64"), (finite, "negative_infinity, positive_infinity")
    ):
        keep(k.line(f"alu.is_class {x(ty).name} <{classes}> : {ty}", "i1"))
    return k


def approximations(attributes: str = "") -> Kernel:
    k = Kernel(attributes)
    op, x = k.op, k.ordinary
    values = [op("divf", x("f32"), x("f32"), flags="afn")]
    for ty, flags in itertools.product(("f32", "f64"), ("", "afn")):
        for dividend, divisor in ((1.0, x(ty)), (x(ty), x(ty)), (x(ty), 3.0)):
            values.append(op("alu.divf_approx", dividend, divisor, flags=flags))
    values += [
        op(f"math.{name}", x("f32"), flags="afn")
        for name in ("sqrt", "rsqrt", "exp", "exp2", "log", "log2", "log10")
    ]
    for ty, name in itertools.product(
        ("f16", "f32", "f64"), ("sqrt_approx", "native_rcp", "native_rsqrt", "native_sqrt")
    ):
        values.append(op(f"alu.{name}", x(ty)))
    for value in values:
        k.keep(value, is_approximate=True)
    return k


def functions() -> Kernel:
    k = Kernel(", accurate_math")
    for power in (1, 2, 3, -1):
        k.keep(k.op("math.powf", k.ordinary("f32"), float(power)), is_approximate=True)
    for exponent in (1, 2, 3, -1, k.op("andi", k.any(), 7)):
        operands = f"{k.ordinary('f64').name}, {k.constant(exponent, 'i32').name}"
        k.keep(k.line(f"math.fpowi {operands} : f64, i32", "f64"), is_approximate=True)
    count = k.cast("index_cast", k.op("andi", k.any(), 7), "index")
    operands = f"{k.ordinary('f32').name}, {count.name}"
    k.keep(k.line(f"math.fpowi {operands} : f32, index", "f32"), is_approximate=True)
    k.keep(k.op("math.ipowi", k.any(), 2))
    for name in ("isinf", "isnormal"):
        k.keep(k.op(f"math.{name}", k.any("f32"), gives="i1"))
    return k


def integers() -> Kernel:
    """For selection, on the vector unit and then on the scalar one."""
    k = Kernel()
    op, keep, x = k.op, k.keep, k.any

    def bit() -> Value:
        return k.compare("slt", x(), 5) if k.is_uniform else x("i1")

    def inverse(value: Value) -> Value:
        return op("xori", value, 1 if value.ty == "i1" else -1)

    def short() -> Value:
        return op("shrsi", x(), 12)

    for k.is_uniform in (False, True):
        for name in ("andi", "ori", "xori"):
            keep(k.select(bit(), inverse(op(name, bit(), bit())), bit()))
            keep(op(name, bit(), bit()))
            keep(op(name, bit(), inverse(op("xori", bit(), bit()))))
            keep(op(name, x(), inverse(x())))
        for a, b in ((bit(), 0), (1, bit()), (0, bit()), (bit(), 1)):
            keep(k.select(bit(), a, b, "i1"))
        for count in (1, 2, 4):
            keep(op("addi", op("shli", x(), count), x()))
        for name in ("math.cttz", "math.ctpop", "alu.bitreverse", "alu.bswap"):
            keep(op(name, x()))
        for half in ("f16", "bf16"):
            number = k.select(bit(), k.constant(1.5, half), 2.0)
            keep(k.cast("bitcast", number, "i16"))
        for ty, predicate in itertools.product(("i32", "i64"), ("sle", "sge", "ule")):
            keep(k.compare(predicate, x(ty), x(ty)))
        keep(k.select(bit(), x("f64"), x("f64")))
    k.is_uniform = False
    keep(op("addi", op("muli", op("shrsi", op("shli", x(), 8), 8), short()), x()))
    keep(op("addi", op("muli", short(), short()), x()))
    for name in ("maxsi", "minui", "ori"):
        keep(op(name, op(name, x(), x()), x()))
    keep(op("maxsi", op("minsi", x(), 40), 3))
    keep(op("minui", op("maxui", x(), 3), 40))
    mask, a, b = x(), x(), x()
    keep(op("ori", op("andi", mask, x()), op("andi", inverse(mask), x())))
    keep(op("xori", op("andi", x(), op("xori", x(), b)), b))
    keep(op("ori", op("andi", op("ori", a, b), x()), op("andi", a, b)))
    for name in ("addsatu", "addsats", "subsats"):
        keep(op(f"alu.{name}", x(), x()))
    for shift in ("shli", "shrsi"):
        keep(op(shift, x(), op("andi", x(), 31)))
    return k


def floats() -> Kernel:
    """For selection."""
    k = Kernel()
    op, keep, x = k.op, k.keep, k.any

    def operand(ty: str, is_quiet: bool) -> Value:
        return op("addf", x(ty), 0.5) if is_quiet else x(ty)

    def clamped(value: Value, most: float = 1.0) -> Value:
        return op("minnumf", op("maxnumf", value, 0.0, flags="nsz"), most)

    for value in (
        op("math.fma", x("f32"), x("f32"), x("f32")),
        *(op(name, x("f32"), x("f32")) for name in ("subf", "mulf")),
    ):
        keep(clamped(value))
    keep(clamped(operand("f32", True), 2.0))
    for name in ("minnumf", "maxnumf"):
        keep(
            op(
                name,
                op(name, k.ordinary("f32"), k.ordinary("f32"), flags="nnan"),
                k.ordinary("f32"),
                flags="nnan",
            )
        )
        for a, b, c in itertools.product((False, True), repeat=3):
            keep(op(name, op(name, operand("f32", a), operand("f32", b)), operand("f32", c)))
    for ty in ("f16", "f32", "f64", "vector<2xf16>"):
        for name in ("addf", "subf", "mulf"):
            keep(op(name, x(ty), x(ty)))
        keep(op("math.fma", x(ty), x(ty), x(ty)))
        for name, is_first in (("addf", True), ("subf", True), ("subf", False)):
            terms = [op("mulf", k.ordinary(ty), k.ordinary(ty), flags="contract"), k.ordinary(ty)]
            keep(op(name, *(terms if is_first else terms[::-1]), flags="contract"))
    for ty in ("f16", "f32", "f64"):
        for name in ("alu.canonicalize", "math.floor", "math.ceil", "math.trunc", "math.roundeven"):
            keep(op(name, x(ty)))
        for name in ("minnumf", "maxnumf"):
            keep(op(name, k.ordinary(ty), k.ordinary(ty), flags="nnan"))
            for a, b in itertools.product((False, True), repeat=2):
                keep(op(name, operand(ty, a), operand(ty, b)))
        for predicate in FLOAT_PREDICATES:
            keep(k.compare(predicate, x(ty), x(ty)))
    return k


def intrinsics() -> Kernel:
    """For AMDGPU alone."""
    k = Kernel()
    k.keep(k.op("amdgpu.div_fixup", k.ordinary("f16"), k.any("f16"), k.any("f16")))
    signaling = k.cast("bitcast", k.op("ori", k.op("andi", k.any(), 0xFF), 0x7F800001), "f32")
    for place in range(3):
        k.keep(
            k.op(
                "amdgpu.median",
                *(signaling if index == place else k.any("f32") for index in range(3)),
            )
        )
    return k


GROUPS = {
    group.__name__: group
    for group in (
        folds,
        combines,
        expansions,
        approximations,
        functions,
        integers,
        floats,
        intrinsics,
    )
}


def main() -> None:
    group, temporary, *targets = sys.argv[1:]
    kernel = approximations(", flush_f32") if group == "flushed" else GROUPS[group]()
    source, launch = Path(f"{temporary}.mlir"), Path(f"{temporary}.json")
    source.write_text(kernel.text())
    wanted = kernel.launch()
    launch.write_text(json.dumps(wanted))
    run = ["waveloom", "run", str(source), "--launch", str(launch)]
    subprocess.run([*run, "--on", "interpreter", "--output", f"{temporary}.out"], check=True)
    for argument, result in zip(
        wanted["args"], json.loads(Path(f"{temporary}.out").read_text())["args"], strict=True
    ):
        if "count" in argument:
            argument["expect"] = result["buffer"]
    wanted["args"][-1]["ulp"] = APPROXIMATE_ULPS
    launch.write_text(json.dumps(wanted))
    if group == "folds":
        run[2] = f"{temporary}.folded.mlir"
        subprocess.run(["waveloom", "opt", str(source), "--canonicalize", "-o", run[2]], check=True)
    for target in targets:
        subprocess.run([*run, "--target", target, "--verify-each"], check=True)


if __name__ == "__main__":
    main()
