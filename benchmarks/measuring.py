"""Þc and Þf at every step, beside a plain NumPy loop that recomputes them from scratch."""

import tempfile
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from harness import Row, best_seconds, command, python, report

import mazeworld
from mazeworld import lab
from mazeworld.mazes.rules import maze_world

PLAIN_STEPS = 5000


def plain_loop(maze, actions):
    """The same four curves. Like a repeated `lab.run`, it has the truth at hand already."""
    world, truth = maze_world(mazeworld.load_maze(maze)), mazeworld.sweep(maze)
    table, contexts = truth.table, np.searchsorted(truth.codes, world.observations).tolist()
    readings = np.column_stack(np.unravel_index(world.observations, world.sensors))
    root_truth, sensors, offsets = np.sqrt(table), np.arange(4), np.arange(-50, 51)

    def match(p):
        return (1 - np.sqrt(((np.sqrt(p) - root_truth) ** 2).sum(axis=-1) / 2)).sum()

    def complexity(p):
        levels = np.floor(12 * p.reshape(-1, 3) + 0.5 + 1e-9).astype(int)
        counts = np.unique(levels @ [169, 13, 1], return_counts=True)[1]
        bits = counts @ np.log2(len(levels) / counts)
        return min(bits / (p.size * np.log2(13)) + 1 / len(levels), 1)

    def loop():
        chance, true_complexity = match(np.full(table.shape, 1 / 3)), complexity(table)
        counts, state = np.zeros(table.shape), world.starts[0]
        levels, slopes = np.zeros((len(actions), 2)), np.full((len(actions), 2), np.nan)
        for step, action in enumerate(actions):
            context, state = contexts[state], world.moves[state, action, 0]
            counts[context, action, sensors, readings[state]] += 1
            totals = counts.sum(axis=-1, keepdims=True)
            p = np.where(totals > 0, counts / np.maximum(totals, 1), 1 / 3)
            pm = match(p)
            levels[step] = pm * complexity(p), max(pm - chance, 0) * true_complexity
            if step >= 100:
                slopes[step - 50] = np.polyfit(offsets, levels[step - 100 : step + 1], 2)[1]
        return levels, slopes

    return loop


class Idle:
    """A user's agent that costs nothing itself."""

    chance = np.full((4, 3), 1 / 3)

    def act(self, observation):
        return 2

    def learn(self, step):
        pass

    def predict(self, context, plan):
        return self.chance

    def changed(self):
        return ()


class Reporting(Idle):
    """The same, but it is asked for a prediction after every step."""

    def learn(self, step):
        self.latest = [(context, plan) for context, plan, _ in step.examples]

    def changed(self):
        return self.latest


def four_curves(steps, seed=0):
    result = lab.run("x", "count", steps, seed)
    return result.pc, result.pc_star, result.pf, result.pf_star


def frozen_lake(steps):
    env, actions = gymnasium.make("FrozenLake-v1"), np.random.default_rng(0).integers(4, size=steps)

    def loop():
        env.reset(seed=0)
        for action in actions.tolist():
            if any(env.step(action)[2:4]):
                env.reset()

    return loop


def measure():
    actions = np.random.default_rng(0).integers(3, size=PLAIN_STEPS).tolist()
    plain, ours = plain_loop("x", actions), lab.run("x", actions=actions)
    levels, slopes = plain()
    assert np.allclose(levels.T, [ours.pc[1:], ours.pc_star[1:]])
    assert np.allclose(slopes[50:-50].T, [ours.pf[51:-50], ours.pf_star[51:-50]])

    theirs, short, long = best_seconds(
        plain,
        lambda: [four_curves(5000, seed) for seed in range(50)],
        lambda: four_curves(1_000_000),
    )
    peer = "NumPy loop", PLAIN_STEPS / theirs
    yield Row("`lab.run` on `x`, 5,000 steps, 50 seeds", 50 * 5000 / short, "steps/s", *peer)
    yield Row("`lab.run` on `x`, a million steps", 1_000_000 / long, "steps/s", *peer)

    single = lab.Run("x")
    lake, idle, reporting, stepping, walks, deep = best_seconds(
        frozen_lake(50_000),
        lambda: lab.run("x", Idle, 50_000),
        lambda: lab.run("x", Reporting, 50_000),
        lambda: [single.advance() for _ in range(5000)],
        lambda: lab.walks("rooms:21x21", 2048),
        lambda: lab.run("u", "count", 50_000, memory=3, horizon=3, every=1),
    )
    peer = "stepping FrozenLake", 50_000 / lake
    yield Row("a user's agent whose methods do nothing", 50_000 / idle, "steps/s", *peer)
    yield Row("your own agent, scored at every step", 50_000 / reporting, "steps/s", *peer)
    yield Row("`Run.advance`, one step at a time", 5000 / stepping, "steps/s", *peer)
    yield Row("`lab.walks` in `rooms:21x21`", 2048 * 128 / walks, "steps/s", *peer)
    yield Row("`u`, memory 3, horizon 3, 50,000 steps", 50_000 / deep, "steps/s", *peer)

    runs = [lab.Run(f"obstacles:{side}x{side}") for side in (16, 1024)]
    times = best_seconds(*(partial(run.advance, 500_000) for run in runs))
    for run, seconds in zip(runs, times, strict=True):
        yield Row(f"`Run.advance` on `{run.place.name}`", 500_000 / seconds, "steps/s")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.txt"
        mazeworld.load_maze("obstacles:1024x1024").save(path)
        seconds, megabytes = python(f"import mazeworld; mazeworld.sweep({str(path)!r})")
    yield Row("open and sweep a 1024 × 1024 file, with start-up", seconds, "s")
    yield Row("the same, peak memory", megabytes, "MB")
    yield Row("`mazeworld run --json`", command("run --json", repeats=3)[0], "s")
    yield Row("`mazeworld --help`", command("--help", repeats=3)[0], "s")


if __name__ == "__main__":
    report(measure())
