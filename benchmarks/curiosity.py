"""How many steps the curious agent and the random walk need to reach skill 0.95."""

from harness import Row, report

from mazeworld import lab

SEEDS, STEPS = range(1000, 1100), 100_000
TARGETS = {"u": 2, "s": 2}
GENERATED = [f"{kind}:21x21:seed=50" for kind in ("perfect", "loops", "rooms", "obstacles")]


def measure():
    for maze in [*TARGETS, *GENERATED]:
        ranking = lab.compare(
            maze, ["curious", "count"], STEPS // (10 if maze in TARGETS else 1), SEEDS
        ).ranking
        steps = {standing.agent: standing.figures["steps_to_skill"].value for standing in ranking}
        job, target = f"`curious` to skill 0.95 in `{maze}`", TARGETS.get(maze, float("nan"))
        yield Row(job, steps["curious"], "steps", "random walk", steps["count"], target)


if __name__ == "__main__":
    report(measure())
