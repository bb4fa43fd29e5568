"""Usage: solvers.py DIRECTORY RULES. Runs `waveloom prove` with broken programs as its z3."""

import shutil
import subprocess
import sys
from pathlib import Path

SCRIPTS = {
    "missing": None,
    "dies": "read line",
    "babbles": "echo hello; echo end; while read line; do :; done",
    "floods": f"while :; do echo {'x' * 1000}; done",
}

directory, rules = sys.argv[1:]
for name, script in SCRIPTS.items():
    if script:
        solver = Path(directory, "z3")
        solver.write_text(f"#!/bin/sh\n{script}\n")
        solver.chmod(0o755)
    command = [shutil.which("waveloom") or "waveloom", "prove", rules, "--only", ":promise"]
    result = subprocess.run(
        command, env={"PATH": directory}, capture_output=True, text=True, check=False
    )
    print(f"{name}: {result.returncode} {result.stderr.strip()}")
