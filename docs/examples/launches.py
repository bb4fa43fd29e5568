"""Writes the launch file of each example, with the results that plain Python computes."""

import json
import struct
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


if __name__ == "__main__":
    saxpy()
    reduction()
    matmul()
    mandelbrot()
