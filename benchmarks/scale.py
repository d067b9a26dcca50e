"""Each command on usual and on large inputs: seconds, start-up included, and peak memory."""

from harness import command, short

HUNDRED_MAZES = [f"--maze loops:15x15:seed={seed}" for seed in range(100)]

COLD = ["run", "compare", "play --record film.gif --steps 5", "cid", "show perfect"]
WARM = [
    *COLD,
    "run --out results",
    "run --steps 1000000",
    "run --steps 10000000",
    "run --steps 1000000 --out results",
    "run --steps 10000000 --out results",
    "run --agent curious --steps 100000",
    "run --agent curious --steps 1000000",
    "run --maze rooms:324x324",
    "run --maze rooms:1024x1024",
    "run --maze x --memory 2 --horizon 2 --steps 5000",
    "run --maze x --memory 3 --horizon 3 --steps 5000",
    "run --maze x --memory 3 --horizon 3 --steps 50000",
    "run --maze x --memory 3 --horizon 3 --steps 5000 --agent backoff",
    "run --maze perfect:1024x1024 --memory 3 --horizon 3",
    "run --maze obstacles:1024x1024 --memory 3 --horizon 3",
    "run " + " ".join(HUNDRED_MAZES[:10]),
    "run " + " ".join(HUNDRED_MAZES),
    "run --env Taxi-v4 --steps 5000",
    "run --env Taxi-v4 --steps 50000",
    "run --env Blackjack-v1 --steps 5000",
    "compare --seeds 100 --out results",
    "compare --seeds 1000 --out results",
    "compare --out results " + " ".join(HUNDRED_MAZES),
    "compare --maze rooms:1024x1024",
    "compare --maze x --memory 3 --horizon 3",
    "compare --env Taxi-v4",
    "play --record film.gif --maze rooms:1024x1024 --steps 10000000",
    "show rooms:1024x1024 --solve --out maze.png",
    "cid --universe bars",
    "cid --seeds 10 --out results",
]


def title(arguments):
    mazes = arguments.count("--maze")
    shown = f"`{arguments.split(' --maze')[0]}` in {mazes} mazes" if mazes > 1 else f"`{arguments}`"
    return shown.replace(" --out results", " --out DIR")


if __name__ == "__main__":
    print("| `mazeworld ...` | seconds | peak MB | seconds with a cold cache |\n|---|--:|--:|--:|")
    for arguments in WARM:
        seconds, megabytes = command(arguments, repeats=3 if arguments in COLD else 1)
        cold = short(command(arguments, cold=True)[0]) if arguments in COLD else ""
        print(f"| {title(arguments)} | {short(seconds)} | {megabytes:,.0f} | {cold} |", flush=True)
