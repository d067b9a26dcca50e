"""A comparison as tidy tables: columns of equal length, ready for CSV or `pandas.DataFrame`."""

from collections.abc import Iterator
from numbers import Real

import numpy as np

from ..exams.metrics import METRICS
from ..runs.seeded_agent import options_of
from .analysis import Analysis
from .design import Design
from .runs import Runs, column
from .scope import score_keys
from .transfer import ECI_FIGURES

Columns = dict[str, np.ndarray]


def all_sheets(analysis: Analysis) -> Iterator[tuple[str, Columns]]:
    """Those that have rows, each with the name of its file."""
    runs = analysis.all_runs
    if runs.done.any():
        yield "runs", runs_sheet(runs)
        yield "curves", curves_sheet(runs)
    if "held_out" in runs.figures:
        yield "held_out", held_out_sheet(runs)
    if analysis.ranking:
        yield "summary", summary_sheet(analysis)


def runs_sheet(runs: Runs) -> Columns:
    """A row for each finished run."""
    figures = {name: values[runs.done] for name, values in runs.figures.items()}
    sheet = {key: figures.get(key, np.empty(0)) for key in METRICS}
    sheet["reached_skill"] = np.isfinite(sheet["steps_to_skill"])
    if "held_out" in figures:
        sheet |= {f"held_out_{key}": column(figures["held_out"], key) for key in score_keys()}
        sheet |= {name: figures[name] for name in ECI_FIGURES}
    if "changes" in figures:
        for step, pairs in zip(runs.design.changes, figures["changes"].swapaxes(0, 1), strict=True):
            sheet |= {f"drop_at_{step}": pairs[:, 0], f"recovery_at_{step}": pairs[:, 1]}
        keys = [(agent, group, seed) for agent, group, seed in np.argwhere(runs.done).tolist()]
        sheet["refused"] = np.array([runs.refusals.get(key, "") for key in keys], dtype=object)
    return _keyed(runs, 1, sheet)


def curves_sheet(runs: Runs) -> Columns:
    """A row for each kept step of each run."""
    design = runs.design
    sheet = {"step": np.tile(design.curve_steps, runs.done.sum())}
    for key in design.curve_keys if runs.done.any() else ():
        sheet[key] = runs.figures[f"curve_{key}"][runs.done].ravel()
    return _keyed(runs, len(design.curve_steps), sheet)


def held_out_sheet(runs: Runs) -> Columns:
    """A row for each run and each held-out maze."""
    names, scores = [p.name for p in runs.design.held_out], runs.figures["held_out_scores"]
    sheet = {"held_out": np.tile(names, runs.done.sum())}
    sheet |= {key: column(scores[runs.done], key).ravel() for key in score_keys()}
    return _keyed(runs, len(names), sheet)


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
    sheet = dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))
    labels = list(analysis.design.agents)
    return _with_options(sheet, analysis.design, np.array([labels.index(row[0]) for row in rows]))


def _keyed(runs: Runs, repeats: int, sheet: Columns) -> Columns:
    """The sheet, with the columns that say whose run each row is from."""
    design = runs.design
    agent, group, seed = (indices.repeat(repeats) for indices in np.nonzero(runs.done))
    keys = {
        "agent": np.array(list(design.agents), dtype=object)[agent],
        "maze": np.array(design.group_names, dtype=object)[group],
        "seed": np.array(design.seeds)[seed],
    }
    return _with_options(keys | sheet, design, agent)


def _with_options(sheet: Columns, design: Design, agent: np.ndarray) -> Columns:
    """A column for each option that any agent was given. It is empty for the other agents."""
    given = [options_of(source) for source in design.agents.values()]
    for name in dict.fromkeys(name for options in given for name in options):
        values = [options[name] for options in given if name in options]
        if all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
            cells = np.array([options.get(name, np.nan) for options in given])
        else:
            cells = np.array([str(options.get(name, "")) for options in given], dtype=object)
        sheet[f"option_{name}" if name in sheet else name] = cells[agent]
    return sheet
