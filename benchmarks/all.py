"""Runs benchmarks, each in a process of its own, and writes their tables into the docs.

    python benchmarks/all.py            # all of them
    python benchmarks/all.py env suite  # only these

A table follows a line `<!-- env.py -->`. With `<!-- env.py: PATTERN -->`, it keeps only the rows in
which that regular expression is found.
"""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
TABLE = re.compile(r"(<!-- (\w+)\.py(?:: (.*))? -->\n)(?:\|.*\n)*")


def measured(found):
    marker, name, pattern = found.groups()
    if sys.argv[1:] and name not in sys.argv[1:]:
        return found[0]
    command = [sys.executable, HERE / f"{name}.py"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    print(printed, flush=True)
    header, rule, *rows = re.findall(r"^\|.*\n", printed, re.M)
    return "".join([marker, header, rule, *(row for row in rows if re.search(pattern or "", row))])


for page in sorted((HERE.parent / "docs").rglob("*.md")):
    page.write_text(TABLE.sub(measured, page.read_text(encoding="utf-8")), encoding="utf-8")
