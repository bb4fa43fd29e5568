"""Inputs for each kernel, and the results that it must give, computed here.

The inputs for `training`, on which profiles are recorded, have other sizes as well as other data.
"""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise, permutations, product
from random import Random

Json = dict[str, object]


def launch(items: tuple[int, int], group: tuple[int, int], *args: Json) -> Json:
    """Enough groups to cover that many work-items."""
    grid = [math.ceil(count / size) for count, size in zip(items, group, strict=True)]
    return {"grid": [*grid, 1], "block": [*group, 1], "args": list(args)}


def scalar(kind: str, value: float) -> Json:
    return {"type": kind, "value": value}


def buffer(kind: str, values: Sequence[float]) -> Json:
    return {"type": kind, "buffer": list(values)}


def updated(kind: str, before: Sequence[float], after: Sequence[float]) -> Json:
    tolerance = {"f32": {"tolerance": 1e-3}, "f64": {"tolerance": 1e-12}}.get(kind, {})
    return {**buffer(kind, before), "expect": list(after), **tolerance}


def output(kind: str, values: Sequence[float]) -> Json:
    return updated(kind, [0] * len(values), values)


def reals(random: Random, count: int, limit: int = 1) -> list[float]:
    """Values within the limit of zero, which every float type holds exactly."""
    return [random.randint(-256 * limit, 256 * limit) / 256 for _ in range(count)]


def plane(training: bool) -> tuple[int, int]:
    return (41, 54) if training else (60, 45)


def dgemm(random: Random, training: bool) -> Json:
    m, n, k = (37, 58, 12) if training else (50, 45, 28)
    alpha, beta = 1.5, -0.5
    a, b, c = reals(random, m * k), reals(random, k * n), reals(random, m * n)
    result = [
        alpha * sum(a[i * k + p] * b[p * n + j] for p in range(k)) + beta * c[i * n + j]
        for i, j in product(range(m), range(n))
    ]
    sizes = [scalar("i32", size) for size in (m, n, k)]
    operands = [scalar("f64", alpha), buffer("f64", a), buffer("f64", b), scalar("f64", beta)]
    items = (math.ceil(n / 4), math.ceil(m / 4))
    return launch(items, (8, 8), *sizes, *operands, updated("f64", c, result))


def direct_gemm(random: Random, training: bool) -> Json:
    return dgemm(random, training)


def bitonic_sort(random: Random, training: bool) -> Json:
    keys = [random.randrange(-9999, 9999) for _ in range(256 if training else 512)]
    result = sorted(keys[:256]) + sorted(keys[256:])
    return launch((len(keys), 1), (256, 1), updated("i32", keys, result))


def merge_sort(random: Random, training: bool) -> Json:
    count, width = (1500, 8) if training else (4000, 16)
    records = [(random.randrange(9999), value) for value in reals(random, count)]

    def sort_runs(length: int) -> None:
        for at in range(0, count, length):
            records[at : at + length] = sorted(records[at : at + length], key=lambda it: it[0])

    sort_runs(width)
    inputs = [buffer("i32", [it[0] for it in records]), buffer("f32", [it[1] for it in records])]
    sort_runs(2 * width)
    outputs = [output("i32", [it[0] for it in records]), output("f32", [it[1] for it in records])]
    sizes = [scalar("i32", count), scalar("i32", width)]
    return launch((math.ceil(count / (2 * width)), 1), (64, 1), *sizes, *inputs, *outputs)


def lu(random: Random, training: bool) -> Json:
    n, block = 64 if training else 96, 32
    matrix = reals(random, n * n)
    for i in range(n):
        matrix[i * n + i] += 16
    # Gaussian elimination of the first block's columns, leaving the trailing matrix alone.
    result = list(matrix)
    for pivot in range(block):
        for i in range(pivot + 1, n):
            result[i * n + pivot] /= result[pivot * n + pivot]
            for j in range(pivot + 1, n if i < block else block):
                result[i * n + j] -= result[i * n + pivot] * result[pivot * n + j]
    for i, j in product(range(block), repeat=2):
        matrix[i * n + j] = result[i * n + j]
    return launch((2 * (n - block), 1), (64, 1), scalar("i32", n), updated("f32", matrix, result))


