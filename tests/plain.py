"""The definitions written out plainly, sharing no code with the product, and mazes to try."""

from collections import defaultdict
from functools import reduce
from itertools import product

import numpy as np
from hypothesis import strategies as st

from mazeworld import Maze

AHEAD = [(-1, 0), (0, 1), (1, 0), (0, -1)]


@st.composite
def mazes(draw, largest=5, doors=False):
    rows, columns = draw(st.integers(1, largest)), draw(st.integers(1, largest))
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    shares = [0.45, 0.2, 0.1, 0.25] if doors else [0.6, 0.28, 0.12]
    grid = rng.choice(len(shares), size=(rows, columns), p=shares)
    start = rng.integers(rows), rng.integers(columns), rng.integers(4)
    grid[start[:2]] = 0
    return Maze(grid, [start])


def cell(grid, row, column, shut=False):
    value = int(grid[row, column]) if 0 <= row < len(grid) and 0 <= column < grid.shape[1] else 1
    return int(shut) if value == 3 else value


def is_shut(clock, door_period=4):
    return clock % (2 * door_period) >= door_period


def sense(grid, pose, shut=False):
    row, column, heading = pose
    around = [AHEAD[(heading + turn) % 4] for turn in (-1, 0, 1)]
    beside = [cell(grid, row + down, column + across, shut) for down, across in around]
    return (*beside, cell(grid, row, column))


def move(grid, pose, action, shut=False):
    row, column, heading = pose
    if action < 2:
        return row, column, (heading + (1 if action else -1)) % 4
    ahead = row + AHEAD[heading][0], column + AHEAD[heading][1]
    return pose if cell(grid, *ahead, shut) == 1 else (*ahead, heading)


def poses(maze):
    found = [tuple(start) for start in maze.starts]
    for pose in found:
        found += {move(maze.grid, pose, action) for action in range(3)} - set(found)
    return found


def after(maze, state, action, door_period=4):
    """The (pose, clock) that follows another. An action of None has slipped."""
    pose, clock = state
    if action is not None:
        pose = move(maze.grid, pose, action, is_shut(clock, door_period))
    return pose, (clock + 1) % (2 * door_period) if 3 in maze.grid else 0


def states(maze, door_period=4):
    """The reachable (pose, clock) pairs."""
    found = [(tuple(start), 0) for start in maze.starts]
    for state in found:
        found += {after(maze, state, action, door_period) for action in range(3)} - set(found)
    return found


def plans(horizon, actions=3):
    return [plan for n in range(1, horizon + 1) for plan in product(range(actions), repeat=n)]


def truth(maze, memory=0, horizon=1, slip=0.0, sensor_noise=0.0, door_period=4):
    """The contexts in order, and their table."""
    reads = np.full((3, 3), sensor_noise / 2) + np.eye(3) * (1 - 1.5 * sensor_noise)

    def paths(state, actions):
        for slipped in product([False, True] if slip else [False], repeat=len(actions)):
            visited = [state]
            for action, slips in zip(actions, slipped, strict=True):
                visited.append(after(maze, visited[-1], None if slips else action, door_period))
            seen = [sense(maze.grid, pose, is_shut(clock, door_period)) for pose, clock in visited]
            yield seen, slip ** sum(slipped) * (1 - slip) ** (len(actions) - sum(slipped))

    sums = defaultdict(lambda: np.zeros((len(plans(horizon)), 4, 3)))
    for state, past in product(states(maze, door_period), product(range(3), repeat=memory)):
        for index, plan in enumerate(plans(horizon)):
            for seen, chance in paths(state, past + plan):
                context = (
                    *(x for pair in zip(seen, past, strict=False) for x in pair),
                    seen[memory],
                )
                sums[context][index, range(4), seen[-1]] += chance
    contexts = sorted(sums)

    def misread_as(context):
        alike = [true for true in contexts if true[1::2] == context[1::2]]
        return sum(reads[true[::2], context[::2]].prod() * sums[true] for true in alike) @ reads

    table = np.array([misread_as(each) if sensor_noise else sums[each] for each in contexts])
    return contexts, table / table.sum(axis=-1, keepdims=True)


