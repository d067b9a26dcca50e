"""The largest jobs, and the commands that have no size, with start-up and peak memory."""

from harness import command, short

JOBS = [
    "compare --seeds 1000 --out DIR",
    "run --steps 10000000 --out DIR",
    "run --maze perfect:4096x4096",
    "run --maze obstacles:1024x1024 --memory 3 --horizon 3",
    "run --exam walks --maze rooms:512x512 --slip 0.1",
    "show rooms:1024x1024 --solve --out maze.png",
    "cid --universe bars",
    "run",
    "run --out DIR",
]

if __name__ == "__main__":
    print("| `mazeworld ...` | seconds | peak MB |\n|---|--:|--:|")
    for arguments in JOBS:
        seconds, megabytes = command(arguments)
        print(f"| `{arguments}` | {short(seconds)} | {megabytes:,.0f} |", flush=True)
