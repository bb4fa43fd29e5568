"""The first inputs and the dictionary of each target, made from our own tests and parsers."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# The files whose string literals make each target's dictionary.
PARSERS = {
    "mlir": [
        "core/src/text/parse/*",
        "core/src/ir/types.rs",
        "dialects/src/*syntax.rs",
        "dialects/src/*.loom",
    ],
    "llvm": ["passes/import/src/*"],
    "rules": [
        "core/gen/src/*.pest",
        "core/gen/src/declarations/*",
        "core/src/meaning/primitive.rs",
    ],
    "pipelines": ["core/src/pass/*", "test/fuzz-parsers/src/lib.rs"],
    "checks": [
        "tools/lit/src/*.pest",
        "tools/lit/src/driver/substitution.rs",
        "tools/lit/src/filecheck/*",
    ],
    "objects": ["tools/sim/src/object/*"],
}

# Numbers at which arithmetic goes wrong.
EDGES = [
    str(2**bits + step) for bits in (7, 8, 16, 24, 31, 32, 63, 64, 127, 128) for step in (-1, 0)
]

NAME = re.compile(r"[@#!%][\w.$]+")


def tracked(*patterns: str) -> list[Path]:
    names = subprocess.check_output(["git", "ls-files", *patterns], cwd=ROOT, text=True)
    return [ROOT / name for name in names.splitlines()]


def texts(*patterns: str) -> Iterator[str]:
    return (path.read_text(errors="replace") for path in tracked(*patterns))


def dictionary(target: str) -> str:
    words = {*EDGES, "-9223372036854775808"}
    for text in texts(*PARSERS[target]):
        words.update(re.findall(r'"([!#-\[\]-~]{2,40})"', text))
    return "".join(f'"{word}"\n' for word in sorted(words))


def pieces(text: str, comment: str) -> Iterator[str]:
    """Each part of a test, and each item at its top level with the others that it names."""
    for part in re.split(rf"(?m)^(?:{comment} -----|(?://|;|#)--- ).*\n", text):
        part = re.sub(rf"(?m)^\s*{comment}.*\n", "", part)
        yield part
        items = re.split(r"(?m)^(?=[a-z@#!%\"])(?![\w.]+:)", part)
        homes = {found[0]: at for at, item in enumerate(items) if (found := NAME.search(item))}
        for start in range(len(items)):
            needed = [start]
            for at in needed:
                needed += {homes[name] for name in NAME.findall(items[at]) if name in homes} - {
                    *needed
                }
            yield "".join(items[at] for at in sorted(needed))


def mlir() -> Iterator[str]:
    for text in texts("*.mlir", "test/ir/*.test"):
        yield from pieces(text, "//")


def llvm() -> Iterator[str]:
    for text in texts("*.ll", "test/import/*.test"):
        yield from pieces(text, ";")


def rules() -> Iterator[str]:
    for text in texts("*.loom"):
        text = re.sub(r"(?m)^\s*//.*\n", "", text)
        for paragraph in [text, *text.split("\n\n")]:
            yield re.sub(r"(?m)^dialect ", "dialect my", paragraph)
            yield f"dialect my\n{paragraph}" if re.match("op|type|enum|family", paragraph) else ""
            yield (
                f"conversion my {{\n{paragraph}\n}}" if re.match("rule|for|def", paragraph) else ""
            )


def pipelines() -> Iterator[str]:
    yield "named,configured{bool int=1 signed=-1 choice=second regalloc=ssa}"
    yield "configured{text='a b' ints={1,2} texts=a(b,c),\"d\"}"
    for text in texts("*.mlir", "*.ll", "*.test", "*.md"):
        yield from re.findall(r"(?:-p|pass-pipeline)[= ]'([^']*)'", text)


def checks() -> Iterator[str]:
    for text in texts("tools/lit/tests/*", "test/filecheck/*", "test/lit/*", "test/tools/*"):
        for paragraph in text.split("\n\n"):
            if "CHECK" in paragraph or "RUN" in paragraph:
                yield f"\0{paragraph}"


def objects(waveloom: Path) -> Iterator[bytes]:
    for at, path in enumerate(tracked("test/traps/*.ll", "test/mfma/*.ll")):
        chip = ["gfx942", "gfx90a", "gfx906"][at % 3]
        command = [str(waveloom), "compile", str(path), "--target", chip, "-o", "-"]
        yield subprocess.run(command, capture_output=True, check=False).stdout


def inputs(target: str, waveloom: Path) -> Iterator[bytes]:
    if target == "objects":
        return objects(waveloom)
    makers = {"mlir": mlir, "llvm": llvm, "rules": rules, "pipelines": pipelines, "checks": checks}
    return (text.encode() for text in makers[target]())
