"""Usage: untested.py TEMPORARY

Makes a kernel with an expression for each pure rule that `prove` leaves untested. On edge and
random values, its code must give on the simulator what the interpreter gives on it as written.
"""

import functools
import itertools
import json
import math
import random
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

GROUPS, LANES = 24, 64
# How `struct` packs a float, and the bits after its point.
FORMATS = {"f16": ("e", 10), "f32": ("f", 23), "f64": ("d", 52)}
POINTER = "!cfg.ptr<global>"
RANDOM = random.Random(1)


@dataclass
class Case:
    """In `code`, `%f32.0` to `%f32.2` are operands of that kind, and so for the other kinds."""

    code: str
    result: str = "i32"
    ulps: int = 0
    gives_halves: bool = False


def cases() -> list[Case]:
    words = "%i32.0, %i32.1, %i32.2"
    sums = [f"distance_{name}" for name in ("u8", "u8_high", "u8_masked", "u16")]
    found = [Case(f"amdgpu.{op} {words}") for op in ("permute_bytes", "mean_bytes", *sums)]
    for clamp in ("", "{clamp}"):
        elements = itertools.product("iu", (4, 8, 16))
        found += [Case(f"amdgpu.dot_{sign}{size} {words} {clamp}") for sign, size in elements]
        found.append(Case(f"amdgpu.dot_f16 %halves.0, %halves.1, %f32.2 {clamp}", "f32"))
    found += [Case(f"amdgpu.pack_{name} %f32.0, %f32.1") for name in ("snorm", "unorm")]
    found.append(Case("amdgpu.pack_f16_toward_zero %f32.0, %f32.1", gives_halves=True))
    found.append(Case("amdgpu.trig_preop %f64.0, %i32.1", "f64"))
    for ty in FORMATS:
        a, b, c = (f"%{ty}.{place}" for place in range(3))
        found.append(Case(f"amdgpu.div_fixup {c}, {a}, {b} : {ty}", ty))
        if ty == "f16":
            continue
        found.append(Case(f"arith.divf {a}, {b} : {ty}", ty))
        found.append(Case(f"amdgpu.div_fmas {a}, {b}, {c}, %is_odd : {ty}", ty))
        for scaled in (a, b):
            found.append(Case(f"amdgpu.div_scale {scaled}, {a}, {b} : {ty}", ty))
            found.append(Case(f"amdgpu.div_rescales {scaled}, {a}, {b} : {ty}", "i1"))
        # test/math holds these to their bounds. Here the interpreter's own error comes on top.
        found += [Case(f"math.{name} {a} : {ty}", ty, ulps=5) for name in ("sin", "cos", "tan")]
    return found


def bits(ty: str, value: float) -> int:
    return int.from_bytes(struct.pack(f"<{FORMATS[ty][0]}", value), "little")


@functools.cache
def edges(kind: str) -> list[int]:
    if kind == "i32":
        # The least, the greatest and -1 in each size of element, and each selector of a byte.
        packed = [0x11111111 * nibble for nibble in (7, 8, 15)]
        packed += [0x7F7F7F7F, 0x80808080, 0x7FFF7FFF, 0x80008000, 0x00FF00FF, 0xFF00FF00]
        packed += [0x03020100, 0x07060504, 0x0B0A0908, 0x0F0E0D0C]
        return [0, 1, 2, 2**31 - 1, 2**31, 2**32 - 2, *packed]
    if kind == "halves":
        return [low | RANDOM.choice(edges("f16")) << 16 for low in edges("f16")]
    normal, infinity = 2 ** FORMATS[kind][1], bits(kind, math.inf)
    sizes = [0, 1, normal - 1, normal, infinity - 1, infinity]
    sizes += [bits(kind, size) for size in (0.5, 1, 3, math.pi / 2, 65504)]
    signs = [0, bits(kind, -0.0)]
    return [bits(kind, math.nan), infinity + 1, *(size | sign for size in sizes for sign in signs)]


