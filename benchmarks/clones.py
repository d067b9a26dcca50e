"""One EM pass of `clones` beside a plain dense forward-backward pass over the same graph."""

import numba
import numpy as np
from harness import Row, best_seconds, report

from agents.clones.em import e_step
from agents.clones.graph import build_hmm
from mazeworld import lab


@numba.njit
def dense_pass(probs, actions, symbols):
    """The log likelihood and the counts of chances[action, symbol, next symbol, clone, next]."""
    steps, width = len(symbols), probs.shape[-1]
    forward, scales = np.zeros((steps, width)), np.ones(steps)
    forward[0] = 1 / width
    for t in range(1, steps):
        block = probs[actions[t], symbols[t - 1], symbols[t]]
        for i in range(width):
            for j in range(width):
                forward[t, j] += forward[t - 1, i] * block[i, j]
        scales[t] = forward[t].sum()
        forward[t] /= scales[t]
    counts, backward = np.zeros_like(probs), np.ones(width)
    for t in range(steps - 1, 0, -1):
        block = probs[actions[t], symbols[t - 1], symbols[t]]
        counted = counts[actions[t], symbols[t - 1], symbols[t]]
        later, backward = backward / scales[t], np.zeros(width)
        for i in range(width):
            for j in range(width):
                flow = block[i, j] * later[j]
                backward[i] += flow
                counted[i, j] += forward[t - 1, i] * flow
    return np.log(scales).sum(), counts


def dense_chances(model, width):
    symbols, emits = len(model.first_clone) - 1, model.emits
    copies = np.arange(len(emits)) - model.first_clone[emits]
    rows = model.escapes[:, None] * model.prior
    edge_rows = np.arange(len(rows)).repeat(np.diff(model.first_edge))
    rows[edge_rows, model.targets] += model.probs
    source, action, target = np.indices((len(emits), model.actions, len(emits))).reshape(3, -1)
    probs = np.zeros((model.actions, symbols, symbols, width, width))
    probs[action, emits[source], emits[target], copies[source], copies[target]] = rows.ravel()
    return probs


def rows(maze, steps, usual_width, slip=0.0):
    run = lab.Run(maze, "clones", slip=slip)
    run.advance(steps)
    graph = run.agent.graph
    data, edge_counts = graph.data, graph.edge_counts(graph.counts.astype(float))
    actions, symbols = data.actions[1:], data.symbols[1:]

    def ours():
        model = build_hmm(data, edge_counts, graph.alpha, np.zeros(4))
        return model, e_step(model, actions, symbols)

    model, fit = ours()
    for width in sorted({int(graph.clones.max()), usual_width}):
        probs = dense_chances(model, width)
        likelihood, _ = dense_pass(probs, actions, symbols)
        assert abs(np.log(fit.likelihoods[1:]).sum() - likelihood) < 10 - 0.01 * likelihood
        times = best_seconds(ours, lambda c=probs: dense_pass(c, actions, symbols), repeats=2)
        job = f"{steps:,} steps of `{maze}`" + (f", slip {slip}" if slip else "")
        yield Row(job, times[0] * 1e3, "ms", f"dense, {width} clones", times[1] * 1e3)


def measure():
    yield from rows("x", 20_000, 40)
    yield from rows("x", 20_000, 40, slip=0.1)
    yield from rows("perfect:9x9:seed=100", 50_000, 128)


if __name__ == "__main__":
    report(measure())
