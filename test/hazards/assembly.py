"""Reads the functions of an AMDGPU assembly file, and splits them into basic blocks."""

import re
from dataclasses import dataclass, field
from pathlib import Path

TARGET = re.compile(r'\.amdgcn_target "amdgcn-amd-amdhsa--(\w+)((?::\w+[+-])*)"')
DESCRIPTOR = re.compile(r"\.amdhsa_kernel (.*)\n((?:\s*\.amdhsa_.*\n)*)")
VGPRS = re.compile(r"amdhsa_(?:next_free_vgpr|accum_offset) (\d+)")
# Directives that put no instruction between those of a function.
DECLARATIONS = (".amdgcn_", ".amdhsa_", ".globl", ".p2align", ".protected", ".size", ".type")
# Instructions after which control does not reach the next line.
EXITS = ("s_branch", "s_endpgm", "s_setpc_b64")
BRANCHES = ("s_branch", "s_cbranch_")


class Untranslatable(Exception):
    """The input holds something that cannot be put before LLVM."""


@dataclass(frozen=True)
class Target:
    chip: str
    features: str
    """As for `-mattr`."""


@dataclass(eq=False)
class Block:
    number: int
    lines: list[int] = field(default_factory=list)
    branch_target: "Block | None" = None
    falls_through: bool = True


@dataclass
class Function:
    name: str
    path: Path
    text: list[str]
    """The whole file, by line number."""
    blocks: list[Block]
    vgprs: int
    """How many its descriptor allocates."""

    def place(self, line: int) -> str:
        return f"{self.path}:{line}: in {self.name}"


def read(path: Path) -> tuple[Target, list[Function]]:
    source = path.read_text()
    header = TARGET.search(source)
    if not header:
        raise Untranslatable(f"{path}: there is no .amdgcn_target")
    features = ",".join(setting[-1] + setting[:-1] for setting in header[2].split(":")[1:])

    text = ["", *(line.strip() for line in source.split("\n"))]
    bodies: list[tuple[str, list[int]]] = []
    in_code = False
    for line, statement in enumerate(text):
        if statement.startswith((".text", ".section", ".amdgpu_metadata")):
            in_code = statement == ".text"
        elif not in_code or not statement or statement.startswith(("#", *DECLARATIONS)):
            pass
        elif statement.startswith(".fill") and text[line - 1].startswith(".p2alignl"):
            pass  # The padding after the last function.
        elif statement.endswith(":") and not statement.startswith(".L"):
            bodies.append((statement[:-1], []))
        elif bodies:
            bodies[-1][1].append(line)
        else:
            raise Untranslatable(f"{path}:{line}: `{statement}` is in no function")
    vgprs = {name: min(map(int, VGPRS.findall(body))) for name, body in DESCRIPTOR.findall(source)}
    functions = [Function(name, path, text, [Block(0)], vgprs.get(name, 0)) for name, _ in bodies]
    for function, (_, lines) in zip(functions, bodies, strict=True):
        split_into_blocks(function, lines)
    return Target(header[1], features), functions


def split_into_blocks(function: Function, lines: list[int]) -> None:
    """Starts a block at each label and after each branch. Nothing branches to the first."""
    blocks = function.blocks
    labels: dict[str, Block] = {}
    branches: list[tuple[Block, int]] = []
    has_ended = True
    for line in lines:
        statement = function.text[line]
        is_label = statement.endswith(":")
        if has_ended or (is_label and blocks[-1].lines):
            blocks.append(Block(len(blocks)))
        has_ended = statement.startswith(EXITS + BRANCHES)
        if is_label:
            labels[statement[:-1]] = blocks[-1]
            continue
        blocks[-1].lines.append(line)
        blocks[-1].falls_through = not statement.startswith(EXITS)
        if statement.startswith(BRANCHES):
            branches.append((blocks[-1], line))
    for block, line in branches:
        label = function.text[line].split()[-1]
        if label not in labels:
            raise Untranslatable(f"{function.place(line)}: {label} is no label of the function")
        block.branch_target = labels[label]
    if blocks[-1].falls_through:
        raise Untranslatable(f"{function.path}: control runs off the end of {function.name}")
