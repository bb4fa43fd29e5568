"""Fails if a branch that LLVM calls uniform is divergent for us. Arguments: WAVELOOM FILE.ll..."""

import re
import subprocess
import sys
from pathlib import Path

BRANCH = r"(?:br i1|switch) "


def llvm_verdicts(path: Path) -> list[bool]:
    """Whether each conditional branch of the file is divergent, in order."""
    command = ["opt-22", "-passes=print<uniformity>", "-disable-output", str(path)]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    functions = re.findall(r"^define .*?^}", path.read_text(), re.MULTILINE | re.DOTALL)
    verdicts = []
    for function, part in zip(functions, report.split("UniformityInfo for ")[1:], strict=True):
        if "ALL VALUES UNIFORM" in part:
            verdicts += [False] * len(re.findall(f"^  {BRANCH}", function, re.MULTILINE))
        else:
            marks = re.findall(rf"^TERMINATORS\n *(DIVERGENT:)? *{BRANCH}", part, re.MULTILINE)
            verdicts += [bool(mark) for mark in marks]
    return verdicts


def compare(waveloom_output: str, path: Path) -> tuple[int, list[int]]:
    """The number of branches that LLVM calls uniform, and the lines of those that we do not."""
    lines = enumerate(path.read_text().splitlines(), start=1)
    branches = [number for number, line in lines if re.match(f"  {BRANCH}", line)]
    pattern = r"cfg\.(?:cond_br|switch) [^@]*?loc\(\"[^\"]*\":(\d+):"
    ours = {
        int(m[1]): bool(re.search(r"uniformity\.divergent\b", m[0]))
        for m in re.finditer(pattern, waveloom_output)
    }
    verdicts = zip(branches, llvm_verdicts(path), strict=True)
    uniform = [number for number, is_divergent in verdicts if not is_divergent]
    return len(uniform), [number for number in uniform if ours[number]]


def main() -> None:
    waveloom, total = sys.argv[1], 0
    pipeline = "--pass-pipeline=builtin.module(cfg.func(print-uniformity))"
    for path in map(Path, sys.argv[2:]):
        command = [waveloom, "opt", str(path), pipeline, "--mlir-print-debuginfo"]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        count, duller = compare(output, path)
        if duller:
            sys.exit(f"{path}: LLVM calls the branches at lines {duller} uniform")
        total += count
    print(f"{total} uniform branches agree")


if __name__ == "__main__":
    main()
