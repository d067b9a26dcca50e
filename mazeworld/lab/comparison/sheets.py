"""A comparison as tidy tables: columns of equal length, ready for CSV or `pandas.DataFrame`."""

import numpy as np

from .analysis import FIGURES, TRANSFER_FIGURES, Analysis, Runs
from .design import Design
from .trial import SCORES

Columns = dict[str, np.ndarray]


def runs_sheet(design: Design, runs: Runs) -> Columns:
    """A row for each finished run."""
    names = [name for name in FIGURES + TRANSFER_FIGURES if name in runs.figures]
    sheet = _keys(design, runs, 1) | {name: runs.figures[name][runs.done] for name in names}
    return sheet | {"reached_skill": np.isfinite(sheet.get("steps_to_skill", np.empty(0)))}


def curves_sheet(design: Design, runs: Runs) -> Columns:
    """A row for each kept step of each run."""
    sheet = _keys(design, runs, len(design.curve_steps))
    sheet["step"] = np.tile(design.curve_steps, runs.done.sum())
    return sheet | {n: runs.figures[f"curve_{n}"][runs.done].ravel() for n in ("pc_star", "skill")}


def held_out_sheet(design: Design, runs: Runs) -> Columns:
    """A row for each run and each held-out maze."""
    sheet = _keys(design, runs, len(design.held_out))
    sheet["held_out"] = np.tile([place.name for place in design.held_out], runs.done.sum())
    return sheet | {n: runs.figures[f"each_held_out_{n}"][runs.done].ravel() for n in SCORES}


def summary_sheet(analysis: Analysis) -> Columns:
    """A row for each estimate."""
    scopes = [("all", "all", analysis.ranking)]
    scopes += [("trained", *item) for item in analysis.by_maze.items()]
    scopes += [("held out", *item) for item in analysis.by_held_out_maze.items()]
    rows = [
        (standing.agent, scope, maze, name, *interval)
        for scope, maze, standings in scopes
        for standing in standings
        for name, interval in standing.figures.items()
    ]
    names = ("agent", "scope", "maze", "figure", "value", "low", "high")
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


def _keys(design: Design, runs: Runs, repeats: int) -> Columns:
    labels = {"agent": list(design.agents), "maze": design.group_names, "seed": design.seeds}
    places = zip(labels.items(), np.nonzero(runs.done), strict=True)
    return {name: np.array(values)[at].repeat(repeats) for (name, values), at in places}