def heat(random: Random, training: bool) -> Json:
    (width, height), rate = plane(training), 0.125
    old = reals(random, width * height, 100)

    def at(x: int, y: int) -> float:
        return old[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)]

    result = [
        at(x, y) + rate * (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1) - 4 * at(x, y))
        for y, x in product(range(height), range(width))
    ]
    scalars = [scalar("i32", width), scalar("i32", height), scalar("f32", rate)]
    return launch((width, height), (16, 16), *scalars, buffer("f32", old), output("f32", result))


def upwind(random: Random, training: bool) -> Json:
    (width, height), step = plane(training), 0.125
    cells = list(product(range(height), range(width)))
    # An array of vortices.
    u = [math.sin(x / 3) * math.cos(y / 3) for y, x in cells]
    v = [-math.cos(x / 3) * math.sin(y / 3) for y, x in cells]
    old = reals(random, len(cells))

    def flux(at: int, speed: float, stride: int) -> float:
        back = stride if speed > 0 else -stride
        return abs(speed) * (3 * old[at] - 4 * old[at - back] + old[at - 2 * back]) / 2

    result = list(old)
    for at, (y, x) in enumerate(cells):
        if 2 <= x < width - 2 and 2 <= y < height - 2:
            result[at] -= step * (flux(at, u[at], 1) + flux(at, v[at], width))
    scalars = [scalar("i32", width), scalar("i32", height), scalar("f32", step)]
    inputs = [buffer("f32", values) for values in (u, v, old)]
    return launch((width, height), (16, 4), *scalars, *inputs, output("f32", result))


def convolution(random: Random, training: bool) -> Json:
    width, height = plane(training)
    weights, image = reals(random, 9), reals(random, width * height)
    result = [
        sum(
            weight * image[(y + j) * width + x + i]
            for weight, (j, i) in zip(weights, product((-1, 0, 1), repeat=2), strict=True)
            if 0 <= y + j < height and 0 <= x + i < width
        )
        for y, x in product(range(height), range(width))
    ]
    sizes = [scalar("i32", width), scalar("i32", height)]
    inputs = [buffer("f32", weights), buffer("f32", image)]
    return launch((width, height), (16, 4), *sizes, *inputs, output("f32", result))


def blur(random: Random, training: bool) -> Json:
    (width, height), radius = plane(training), 4
    weights, image = reals(random, 2 * radius + 1), reals(random, width * height)
    result = [
        sum(
            weight * image[y * width + x + d]
            for d, weight in enumerate(weights, -radius)
            if 0 <= x + d < width
        )
        for y, x in product(range(height), range(width))
    ]
    sizes = [scalar("i32", width), scalar("i32", height)]
    inputs = [buffer("f32", weights), buffer("f32", image)]
    return launch((math.ceil(width / 4), height), (16, 4), *sizes, *inputs, output("f32", result))


def life(random: Random, training: bool) -> Json:
    width, height = plane(training)
    cells = list(product(range(height), range(width)))
    alive = {cell for cell in cells if random.random() < 0.35}

    def lives_on(y: int, x: int) -> bool:
        block = sum((y + j, x + i) in alive for j, i in product((-1, 0, 1), repeat=2))
        return block == 3 or (block == 4 and (y, x) in alive)

    sizes = [scalar("i32", width), scalar("i32", height)]
    old, result = [int(cell in alive) for cell in cells], [int(lives_on(*cell)) for cell in cells]
    return launch((width, height), (64, 1), *sizes, buffer("u8", old), output("u8", result))


def queens(_: Random, training: bool) -> Json:
    n = 7 if training else 8
    solutions = [0] * (n * n)
    for columns in permutations(range(n)):
        if all(len({at + way * row for row, at in enumerate(columns)}) == n for way in (-1, 1)):
            solutions[columns[0] * n + columns[1]] += 1
    return launch((n * n, 1), (64, 1), scalar("i32", n), output("i32", solutions))


def tree_rank(random: Random, training: bool) -> Json:
    keys = random.sample(range(9999), 300 if training else 1000)
    left, right, left_size = [-1] * len(keys), [-1] * len(keys), [0] * len(keys)
    for new, key in enumerate(keys):
        node = 0
        while node != new:
            left_size[node] += key < keys[node]
            children = left if key < keys[node] else right
            if children[node] < 0:
                children[node] = new
            node = children[node]
    queries = [random.randrange(9999) for _ in range(200 if training else 500)]
    ranks = [sum(key < query for key in keys) for query in queries]
    inputs = [buffer("i32", values) for values in (keys, left, right, left_size, queries)]
    count = len(queries)
    return launch((count, 1), (64, 1), scalar("i32", count), *inputs, output("i32", ranks))


