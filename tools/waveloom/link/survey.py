#!/usr/bin/env python3
"""Print the linker script that puts the functions of a usual compilation side by side.

Linux maps a program 64 kB at a time, as it is first run. These functions are a fifth of the code,
and left where they are they touch more than half of those pieces.
"""

import argparse
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# One pattern may take in so many bytes that never ran, and this share of those that did.
SPARE_BYTES = 1000
SPARE_SHARE = 0.1
# The instances of a generic function share a name. They stay where they are if less of them runs.
LEAST_SHARE = 0.02


@dataclass(frozen=True)
class Function:
    path: tuple[str, ...]
    size: int
    # Of the inputs, those for which it ran.
    share: float


def path_of(symbol: str) -> tuple[str, ...]:
    """The parts of a mangled name but for the hash, which changes from build to build."""
    parts, rest = [], symbol.removeprefix("_ZN")
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        parts.append(rest[:end])
        rest = rest[end:]
    return (*parts[:-1], "17h")


def symbols_run(program: Path, source: Path) -> set[str]:
    with tempfile.TemporaryDirectory() as directory:
        calls = Path(directory, "calls")
        valgrind = [
            "valgrind",
            "-q",
            "--tool=callgrind",
            "--demangle=no",
            f"--callgrind-out-file={calls}",
        ]
        command = [program, "compile", source, "--threads", "1", "-o", Path(directory, "object")]
        subprocess.run([*valgrind, *map(str, command)], check=True)
        return set(re.findall(r"_ZN[\w$.]+", calls.read_text()))


def functions_of(program: Path, runs: list[set[str]]) -> list[Function]:
    table = subprocess.check_output(["nm", "--print-size", program], text=True)
    return [
        Function(path_of(symbol), int(size, 16), sum(symbol in run for run in runs) / len(runs))
        for size, symbol in re.findall(r"^\w+ (\w+) [tT] (_ZN\S+)$", table, re.MULTILINE)
    ]


def prefixes(functions: list[Function], depth: int = 0) -> Iterator[str]:
    """Few starts of names that cover what ran, among functions whose paths agree to this depth."""
    size = sum(function.size for function in functions)
    run = sum(function.size for function in functions if function.share)
    path = functions[0].path
    if depth == len(path):
        if sum(function.size * function.share for function in functions) > LEAST_SHARE * size:
            yield "".join(path)
    elif run and depth and size - run <= SPARE_BYTES + SPARE_SHARE * run:
        yield "".join(path[:depth])
    elif run:
        groups = defaultdict(list)
        for function in functions:
            groups[function.path[depth]].append(function)
        for _, group in sorted(groups.items()):
            yield from prefixes(group, depth + 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of waveloom")
    parser.add_argument("sources", type=Path, nargs="+", help="usual inputs")
    args = parser.parse_args()
    runs = [symbols_run(args.program, source) for source in args.sources]
    print("/* Written by survey.py. A line that is out of date costs a little speed, no more. */")
    print("SECTIONS { .text.hot : {")
    # The standard libraries of Rust and C are small, and their names are formed in other ways.
    print("*(.text*._R* .text .text.main)")
    # In one list, functions keep their order, which is by crate. So the instances of generic
    # functions that only other commands use lie together, and are never mapped.
    print("*(")
    for prefix in prefixes(functions_of(args.program, runs)):
        print(f".text*._ZN{prefix}*")
    print(")")
    print("} } INSERT BEFORE .text;")


if __name__ == "__main__":
    main()
