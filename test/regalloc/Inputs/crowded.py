"""Writes STEM.ll, a kernel that has COUNT arguments or loaded values live at once, and STEM.json,
a launch of it."""

import json
import sys
from pathlib import Path

LANES = 64


def main(kind: str, count: int, stem: str) -> None:
    words = [(index * 2654435761 + 12345) % 2**32 for index in range(count)]
    parameters = (
        "".join(f", i32 %v{index}" for index in range(count)) if kind == "arguments" else ""
    )
    lines = [
        'target triple = "amdgcn-amd-amdhsa"',
        "declare i32 @llvm.amdgcn.workitem.id.x()",
        "define amdgpu_kernel void @k(",
        f"    ptr addrspace(1) %out, ptr addrspace(1) %in{parameters}) #0 {{",
        "entry:",
        "  %id = call i32 @llvm.amdgcn.workitem.id.x()",
        "  %row = getelementptr i32, ptr addrspace(1) %in, i32 %id",
    ]
    for index in range(count if kind == "values" else 0):
        lines.append(f"  %p{index} = getelementptr i32, ptr addrspace(1) %row, i32 {index}")
        lines.append(f"  %v{index} = load volatile i32, ptr addrspace(1) %p{index}")
    lines += ["  br label %loop", "loop:", "  %turn = phi i32 [0, %entry], [%next, %loop]"]
    lines.append(f"  %s0 = phi i32 [%id, %entry], [%s{count}, %loop]")
    for index in range(count):
        lines.append(f"  %m{index} = mul i32 %s{index}, 3")
        lines.append(f"  %s{index + 1} = xor i32 %m{index}, %v{index}")
    lines += [
        "  %next = add i32 %turn, 1",
        "  %more = icmp ule i32 %next, %id",
        "  br i1 %more, label %loop, label %exit",
        "exit:",
        "  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id",
        f"  store i32 %s{count}, ptr addrspace(1) %to",
        "  ret void",
        "}",
        'attributes #0 = { "amdgpu-flat-work-group-size"="1,64" }',
    ]
    Path(stem + ".ll").write_text("\n".join(lines) + "\n")

    memory, expected = words + words[:LANES], []
    for lane in range(4):
        total = lane
        for word in (words if kind == "arguments" else memory[lane : lane + count]) * (lane + 1):
            total = (total * 3 % 2**32) ^ word
        expected.append(total)
    arguments: list[dict[str, object]] = [
        {"type": "u32", "buffer": [0] * 4, "expect": expected},
        {"type": "u32", "buffer": memory},
    ]
    arguments += [{"type": "u32", "value": word} for word in words if kind == "arguments"]
    launch = {"kernel": "k", "grid": [1, 1, 1], "block": [4, 1, 1], "args": arguments}
    Path(stem + ".json").write_text(json.dumps(launch))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