def counted(maze, actions, contexts, memory=0, horizon=1):
    """The count agent's table before the first of these actions, and after each."""
    counts = defaultdict(lambda: np.zeros((4, 3)))
    pose = maze.starts[0]
    past = [sense(maze.grid, pose)]
    for action in [None, *actions]:
        if action is not None:
            pose = move(maze.grid, pose, action)
            past += [action, sense(maze.grid, pose)]
        for length in range(1, horizon + 1):
            start = len(past) - 1 - 2 * (length + memory)
            if start >= 0:
                context, plan = past[start : -2 * length], past[-2 * length :: 2]
                counts[tuple(context), tuple(plan)][range(4), past[-1]] += 1
        table = np.array(
            [[counts[context, plan] for plan in plans(horizon)] for context in contexts]
        )
        table[table.sum(axis=-1) == 0] = 1
        yield table / table.sum(axis=-1, keepdims=True)


def match(p, q):
    return (1 - np.linalg.norm(np.sqrt(p) - np.sqrt(q), axis=-1) / np.sqrt(2)).sum()


def rows_complexity(rows):
    symbols = defaultdict(int)
    for row in rows:
        symbols[tuple(np.floor(12 * row + 0.5 + 1e-9))] += 1
    bits = sum(count * np.log2(len(rows) / count) for count in symbols.values())
    return min(bits / (sum(map(len, rows)) * np.log2(13)) + 1 / len(rows), 1)


def complexity(table):
    return rows_complexity(table.reshape(-1, table.shape[-1]))


def brier_skill(predictions, table):
    return 1 - ((predictions - table) ** 2).sum() / ((1 / table.shape[-1] - table) ** 2).sum()


def scores(predictions, table):
    """pm, Þc and Þc*."""
    pm, chance = match(predictions, table), match(1 / table.shape[-1], table)
    return pm, pm * complexity(predictions), max(pm - chance, 0) * complexity(table)


class Counter:
    """A user's count agent."""

    def __init__(self, spec, rng):
        self.spec, self.rng, self.counts, self.latest = spec, rng, {}, []

    def act(self, observation):
        return self.rng.integers(self.spec.actions)

    def learn(self, step):
        self.latest = [(context, plan) for context, plan, _ in step.examples]
        for context, plan, outcome in step.examples:
            rows = self.counts.setdefault((context, plan), [np.zeros(n) for n in self.spec.sensors])
            for row, reading in zip(rows, outcome, strict=True):
                row[reading] += 1

    def predict(self, context, plan):
        rows = self.counts.get((context, plan)) or [np.ones(n) for n in self.spec.sensors]
        return [row / row.sum() for row in rows]


class TellingCounter(Counter):
    def changed(self):
        return self.latest


class DenseFilter:
    """A user's sequence agent that knows the maze: the Bayes filter, with dense matrices."""

    def __init__(self, maze, slip=0.0, sensor_noise=0.0, door_period=4):
        known = states(maze, door_period)
        number = {state: n for n, state in enumerate(known)}
        self.moves = np.zeros((3, len(known), len(known)))
        for (state, n), action in product(number.items(), range(3)):
            self.moves[action, n, number[after(maze, state, action, door_period)]] += 1 - slip
            self.moves[action, n, number[after(maze, state, None, door_period)]] += slip
        reads = np.full((3, 3), sensor_noise / 2) + np.eye(3) * (1 - 1.5 * sensor_noise)
        seen = [sense(maze.grid, pose, is_shut(clock, door_period)) for pose, clock in known]
        self.reads = reads[np.array(seen)]

    def act(self, observation):
        return 2

    def learn(self, step):
        pass

    def observe(self, beliefs, actions, observations):
        likelihoods = self.reads[:, range(4), observations].prod(axis=2).T
        if beliefs is not None:
            likelihoods *= (beliefs @ self.moves)[actions, range(len(actions))]
        with np.errstate(invalid="ignore"):  # A walk that has ended may make no sense.
            return likelihoods / likelihoods.sum(axis=1, keepdims=True)

    def forecast(self, beliefs, plans):
        ends = [reduce(np.matmul, self.moves[list(plan)], beliefs) for plan in plans]
        return np.tensordot(np.stack(ends, axis=1), self.reads, 1)
