"""Instructions around a matrix one, as a function each, for LLVM's hazard pass and for ours.

pairs.py write CHIP             writes pairs.mir and pairs.mlir
pairs.py compare THEIRS OURS    fails if our output has fewer wait states than LLVM's
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

# The first register and the count.
Tuple = tuple[int, int]


class Instruction(NamedTuple):
    ours: str
    # With {0} for the result, if there is one, and then a number for each source.
    theirs: str
    results: list[Tuple]
    sources: list[Tuple]


# Our name, LLVM's, and the registers of A and of D.
MATRICES = [
    ("f32_4x4x1_16b_f32", "F32_4X4X1F32", 1, 4),
    ("f32_16x16x4_f32", "F32_16X16X4F32", 1, 4),
    ("f32_32x32x2_f32", "F32_32X32X2F32", 1, 16),
    ("f32_4x4x4_16b_f16", "F32_4X4X4F16", 2, 4),
    ("f32_16x16x16_f16", "F32_16X16X16F16", 2, 4),
    ("f32_32x32x8_f16", "F32_32X32X8F16", 2, 16),
    ("i32_32x32x4_2b_i8", "I32_32X32X4I8", 1, 32),
    ("f64_4x4x4_4b_f64", "F64_4X4X4F64", 2, 2),
    ("f64_16x16x4_f64", "F64_16X16X4F64", 2, 8),
]
RESULT, ADDEND, ELSEWHERE, FACTOR = 40, 80, 120, 160


def matrix(kind: tuple[str, str, int, int], result: int, factor: int, addend: int) -> Instruction:
    ours, theirs, width, size = kind
    text = f"{{0}} = V_MFMA_{theirs}_vgprcd_e64 {{1}}, {{2}}, {{3}}, 0, 0, 0, implicit $mode"
    sources = [(factor, width), (FACTOR + 2, width), (addend, size)]
    return Instruction(f"v_mfma_{ours}", text, [(result, size)], sources)


def move(to: int, source: int) -> Instruction:
    return Instruction("v_mov_b32", "{0} = V_MOV_B32_e32 {1}", [(to, 1)], [(source, 1)])


def load(to: int) -> Instruction:
    return Instruction("ds_read_b32", "{0} = DS_READ_B32_gfx9 {1}, 0, 0", [(to, 1)], [(0, 1)])


def store(data: int) -> Instruction:
    return Instruction("ds_write_b32", "DS_WRITE_B32_gfx9 {0}, {1}, 0, 0", [], [(0, 1), (data, 1)])


def sequences() -> list[list[Instruction]]:
    text = "{0} = V_FMA_F64_e64 0, {1}, 0, {2}, 0, {3}, 0, 0, implicit $mode"
    found = []
    for kind in MATRICES:
        first, last = matrix(kind, RESULT, FACTOR, ADDEND), RESULT + kind[3] - 1
        seconds = [
            move(1, last),
            move(last, 0),
            move(ADDEND, 0),
            move(1, last + 1),
            move(FACTOR, 0),
        ]
        seconds += [store(last), load(last), load(ADDEND)]
        seconds.append(Instruction("v_fma_f64", text, [(2, 2)], [(4, 2)] * 3))
        for other in MATRICES:
            seconds.append(matrix(other, ELSEWHERE, RESULT, ELSEWHERE))
            seconds.append(matrix(other, RESULT, FACTOR, RESULT))
            seconds.append(matrix(other, ELSEWHERE, FACTOR, RESULT - other[3] + 2))
        found += [[first, second] for second in seconds]
        found += [
            [move(FACTOR, 0), first],
            [move(ADDEND + 1, 0), first],
            [move(1, 0), first, store(1)],
        ]
    return found


def mir(number: int, sequence: list[Instruction]) -> str:
    text = f"---\nname: f{number}\nbody: |\n  bb.0:\n"
    for instruction in sequence:
        tuples = instruction.results + instruction.sources
        names = ["$" + "_".join(f"vgpr{at + part}" for part in range(size)) for at, size in tuples]
        text += f"    {instruction.theirs.format(*names)}, implicit $exec\n"
    return text + "...\n"


def machine_ir(number: int, sequence: list[Instruction]) -> str:
    text = f"machine.func @f{number}() {{\n"
    for step, instruction in enumerate(sequence):
        names = [f"%s{step}_{index}" for index in range(len(instruction.sources))]
        for name, (at, size) in zip(names, instruction.sources, strict=True):
            text += f"  {name} = machine.reg : !machine.vreg<{size}, {at}>\n"
        line = f"gcn.{instruction.ours} {', '.join(names)}"
        for at, size in instruction.results:
            line = f"%d{step} = {line} : !machine.vreg<{size}, {at}>"
        text += f"  {line}\n"
    return text + "  machine.return\n}\n"


def wait_states(text: str, start: str, nop: str) -> list[int]:
    functions = re.split(start, text)[1:]
    return [sum(int(count or 0) + 1 for count in re.findall(nop, it)) for it in functions]


def main() -> None:
    cases = sequences()
    if sys.argv[1] == "write":
        Path("pairs.mir").write_text("".join(mir(*case) for case in enumerate(cases)))
        body = "".join(machine_ir(*case) for case in enumerate(cases))
        Path("pairs.mlir").write_text(
            f'module attributes {{waveloom.target = "{sys.argv[2]}"}} {{\n{body}}}\n'
        )
        return
    theirs = wait_states(Path(sys.argv[2]).read_text(), r"\nname: ", r"S_NOP (\d+)")
    ours = wait_states(
        Path(sys.argv[3]).read_text(), r"machine\.func", r"s_nop(?: \{imm16 = (\d+))?"
    )
    for case, needed, found in zip(cases, theirs, ours, strict=True):
        if found < needed:
            sys.exit(f"{found} wait states where LLVM has {needed}: {case}")
    print(f"{len(cases)} cases, {sum(a == b for a, b in zip(theirs, ours, strict=True))} as LLVM")


if __name__ == "__main__":
    main()