def edit_distance(random: Random, training: bool) -> Json:
    pattern = b"CATGGTACCA" if training else b"GATTACAGATTC"
    count = 90 if training else 200
    words = [random.choices(b"ACGT", k=random.randint(6, 16)) for _ in range(count)]

    def distance(word: list[int]) -> int:
        row = list(range(len(pattern) + 1))
        for letter in word:
            above, row = row, [row[0] + 1]
            for j, wanted in enumerate(pattern):
                row.append(min(above[j] + (letter != wanted), above[j + 1] + 1, row[j] + 1))
        return row[-1]

    return launch(
        (len(words), 1),
        (64, 1),
        scalar("i32", len(words)),
        scalar("i32", len(pattern)),
        buffer("u8", pattern),
        buffer("u8", [letter for word in words for letter in word]),
        buffer("i32", list(accumulate(map(len, words), initial=0))),
        output("i32", [distance(word) for word in words]),
    )


def particles(random: Random, training: bool) -> Json:
    count, steps = (150, 16) if training else (250, 24)
    dt, size, restitution = 1 / 32, 2, 0.75
    before = [[value + 1 for value in reals(random, count)] for _ in "xy"]
    before += [reals(random, count, 8) for _ in "uv"]
    after, impulses = [list(values) for values in before], [0.0] * count
    for i, _, axis in product(range(count), range(steps), range(2)):
        places, speeds = after[axis], after[axis + 2]
        speeds[i] -= 10 * dt * axis
        places[i] += speeds[i] * dt
        wall = min(max(places[i], 0), size)
        if places[i] != wall:
            impulses[i] += (1 + restitution) * speeds[i] * (1 if wall else -1)
            places[i] = wall - (places[i] - wall) * restitution
            speeds[i] *= -restitution
    scalars = [scalar("i32", count), scalar("i32", steps)]
    scalars += [scalar("f32", value) for value in (dt, size, restitution)]
    state = [updated("f32", *pair) for pair in zip(before, after, strict=True)]
    return launch((count, 1), (64, 1), *scalars, *state, output("f32", impulses))


def lattice(random: Random, training: bool) -> Json:
    width, height = plane(training)
    cells = width * height
    directions = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)]
    # A porous medium.
    solid = [int(random.random() < 0.2) for _ in range(cells)]
    old, result = reals(random, 5 * cells), [0.0] * (5 * cells)
    for (d, (i, j)), at in product(enumerate(directions), range(cells)):
        source = (at // width - j) % height * width + (at % width - i) % width
        bounced = old[directions.index((-i, -j)) * cells + at]
        if not solid[at]:
            result[d * cells + at] = bounced if solid[source] else old[d * cells + source]
    sizes = [scalar("i32", width), scalar("i32", height)]
    inputs = [buffer("u8", solid), buffer("f32", old)]
    return launch((width, height), (16, 4), *sizes, *inputs, output("f32", result))


def partition(random: Random, training: bool) -> Json:
    segments = 70 if training else 120
    starts = list(accumulate((random.randint(16, 40) for _ in range(segments)), initial=0))
    keys, values = [random.randrange(9999) for _ in range(starts[-1])], reals(random, starts[-1])
    order: list[int] = []
    boundaries = []
    for start, end in pairwise(starts):
        pivot = keys[(start + end) // 2]
        order += [i for i in range(start, end) if keys[i] < pivot]
        boundaries.append(len(order))
        order += [i for i in reversed(range(start, end)) if keys[i] >= pivot]
    inputs = [buffer("i32", starts), buffer("i32", keys), buffer("f32", values)]
    outputs = [output("i32", [keys[i] for i in order]), output("f32", [values[i] for i in order])]
    outputs.append(output("i32", boundaries))
    return launch((segments, 1), (64, 1), scalar("i32", segments), *inputs, *outputs)


LAUNCHES: list[Callable[[Random, bool], Json]] = [
    bitonic_sort,
    blur,
    convolution,
    dgemm,
    direct_gemm,
    edit_distance,
    heat,
    lattice,
    life,
    lu,
    merge_sort,
    particles,
    partition,
    queens,
    tree_rank,
    upwind,
]
