"""Builds a kernel out of small expressions, and the launch that runs it on edge values.

Each operand has a load of its own, so that no two expressions share a node.
"""

from __future__ import annotations

import random
from dataclasses import dataclass
from typing import Any

GROUPS, LANES = 8, 2
INTEGERS = [
    0,
    0,
    1,
    2,
    5,
    31,
    32,
    255,
    0x7FFF,
    0x8000,
    0x7FFFFF,
    0xFF800000,
    2**31 - 1,
    2**31,
    2**32 - 1,
    2**63 - 1,
    2**63,
    2**64 - 1,
]
ORDINARY = [0.125, 0.375, 0.5, 0.875, 1.0, 1.5, 2.0, 2.5, 3.25, 7.0]
EDGES: list[float | str] = [
    0.0,
    -0.0,
    1.0,
    1.0,
    -1.0,
    0.5,
    -2.5,
    3.5,
    6e-8,
    65504.0,
    "inf",
    "-inf",
    "nan",
]
SIZES = {"i64": 8, "f16": 2, "f32": 4, "f64": 8}
INPUTS = ["i64"] + [f"{kind}_{ty}" for kind in ("edge", "ordinary") for ty in ("f16", "f32", "f64")]
OUTPUTS = ["integers", "exact", "approximate"]
CONSTANT, GLOBAL = "!cfg.ptr<constant>", "!cfg.ptr<global>"


@dataclass
class Value:
    name: str
    ty: str


Operand = Value | int | float


class Kernel:
    def __init__(self, attributes: str = "") -> None:
        self.attributes = attributes
        self.lines: list[str] = []
        self.counts = dict.fromkeys(INPUTS + OUTPUTS, 0)
        self.is_uniform = False

    def line(self, text: str, ty: str) -> Value:
        self.lines.append(f"%{len(self.lines)} = {text}")
        return Value(f"%{len(self.lines) - 1}", ty)

    def constant(self, number: Operand, ty: str) -> Value:
        if isinstance(number, Value):
            return number
        return self.line(f"arith.constant {number} : {ty}", ty)

    def op(
        self, name: str, *operands: Operand, flags: str = "", before: str = "", gives: str = ""
    ) -> Value:
        """An op whose operands have one type, which a number takes from the others."""
        ty = next(operand.ty for operand in operands if isinstance(operand, Value))
        names = ", ".join(self.constant(operand, ty).name for operand in operands)
        name = name if "." in name else f"arith.{name}"
        return self.line(
            f"{name} {before}{names} {f'fastmath<{flags}>' if flags else ''} : {ty}", gives or ty
        )

    def cast(self, name: str, value: Value, ty: str) -> Value:
        return self.line(
            f"{name if '.' in name else f'arith.{name}'} {value.name} : {value.ty} to {ty}", ty
        )

    def compare(self, predicate: str, a: Operand, b: Operand) -> Value:
        is_float = any(isinstance(operand, Value) and "f" in operand.ty for operand in (a, b))
        return self.op("cmpf" if is_float else "cmpi", a, b, before=f"{predicate}, ", gives="i1")

    def select(self, condition: Value, a: Operand, b: Operand, ty: str = "i32") -> Value:
        ty = next((operand.ty for operand in (a, b) if isinstance(operand, Value)), ty)
        choices = f"{self.constant(a, ty).name}, {self.constant(b, ty).name}"
        return self.line(f"arith.select {condition.name}, {choices} : {ty}", ty)

    def slot(self, buffer: str, pointer: str, size: int, offset: int) -> str:
        index = "group" if self.is_uniform and buffer in INPUTS else "item"
        base = self.line(f"cfg.ptr_add %{buffer}, %{index} * {size} : {pointer}, i32", pointer)
        steps = self.constant(offset, "i32").name
        place = f"cfg.ptr_add {base.name}, {steps} * {size} : {pointer}, i32"
        return self.line(place, pointer).name

    def load(self, buffer: str, ty: str) -> Value:
        # A gap keeps neighbours from merging, and a whole word lets a uniform load be scalar.
        self.counts[buffer] += 1
        size = SIZES[buffer[-3:]]
        place = self.slot(buffer, CONSTANT, 2 * size, 3 * self.counts[buffer])
        return self.line(f"cfg.load {place} {{align = {2 * size}}} : {CONSTANT} -> {ty}", ty)

    def any(self, ty: str = "i32") -> Value:
        """A value that is often at an edge of its type."""
        if ty == "i1":
            return self.compare("slt", self.any(), self.any())
        if ty == "bf16":
            return self.cast("truncf", self.any("f32"), ty)
        return self.load(
            "i64" if ty.startswith("i") else f"edge_{'f16' if 'f16' in ty else ty}", ty
        )

    def ordinary(self, ty: str) -> Value:
        """A positive float of a few bits, whose products are exact."""
        return self.load(f"ordinary_{'f16' if 'f16' in ty else ty}", ty)

    def keep(self, value: Value, is_approximate: bool = False) -> None:
        if value.ty.startswith("vector"):
            for lane in range(2):
                index = self.constant(lane, "i32").name
                self.keep(self.line(f"cfg.extract {value.name}[{index} : i32] : {value.ty}", "f16"))
            return
        if value.ty == "i128":
            for half in (value, self.op("shrui", value, 64)):
                self.keep(self.cast("trunci", half, "i64"))
            return
        is_float = "f" in value.ty
        buffer, ty = (OUTPUTS[1 + is_approximate], "f64") if is_float else (OUTPUTS[0], "i64")
        if value.ty != ty:
            value = self.cast("extf" if is_float else "extui", value, ty)
        place = self.slot(buffer, GLOBAL, 8, GROUPS * LANES * self.counts[buffer])
        self.lines.append(f"cfg.store {value.name}, {place} {{align = 8}} : {ty}, {GLOBAL}")
        self.counts[buffer] += 1

    def text(self) -> str:
        arguments = [f"%{name}: {CONSTANT}" for name in INPUTS] + [
            f"%{name}: {GLOBAL}" for name in OUTPUTS
        ]
        start = [
            f"cfg.func @kernel({', '.join(arguments)}) attributes {{kernel{self.attributes}}} {{",
            "%group = cfg.group_id x",
            "%lane = cfg.local_id x",
            f"%lanes = arith.constant {LANES} : i32",
            "%first = arith.muli %group, %lanes : i32",
            "%item = arith.addi %first, %lane : i32",
        ]
        return "\n".join([*start, *self.lines, "cfg.return", "}", ""])

    def launch(self) -> dict[str, Any]:
        draw = random.Random(1)
        arguments: list[dict[str, Any]] = []
        for name in INPUTS:
            pool: list[Any] = EDGES if name.startswith("edge") else ORDINARY
            if name == "i64":
                pool = INTEGERS + [draw.getrandbits(64) for _ in INTEGERS]
            count = 6 * self.counts[name] + 2 * GROUPS * LANES + 2
            arguments.append(
                {"type": name[-3:].replace("i", "u"), "buffer": draw.choices(pool, k=count)}
            )
        for name, ty in zip(OUTPUTS, ("u64", "f64", "f64"), strict=True):
            arguments.append({"type": ty, "count": GROUPS * LANES * max(self.counts[name], 1)})
        return {
            "kernel": "kernel",
            "grid": [GROUPS, 1, 1],
            "block": [LANES, 1, 1],
            "args": arguments,
        }
