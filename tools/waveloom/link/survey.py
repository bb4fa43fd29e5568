#!/usr/bin/env python3
"""Print the linker script that puts the functions of a usual compilation side by side.

Linux maps a program 64 kB at a time, as it is first run. These functions are a fifth of the code,
and left where they are they touch more than half of those pieces.

Give it a build for each way that Rust mangles names. Before Rust 1.97, a build with empty RUSTFLAGS
has the older one, as `cargo install --git` does. There the instances of a generic function differ
only in a hash, so they all move together.
"""

import argparse
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase, translate
from pathlib import Path

# Functions that run for more than the first of these shares of the inputs come first, and so on.
SHARES = (0.4, 0.1, 0)
# What glibc runs at every start, but not under valgrind: that has no vDSO and no AVX-512.
UNSEEN = {
    "*libc.a:dl-lookup.o",
    "*libc.a:dl-misc.o",
    "*libc.a:dl-object.o",
    "*libc.a:dl-setup_hash.o",
    "*libc.a:strcmp-[ae]v*",
    "*libc.a:strstr-[ae]v*",
}
# One pattern may take in so many bytes that are not wanted, and this share of those that are.
SPARE_BYTES = 200
SPARE_SHARE = 0.05
# These change from build to build: hashes, offsets into the name, and a number that LLVM adds.
VARYING = re.compile(r"(?<=Cs)[^\W_]+(?=_)|(?<=17h)\w{16}E.*|(?<=B)[^\W_]{1,3}(?=_)|\.\d+$")


@dataclass(frozen=True)
class Function:
    symbol: str
    # Its name in pieces, with a star for each part that varies.
    words: tuple[str, ...]
    size: int
    # Of the inputs, those for which it ran.
    share: float


def words_of(symbol: str) -> tuple[str, ...]:
    """Each piece but the last ends with an identifier, which its length comes before."""
    words, rest = [], VARYING.sub("*", symbol)
    while length := re.search(r"(?<![\ds])[1-9]\d*_?", rest):
        end = length.end() + int(length[0].rstrip("_"))
        words.append(rest[:end])
        rest = rest[end:]
    return (*words, rest.removesuffix("*"))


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
        # A relative path to a file that exists takes the most code.
        Path(directory, "object").touch()
        command = [program.resolve(), "compile", source.resolve(), "--threads", "1", "-o", "object"]
        subprocess.run([*valgrind, *map(str, command)], check=True, cwd=directory)
        return set(re.findall(r"fn=\(\d+\) ([\w$.]+)", calls.read_text()))


def functions_of(program: Path, runs: list[set[str]]) -> list[Function]:
    table = subprocess.check_output(["nm", "--print-size", program], text=True)
    rows = re.findall(r"^(\w+) (\w+) [tT] ((?:_R|_ZN)\S+)$", table, re.MULTILINE)
    # LLVM merges functions that have the same code, so one address can have several names.
    names = defaultdict(set)
    for address, _, symbol in rows:
        names[address].add(symbol)
    return [
        Function(
            symbol,
            words_of(symbol),
            int(size, 16),
            sum(not names[address].isdisjoint(run) for run in runs) / len(runs),
        )
        for address, size, symbol in rows
    ]


def patterns(
    wanted: list[Function], matched: list[Function], least_share: float, depth: int = 0
) -> Iterator[str]:
    """Few starts of names that cover the wanted functions, whose names agree to this depth."""
    pattern = "".join(wanted[0].words[:depth]) + "*"
    # A star also matches more than the part that it stands for.
    matched = [function for function in matched if fnmatchcase(function.symbol, pattern)]
    size = sum(function.size for function in matched)
    run = sum(function.size for function in matched if function.share > least_share)
    if size - run <= SPARE_BYTES + SPARE_SHARE * run or any(
        len(it.words) == depth for it in wanted
    ):
        yield pattern
        return
    groups = defaultdict(list)
    for function in wanted:
        groups[function.words[depth]].append(function)
    for _, group in sorted(groups.items()):
        yield from patterns(group, matched, least_share, depth + 1)


def glibc_members(symbols: set[str]) -> set[str]:
    """The files of glibc's archives that ran. Other processors with AVX run other forms of some."""
    libc = Path(subprocess.check_output(["cc", "-print-file-name=libc.a"], text=True).strip())
    archives = [("*libc.a", libc), *(("*libm-*.a", it) for it in libc.parent.glob("libm-*.a"))]
    return {
        f"{pattern}:{re.sub(r'-avx.*', '-[ae]v*', member)}"
        for pattern, archive in archives
        for member, symbol in re.findall(
            r":(\S+\.o):\w+ [tTWi] (\S+)$",
            subprocess.check_output(["nm", "--print-file-name", "--quiet", archive], text=True),
            re.MULTILINE,
        )
        if symbol in symbols
    }


def print_lists(functions: list[Function]) -> None:
    """Within one list, functions keep their order, which is by crate."""
    for least_share in SHARES:
        wanted = [function for function in functions if function.share > least_share]
        listed = list(patterns(wanted, functions, least_share))
        # A star in place of "unlikely" would cost the linker seconds.
        print("*(", *(f".text.{it} .text.unlikely.{it}" for it in listed), ")", sep="\n")
        placed = re.compile("|".join(map(translate, listed)))
        functions = [function for function in functions if not placed.match(function.symbol)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--program", type=Path, action="append", required=True, help="a release build of waveloom"
    )
    parser.add_argument("sources", type=Path, nargs="+", help="usual inputs")
    args = parser.parse_args()
    runs = {it: [symbols_run(it, source) for source in args.sources] for it in args.program}
    print("/* Written by survey.py. A line that is out of date costs a little speed, no more. */")
    print("SECTIONS { .text.hot : {")
    print("*crt*.o(.text*) *.a:unwind-dw2-fde*(.text*) *(.text.main) *(.iplt)")
    for member in sorted(UNSEEN | glibc_members(set().union(*runs[args.program[0]]))):
        print(f"{member}(.text*)")
    for program in args.program:
        print_lists(functions_of(program, runs[program]))
    print("} } INSERT BEFORE .text;")


if __name__ == "__main__":
    main()
