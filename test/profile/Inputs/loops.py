"""Writes a kernel with a loop of each form that `unroll-hot-loops` takes, and two launches.

The loops are long and uniform in training.json. In launch.json each work-item has its own start and
bound, some where the counter wraps. The result is a hash of all the counters.
"""

import json
import sys
from itertools import product
from pathlib import Path

WORD = 1 << 32
ITEMS = 64
# The predicate, whether the counter is tested before its step, the step, and a constant bound.
Form = tuple[str, bool, int, int | None]
FORMS: list[Form] = [
    *((test, early, 3, None) for test, early in product(("ne", "slt", "ult"), (False, True))),
    ("eq", False, 1, None),
    ("slt", True, 3, 70),
    ("ult", False, 3, 70),
]


def signed(number: int) -> int:
    return (number + WORD // 2) % WORD - WORD // 2


def kernel() -> str:
    lines = [
        'target triple = "amdgcn-amd-amdhsa"',
        "declare i32 @llvm.amdgcn.workitem.id.x()",
        "define amdgpu_kernel void @loops(ptr addrspace(1) %in, ptr addrspace(1) %out) {",
        "loop0:",
        "  %id = call i32 @llvm.amdgcn.workitem.id.x()",
        "  %at = getelementptr <2 x i32>, ptr addrspace(1) %in, i32 %id",
        "  %pair = load <2 x i32>, ptr addrspace(1) %at, align 8",
        "  %start = extractelement <2 x i32> %pair, i32 0",
        "  %bound = extractelement <2 x i32> %pair, i32 1",
        "  %small = and i32 %start, 127",
        "  %sum0 = add i32 %id, 1",
        "  br label %loop1",
    ]
    for n, (test, early, step, constant) in enumerate(FORMS, 1):
        ways = [f"label %loop{n}", f"label %loop{n + 1}"][:: -1 if test == "eq" else 1]
        start, bound = ("%small", constant) if constant else ("%start", "%bound")
        # The first loop ends with its counter at the bound, and the second takes that as its own.
        bound = "%next1" if n == 2 else bound
        lines += [
            f"loop{n}:",
            f"  %i{n} = phi i32 [{start}, %loop{n - 1}], [%next{n}, %loop{n}]",
            f"  %old{n} = phi i32 [%sum{n - 1}, %loop{n - 1}], [%sum{n}, %loop{n}]",
            f"  %scaled{n} = mul i32 %old{n}, 31",
            f"  %sum{n} = add i32 %scaled{n}, %i{n}",
            f"  %next{n} = add i32 %i{n}, {step}",
            f"  %test{n} = icmp {test} i32 %{'i' if early else 'next'}{n}, {bound}",
            f"  br i1 %test{n}, {ways[0]}, {ways[1]}",
        ]
    lines += [
        f"loop{len(FORMS) + 1}:",
        "  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id",
        f"  store i32 %sum{len(FORMS)}, ptr addrspace(1) %to",
        "  ret void",
        "}",
    ]
    return "\n".join(lines) + "\n"


def result(item: int, start: int, limit: int) -> int:
    total = item + 1
    for test, early, step, constant in FORMS:
        counter, bound = (start & 127, constant) if constant else (start, limit)
        goes_on = True
        while goes_on:
            total = (total * 31 + counter) % WORD
            tested, counter = counter if early else (counter + step) % WORD, (counter + step) % WORD
            below = {"slt": signed(tested) < signed(bound), "ult": tested < bound}
            goes_on = below.get(test, tested != bound)
    return total


def launch(ranges: list[tuple[int, int]]) -> str:
    numbers = [number for pair in ranges for number in pair]
    expected = [result(item, *pair) for item, pair in enumerate(ranges)]
    out = {"type": "u32", "buffer": [0] * ITEMS, "expect": expected}
    shape = {"kernel": "loops", "grid": [1, 1, 1], "block": [ITEMS, 1, 1]}
    return json.dumps({**shape, "args": [{"type": "u32", "buffer": numbers}, out]})


def main() -> None:
    directory = Path(sys.argv[1])
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "loops.ll").write_text(kernel())
    (directory / "training.json").write_text(launch([(0, 60)] * ITEMS))
    starts = [(2 * item, WORD - 20, WORD // 2 - 20)[item % 3] for item in range(ITEMS)]
    ranges = [(start, (start + 3 * (1 + item // 3)) % WORD) for item, start in enumerate(starts)]
    (directory / "launch.json").write_text(launch(ranges))


if __name__ == "__main__":
    main()
