"""Writes a kernel to NAME.ll, and to NAME.json a launch that expects the CPU's matrix product.

    kernels.py NAME shapes CHIP     every intrinsic that the chip has, with cbsz, abid and blgp
    kernels.py NAME tiles N M       a loop in which one wave keeps N by M tiles of 32x32 sums
    kernels.py NAME diverge         products for some lanes, while others wait with their own

The elements are small integers, so every order of summation gives the same result.
"""

import json
import random
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

LANES = 64
RANDOM = random.Random(1)
# The bits of 0, 1, 2, 3 and 4.
SMALL_FLOATS = {"fp8": [0, 0x40, 0x48, 0x4C, 0x50], "bf8": [0, 0x40, 0x44, 0x46, 0x48]}
FORMATS = {"f32": "f", "f64": "d", "f16": "e", "i8": "b", "i32": "i"}

Matrices = list[list[list[int]]]


def encode(value: int, kind: str) -> bytes:
    if kind in SMALL_FLOATS:
        return bytes([SMALL_FLOATS[kind][abs(value)] | (0x80 if value < 0 else 0)])
    if kind == "bf16":
        return struct.pack("<f", value)[2:]
    return struct.pack("<" + FORMATS[kind], value)


def matrices(count: int, rows: int, columns: int) -> Matrices:
    return [
        [[RANDOM.randint(-4, 4) for _ in range(columns)] for _ in range(rows)] for _ in range(count)
    ]


