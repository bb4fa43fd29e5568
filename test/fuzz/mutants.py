"""Runs the quick tests on a seeded sample of the mutants that cargo-mutants lists.

A build for each mutant would take far longer than its tests. So all go into one build, each as a
copy of its function's body that runs if MUTANT has its number. The sources are changed in place,
and put back afterwards.
"""

import argparse
import json
import os
import random
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROFILE = "quick"
# A mutant that loops for ever is caught.
TIME_LIMIT = 120
MEMORY_LIMIT = 4 << 30

REGALLOC = "passes/regalloc/src/"
DEFAULT_ALLOCATOR = (
    "allocators/ssa assign/* bundles edges liveness parallel_move plan problem/* rewrite/* spill/*"
)
# The sources of each part, and its lit directory.
PARTS = {
    "structurize": ["passes/cfg/src/structurize/**/*.rs"],
    "merge-cfg": ["passes/cfg/src/merge_cfg/**/*.rs"],
    "regalloc": [f"{REGALLOC}{name}.rs" for name in DEFAULT_ALLOCATOR.split()],
}


@dataclass(frozen=True)
class Mutant:
    number: int
    part: str
    name: str
    path: Path
    # The lines between the braces of its function, counted from 0.
    body: range
    mutated: str


def sample(part: str, seed: int, count: int, first_number: int) -> list[Mutant]:
    files = [word for pattern in PARTS[part] for word in ("--file", pattern)]
    listed = json.loads(
        subprocess.check_output(["cargo", "mutants", "--list", "--json", *files], cwd=ROOT)
    )
    listed = [entry for entry in listed if entry["function"]]
    mutants = []
    for number, entry in enumerate(random.Random(seed).sample(listed, count), first_number):
        path, start, end = ROOT / entry["file"], entry["span"]["start"], entry["span"]["end"]
        lines, function = path.read_text().splitlines(keepends=True), entry["function"]["span"]
        opening = next(
            at
            for at in range(function["start"]["line"] - 1, len(lines))
            if lines[at].endswith("{\n")
        )
        body = range(opening + 1, function["end"]["line"] - 1)
        before = (
            "".join(lines[body.start : start["line"] - 1])
            + lines[start["line"] - 1][: start["column"] - 1]
        )
        after = lines[end["line"] - 1][end["column"] - 1 :] + "".join(
            lines[end["line"] : body.stop]
        )
        mutants.append(
            Mutant(number, part, entry["name"], path, body, before + entry["replacement"] + after)
        )
    return mutants


@contextmanager
def planted(mutants: list[Mutant]) -> Iterator[dict[tuple[Path, int], list[Mutant]]]:
    """Gives, for each line of a changed function, the mutants that an error there is due to."""
    originals = {mutant.path: mutant.path.read_text() for mutant in mutants}
    blamed: dict[tuple[Path, int], list[Mutant]] = {}
    try:
        for path, text in originals.items():
            own, lines = [mutant for mutant in mutants if mutant.path == path], []
            for at, line in enumerate(text.splitlines()):
                for mutant in (it for it in own if it.body.start == at):
                    test = f'std::env::var_os("MUTANT").is_some_and(|it| it == "{mutant.number}")'
                    lines += [
                        (it, [mutant])
                        for it in f"if {test} {{ return {{\n{mutant.mutated}}}; }}".splitlines()
                    ]
                lines.append((line, [it for it in own if at in it.body]))
            path.write_text("".join(line + "\n" for line, _ in lines))
            blamed |= {(path, at): culprits for at, (_, culprits) in enumerate(lines, 1)}
        yield blamed
    finally:
        for path, text in originals.items():
            path.write_text(text)


def build(mutants: list[Mutant]) -> tuple[set[Mutant], dict[str, str]]:
    """Gives the mutants that do not compile, and the programs by their names."""
    targets = ["-p", "waveloom", "-p", "waveloom-fuzz", "--bin", "waveloom", "--test", "generated"]
    command = [
        "cargo",
        "build",
        "--profile",
        PROFILE,
        "--keep-going",
        "--message-format=json",
        *targets,
    ]
    with planted(mutants) as blamed:
        result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    errors = [it["message"] for it in reports if it.get("message", {}).get("level") == "error"]
    spans = [span for error in errors for span in error["spans"] if span["is_primary"]]
    unviable = {
        it
        for span in spans
        for it in blamed.get((ROOT / span["file_name"], span["line_start"]), [])
    }
    if result.returncode and not unviable:
        raise SystemExit("".join(error["rendered"] for error in errors))
    return unviable, {
        it["target"]["name"]: it["executable"] for it in reports if it.get("executable")
    }


def passes(command: list[str], number: int) -> bool:
    limited = ["prlimit", f"--data={MEMORY_LIMIT}", *command]
    environment, quiet = os.environ | {"MUTANT": str(number)}, subprocess.DEVNULL
    with subprocess.Popen(
        limited, cwd=ROOT, env=environment, stdout=quiet, stderr=quiet, process_group=0
    ) as child:
        try:
            return child.wait(TIME_LIMIT) == 0
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=12, help="how many to draw from each part")
    args = parser.parse_args()
    drawn = [
        it
        for at, part in enumerate(PARTS)
        for it in sample(part, args.seed, args.count, 1 + at * args.count)
    ]
    mutants = drawn
    while True:
        unviable, programs = build(mutants)
        if not unviable:
            break
        mutants = [mutant for mutant in mutants if mutant not in unviable]

    def tests(part: str) -> dict[str, list[str]]:
        return {
            "lit": [programs["waveloom"], "lit", f"test/{part}"],
            "seeds": [programs["generated"], "seeds"],
        }

    for command in {tuple(command) for part in PARTS for command in tests(part).values()}:
        if not passes(list(command), 0):
            raise SystemExit(f"{' '.join(command)} fails with no mutant")
    survivors = 0
    for mutant in mutants:
        failed = next(
            (name for name, it in tests(mutant.part).items() if not passes(it, mutant.number)), None
        )
        survivors += failed is None
        print(
            f"{mutant.number:3} {f'caught by {failed}' if failed else 'survived':16}{mutant.name}",
            flush=True,
        )
    print(f"{len(drawn)} drawn, {len(mutants)} compiled, {survivors} survived")


if __name__ == "__main__":
    main()
