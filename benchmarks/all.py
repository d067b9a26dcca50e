"""Runs every benchmark, each in a process of its own, and writes the tables into the docs."""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"

for name in sys.argv[1:] or re.findall(r"<!-- (\w+)\.py -->", PAGE.read_text(encoding="utf-8")):
    command = [sys.executable, HERE / f"{name}.py"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    table = "".join(line for line in printed.splitlines(keepends=True) if line.startswith("|"))
    print(table, flush=True)
    before, marker, after = PAGE.read_text(encoding="utf-8").partition(f"<!-- {name}.py -->\n")
    PAGE.write_text(before + marker + table + re.sub(r"\A(\|.*\n)*", "", after), encoding="utf-8")