@dataclass
class Shape:
    size: int
    depth: int
    blocks: int
    a: str
    b: str

    @property
    def sums(self) -> str:
        return {"f64": "f64", "i8": "i32"}.get(self.a, "f32")

    @property
    def run(self) -> int:
        """The elements of A or B in one lane."""
        return self.size * self.depth * self.blocks // LANES

    @property
    def intrinsic(self) -> str:
        suffix = {"bf16": "bf16.1k", "i8": ".i8" if self.run == 8 else "i8"}.get(self.a, self.a)
        suffix = f".{self.a}.{self.b}" if self.a in SMALL_FLOATS else suffix
        return f"@llvm.amdgcn.mfma.{self.sums}.{self.size}x{self.size}x{self.depth}{suffix}"

    @property
    def input_type(self) -> str:
        wide = {"f32": "float", "f64": "double", "f16": "<4 x half>", "bf16": "<4 x i16>"}
        return wide.get(self.a, f"i{8 * self.run}")

    @property
    def sum_type(self) -> str:
        count = self.size * self.size * self.blocks // LANES
        element = {"f32": "float", "f64": "double", "i32": "i32"}[self.sums]
        return element if count == 1 else f"<{count} x {element}>"

    def input_seat(self, block: int, line: int, k: int) -> tuple[int, int]:
        """The lane and the index there of an element, by its row in A or its column in B."""
        return line + self.size * (block + self.blocks * (k // self.run)), k % self.run

    def sum_seat(self, block: int, i: int, j: int) -> tuple[int, int]:
        if self.a == "f64":
            return j + 4 * block + 16 * (i % 4), i // 4
        if self.size == 4:
            return j + 4 * block, i
        if self.size == 16:
            return j + 16 * (i // 4), 4 * block + i % 4
        return j + 32 * (i // 4 % 2), 16 * block + 4 * (i // 8) + i % 4

    def factor_lanes(self, factor: Matrices) -> list[list[int]]:
        """A, or B transposed."""
        lanes = [[0] * self.run for _ in range(LANES)]
        for block, matrix in enumerate(factor):
            for line, values in enumerate(matrix):
                for k, value in enumerate(values):
                    lane, index = self.input_seat(block, line, k)
                    lanes[lane][index] = value
        return lanes

    def sum_bytes(self, sums: Matrices) -> bytes:
        seated = {
            self.sum_seat(block, i, j): value
            for block, matrix in enumerate(sums)
            for i, row in enumerate(matrix)
            for j, value in enumerate(row)
        }
        return b"".join(encode(seated[seat], self.sums) for seat in sorted(seated))

    def call(self, a: str, b: str, c: str, controls: tuple[int, int, int] = (0, 0, 0)) -> str:
        rest = ", ".join(f"i32 {control}" for control in controls)
        factor, total = self.input_type, self.sum_type
        return f"call {total} {self.intrinsic}({factor} {a}, {factor} {b}, {total} {c}, {rest})"


def product(a: Matrices, transposed: Matrices, c: Matrices) -> Matrices:
    return [
        [
            [
                start + sum(x * y for x, y in zip(row, column, strict=True))
                for column, start in zip(b, sums, strict=True)
            ]
            for row, sums in zip(rows, starts, strict=True)
        ]
        for rows, b, starts in zip(a, transposed, c, strict=True)
    ]


def swizzled(shape: Shape, b: Matrices, blgp: int) -> Matrices:
    """B as the instruction sees it."""
    quarters = ["0123", "0101", "2323", "1230", "0000", "1111", "2222", "3333"][blgp]
    lanes = shape.factor_lanes(b)

    def element(block: int, line: int, k: int) -> int:
        lane, index = shape.input_seat(block, line, k)
        return lanes[16 * int(quarters[lane // 16]) + lane % 16][index]

    lines, depths = range(shape.size), range(shape.depth)
    return [
        [[element(block, line, k) for k in depths] for line in lines]
        for block in range(shape.blocks)
    ]


class Kernel:
    """One wave that reads each lane's operands from one buffer, and writes its sums to another."""

    def __init__(self) -> None:
        self.lines = ["%lane = call i32 @llvm.amdgcn.workitem.id.x()"]
        self.inputs = b""
        self.outputs = b""

    def address(self, buffer: str, offset: str, kind: str) -> str:
        name = f"%p{len(self.lines)}"
        self.lines += [
            f"{name}.all = getelementptr i8, ptr addrspace(1) {buffer}, i32 {offset}",
            f"{name} = getelementptr {kind}, ptr addrspace(1) {name}.all, i32 %lane",
        ]
        return name

    def load(self, kind: str, data: bytes, base: str = "%in") -> str:
        address = self.address(base, str(len(self.inputs)), kind)
        self.inputs += data
        self.lines.append(f"{address}.value = load {kind}, ptr addrspace(1) {address}, align 4")
        return f"{address}.value"

    def factor(self, shape: Shape, kind: str, factor: Matrices, base: str = "%in") -> str:
        data = b"".join(
            encode(value, kind) for lane in shape.factor_lanes(factor) for value in lane
        )
        return self.load(shape.input_type, data, base)

    def store(self, shape: Shape, value: str, expected: Matrices) -> None:
        address = self.address("%out", str(len(self.outputs)), shape.sum_type)
        self.outputs += shape.sum_bytes(expected)
        self.lines.append(f"store {shape.sum_type} {value}, ptr addrspace(1) {address}, align 4")

    def write(self, name: str, turns: int) -> None:
        parameters = "ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %turns"
        head = f"define amdgpu_kernel void @k({parameters}) #0 {{\nentry:"
        tail = 'ret void\n}\nattributes #0 = { "amdgpu-flat-work-group-size"="64,64" }\n'
        Path(f"{name}.ll").write_text(
            "\n".join(['target triple = "amdgcn-amd-amdhsa"', head, *self.lines, tail])
        )
        inputs, outputs = (list(memoryview(data).cast("I")) for data in (self.inputs, self.outputs))
        arguments = [
            {"type": "u32", "buffer": inputs},
            {"type": "u32", "count": len(outputs), "expect": outputs},
            {"type": "i32", "value": turns},
        ]
        launch = {"kernel": "k", "grid": [1, 1, 1], "block": [LANES, 1, 1], "args": arguments}
        Path(f"{name}.json").write_text(json.dumps(launch))


def shapes_of(chip: str) -> list[Shape]:
    found = [Shape(16, 4, 1, "f64", "f64"), Shape(4, 4, 4, "f64", "f64")]
    for kind, run in [("f32", 1), ("f16", 4), ("bf16", 4), ("i8", 4)]:
        found += [Shape(size, run, LANES // size, kind, kind) for size in (4, 16, 32)]
        run = 8 if (kind, chip) == ("i8", "gfx942") else run
        found += [Shape(size, run * LANES // size, 1, kind, kind) for size in (16, 32)]
    if chip == "gfx942":
        found += [
            Shape(size, 512 // size, 1, a, b)
            for size in (16, 32)
            for a in SMALL_FLOATS
            for b in SMALL_FLOATS
        ]
    return found


def every_shape(kernel: Kernel, chip: str) -> int:
    for number, shape in enumerate(shapes_of(chip)):
        a, b = (matrices(shape.blocks, shape.size, shape.depth) for _ in range(2))
        c = matrices(shape.blocks, shape.size, shape.size)
        x, y = kernel.factor(shape, shape.a, a), kernel.factor(shape, shape.b, b)
        z = kernel.load(shape.sum_type, shape.sum_bytes(c))
        cbsz, abid, blgp, other_b = 0, 0, 0, b
        if shape.a == "f64" and chip == "gfx942":
            blgp, other_b = 2, [[[-value for value in line] for line in block] for block in b]
        elif shape.a != "f64" and (shape.blocks > 1 or shape.a == "f32"):
            cbsz, blgp = (
                RANDOM.randint(min(1, shape.blocks - 1), shape.blocks.bit_length() - 1),
                number % 7 + 1,
            )
            abid, other_b = RANDOM.randrange(1 << cbsz), swizzled(shape, b, blgp)
        other_a = [a[block - block % (1 << cbsz) + abid] for block in range(shape.blocks)]
        one, element = (
            ("1", "i32") if shape.a == "i8" else ("1.0", "double" if shape.a == "f64" else "float")
        )
        ones = f"splat ({element} {one})" if shape.sum_type.startswith("<") else one
        kernel.lines += [
            f"%once{number} = {shape.call(x, y, z)}",
            f"%twice{number} = {shape.call(x, y, f'%once{number}', (cbsz, abid, blgp))}",
            f"%fresh{number} = {shape.call(x, y, ones)}",
        ]
        kernel.store(shape, f"%twice{number}", product(other_a, other_b, product(a, b, c)))
        kernel.store(
            shape,
            f"%fresh{number}",
            product(a, b, [[[1] * shape.size] * shape.size] * shape.blocks),
        )
    return 0


def tiles(kernel: Kernel, rows: int, columns: int) -> int:
    shape, turns = Shape(32, 8, 1, "f16", "f16"), 2
    names = [(i, j) for i in range(rows) for j in range(columns)]
    sums = {name: matrices(1, 32, 32) for name in names}
    starts = {name: kernel.load(shape.sum_type, shape.sum_bytes(sums[name])) for name in names}
    kernel.lines += ["br label %loop", "loop:", "%turn = phi i32 [0, %entry], [%next, %loop]"]
    kernel.lines += [
        f"%c{i}.{j} = phi {shape.sum_type} [{starts[i, j]}, %entry], [%d{i}.{j}, %loop]"
        for i, j in names
    ]
    kernel.lines.append(
        f"%base = getelementptr [{(rows + columns) * LANES} x i64], ptr addrspace(1) %in, i32 %turn"
    )
    for turn in range(turns):
        factors = [matrices(1, 32, 8) for _ in range(rows + columns)]
        # Later turns only add their data: the first one's loads reach it.
        code_size = len(kernel.lines)
        values = [kernel.factor(shape, "f16", factor, "%base") for factor in factors]
        if turn == 0:
            kernel.lines += [
                f"%d{i}.{j} = {shape.call(values[i], values[rows + j], f'%c{i}.{j}')}"
                for i, j in names
            ]
        else:
            del kernel.lines[code_size:]
        sums = {(i, j): product(factors[i], factors[rows + j], sums[i, j]) for i, j in names}
    kernel.lines += ["%next = add i32 %turn, 1", "%more = icmp slt i32 %next, %turns"]
    kernel.lines += ["br i1 %more, label %loop, label %end", "end:"]
    for i, j in names:
        kernel.store(shape, f"%d{i}.{j}", sums[i, j])
    return turns


def diverge(kernel: Kernel) -> int:
    """The four lanes of block n go round the outer loop n % 3 times. The inner one swaps sums."""
    shape, turns = Shape(4, 1, 16, "f32", "f32"), 3
    a, b, c, d = matrices(16, 4, 1), matrices(16, 4, 1), matrices(16, 4, 4), matrices(16, 4, 4)
    x, y = kernel.factor(shape, "f32", a), kernel.factor(shape, "f32", b)
    z, w = (kernel.load(shape.sum_type, shape.sum_bytes(sums)) for sums in (c, d))
    kind = shape.sum_type
    kernel.lines.append(f"""%block = lshr i32 %lane, 2
        %rounds = urem i32 %block, 3
        br label %outer
        outer:
        %round = phi i32 [0, %entry], [%next_round, %latch]
        %c = phi {kind} [{z}, %entry], [%f_next, %latch]
        %d = phi {kind} [{w}, %entry], [%e_next, %latch]
        %goes_on = icmp ult i32 %round, %rounds
        br i1 %goes_on, label %inner, label %end
        inner:
        %turn = phi i32 [0, %outer], [%next, %inner]
        %e = phi {kind} [%c, %outer], [%f_next, %inner]
        %f = phi {kind} [%d, %outer], [%e_next, %inner]
        %e_next = {shape.call(x, y, "%e")}
        %f_next = {shape.call(y, x, "%f")}
        %next = add i32 %turn, 1
        %more = icmp slt i32 %next, %turns
        br i1 %more, label %inner, label %latch
        latch:
        %next_round = add i32 %round, 1
        br label %outer
        end:""")
    for block in range(shape.blocks):
        first, second = [c[block]], [d[block]]
        for _ in range(block % 3 * turns):
            first, second = (
                product([b[block]], [a[block]], second),
                product([a[block]], [b[block]], first),
            )
        c[block], d[block] = first[0], second[0]
    kernel.store(shape, "%c", c)
    kernel.store(shape, "%d", d)
    return turns


def main() -> None:
    name, kind, *options = sys.argv[1:]
    kernel = Kernel()
    if kind == "shapes":
        turns = every_shape(kernel, options[0])
    elif kind == "tiles":
        turns = tiles(kernel, int(options[0]), int(options[1]))
    else:
        turns = diverge(kernel)
    kernel.write(name, turns)


if __name__ == "__main__":
    main()
