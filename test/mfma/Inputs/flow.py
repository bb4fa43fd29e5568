"""Writes random kernels that multiply matrices under divergent control flow, each with a launch.

    flow.py FIRST_SEED COUNT

Each 4x4 block lies in four lanes that always branch together, so every sum is defined.
"""

import json
import random
import sys
from pathlib import Path

LANES, VARIABLES, DEPTH = 64, 5, 3
SUMS = "<4 x i32>"


class Kernel:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []

    def value(self, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def variable(self) -> str:
        return f"ptr addrspace(5) %sums{self.random.randrange(VARIABLES)}"

    def sums(self) -> str:
        if self.random.random() < 0.1:
            return self.random.choice(["zeroinitializer", "splat (i32 7)", "splat (i32 1000)"])
        return self.value(f"load {SUMS}, {self.variable()}")

    def word(self) -> str:
        return self.value(f"extractelement {SUMS} {self.sums()}, i32 {self.random.randrange(4)}")

    def memory(self, index: int) -> str:
        row = self.value(f"getelementptr [{LANES} x {SUMS}], ptr addrspace(1) %data, i32 {index}")
        address = self.value(f"getelementptr {SUMS}, ptr addrspace(1) {row}, i32 %lane")
        return f"ptr addrspace(1) {address}"

    def expression(self) -> str:
        match self.random.randrange(8):
            case 0:
                return self.sums()
            case 1:
                return self.value(f"add {SUMS} {self.sums()}, {self.sums()}")
            case 2:
                return self.value(f"insertelement {SUMS} {self.sums()}, i32 {self.word()}, i32 1")
            case 3:
                return self.value(f"load {SUMS}, {self.memory(self.random.randrange(VARIABLES))}")
            case _:
                operands = f"i32 {self.word()}, i32 {self.word()}, {SUMS} {self.sums()}"
                callee = "@llvm.amdgcn.mfma.i32.4x4x4i8"
                return self.value(f"call {SUMS} {callee}({operands}, i32 0, i32 0, i32 0)")

    def bound(self) -> str:
        """From 0 to 3, for each block or for the whole wave."""
        source = self.random.choice(["%lane", "%bits"])
        shifted = self.value(f"lshr i32 {source}, {self.random.randint(2, 5)}")
        return self.value(f"and i32 {shifted}, 3")

    def statements(self, depth: int, exits: list[str]) -> None:
        for _ in range(self.random.randint(1, 4)):
            kind, label = self.random.randrange(9 if depth < DEPTH else 5), f"b{len(self.lines)}"
            if kind < 4:
                self.lines.append(f"store {SUMS} {self.expression()}, {self.variable()}")
            elif kind == 4:
                stays = self.value(f"icmp ne i32 {self.bound()}, 3")
                target = self.random.choice(exits)
                self.lines.append(f"br i1 {stays}, label %{label}, label %{target}\n{label}:")
            elif kind < 7:
                takes = self.value(f"icmp ult i32 {self.bound()}, 2")
                self.lines.append(f"br i1 {takes}, label %{label}.then, label %{label}.else")
                for arm in ("then", "else"):
                    self.lines.append(f"{label}.{arm}:")
                    self.statements(depth + 1, exits)
                    self.lines.append(f"br label %{label}")
                self.lines.append(f"{label}:")
            else:
                counter = f"ptr addrspace(5) %turn{depth}"
                self.lines.append(f"store i32 0, {counter}\nbr label %{label}.loop\n{label}.loop:")
                self.statements(depth + 1, [*exits, label])
                turn = self.value(f"load i32, {counter}")
                self.lines.append(f"store i32 {self.value(f'add i32 {turn}, 1')}, {counter}")
                more = self.value(f"icmp ult i32 {turn}, {self.bound()}")
                self.lines.append(f"br i1 {more}, label %{label}.loop, label %{label}\n{label}:")

    def write(self, name: str) -> None:
        self.lines.append("define amdgpu_kernel void @k(ptr addrspace(1) %data, i32 %bits) {")
        self.lines.append("%lane = call i32 @llvm.amdgcn.workitem.id.x()")
        self.lines += [f"%turn{depth} = alloca i32, addrspace(5)" for depth in range(DEPTH)]
        for index in range(VARIABLES):
            self.lines.append(f"%sums{index} = alloca {SUMS}, addrspace(5)")
            start = self.value(f"load {SUMS}, {self.memory(index)}")
            self.lines.append(f"store {SUMS} {start}, ptr addrspace(5) %sums{index}")
        for _ in range(3):
            self.statements(0, ["end"])
        self.lines.append("br label %end\nend:")
        for index in range(VARIABLES):
            result = self.value(f"load {SUMS}, ptr addrspace(5) %sums{index}")
            self.lines.append(f"store {SUMS} {result}, {self.memory(index)}")
        Path(f"{name}.ll").write_text("\n".join([*self.lines, "ret void\n}\n"]))
        data = [self.random.getrandbits(32) for _ in range(4 * LANES * VARIABLES)]
        bits = self.random.getrandbits(8)
        arguments = [{"type": "u32", "buffer": data}, {"type": "u32", "value": bits}]
        launch = {"kernel": "k", "grid": [1, 1, 1], "block": [LANES, 1, 1], "args": arguments}
        Path(f"{name}.json").write_text(json.dumps(launch))


if __name__ == "__main__":
    for number in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
        Kernel(number).write(f"k{number}")
