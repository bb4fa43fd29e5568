#!/usr/bin/env python3
"""Measures the worst error of each math op in ulps, and fails if docs/math.md promises less.

The reference is the C library's long double, which has at least 11 bits more than an f64 on
x86-64 and AArch64 Linux.
"""

import argparse
import ctypes
import ctypes.util
import json
import math
import random
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs/math.md"
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
# How `struct` packs a type and an integer as wide, its precision, and its greatest exponent.
FORMATS = {"f16": ("e", "H", 11, 15), "f32": ("f", "I", 24, 127), "f64": ("d", "Q", 53, 1023)}
BINARY = ["powf", "atan2"]
GROUP = 64


class Long(ctypes.c_longdouble):
    """ctypes rounds a result to a Python float, unless its type is a subclass."""


def call(name: str, *operands: float | Long) -> Long:
    function = getattr(LIBM, f"{name}l")
    function.restype = Long
    result: Long = function(*(it if isinstance(it, Long) else Long(it) for it in operands))
    return result


def reference(op: str, inputs: tuple[float, ...]) -> Long:
    if op == "rsqrt":
        return call("pow", call("sqrt", *inputs), -1)
    return call("pow" if op == "powf" else op, *inputs)


def to_bits(ty: str, value: float) -> int:
    real, whole, *_ = FORMATS[ty]
    try:
        return int(struct.unpack(whole, struct.pack(real, float(value)))[0])
    except OverflowError:
        return to_bits(ty, math.inf * value)


def from_bits(ty: str, bits: int) -> float:
    real, whole, *_ = FORMATS[ty]
    return float(struct.unpack(real, struct.pack(whole, bits % 2 ** int(ty[1:])))[0])


def specials(ty: str) -> list[float]:
    least, greatest = from_bits(ty, 1), from_bits(ty, to_bits(ty, math.inf) - 1)
    sizes = [0, least, 0.5, 1, 2, 3, greatest, math.inf]
    return [math.nan, *(math.copysign(size, sign) for size in sizes for sign in (1, -1))]


def operand(ty: str, rng: random.Random) -> float:
    """Any bits, moderate numbers, and those near where a method changes or a result ends."""
    _, _, precision, top = FORMATS[ty]
    match rng.randrange(6):
        case 0:
            return from_bits(ty, rng.getrandbits(64))
        case 1:
            size = rng.random()
        case 2:
            size = 2 ** rng.uniform(-4, 5)
        case 3:
            size = 2 ** rng.uniform(-precision, 36)
        case kind:
            exponents = [top + 1, top + 2, top + precision - 1]
            ends = [0.5, 0.625, 0.5**0.5, 1, 2**0.5, 2**16, 2**30, *exponents]
            ends += [exponent * math.log(2) for exponent in exponents]
            quarter = math.pi / 4 * rng.randrange(1, 2 ** rng.randrange(1, 34))
            distance = rng.getrandbits(precision) >> rng.randrange(2, precision + 1)
            middle = to_bits(ty, rng.choice(ends) if kind == 4 else quarter)
            size = from_bits(ty, middle + rng.choice([distance, -distance]))
    return from_bits(ty, to_bits(ty, rng.choice([size, -size])))


def operands(ty: str, count: int, seed: int) -> list[tuple[float, float]]:
    rng, top = random.Random(seed), FORMATS[ty][3]
    pairs = [(x, y) for x in specials(ty) for y in specials(ty)]
    # The numbers that lie closest to a multiple of a right angle.
    pairs += [(16367173 * 2.0**72, 1.0)] * (ty == "f32") + [(6381956970095103 * 2.0**797, 1.0)]
    while len(pairs) < count or len(pairs) % GROUP:
        x, y = operand(ty, rng), operand(ty, rng)
        # A power that is neither 0 nor infinite.
        if rng.random() < 0.5 and math.isfinite(x) and abs(x) not in (0, 1):
            y = rng.uniform(-top, top) / math.log2(abs(x))
            y = float(round(y)) if x < 0 else y
        pairs.append((x, y))
    return [(from_bits(ty, to_bits(ty, x)), from_bits(ty, to_bits(ty, y))) for x, y in pairs]


