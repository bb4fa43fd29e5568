#!/usr/bin/env python3
"""Has mlir-opt lower each linalg kernel to the gpu dialect, and writes launches that check it.

For each case it writes NAME.mlir as mlir-opt printed it, NAME.launch.json with the results of plain
Python, and NAME.descriptors.json, which passes memrefs as MLIR's own lowering takes them.
"""

import argparse
import itertools
import json
import math
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
SEPARATOR = "// -----\n"
TO_GPU = [
    "--gpu-map-parallel-loops",
    "--convert-parallel-loops-to-gpu",
    "--convert-linalg-to-loops",
]
CLEAN = ["--gpu-launch-sink-index-computations", "--gpu-kernel-outlining", "--canonicalize"]

Shape = tuple[int, ...]
Argument = dict[str, object]


class Array:
    """Small whole numbers and halves, so that sums and products are exact in any order."""

    def __init__(self, shape: Shape, seed: int) -> None:
        self.shape = shape
        self.places = list(itertools.product(*map(range, shape)))
        self.at = {
            place: (index * (7 + 4 * seed) + index // 5) % 13 / 2 - 3
            for index, place in enumerate(self.places)
        }

    def __call__(self, *place: int) -> float:
        return self.at[place]


@dataclass
class Kernel:
    name: str
    shapes: list[Shape]
    # For each array that is written: its element at a place, given the arrays as they were.
    results: dict[int, Callable[..., float]]
    tolerance: float = 0
    # Whether the transform schedule fits it.
    is_scheduled: bool = False


def kernels(n: int) -> Iterator[Kernel]:
    """`n` is a multiple of 16."""
    m, k, few = 2 * n, n // 2, n // 4
    ks, window, fews = range(k), range(3), range(few)

    def share(a: Array, b: Array, i: int, j: int) -> float:
        return math.exp(a(i, j) - most(a, b, i))

    def most(a: Array, b: Array, i: int) -> float:
        return max(b(i), *(a(i, j) for j in ks))

    def total(a: Array, b: Array, c: Array, i: int) -> float:
        return c(i) + sum(share(a, b, i, j) for j in ks)

    yield Kernel(
        "matmul",
        [(n, k), (k, n), (n, n)],
        {2: lambda a, b, c, i, j: c(i, j) + sum(a(i, x) * b(x, j) for x in ks)},
        is_scheduled=True,
    )
    yield Kernel(
        "matmul_transposed",
        [(n, k), (n, k), (n, n)],
        {2: lambda a, b, c, i, j: c(i, j) + sum(a(i, x) * b(j, x) for x in ks)},
        is_scheduled=True,
    )
    yield Kernel(
        "batch_matmul",
        [(4, few, k), (4, k, k), (4, few, k)],
        {2: lambda a, b, c, h, i, j: c(h, i, j) + sum(a(h, i, x) * b(h, x, j) for x in ks)},
    )
    yield Kernel(
        "matvec",
        [(m, k), (k,), (m,)],
        {2: lambda a, b, c, i: c(i) + sum(a(i, x) * b(x) for x in ks)},
    )
    yield Kernel(
        "conv",
        [(n + 2, n + 2), (3, 3), (n, n)],
        {
            2: lambda a, b, c, i, j: (
                c(i, j) + sum(a(i + y, j + x) * b(y, x) for y in window for x in window)
            )
        },
        is_scheduled=True,
    )
    yield Kernel(
        "conv_channels",
        [(2, k + 2, few), (3, few, k), (2, k, k)],
        {
            2: lambda a, b, c, h, i, f: (
                c(h, i, f) + sum(a(h, i + x, y) * b(x, y, f) for x in window for y in fews)
            )
        },
    )
    yield Kernel(
        "pool",
        [(2, n + 1, k), (3,), (2, k, k)],
        {2: lambda a, _, c, h, i, f: max(c(h, i, f), *(a(h, 2 * i + x, f) for x in window))},
    )
    yield Kernel("row_sums", [(m, k), (m,)], {1: lambda a, b, i: b(i) + sum(a(i, x) for x in ks)})
    yield Kernel(
        "column_maxima", [(k, m), (m,)], {1: lambda a, b, j: max(b(j), *(a(x, j) for x in ks))}
    )
    yield Kernel("transpose", [(n, m), (m, n)], {1: lambda a, _, i, j: a(j, i)}, is_scheduled=True)
    yield Kernel("add", [(n - 3, n + 1)] * 3, {2: lambda a, b, _, i, j: a(i, j) + b(i, j)})
    yield Kernel(
        "bias_gelu",
        [(n, n), (n,), (n, n)],
        {2: lambda a, b, _, i, j: (a(i, j) + b(j)) * math.erfc(-(a(i, j) + b(j)) / 2**0.5) / 2},
        2e-6,
        is_scheduled=True,
    )
    yield Kernel("tanh", [(n - 3, n + 1)] * 2, {1: lambda a, _, i, j: math.tanh(a(i, j))}, 2e-7)
    yield Kernel(
        "softmax",
        [(m, k), (m,), (m,)],
        {
            0: lambda a, b, c, i, j: share(a, b, i, j) / total(a, b, c, i),
            1: lambda a, b, _, i: most(a, b, i),
            2: total,
        },
        1e-5,
    )


def source(kernel: Kernel, is_dynamic: bool) -> str:
    def size(number: int) -> str:
        return "?" if is_dynamic else str(number)

    text = (HERE / "kernels.mlir").read_text(encoding="utf-8")
    start = text.index(f"func.func @{kernel.name}(")
    columns = kernel.shapes[0][-1]
    types = [
        f"!{name} = memref<{'x'.join(map(size, shape))}xf32>\n"
        for name, shape in zip("abc", kernel.shapes, strict=False)
    ]
    types.append(f"!row = memref<{size(columns)}xf32, strided<[1], offset: ?>>\n")
    function = text[start : text.index("\n}\n", start) + 3]
    return "".join(types) + function.replace("COLUMNS", "%columns" if is_dynamic else str(columns))


def recipes(kernel: Kernel) -> Iterator[tuple[str, bool, tuple[str, ...], str]]:
    """Each way to lower a kernel: a name, whether shapes are dynamic, passes, and any schedule."""
    # A softmax has its parallel loop already, and those inside it stay in their thread.
    loops = [] if kernel.name == "softmax" else ["--convert-linalg-to-parallel-loops"]
    tiles = {1: "64", 2: "16,4", 3: "2,8,4"}[len(kernel.shapes[-1])]
    tiling = f"--scf-parallel-loop-tiling=parallel-loop-tile-sizes={tiles} no-min-max-bounds=true"
    # MLIR's own route cannot take a `memref.dim` whose dimension is an argument.
    outlining = CLEAN[:2] if kernel.name == "softmax" else CLEAN[1:2]
    for shapes, is_dynamic in [("static", False), ("dynamic", True)]:
        yield shapes, is_dynamic, (*loops, *TO_GPU, *outlining), ""
        yield f"{shapes}-tiled", is_dynamic, (*loops, tiling, *TO_GPU, *CLEAN), ""
    if kernel.is_scheduled:
        schedule = (HERE / "schedule.mlir").read_text(encoding="utf-8")
        if kernel.name.startswith("matmul"):
            schedule = schedule.replace("// REDUCING", "")
        passes = (
            "--transform-interpreter",
            "--test-transform-dialect-erase-schedule",
            "--convert-linalg-to-loops",
            *CLEAN,
        )
        yield "subviews", False, passes, schedule
        if kernel.name != "conv":
            yield "vectors", False, passes, schedule.replace("// VECTORIZING", "")


def affine(text: str, name: str, operands: list[int]) -> int:
    """The host only uses maps that take differences and quotients."""
    found = re.search(rf"^{name} = affine_map<(.*) -> \((.*)\)>$", text, re.MULTILINE)
    assert found, name
    expression = re.sub(r"(\(.*\)|\w+) ceildiv (\w+)", r"-(-\1 // \2)", found[2])
    return int(eval(expression, dict(zip(re.findall(r"\w+", found[1]), operands, strict=True))))


def launch_of(text: str, shapes: list[Shape]) -> tuple[list[int], list[tuple[float, str]]]:
    """Runs the host's function, and gives the six sizes of its launch and its typed arguments.

    The value of a memref is its place among the function's arguments.
    """
    values: dict[str, float] = {f"%arg{index}": index for index in range(len(shapes))}
    for line in text[text.index("func.func") :].splitlines()[1:]:
        words = line.split()
        operands = [values[name] for name in re.findall(r"%\w+", line.partition(words[0])[2])]
        numbers = [int(operand) for operand in operands]
        if words[0] == "gpu.launch_func":
            types = re.findall(r"%\w+ : (memref<[^>]*>|\w+)", line)
            return numbers[:6], list(zip(operands[6:], types, strict=True))
        match words[2]:
            case "arith.constant":
                values[words[0]] = float(words[3])
            case "ub.poison":
                values[words[0]] = 0
            case "memref.dim":
                values[words[0]] = shapes[numbers[0]][numbers[1]]
            case "arith.muli":
                values[words[0]] = numbers[0] * numbers[1]
            case "affine.apply":
                values[words[0]] = affine(text, words[3].partition("(")[0], numbers)
            case other:
                sys.exit(f"the host uses {other}")
    sys.exit("the host launches nothing")


def buffers(kernel: Kernel) -> list[Argument]:
    arrays = [Array(shape, seed) for seed, shape in enumerate(kernel.shapes)]
    if kernel.name == "softmax":
        arrays[2].at = dict.fromkeys(arrays[2].places, 0)
    all_buffers: list[Argument] = [{"type": "f32", "buffer": [*it.at.values()]} for it in arrays]
    for index, result in kernel.results.items():
        expected = [result(*arrays, *place) for place in arrays[index].places]
        all_buffers[index] |= {"expect": expected, "tolerance": kernel.tolerance}
    return all_buffers


def write(directory: Path, name: str, kernel: Kernel, memory: list[Argument], text: str) -> None:
    def indices(*numbers: float) -> list[Argument]:
        return [{"type": "i64", "value": int(number)} for number in numbers]

    sizes, operands = launch_of(text, kernel.shapes)
    ours: list[Argument] = []
    theirs: list[Argument] = []
    for value, ty in operands:
        own = [{"type": ty, "value": value}] if ty == "f32" else indices(value)
        if ty.startswith("memref"):
            own, shape = [memory[int(value)]], kernel.shapes[int(value)]
        ours += own + indices(*shape) if "?" in ty else own
        if "?" in ty:
            strides = [math.prod(shape[at + 1 :]) for at in range(len(shape))]
            own = [{"type": "f32", "count": 1}, *own, *indices(0, *shape, *strides)]
        theirs += own
    head = {"kernel": f"{kernel.name}_kernel", "grid": sizes[:3], "block": sizes[3:]}
    (directory / f"{name}.mlir").write_text(text, encoding="utf-8")
    for suffix, arguments in [("launch", ours), ("descriptors", theirs)]:
        (directory / f"{name}.{suffix}.json").write_text(json.dumps(head | {"args": arguments}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--size", type=int, default=16, help="a multiple of 16")
    parser.add_argument("--run", metavar="TARGET", help="then check each with `waveloom run`")
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    args = parser.parse_args()
    args.directory.mkdir(parents=True, exist_ok=True)

    # mlir-opt starts once for all the cases that take the same passes.
    batches: dict[tuple[str, ...], list[tuple[str, Kernel, list[Argument], str]]] = {}
    for kernel in kernels(args.size):
        memory = buffers(kernel)
        for recipe, is_dynamic, passes, schedule in recipes(kernel):
            name, text = f"{kernel.name}.{recipe}", source(kernel, is_dynamic) + schedule
            if re.search(args.only, name):
                batches.setdefault(passes, []).append((name, kernel, memory, text))
    for passes, cases in batches.items():
        printed = subprocess.check_output(
            ["mlir-opt-22", "--split-input-file", *passes],
            input=SEPARATOR.join(text for *_, text in cases),
            text=True,
        )
        for (name, kernel, memory, _), text in zip(cases, printed.split(SEPARATOR), strict=True):
            write(args.directory, name, kernel, memory, text)
            if args.run:
                stem = args.directory / name
                launch = ["--launch", f"{stem}.launch.json", "--target", args.run]
                subprocess.run(["waveloom", "run", f"{stem}.mlir", *launch], check=True)


if __name__ == "__main__":
    main()
