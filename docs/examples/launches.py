"""Writes the launch file of each example, with the results that plain Python computes."""

import json
import math
import struct
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, product
from pathlib import Path

Argument = dict[str, object]


def write(kernel: str, grid: list[int], block: list[int], arguments: list[Argument]) -> None:
    head = json.dumps({"kernel": kernel, "grid": grid, "block": block})[:-1]
    lines = ",\n".join(f"  {json.dumps(argument)}" for argument in arguments)
    Path(__file__).with_name(f"{kernel}.launch.json").write_text(
        f'{head}, "args": [\n{lines}\n]}}\n'
    )


def f32(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])


def saxpy() -> None:
    n, a = 100, 2.5
    x = [i % 17 - 8 for i in range(n)]
    y = list(range(n))
    arguments: list[Argument] = [
        {"type": "u64", "value": n},
        {"type": "f32", "value": a},
        {"type": "f32", "buffer": x},
        {"type": "f32", "buffer": y, "expect": [a * xi + yi for xi, yi in zip(x, y, strict=True)]},
    ]
    write("saxpy", [2, 1, 1], [64, 1, 1], arguments)


def reduction() -> None:
    numbers = [i * i % 97 - 30 for i in range(600)]
    arguments: list[Argument] = [
        {"type": "u64", "value": len(numbers)},
        {"type": "i32", "buffer": numbers},
        {"type": "i32", "count": 1, "expect": [sum(numbers)]},
    ]
    write("reduction", [2, 1, 1], [128, 1, 1], arguments)


def matmul() -> None:
    rows, depth, columns = 10, 20, 12
    a = [i * 7 % 11 - 5 for i in range(rows * depth)]
    b = [i * 5 % 13 - 6 for i in range(depth * columns)]
    c = [
        sum(a[row * depth + k] * b[k * columns + column] for k in range(depth))
        for row in range(rows)
        for column in range(columns)
    ]
    arguments: list[Argument] = [
        {"type": "u64", "value": rows},
        {"type": "f32", "buffer": a},
        {"type": "f32", "buffer": b},
        {"type": "f32", "count": len(c), "expect": c},
    ]
    write("matmul", [2, 2, 1], [8, 8, 1], arguments)


def mandelbrot() -> None:
    left, top, spacing, limit = -2.25, -0.75, 0.09375, 40

    def escape_time(cx: float, cy: float) -> int:
        x, y = 0.0, 0.0
        for steps in range(limit):
            xx, yy = f32(x * x), f32(y * y)
            if f32(xx + yy) > 4:
                return steps
            x, y = f32(f32(xx - yy) + cx), f32(2 * f32(x * y) + cy)
        return limit

    image = [
        escape_time(left + column * spacing, top + row * spacing)
        for row in range(16)
        for column in range(32)
    ]
    arguments: list[Argument] = [{"type": "f32", "value": value} for value in (left, top, spacing)]
    arguments += [
        {"type": "i32", "value": limit},
        {"type": "i32", "count": len(image), "expect": image},
    ]
    write("mandelbrot", [2, 2, 1], [16, 8, 1], arguments)


def noise(count: int, seed: int) -> list[float]:
    """Quarters from -2 to 2, whose short sums and products are exact."""
    return [((i * i * seed + 7 * i + seed) % 101 % 17 - 8) / 4 for i in range(count)]


def rows_of(numbers: list[float], length: int) -> list[list[float]]:
    return [numbers[start : start + length] for start in range(0, len(numbers), length)]


def dot(first: Sequence[float], second: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(first, second, strict=True))


def shares(scores: list[float]) -> list[float]:
    total = sum(map(math.exp, scores))
    return [math.exp(score) / total for score in scores]


def sizes(*numbers: int) -> list[Argument]:
    return [{"type": "u64", "value": number} for number in numbers]


def given(numbers: Sequence[float], element: str = "f32") -> Argument:
    return {"type": element, "buffer": numbers}


def exactly(numbers: Sequence[float], element: str = "f32") -> Argument:
    return {"type": element, "count": len(numbers), "expect": numbers}


def about(numbers: Iterable[float | None], digits: int) -> Argument:
    rounded = [None if number is None else round(number, digits + 1) for number in numbers]
    return {"type": "f32", "count": len(rounded), "expect": rounded, "tolerance": 10**-digits}


def softmax() -> None:
    rows, columns = 2, 75
    x = noise(rows * columns, 3)
    y = chain.from_iterable(map(shares, rows_of(x, columns)))
    shape = sizes(rows, columns)
    write("softmax", [rows, 1, 1], [64, 1, 1], [given(x), *shape, about(y, 7), *shape])


