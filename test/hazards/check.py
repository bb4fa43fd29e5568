#!/usr/bin/env python3
"""Fails if LLVM's hazard pass or its wait-count pass would add anything to AMDGPU assembly.

The functions become machine IR in which each instruction carries a number. After `llc` has run the
passes, any instruction without a number is one that LLVM added.
"""

import argparse
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import assembly
from assembly import Function, Target, Untranslatable
from instructions import LABEL, translate

# Hazards come first, since an added wait count would pass for a wait state.
PASSES = "post-RA-hazard-rec,si-insert-waitcnts"
NUMBER = "debug-instr-number "
ALLOCATED = "IMPLICIT_DEF"
CONTEXT_LINES = 6


@dataclass
class Module:
    """Machine IR. An instruction's number is its line."""

    lines: list[str]
    origins: dict[int, tuple[Function, int]]

    def report(self, number: int, message: str) -> str:
        function, line = self.origins[number]
        context = range(max(line - CONTEXT_LINES, 1), line + 1)
        listing = "".join(f"\n{at:7} | {function.text[at]}" for at in context)
        return f"{function.place(line)}: {message}{listing}"


def module_of(target: Target, functions: list[Function]) -> Module:
    places: dict[str, str] = {}
    for function in functions:
        for line in (line for block in function.blocks for line in block.lines):
            if function.text[line] not in places:
                places[function.text[line]] = function.place(line)
    translations = translate(target, places)

    lines = ["--- |"]
    for index in range(len(functions)):
        lines.append(f"  define amdgpu_kernel void @f{index}() {{ ret void }}")
    origins: dict[int, tuple[Function, int]] = {}
    for index, function in enumerate(functions):
        lines += ["...", "---", f"name: f{index}", "machineFunctionInfo: {isEntryFunction: true}"]
        lines.append("body: |")
        # For speed alone, LLVM may wait for every load before a loop, which would hide the waits
        # that the loop needs. It does not if the block before has a second successor.
        landing_pad = len(function.blocks)
        for block in function.blocks:
            successors = {landing_pad, block.number + 1} if block.falls_through else {landing_pad}
            if block.branch_target:
                successors.add(block.branch_target.number)
            lines.append(f"  bb.{block.number}:")
            lines.append("    successors: " + ", ".join(f"%bb.{to}" for to in sorted(successors)))
            for line in block.lines:
                text = translations[function.text[line]]
                if block.branch_target:
                    text = text.replace(LABEL, f"%bb.{block.branch_target.number}")
                number = len(lines) + 1
                origins[number] = (function, line)
                lines.append(f"    {text}{'' if text.endswith(' ') else ', '}{NUMBER}{number}")
        lines.append(f"  bb.{landing_pad} (landing-pad):")
        # gfx90a misreads a shift count in the last register that a wave has. LLVM takes only the
        # registers that instructions name to exist, so each allocated block of them gets named.
        lines += [f"    $vgpr{first} = {ALLOCATED}" for first in range(0, function.vgprs, 8)]
    return Module([*lines, "...", ""], origins)


def run_passes(target: Target, module: Module) -> str:
    command = ["llc-22", "-x=mir", "-o=-", "-mtriple=amdgcn-amd-amdhsa", f"-run-pass={PASSES}"]
    command += [f"-mcpu={target.chip}", f"-mattr={target.features}"]
    result = subprocess.run(
        command, input="\n".join(module.lines), capture_output=True, text=True, check=False
    )
    if result.returncode == 0:
        return result.stdout
    # The parser names a line, and the verifier prints the instruction.
    error = re.search(r"<stdin>:(?P<number>\d+):\d+: (?P<message>.*)", result.stderr) or re.search(
        rf"Bad machine code: (?P<message>.*) \*\*\*\n(?:- .*\n)*?- .*{NUMBER}(?P<number>\d+)",
        result.stderr,
    )
    if error and (number := int(error["number"])) in module.origins:
        message = f"llc refuses `{module.lines[number - 1].strip()}`: {error['message']}"
        raise Untranslatable(module.report(number, message))
    raise Untranslatable(f"llc failed:\n{result.stderr[-4000:]}")


def counts(wait: str) -> dict[str, int]:
    """What an `S_WAITCNT` lets stay in flight."""
    bits = int(re.split(r"[ ,]+", wait.strip())[1])
    return {
        "vmcnt": bits & 15 | bits >> 10 & 48,
        "expcnt": bits >> 4 & 7,
        "lgkmcnt": bits >> 8 & 15,
    }


def spell(wait: dict[str, int]) -> str:
    return "s_waitcnt " + " ".join(f"{name}({n})" for name, n in wait.items() if n != NO_WAIT[name])


NO_WAIT = counts("S_WAITCNT 65535")


def merged_counts(module: Module, number: int) -> Iterator[dict[str, int]]:
    """One of our waits, and what it becomes as LLVM merges those right after it into it."""
    merged = NO_WAIT
    while "S_WAITCNT " in (line := module.lines[number - 1]):
        merged = {name: min(count, merged[name]) for name, count in counts(line).items()}
        yield merged
        number += 1


def findings(module: Module, output: str) -> Iterator[str]:
    added: list[str] = []
    unseen = set(module.origins)
    for body in re.findall(r"^body: .*\n((?:(?: .*)?\n)*)", output, re.MULTILINE):
        for text in re.findall(rf"^    (?!successors:|.*{ALLOCATED})(.*)", body, re.MULTILINE):
            instruction, is_ours, digits = text.partition(NUMBER)
            is_wait = instruction.startswith("S_WAITCNT ")
            if not is_ours:
                added.append(spell(counts(text)) if is_wait else text)
                continue
            number = int(digits)
            unseen.remove(number)
            if added:
                yield module.report(number, f"LLVM adds `{'; '.join(added)}` before this")
                added = []
            if is_wait and counts(text) not in merged_counts(module, number):
                yield module.report(number, f"LLVM makes this `{spell(counts(text))}`")
    for number in sorted(unseen):
        # LLVM merges adjacent waits.
        if "S_WAITCNT " not in module.lines[number - 1]:
            yield module.report(number, "this is missing from llc's output")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="+", type=Path, help="what `--emit asm` wrote, for any chips"
    )
    by_target: dict[Target, list[Function]] = defaultdict(list)
    for path in parser.parse_args().files:
        target, functions = assembly.read(path)
        if not functions:
            raise Untranslatable(f"{path}: there is no function")
        by_target[target] += functions
    total = 0
    for target, functions in by_target.items():
        module = module_of(target, functions)
        found = list(findings(module, run_passes(target, module)))
        size = f"{len(module.origins)} instructions of {len(functions)} functions"
        print(*found, f"{target.chip}: {len(found)} findings in {size}", sep="\n")
        total += len(found)
    return 1 if total else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Untranslatable as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
