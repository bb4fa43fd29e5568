"""Writes PREFIX.mlir, which runs reductions, scans and shuffles, and their launch PREFIX.json.

Usage: collectives.py WAVE_SIZE PREFIX
"""

import json
import math
import operator
import sys
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

WIDTH, HEIGHT = 35, 2
ITEMS = range(WIDTH * HEIGHT)
WAVE = int(sys.argv[1])
Join = Callable[[Any, Any], Any]

# Each kind with a type, its function and its identity.
# The values are small, so that every result is exact.
KINDS: list[tuple[str, str, Join, float]] = [
    ("add", "i32", operator.add, 0),
    ("fadd", "f32", operator.add, 0),
    ("mul", "i64", operator.mul, 1),
    ("and", "i8", operator.and_, -1),
    ("or", "i16", operator.or_, 0),
    ("xor", "i32", operator.xor, 0),
    ("smin", "i8", min, 127),
    ("smax", "i16", max, -32768),
    ("umin", "i32", lambda a, b: min(a, b, key=lambda x: x % 2**32), -1),
    ("umax", "i64", lambda a, b: max(a, b, key=lambda x: x % 2**64), 0),
    ("fmul", "f64", operator.mul, 1),
    ("fmin", "f16", min, math.inf),
    ("fmax", "f32", max, -math.inf),
    ("fminimum", "f32", min, math.inf),
    ("fmaximum", "f64", max, -math.inf),
]
VALUES = [(1, -1, 1, 1, -1, 2, 1, -1, 1, -3, 1)[item * item % 23 % 11] for item in ITEMS]
ODD = [item for item in ITEMS if item % 3 != 1 and item % 7 != 0]

lines: list[str] = []
expected: list[float] = []


def record(op: str, ty: str, results: dict[int, float]) -> None:
    """Stores the result of an op in the next row of the output."""
    row = len(expected) // len(ITEMS)
    widen = {"f64": "arith.bitcast", "f32": "arith.extf", "f16": "arith.extf"}.get(
        ty, "arith.sitofp"
    )
    lines.append(f"%r{row} = {op} : {ty}")
    lines.append(f"%w{row} = {widen} %r{row} : {ty} to f64")
    lines.append(f"%row{row} = arith.constant {row} : index")
    lines.append(f"kernel.store %w{row}, %out[%row{row}, %me] : memref<?x{len(ITEMS)}xf64>")
    expected.extend(results.get(item, 0) for item in ITEMS)


def collective(
    scope: str, form: str, kind: tuple[str, str, Join, float], active: list[int]
) -> None:
    name, ty, join, identity = kind

    def result(item: int) -> float:
        end = {"reduce": len(ITEMS), "scan": item + 1, "exclusive": item}[form]
        peers = [
            it for it in active if it < end and (scope == "group" or it // WAVE == item // WAVE)
        ]
        return reduce(join, [VALUES[it] for it in peers]) if peers else identity

    op = "reduce" if form == "reduce" else "scan"
    options = " {exclusive}" if form == "exclusive" else ""
    record(f"kernel.{scope}_{op} {name} %{ty}{options}", ty, {it: result(it) for it in active})


def shuffle(direction: str, move: Join, active: list[int]) -> None:
    def result(item: int) -> float:
        lane = move(item % WAVE, 5)
        source = item - item % WAVE + lane if 0 <= lane < WAVE else item
        return VALUES[source] if source in active else 0

    record(f"kernel.shuffle {direction} %i32, %c5", "i32", {it: result(it) for it in active})


def main() -> None:
    everyone = list(ITEMS)
    for form in ("reduce", "scan", "exclusive"):
        for scope in ("wave", "group"):
            collective(scope, form, KINDS[0], everyone)
    for number, kind in enumerate(KINDS[1:]):
        collective("wave" if number % 4 else "group", "exclusive", kind, everyone)
    numbers = {"size": [WAVE] * len(ITEMS), "id": [item // WAVE for item in ITEMS]}
    numbers["count"] = [math.ceil(len(ITEMS) / WAVE)] * len(ITEMS)
    for name, values in numbers.items():
        lines.append(f"%{name} = kernel.wave_{name}")
        lines.append(f"%{name}_i32 = arith.index_cast %{name} : index to i32")
        record(f"arith.ori %{name}_i32, %{name}_i32", "i32", dict(enumerate(values)))
    lines.append("kernel.if %is_active {")
    for form in ("reduce", "scan", "exclusive"):
        collective("wave", form, KINDS[1], ODD)
    for direction, move in (("xor", operator.xor), ("up", operator.sub), ("down", operator.add)):
        shuffle(direction, move, ODD)
    body = "\n  ".join(lines)
    Path(sys.argv[2] + ".mlir").write_text(f"""
kernel.func @k(%values: memref<?x{WIDTH}xi8>, %flags: memref<?xi1>,
    %out: memref<?x{len(ITEMS)}xf64>) {{
  %c5 = arith.constant 5 : index
  %width = arith.constant {WIDTH} : index
  %x = kernel.local_id x
  %y = kernel.local_id y
  %start = arith.muli %y, %width : index
  %me = arith.addi %start, %x : index
  %is_active = kernel.load %flags[%me] : memref<?xi1>
  %i8 = kernel.load %values[%y, %x] : memref<?x{WIDTH}xi8>
  %i16 = arith.extsi %i8 : i8 to i16
  %i32 = arith.extsi %i8 : i8 to i32
  %i64 = arith.extsi %i8 : i8 to i64
  %f16 = arith.sitofp %i32 : i32 to f16
  %f32 = arith.sitofp %i32 : i32 to f32
  %f64 = arith.sitofp %i32 : i32 to f64
  {body}
  }}
  kernel.return
}}
""")
    results = [str(it) if math.isinf(it) else it for it in expected]
    arguments = [
        {"type": "i8", "buffer": VALUES},
        {"type": "u8", "buffer": [int(item in ODD) for item in ITEMS]},
        {"type": "f64", "count": len(results), "expect": results},
    ]
    launch = {"kernel": "k", "grid": [1, 1, 1], "block": [WIDTH, HEIGHT, 1], "args": arguments}
    Path(sys.argv[2] + ".json").write_text(json.dumps(launch))


main()