def layer_norm() -> None:
    x, gamma, beta = noise(2 * 64, 5), noise(64, 7), noise(64, 11)
    y = []
    for row in rows_of(x, 64):
        centred = [feature - sum(row) / 64 for feature in row]
        deviation = math.sqrt(dot(centred, centred) / 64 + 1e-5)
        y += [c / deviation * g + b for c, g, b in zip(centred, gamma, beta, strict=True)]
    write("layer_norm", [2, 1, 1], [16, 1, 1], [given(x), given(gamma), given(beta), about(y, 5)])


def attention() -> None:
    heads, length = 2, 12
    inputs = [noise(heads * length * 4, seed) for seed in (2, 3, 5)]
    queries, keys, values = (rows_of(numbers, 4) for numbers in inputs)
    output = []
    for i, query in enumerate(queries):
        seen = range(i - i % length, i + 1)
        weights = shares([dot(query, keys[j]) / 2 for j in seen])
        output += [dot(weights, [values[j][feature] for j in seen]) for feature in range(4)]
    write("attention", [heads, 1, 1], [length, 1, 1], [*map(given, inputs), about(output, 5)])


def convolution() -> None:
    image, weights = noise(2 * 10 * 10, 13), noise(2 * 3 * 3, 3)
    window = list(product(range(2), range(3), range(3)))
    output = [
        dot([image[100 * channel + 10 * (y + i) + x + j] for channel, i, j in window], weights)
        for y, x in product(range(8), range(8))
    ]
    write("convolution", [1, 2, 1], [8, 4, 1], [given(image), given(weights), exactly(output)])


def scan() -> None:
    numbers = [i * i % 13 - 4 for i in range(230)]
    in_place = {**given(numbers, "i32"), "expect": list(accumulate(numbers))}
    write("scan", [1, 1, 1], [100, 1, 1], [in_place, *sizes(len(numbers))])


def histogram() -> None:
    levels = [(i * i + 3 * i) % 251 for i in range(400)]
    counts = [sum(level // 16 == number for level in levels) for number in range(16)]
    arguments = [*sizes(len(levels)), given(levels, "u8"), exactly(counts, "i32")]
    write("histogram", [2, 1, 1], [128, 1, 1], arguments)


def transpose() -> None:
    rows, columns = 10, 13
    matrix = list(range(rows * columns))
    flipped = [matrix[i * columns + j] for j, i in product(range(columns), range(rows))]
    arguments = [given(matrix, "i32"), *sizes(rows, columns)]
    arguments += [exactly(flipped, "i32"), *sizes(columns, rows)]
    write("transpose", [2, 2, 1], [8, 8, 1], arguments)


def nbody() -> None:
    bodies = [[x, y, z, 1 + abs(mass)] for x, y, z, mass in rows_of(noise(32 * 4, 19), 4)]
    accelerations: list[float | None] = []
    for own in bodies:
        ways = [[other[axis] - own[axis] for axis in range(3)] for other in bodies]
        pulls = [b[3] / (dot(w, w) + 0.25) ** 1.5 for b, w in zip(bodies, ways, strict=True)]
        accelerations += [dot(pulls, [way[axis] for way in ways]) for axis in range(3)]
        accelerations.append(None)
    arguments = [given([*chain.from_iterable(bodies)]), about(accelerations, 4)]
    write("nbody", [2, 1, 1], [16, 1, 1], arguments)


def stencil() -> None:
    rows, columns = 12, 18
    old, new = noise(rows * columns, 23), [0.0] * (rows * columns)
    for i, j in product(range(1, rows - 1), range(1, columns - 1)):
        at = i * columns + j
        new[at] = (old[at - columns] + old[at + columns] + old[at - 1] + old[at + 1]) / 4
    write("stencil", [1, 1, 1], [16, 1, 1], [*sizes(rows), given(old), exactly(new)])


def spmv() -> None:
    size = 20
    pattern = [
        [j for j in range(size) if (i * i + j * j + i * j) % 11 < i % 7] for i in range(size)
    ]
    starts = [0, *accumulate(map(len, pattern))]
    entries, x = noise(starts[-1], 29), noise(size, 31)
    y = [dot(entries[starts[i] : starts[i + 1]], [x[j] for j in pattern[i]]) for i in range(size)]
    arguments = [*sizes(size), given(starts, "i32"), given([*chain(*pattern)], "i32")]
    write("spmv", [2, 1, 1], [64, 1, 1], [*arguments, given(entries), given(x), exactly(y)])


if __name__ == "__main__":
    saxpy()
    reduction()
    matmul()
    mandelbrot()
    softmax()
    layer_norm()
    attention()
    convolution()
    scan()
    histogram()
    transpose()
    nbody()
    stencil()
    spmv()