def drawn(kind: str) -> int:
    """An edge, any bits, or a moderate number."""
    if kind == "halves":
        return drawn("f16") | drawn("f16") << 16
    match RANDOM.randrange(6):
        case 0:
            return RANDOM.choice(edges(kind))
        case 1 | 2 if kind in FORMATS:
            return bits(kind, RANDOM.uniform(-1, 1) * 2 ** RANDOM.choice([0, 0, 4, 15]))
        case _:
            return RANDOM.getrandbits(int(kind[1:]))


def columns(kind: str) -> list[tuple[int, ...]]:
    """The first two operands take every pair of edges, beside any edge as the third."""
    own = edges(kind)
    rows = [(a, b, RANDOM.choice(own)) for a, b in itertools.product(own, repeat=2)]
    rows += [(drawn(kind), drawn(kind), drawn(kind)) for _ in range(GROUPS * LANES - len(rows))]
    return list(zip(*rows, strict=True))


def agree(case: Case, wanted: int, actual: int) -> bool:
    """All NaNs are equal, and the two zeros are not."""
    if wanted == actual:
        return True
    if case.gives_halves:
        halves = zip(divmod(wanted, 2**16), divmod(actual, 2**16), strict=True)
        return all(agree(Case(case.code, "f16"), *pair) for pair in halves)
    ty = case.result
    nans = [ty in FORMATS and it % bits(ty, -0.0) > bits(ty, math.inf) for it in (wanted, actual)]
    return all(nans) if any(nans) else abs(wanted - actual) <= case.ulps


def main() -> None:
    source, launch, output = (Path(f"{sys.argv[1]}.{end}") for end in ("mlir", "json", "out"))
    arguments: list[dict[str, Any]] = []
    lines = [
        "%group = cfg.group_id x",
        "%lane = cfg.local_id x",
        f"%lanes = arith.constant {LANES} : i32",
        "%first = arith.muli %group, %lanes : i32",
        "%item = arith.addi %first, %lane : i32",
    ]

    def element(ty: str, argument: dict[str, Any]) -> str:
        """Adds a buffer, and gives the text of an access to this work-item's element of it."""
        index, size = len(arguments), int(ty[1:]) // 8
        arguments.append(argument)
        lines.append(f"%at{index} = cfg.ptr_add %buffer{index}, %item * {size} : {POINTER}, i32")
        return f"%at{index} {{align = {size}}}"

    for kind in ("i32", "halves", *FORMATS):
        ty = kind if kind in FORMATS else "i32"
        for place, column in enumerate(columns(kind)):
            access = element(ty, {"type": f"u{ty[1:]}", "buffer": column})
            lines.append(f"%{kind}.{place} = cfg.load {access} : {POINTER} -> {ty}")
    lines.append("%is_odd = arith.trunci %i32.0 : i32 to i1")
    for index, case in enumerate(cases()):
        value, ty = f"%result{index}", case.result
        lines.append(f"{value} = {case.code}")
        if ty == "i1":
            lines.append(f"%word{index} = arith.extui {value} : i1 to i32")
            value, ty = f"%word{index}", "i32"
        access = element(ty, {"type": f"u{ty[1:]}", "count": GROUPS * LANES})
        lines.append(f"cfg.store {value}, {access} : {ty}, {POINTER}")

    buffers = ", ".join(f"%buffer{index}: {POINTER}" for index in range(len(arguments)))
    start = f"cfg.func @kernel({buffers}) attributes {{kernel, accurate_math}} {{"
    source.write_text("\n".join([start, *lines, "cfg.return", "}", ""]))
    shape = {"grid": [GROUPS, 1, 1], "block": [LANES, 1, 1]}
    launch.write_text(json.dumps({"kernel": "kernel", **shape, "args": arguments}))

    def results(option: str) -> list[list[int]]:
        files = [str(source), f"--launch={launch}", f"--output={output}"]
        subprocess.run(["waveloom", "run", *files, option], check=True)
        return [it["buffer"] for it in json.loads(output.read_text())["args"][-len(cases()) :]]

    faults = []
    runs = results("--on=interpreter"), results("--target=gfx942")
    for case, *pair in zip(cases(), *runs, strict=True):
        wrong = [
            f"{case.code} gives {actual:#x} for work-item {item}, not {wanted:#x}"
            for item, (wanted, actual) in enumerate(zip(*pair, strict=True))
            if not agree(case, wanted, actual)
        ]
        faults += wrong[:3]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
