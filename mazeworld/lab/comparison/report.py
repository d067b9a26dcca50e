"""A comparison as one page that needs no other file."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from ..._base import palette
from ..._base.text import capital
from ..exams.metrics import METRICS
from ..places.maze import MazePlace
from ..places.place import Place
from ..report import output
from ..report.notebook import data_address
from ..report.output import drawing
from ..report.plotting import png_bytes, styled_figure
from ..report.tables import Table
from . import panels, tables, wording
from .analysis import SPEED, Analysis

_DASHES = {"-": "", "--": "6 3", ":": "2 3", "-.": "6 3 2 3"}
_SIDE_OF_A_PLACE = 360
_DEFINITIONS = {
    "pc_star": "scores how much an agent knows: how far its predictions match the truth beyond "
    "chance, times how complex that truth is. Þ is spoken “thorn”, and c stands for crystallized.",
    "pc": "is the score as Gamez (2021) published it. Random predictions score well on it too, so "
    "it ranks nobody unless you ask.",
    "skill": "is 0 for guessing and 1 for the right answers. It goes by the Hellinger distance "
    "between the predicted probabilities and the right ones.",
    "brier_skill": "is 0 for guessing and 1 for the right answers. It goes by squared error, so "
    "bluffing cannot raise it.",
    "memory_gain": "is 0 for the best that an agent can do without memory, and 1 for all that "
    "its past can tell.",
    "learning_area": "is an agent's mean skill over the run, with time on a log scale: 0 if it "
    "only guesses, and near 1 if it knows everything almost at once.",
    "peak_pf_star": "is the steepest rise of Þc* in a step, smoothed. The f stands for fluid.",
    "peak_pf": "is the same for Þc.",
    "steps_to_skill": "says when the plotted skill first gets that high.",
    "reward": "is all that the agent earned in its run.",
}


def page(analysis: Analysis) -> str:
    design, is_ranked = analysis.design, bool(analysis.ranking)
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    problems = [*wording.failures(analysis.all_runs).values()]
    if refusal := wording.refusal(analysis):
        problems.append(f"{capital(refusal)}.")
    return template.render(
        palette=palette,
        dashes=_DASHES,
        design=design,
        headline=wording.headline(analysis),
        lead=wording.lead(analysis),
        verdicts=wording.verdicts(analysis),
        problems=problems,
        caveats=wording.caveats(analysis),
        agents=_agents(analysis),
        places=_places(analysis),
        settings=_settings(analysis),
        **(_results(analysis) if is_ranked else {}),
    ).lstrip()


def _results(analysis: Analysis) -> dict[str, Any]:
    design = analysis.design
    in_verdicts = list(dict.fromkeys([design.exam.ranks_by, SPEED, design.rank_by]))
    opening = list(dict.fromkeys([*in_verdicts, analysis.lead, design.exam.skill]))
    keys = [*tables.knowledge_keys(analysis), *tables.learning_keys(analysis)]
    rankings = analysis.by_maze if len(design.places) > 1 else {}
    rankings = rankings | {f"{n}, held out": s for n, s in analysis.by_held_out_maze.items()}
    return {
        "verdict_terms": _terms(in_verdicts),
        "figure_terms": _terms(opening[len(in_verdicts) :]),
        "overview": [(panel, _plot(panel, 4.4, 3.3)) for panel in panels.overview(analysis)],
        "references": panels.references(analysis),
        "tables": list(_with_new_terms(tables.main_tables(analysis), set(opening))),
        "improvements": tables.improvement_table(analysis) if analysis.improvements else None,
        "details": [tables.ranking_table(*item, keys) for item in rankings.items()],
        "method": analysis.overall.evidence.method,
        "ways": [(METRICS[key].title, _way(key)) for key in keys],
    }


def _with_new_terms(shown: list[Table], known: set[str]) -> Iterator[tuple[Table, list]]:
    """Each table, with the definitions of the metrics that it is the first to show."""
    for table in shown:
        keys = [k for k, m in METRICS.items() if m.title in table.headers and k not in known]
        known.update(keys)
        yield table, _terms(keys)


def _terms(keys: list[str]) -> list[tuple[str, str]]:
    return [
        (capital(METRICS[key].title), _DEFINITIONS.get(key, f"({METRICS[key].meaning})"))
        for key in keys
    ]


def _way(key: str) -> str:
    metric = METRICS[key]
    return (
        "read off the whole set's curve"
        if getattr(metric, "of_skill_curve", None)
        else metric.over_places.in_words
    )


def _agents(analysis: Analysis) -> list[dict[str, Any]]:
    """Best first, and then those with no rank."""
    design, ranked = analysis.design, [standing.agent for standing in analysis.ranking]
    return [
        {"name": agent, "about": design.descriptions[agent], "is_ranked": agent in ranked}
        | {"look": panels.look(list(design.agents), agent)}
        for agent in dict.fromkeys([*ranked, *design.agents])
    ]


def _places(analysis: Analysis) -> list[dict[str, Any]]:
    design = analysis.design
    plots = panels.of_places(analysis) if analysis.ranking else []
    curves = {panel.title: _plot(panel, 3.2, 2.3) for panel in plots}
    changed = zip(design.changes, design.changed_places, strict=True)
    titled = [(place.name, place) for place in design.places]
    titled += [(f"{place.name}, from step {step:,}", place) for step, place in changed]
    titled += [(f"{place.name}, held out", place) for place in design.held_out]
    return [
        {"name": title, "picture": _picture(place), "curves": curves.get(title)}
        for title, place in titled
    ]


def _plot(panel: panels.Panel, width: float, height: float) -> str:
    """Each plot is a picture of its own, so that a narrow screen can stack them."""
    with drawing("a plot of the report"), styled_figure(width, height) as figure:
        figure.set_layout_engine(None)
        left, bottom = 0.72 / width, 0.52 / height
        panel.draw(figure.add_axes((left, bottom, 1 - left - 0.3 / width, 0.98 - bottom)))
        return data_address(png_bytes(figure, dpi=170))
    return ""


def _picture(place: Place) -> str | None:
    if not isinstance(place, MazePlace):
        return None
    pixels = place.picture(_SIDE_OF_A_PLACE)
    picture, data = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail((2 * _SIDE_OF_A_PLACE, 2 * _SIDE_OF_A_PLACE))
    picture.save(data, "png")
    return data_address(data.getvalue())


def _settings(analysis: Analysis) -> dict[str, Any]:
    design, seeds = analysis.design, analysis.design.seeds
    in_a_row = isinstance(seeds, range) and seeds.step == 1
    return {
        "seeds": f"{seeds[0]} to {seeds[-1]}" if in_a_row else list(seeds),
        "steps": design.steps,
        "carry": design.carry,
        **design.options,
        "versions": ", ".join(f"{name} {version}" for name, version in output.versions().items()),
    }