def run(ty: str, ops: list[str], pairs: list[tuple[float, float]], target: str) -> list[float]:
    """The results of all the ops for the first pair, then for the second, and so on."""
    given, made = f"memref<?x2x{ty}>", f"memref<?x{len(ops)}x{ty}>"
    lines = [f"kernel.func @all(%in: {given}, %out: {made}) {{", "%i = kernel.global_id x"]
    lines += [f"%c{at} = arith.constant {at} : index" for at in range(max(2, len(ops)))]
    lines += [f"%{name} = kernel.load %in[%i, %c{at}] : {given}" for at, name in enumerate("xy")]
    for at, op in enumerate(ops):
        lines.append(f"%{op} = math.{op} {'%x, %y' if op in BINARY else '%x'} : {ty}")
        lines.append(f"kernel.store %{op}, %out[%i, %c{at}] : {made}")
    arguments = [
        {"type": f"u{ty[1:]}", "buffer": [to_bits(ty, it) for pair in pairs for it in pair]},
        {"type": f"u{ty[1:]}", "count": len(pairs) * len(ops)},
    ]
    shape = {"grid": [len(pairs) // GROUP, 1, 1], "block": [GROUP, 1, 1]}
    with tempfile.TemporaryDirectory() as directory:
        launch = Path(directory, "launch.json")
        launch.write_text(json.dumps({"kernel": "all", **shape, "args": arguments}))
        command = ["waveloom", "run", "-", f"--launch={launch}", f"--output={launch}"]
        text = "\n".join([*lines, "kernel.return }"])
        subprocess.check_output([*command, f"--target={target}"], input=text, text=True)
        return [from_bits(ty, it) for it in json.loads(launch.read_text())["args"][1]["buffer"]]


def error(ty: str, op: str, inputs: tuple[float, ...], actual: float) -> float:
    """In units of the last place. Infinity counts as the number after the greatest."""
    _, _, precision, top = FORMATS[ty]
    precise = reference(op, inputs)
    exact = precise.value
    if math.isnan(exact) or math.isnan(actual):
        return 0 if math.isnan(exact) and math.isnan(actual) else math.inf
    if math.copysign(1, exact) != math.copysign(1, actual):
        return math.inf
    is_special = all(it in (0, 1, -1) or math.isinf(it) for it in inputs)
    if is_special and exact in (0, 1, -1, math.inf, -math.inf):
        return 0 if actual == exact else math.inf
    limit = call("exp2", top + 1)
    wanted, found = (call("fmin", call("fabs", it), limit) for it in (precise, actual))
    exponent = min(max(call("logb", wanted).value, 1 - top), top)
    units = call("exp2", precision - 1 - exponent)
    return abs(call("fma", call("fma", found, -1, wanted), units, 0).value)


def bounds() -> dict[str, dict[str, float]]:
    """From the rows of the table of bounds: the ops, then a bound for each type."""
    rows = re.findall(
        r"^\| (`.*`) \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|$", DOCS.read_text(), re.MULTILINE
    )
    return {
        op: dict(zip(FORMATS, map(float, numbers), strict=True))
        for names, *numbers in rows
        for op in re.findall(r"\w+", names)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="gfx942")
    parser.add_argument("--count", type=int, default=1024, help="operands for each op and type")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    allowed, faults = bounds(), []
    worst: dict[str, list[str]] = {op: [] for op in allowed}
    for ty in FORMATS:
        pairs = operands(ty, args.count, args.seed)
        results = run(ty, [*allowed], pairs, args.target)
        for at, op in enumerate(allowed):
            inputs = (pair if op in BINARY else pair[:1] for pair in pairs)
            cases = {
                repr(it[0]): it for it in zip(inputs, results[at :: len(allowed)], strict=True)
            }
            most, case = max((error(ty, op, *case), name) for name, case in cases.items())
            worst[op].append(f"{most:.2f}")
            if most > allowed[op][ty]:
                faults.append(f"{op}{case} on {ty} is {cases[case][1]!r}, {most:.2f} ulps off")
    print(f"| Op | {' | '.join(FORMATS)} |")
    print("\n".join(f"| {op} | {' | '.join(figures)} |" for op, figures in worst.items()))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
