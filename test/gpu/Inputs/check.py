"""Runs each kernel of kernels.mlir with the options given, and expects what Python computes."""

import functools
import json
import math
import operator
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

IN = [index * 29 % 64 - 30 for index in range(64)]
PRIMES = [2, 3, 5, 7]


def indices(_: int, x: int) -> list[int]:
    maps = [x // 3, -(-x // 4) + x // 8, x % 5 - x % 8 * 10, min(x, 4 - x, 3), max(2 * x, -4)]
    return [*maps, -(-x // 3), 64 if x < 3 else 3, 64 - x]


def exact(_: int, x: int) -> list[int]:
    big, unsigned = 2_000_000_000, x % 2**32
    integers = [int((-3) ** x), x // -3, -(-unsigned // big), x * big >> 32, unsigned + big >> 32]
    power = int(max(min((-2.0) ** x, 1000), -1000))
    return [*integers, power, x < 0, math.sin(x) > math.cos(x)]


def together(t: int, _: int) -> list[int]:
    shuffles = [IN[t ^ 3], IN[t + 3] if t % 32 < 29 else 32, IN[t // 32 * 32 + 3]]
    cluster = max(IN[t ^ distance] for distance in (0, 2, 4, 6))
    everyone = [sum(IN), functools.reduce(operator.xor, IN), cluster, max(IN)]
    return [*shuffles, *everyone, IN[(t + 2) % 64]]


def views(t: int, x: int) -> list[int]:
    i, j = t % 3, t % 4
    start = 1 + 2 * i + 8
    row = IN[start::16]
    first = [IN[1 + 2 * i + 8 * j], row[j], start * 10000 + 1608, x]
    return [*first, row[2], PRIMES[j], PRIMES[1] if t % 2 else row[1], IN[i]]


def transfers(t: int, _: int) -> list[int]:
    i, j = divmod(t, 8)

    def element(down: int, across: int) -> int:
        turned = IN[8 * (i + down) + j + across] if max(i + down, j + across) < 8 else 99
        return turned + (IN[8 * i + 3 + down] if down < j else 99)

    return [IN[j + 9], 0, *(element(down, across) for down in range(3) for across in range(2))]


def vectors(t: int, x: int) -> list[int]:
    row = [x * (number + 3 * (t % 2)) for number in (1, 2, 3)]
    least = [0, min(row)] if t % 2 else [min(row), 0]
    return [6 * x + 1, 15 * x + 1, row[2], row[0], *least, 5 * x, 6 * x]


def branches(t: int, x: int) -> list[int]:
    lanes = 32 if any("sm_" in option for option in sys.argv[1:]) else 64
    least = min(other for other in IN[t // lanes * lanes :][:lanes] if other > 0)
    return [(x > 0) - (x < 0), 10 if x < 0 else x, least if x > 0 else 0, 0, 0, 0, 0, 0]


def atomics(t: int, _: int) -> list[int]:
    powers = sum(1 << (max(x, 1) - 1).bit_length() for x in IN)
    return [0] * 8 if t else [powers, max(IN) * 3**64, 0, 0, 0, 0, 0, 0]


def check(row: Callable[[int, int], list[int]], launch: Path) -> None:
    expected = [value % 2**32 for t, x in enumerate(IN) for value in row(t, x)]
    arguments: list[dict[str, object]] = [{"type": "i32", "buffer": IN}]
    if row is views:
        arguments += [{"type": "u64", "value": number} for number in (4, 8, 2, 8, 1)]
    arguments.append({"type": "u32", "count": len(expected), "expect": expected})
    if row is views:
        arguments.append({"local_bytes": 16 + 4 * 64})
    shape = {"grid": [1, 1, 1], "block": [64, 1, 1]}
    launch.write_text(json.dumps({"kernel": row.__name__, **shape, "args": arguments}))
    source = Path(__file__).with_name("kernels.mlir")
    subprocess.run(["waveloom", "run", source, "--launch", launch, *sys.argv[1:]], check=True)


with tempfile.TemporaryDirectory() as directory:
    for kernel in [indices, exact, together, views, transfers, vectors, branches, atomics]:
        check(kernel, Path(directory, "launch.json"))
