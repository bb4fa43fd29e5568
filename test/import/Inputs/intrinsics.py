"""Writes PREFIX.ll and PREFIX.launch.json: a wave that calls each intrinsic, and its results.

The values follow the CDNA 3 manual and LLVM's language reference. Every case runs on operands from
memory. One that works lane by lane also runs on constants, which the compiler folds or encodes.
"""

import json
import math
import random
import re
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

LANES = 64
CONSTANT_LANES = 3
FORMATS = {"half": "e", "float": "f", "double": "d"}
WIDTHS = {"i1": 1, "i8": 8, "half": 16, "i64": 64, "double": 64}
RANDOM = random.Random(1)


def width(ty: str) -> int:
    return WIDTHS.get(ty, 32)


def bits(ty: str, value: float) -> int:
    if ty in FORMATS:
        return int.from_bytes(struct.pack(FORMATS[ty], value), "little")
    return int(value) % (1 << width(ty))


def number(ty: str, raw: int) -> float:
    if ty in FORMATS:
        return float(struct.unpack(FORMATS[ty], raw.to_bytes(width(ty) // 8, "little"))[0])
    return raw


def signed(raw: int, size: int = 32) -> int:
    return (raw + (1 << size - 1)) % (1 << size) - (1 << size - 1)


def split(word: int, size: int) -> list[int]:
    return [word >> at & (1 << size) - 1 for at in range(0, 32, size)]


def join(parts: list[int]) -> int:
    size = 32 // len(parts)
    return sum(part % (1 << size) << size * index for index, part in enumerate(parts))


def limit(value: float, least: int, most: int) -> float:
    return max(least, min(value, most))


def sample(ty: str) -> int:
    if ty in FORMATS:
        scale = RANDOM.choice([0.01, 1, 1, 300])
        return bits(ty, RANDOM.choice([RANDOM.uniform(-scale, scale)] * 7 + [1.0, -2.5, -1e-7]))
    if ty == "<2 x half>":
        return join([bits("half", RANDOM.randint(-40, 40) / 4) for _ in range(2)])
    edges = [0, -1, 1 << 31, (1 << 31) - 1, RANDOM.randrange(40), -RANDOM.randrange(40000)]
    return bits(ty, RANDOM.choice([*edges, *[RANDOM.getrandbits(64) for _ in range(12)]]))


@dataclass
class Case:
    """`code` makes %r of %a, %b and %c. `expect` takes those, or a lane and a list of each."""

    result: str
    operands: list[str]
    code: str
    expect: Callable[..., Any]
    is_wave_op: bool = False


def call(
    name: str, result: str, operands: list[str], expect: Callable[..., Any], rest: str = ""
) -> Case:
    arguments = ", ".join(f"{ty} %{letter}" for ty, letter in zip(operands, "abc", strict=False))
    return Case(result, operands, f"%r = call {result} @llvm.{name}({arguments}{rest})", expect)


def words(name: str, count: int, expect: Callable[..., int], rest: str = "") -> Case:
    return call(f"amdgcn.{name}", "i32", ["i32"] * count, expect, rest)


def wave(case: Case) -> Case:
    case.is_wave_op = True
    return case


def permute(a: int, b: int, c: int) -> int:
    sources = split(b, 8) + split(a, 8)
    choices = [*sources, *[-(byte >> 7) for byte in sources[1::2]], 0]
    return join([choices[s] if s < 13 else 255 for s in split(c, 8)])


def distance(a: int, b: int, size: int, is_masked: bool = False) -> int:
    pairs = zip(split(a, size), split(b, size), strict=True)
    return sum(abs(x - y) for x, y in pairs if y or not is_masked)


def dot(letter: str, count: int, clamp: bool) -> Case:
    def expect(a: int, b: int, c: int) -> int:
        size, least = 32 // count, -(1 << 31) if letter == "s" else 0
        xs, ys = ([signed(p, size) if least else p for p in split(w, size)] for w in (a, b))
        total = sum(x * y for x, y in zip(xs, ys, strict=True)) + (signed(c) if least else c)
        return int(limit(total, least, least + (1 << 32) - 1)) if clamp else total

    ty = "<2 x i16>" if count == 2 else "i32"
    return call(f"amdgcn.{letter}dot{count}", "i32", [ty, ty, "i32"], expect, f", i1 {clamp:d}")


def dot_f16(a: int, b: int, c: float) -> float:
    pairs = zip(split(a, 16), split(b, 16), strict=True)
    return float(sum(number("half", x) * number("half", y) for x, y in pairs) + c)


def half_toward_zero(x: float) -> int:
    step = 2.0 ** max(math.frexp(x)[1] - 11, -24)
    return bits("half", math.copysign(math.trunc(x / step) * step, x))


def two_over_pi(x: float, segment: int) -> float:
    """From Machin's formula. The operands here are too small to skip any bits."""
    assert abs(x) < 2**54
    pi = sum(
        Fraction(factor * (-1) ** k, (2 * k + 1) * base ** (2 * k + 1))
        for factor, base in ((16, 5), (-4, 239))
        for k in range(60)
    )
    end = 53 * (segment + 1)
    return math.ldexp(math.floor(2 / Fraction(pi) * 2**end) % 2**53, -end)


def division(ty: str, suffix: str) -> Case:
    """The steps of an exact quotient, here of numbers so far apart that they are scaled."""
    power = 2.0 ** (50 if ty == "float" else 400)
    fma = f"call {ty} @llvm.fma.{suffix}"
    scale = f"call {{{ty}, i1}} @llvm.amdgcn.div.scale.{suffix}({ty} %n, {ty} %d"
    code = f"""%n = fmul {ty} %a, {literal(ty, bits(ty, power))}
        %d = fdiv {ty} %b, {literal(ty, bits(ty, power / 4096))}
        %dp = {scale}, i1 false)
        %np = {scale}, i1 true)
        %ds = extractvalue {{{ty}, i1}} %dp, 0
        %ns = extractvalue {{{ty}, i1}} %np, 0
        %back = extractvalue {{{ty}, i1}} %np, 1
        %inverse = fdiv {ty} 1.0, %ds
        %minus = fneg {ty} %ds
        %rough = fmul {ty} %ns, %inverse
        %error = {fma}({ty} %minus, {ty} %rough, {ty} %ns)
        %q = {fma}({ty} %error, {ty} %inverse, {ty} %rough)
        %rest = {fma}({ty} %minus, {ty} %q, {ty} %ns)
        %l = call {ty} @llvm.amdgcn.div.fmas.{suffix}({ty} %rest, {ty} %inverse, {ty} %q, i1 %back)
        %r = call {ty} @llvm.amdgcn.div.fixup.{suffix}({ty} %l, {ty} %d, {ty} %n)"""
    return Case(ty, [ty, ty], code, lambda a, b: a / b * (power * power / 4096))


def dpp(control: int, source: Callable[[int], int], rows: int, banks: int, zero: bool) -> Case:
    def expect(lane: int, old: list[int], value: list[int]) -> int:
        if not rows >> lane // 16 & banks >> lane // 4 % 4 & 1:
            return old[lane]
        return value[source(lane)] if source(lane) >= 0 else 0 if zero else old[lane]

    rest = f", i32 {control}, i32 {rows}, i32 {banks}, i1 {zero:d}"
    ty = "i64" if zero else "i32"
    return wave(call(f"amdgcn.update.dpp.{ty}", ty, [ty, ty], expect, rest))


def scatter(lane: int, addresses: list[int], values: list[int]) -> int:
    sent = [v for at, v in zip(addresses, values, strict=True) if at // 4 % LANES == lane]
    return sent[-1] if sent else 0


def ballot(holds: Callable[[Any, Any], bool]) -> Callable[..., int]:
    return lambda _, a, b: sum(holds(a[lane], b[lane]) << lane for lane in range(LANES))


def float_cases(ty: str, suffix: str) -> list[Case]:
    below_one = number(ty, bits(ty, 1.0) - 1)
    return [
        call(f"amdgcn.fract.{suffix}", ty, [ty], lambda a: min(a - math.floor(a), below_one)),
        call(f"arithmetic.fence.{suffix}", ty, [ty], lambda a: a),
    ]


def cases() -> list[Case]:
    floats, pair = ["float", "float"], "<2 x i16>"
    powi = "%e = ashr i32 %a, 28\n%r = call float @llvm.powi.f32.i32(float 2.0, i32 %e)"
    shift = "%n = and i8 %b, 7\n%r = call i8 @llvm.{}shl.sat.i8(i8 %a, i8 %n)"
    inverse = """%m = call i64 @llvm.amdgcn.readfirstlane.i64(i64 %a)
        %r = call i1 @llvm.amdgcn.inverse.ballot.i64(i64 %m)"""
    write = """%v = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %a)
        %r = call i32 @llvm.amdgcn.writelane.i32(i32 %v, i32 37, i32 %b)"""
    return [
        words("mul.u24.i32", 2, lambda a, b: a % 2**24 * (b % 2**24)),
        words("mul.i24.i32", 2, lambda a, b: signed(a, 24) * signed(b, 24)),
        words("mulhi.u24", 2, lambda a, b: a % 2**24 * (b % 2**24) >> 32),
        words("mulhi.i24", 2, lambda a, b: signed(a, 24) * signed(b, 24) >> 32),
        words("ubfe.i32", 3, lambda a, b, c: (a >> b % 32) % 2 ** (c % 32)),
        words("sbfe.i32", 3, lambda a, b, c: c % 32 and signed(signed(a) >> b % 32, c % 32)),
        words("alignbyte", 3, lambda a, b, c: (a << 32 | b) >> 8 * (c % 4)),
        words("sffbh.i32", 1, lambda a: (32 - max(signed(a), ~signed(a)).bit_length()) % 32 or -1),
        Case(
            "i32",
            ["i32"] * 3,
            "%s = and i32 %c, 252645391\n%r = call i32 @llvm.amdgcn.perm(i32 %a, i32 %b, i32 %s)",
            lambda a, b, c: permute(a, b, c & 252645391),
        ),
        words(
            "lerp",
            3,
            lambda *w: join(
                [x + y + z % 2 >> 1 for x, y, z in zip(*(split(v, 8) for v in w), strict=True)]
            ),
        ),
        words("sad.u8", 3, lambda a, b, c: c + distance(a, b, 8)),
        words("sad.hi.u8", 3, lambda a, b, c: c + (distance(a, b, 8) << 16)),
        words("msad.u8", 3, lambda a, b, c: c + distance(a, b, 8, is_masked=True)),
        words("sad.u16", 3, lambda a, b, c: c + distance(a, b, 16)),
        call("amdgcn.cvt.pk.u16", pair, ["i32"] * 2, lambda *w: join([min(v, 65535) for v in w])),
        call(
            "amdgcn.cvt.pk.i16",
            pair,
            ["i32"] * 2,
            lambda *w: join([int(limit(signed(v), -32768, 32767)) for v in w]),
        ),
        *[dot(s, count, clamp) for s in "su" for count in (2, 4, 8) for clamp in (False, True)],
        call("amdgcn.fdot2", "float", ["<2 x half>"] * 2 + ["float"], dot_f16, ", i1 false"),
        *float_cases("half", "f16"),
        *float_cases("float", "f32"),
        *float_cases("double", "f64"),
        call("amdgcn.fmed3.f32", "float", ["float"] * 3, lambda *x: sorted(x)[1]),
        call("amdgcn.fmed3.f16", "half", ["half"] * 3, lambda *x: sorted(x)[1]),
        call("amdgcn.fmul.legacy", "float", floats, lambda a, b: a * b),
        call("amdgcn.fmul.legacy", "float", ["float"], lambda _: 0.0, ", float -0.0"),
        call(
            "amdgcn.cvt.pkrtz", "<2 x half>", floats, lambda *x: join([*map(half_toward_zero, x)])
        ),
        call(
            "amdgcn.cvt.pknorm.i16",
            pair,
            floats,
            lambda *x: join([round(limit(v, -1, 1) * 32767) for v in x]),
        ),
        call(
            "amdgcn.cvt.pknorm.u16",
            pair,
            floats,
            lambda *x: join([round(limit(v, 0, 1) * 65535) for v in x]),
        ),
        call(
            "amdgcn.cvt.pk.u8.f32",
            "i32",
            ["float", "i32", "i32"],
            lambda a, b, c: c & ~(255 << b % 4 * 8) | round(limit(a, 0, 255)) << b % 4 * 8,
        ),
        call("amdgcn.trig.preop.f64", "double", ["double"], lambda a: two_over_pi(a, 2), ", i32 2"),
        division("float", "f32"),
        division("double", "f64"),
        Case("float", ["i32"], powi, lambda a: 2.0 ** (signed(a) >> 28)),
        call("powi.f32.i32", "float", ["float"], lambda a: a * a, ", i32 2"),
        Case("i8", ["i8"] * 2, shift.format("u"), lambda a, b: min(a << b % 8, 255)),
        Case(
            "i8",
            ["i8"] * 2,
            shift.format("s"),
            lambda a, b: limit(signed(a, 8) << b % 8, -128, 127),
        ),
        call("amdgcn.wavefrontsize", "i32", [], lambda: LANES),
        wave(call("amdgcn.icmp.i64.i32", "i64", ["i32"] * 2, ballot(int.__lt__), ", i32 36")),
        wave(call("amdgcn.fcmp.i64.f32", "i64", floats, ballot(float.__ge__), ", i32 11")),
        Case("i1", ["i64"], inverse, lambda lane, a: a[0] >> lane, is_wave_op=True),
        Case("i32", ["i32"] * 2, write, lambda n, a, b: a[0] if n == 37 else b[n], is_wave_op=True),
        wave(words("ds.permute", 2, scatter)),
        wave(words("ds.swizzle", 1, lambda lane, a: a[lane ^ 5], f", i32 {5 << 10 | 31}")),
        wave(words("ds.swizzle", 1, lambda lane, a: a[lane ^ 3], f", i32 {0x801B}")),
        wave(words("mov.dpp.i32", 1, lambda n, a: a[n ^ 1], ", i32 177, i32 15, i32 15, i1 true")),
        dpp(0x113, lambda lane: lane - 3 if lane % 16 >= 3 else -1, 15, 15, zero=False),
        dpp(0x102, lambda lane: lane + 2 if lane % 16 < 14 else -1, 15, 9, zero=True),
        dpp(0x142, lambda lane: lane // 16 * 16 - 1, 10, 15, zero=False),
        dpp(0x140, lambda lane: lane ^ 15, 0, 15, zero=False),
    ]


def literal(ty: str, raw: int) -> str:
    if ty in FORMATS:
        return f"0x{bits('double', number(ty, raw)):016X}"
    return f"bitcast (i32 {raw} to {ty})" if ty.startswith("<") else str(raw)


def main() -> None:
    lines: list[str] = []
    inputs: list[int] = []
    expected: list[int | None] = []

    def emit(case: Case, operands: list[str], results: list[int]) -> None:
        code, tag = case.code, f"%t{len(expected)}."
        for letter, operand in zip("abc", operands, strict=False):
            code = re.sub(rf"%{letter}\b", operand.replace("%", "\0"), code)
        lines.append(code.replace("%", tag).replace("\0", "%"))
        lines.append(f"{tag}to = getelementptr i64, ptr addrspace(1) %out, i64 {len(expected)}")
        if case.result == "i1":
            lines.append(
                f"{tag}byte = zext i1 {tag}r to i8\nstore i8 {tag}byte, ptr addrspace(1) {tag}to"
            )
        else:
            lines.append(f"store {case.result} {tag}r, ptr addrspace(1) {tag}to")
        expected.extend(results)

    for case in cases():
        columns = [[sample(ty) for _ in range(LANES)] for ty in case.operands]
        values = [
            [number(ty, raw) for raw in c] for ty, c in zip(case.operands, columns, strict=True)
        ]
        results = [
            bits(
                case.result,
                case.expect(*([n, *values] if case.is_wave_op else [v[n] for v in values])),
            )
            for n in range(LANES)
        ]
        names = []
        for ty, column in zip(case.operands, columns, strict=True):
            names.append(name := f"%i{len(inputs)}")
            lines.append(f"{name}.at = getelementptr i64, ptr addrspace(1) %in, i64 {len(inputs)}")
            lines.append(f"{name} = load {ty}, ptr addrspace(1) {name}.at")
            inputs.extend(column)
        emit(case, names, results)
        for lane in range(0 if case.is_wave_op else CONSTANT_LANES):
            constants = [literal(ty, c[lane]) for ty, c in zip(case.operands, columns, strict=True)]
            emit(case, constants, [results[lane]] * LANES)

    body = "\n".join(lines)
    Path(f"{sys.argv[1]}.ll").write_text(f"""target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %inputs, ptr addrspace(1) %outputs) {{
%lane = call i32 @llvm.amdgcn.workitem.id.x()
%in = getelementptr i64, ptr addrspace(1) %inputs, i32 %lane
%out = getelementptr i64, ptr addrspace(1) %outputs, i32 %lane
{body}
ret void
}}
""")
    arguments = [
        {"type": "u64", "buffer": inputs},
        {"type": "u64", "count": len(expected), "expect": expected},
    ]
    launch = {"kernel": "k", "grid": [1, 1, 1], "block": [LANES, 1, 1], "args": arguments}
    Path(f"{sys.argv[1]}.launch.json").write_text(json.dumps(launch))


if __name__ == "__main__":
    main()
