"""One EM pass of `clones` beside a plain dense forward-backward pass over the same graph."""

import numba
import numpy as np
from harness import Row, best_seconds, report

from agents.clones.model import model_of
from agents.clones.passes import expect
from mazeworld import lab


@numba.njit
def dense_pass(chances, actions, symbols):
    """The log likelihood and the counts of chances[action, symbol, next symbol, clone, next]."""
    steps, width = len(symbols), chances.shape[-1]
    forward, scales = np.zeros((steps, width)), np.ones(steps)
    forward[0] = 1 / width
    for t in range(1, steps):
        block = chances[actions[t], symbols[t - 1], symbols[t]]
        for i in range(width):
            for j in range(width):
                forward[t, j] += forward[t - 1, i] * block[i, j]
        scales[t] = forward[t].sum()
        forward[t] /= scales[t]
    counts, backward = np.zeros_like(chances), np.ones(width)
    for t in range(steps - 1, 0, -1):
        block = chances[actions[t], symbols[t - 1], symbols[t]]
        counted = counts[actions[t], symbols[t - 1], symbols[t]]
        later, backward = backward / scales[t], np.zeros(width)
        for i in range(width):
            for j in range(width):
                flow = block[i, j] * later[j]
                backward[i] += flow
                counted[i, j] += forward[t - 1, i] * flow
    return np.log(scales).sum(), counts


def dense_chances(model, width):
    symbols, homes = len(model.first_clone) - 1, model.homes
    copies = np.arange(len(homes)) - model.first_clone[homes]
    rows = model.escapes[:, None] * model.landing
    edge_rows = np.arange(len(rows)).repeat(np.diff(model.first_edge))
    rows[edge_rows, model.targets] += model.chances
    source, action, target = np.indices((len(homes), model.actions, len(homes))).reshape(3, -1)
    chances = np.zeros((model.actions, symbols, symbols, width, width))
    chances[action, homes[source], homes[target], copies[source], copies[target]] = rows.ravel()
    return chances


def rows(maze, steps, usual_width, slip=0.0):
    run = lab.Run(maze, "clones", slip=slip)
    run.advance(steps)
    graph = run.agent.graph
    record, wiring = graph.record, graph.wiring(graph.counts.astype(float))
    actions, symbols = record.actions[1:], record.symbols[1:]

    def ours():
        model = model_of(record, wiring, graph.novelty, np.zeros(4))
        return model, expect(model, actions, symbols)

    model, fit = ours()
    for width in sorted({int(graph.clones.max()), usual_width}):
        chances = dense_chances(model, width)
        likelihood, _ = dense_pass(chances, actions, symbols)
        assert abs(np.log(fit.likelihoods[1:]).sum() - likelihood) < 10 - 0.01 * likelihood
        times = best_seconds(ours, lambda c=chances: dense_pass(c, actions, symbols), repeats=2)
        job = f"{steps:,} steps of `{maze}`" + (f", slip {slip}" if slip else "")
        yield Row(job, times[0] * 1e3, "ms", f"dense, {width} clones", times[1] * 1e3)


def measure():
    yield from rows("x", 20_000, 40)
    yield from rows("x", 20_000, 40, slip=0.1)
    yield from rows("perfect:9x9:seed=100", 50_000, 128)


if __name__ == "__main__":
    report(measure())
