#!/usr/bin/env python3
"""Checks that locations reach machine IR, and that they leave the code as it is.

Each input is LLVM IR with debug information, or MLIR. It fails if an op or a register has no
location, or if the code differs from that of the same IR without debug information or `loc`.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ALLOCATION = (
    "regalloc lower-exec-masks lower-moves insert-scratch-setup insert-wait-counts"
    " insert-wait-states"
)
PLACE = re.compile(r'"([^"]*)":(\d+):(\d+)')
NAME = re.compile(r'"[^"]*"\(')
REGISTER = re.compile(r": (?!.*!machine\.(?:imm|flag|off))")
KINDS = ("own line", "borrowed line", "the kernel's", "unknown")


def output(*command: str | Path) -> bytes:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def kind_of(location: str, function: str) -> str:
    place = PLACE.search(location)
    if not place:
        return "unknown"
    if NAME.match(location):
        return "own line"
    own = PLACE.search(function)
    if own and place[0] == own[0]:
        return "the kernel's"
    return "borrowed line" if place[3] == "0" else "own line"


def entries(text: str) -> Iterator[tuple[str, str, str]]:
    """Each op and block argument of each function, with its location and the function's."""
    functions = re.findall(
        r"^  machine\.func .*?\n(.*?)^  \} loc\((.*?)\)$", text, re.MULTILINE | re.DOTALL
    )
    for body, function in functions:
        for line in body.splitlines():
            is_label = line.lstrip().startswith("^")
            for entry in re.split(r"[(,] ?(?=%)", line)[1:] if is_label else [line]:
                item, _, location = entry.partition(" loc(")
                yield item, location, function


def survey(path: Path, options: list[str], counts: dict[str, Counter[str]]) -> Iterator[str]:
    """Adds to the counts, and gives the faults."""

    def compile_(file: Path, *more: str) -> bytes:
        return output("waveloom", "compile", file, "-o", "-", *options, *more)

    allocated = compile_(path, "-g", "--emit=machine").decode()
    for item, location, function in entries(allocated):
        if re.search(r"\b(gcn|ptx)\.\w+ |machine\.\w*br ", item + " "):
            counts["instructions"][kind_of(location, function)] += 1
        if not PLACE.search(location):
            yield f"no location: {item.strip()}"
    stop = [f"--disable-pass={name}" for name in ALLOCATION.split()]
    for item, location, function in entries(compile_(path, "-g", "--emit=machine", *stop).decode()):
        if item.lstrip().startswith("%") and REGISTER.search(item):
            counts["virtual registers"][kind_of(location, function)] += 1
            counts["virtual registers"]["named"] += bool(NAME.match(location))
            if not PLACE.search(location):
                yield f"no location before allocation: {item.strip()}"

    with tempfile.NamedTemporaryFile(suffix=path.suffix) as other:
        if path.suffix == ".ll":
            other.write(output("opt-22", "-strip-debug", "-S", path))
        else:
            other.write(output("waveloom", "opt", "-g", path))
        other.flush()
        if compile_(path, "-g") != compile_(Path(other.name)):
            yield "locations change the code"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--option", action="append", default=[], help="for waveloom compile")
    arguments = parser.parse_args()
    counts: dict[str, Counter[str]] = {"instructions": Counter(), "virtual registers": Counter()}
    faults = [
        f"{path}: {fault}"
        for path in arguments.inputs
        for fault in survey(path, arguments.option, counts)
    ]
    for what, count in counts.items():
        total = sum(count[kind] for kind in KINDS)
        kinds = [*KINDS, "named"] if "named" in count else KINDS
        print(f"{total} {what}:", ", ".join(f"{it} {count[it] / total:.1%}" for it in kinds))
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
