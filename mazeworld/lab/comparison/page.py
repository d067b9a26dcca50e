"""A comparison as one page that needs no other file.

`render` and `base.html` serve any such page. `comparison.html` is this one's body.
"""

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
from . import plots, text
from .aggregate import SPEED, Analysis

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


def render(template: Path, **values: Any) -> str:
    """Fill in a Jinja template. All text in the `values` is escaped.

    Args:
        template: A file that extends "base.html", and fills its block `body`. It can use the macros
            `show(table)`, `define(terms)` and `line(style)`.
        **values: The template's variables. `headline` is the title of the page.
    """
    loader = jinja2.FileSystemLoader([template.parent, Path(__file__).parent])
    jinja = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = jinja.get_template(template.name)
    return page.render(palette=palette, dashes=_DASHES, **values).lstrip()


def comparison_page(analysis: Analysis) -> str:
    """The text of `report.html`."""
    design, problems = analysis.design, list(text.failures(analysis.table).values())
    if refusal := text.refusal(analysis.table):
        problems.append(f"{capital(refusal)}.")
    return render(
        Path(__file__).with_name("comparison.html"),
        design=design,
        headline=text.headline(analysis),
        lead=text.lead(analysis),
        verdicts=text.verdicts(analysis),
        problems=problems,
        caveats=text.caveats(analysis),
        ranked=[each.agent for each in analysis.ranking],
        styles=plots.agent_styles(design),
        places=_places(analysis),
        versions=output.versions(),
        **(_results(analysis) if analysis.ranking else {}),
    )


def _results(analysis: Analysis) -> dict[str, Any]:
    design = analysis.design
    in_verdicts = list(dict.fromkeys([design.exam.ranks_by, SPEED, design.rank_by]))
    opening = list(dict.fromkeys([*in_verdicts, analysis.first_metric, design.exam.skill]))
    metrics = [metric for some in text.shown_metrics(analysis) for metric in some]
    rankings = analysis.by_maze if len(design.places) > 1 else {}
    rankings = rankings | {f"{n}, held out": s for n, s in analysis.by_held_out_maze.items()}
    return {
        "verdict_terms": _terms(in_verdicts),
        "figure_terms": _terms(opening[len(in_verdicts) :]),
        "overview": [(panel, _plot(panel, 4.4, 3.3)) for panel in plots.overview_panels(analysis)],
        "references": plots.reference_styles(design),
        "tables": list(_with_new_terms(text.main_tables(analysis), set(opening))),
        "improvements": text.improvement_table(analysis) if analysis.improvements else None,
        "details": [text.ranking_table(*item, metrics) for item in rankings.items()],
        "method": analysis.overall.bootstrap.method,
        "metrics": metrics,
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


def _places(analysis: Analysis) -> list[dict[str, Any]]:
    design = analysis.design
    panels = plots.place_panels(analysis) if analysis.ranking else []
    curves = {panel.title: _plot(panel, 3.2, 2.3) for panel in panels}
    changed = zip(design.changes, design.changed_places, strict=True)
    titled = [(place.name, place) for place in design.places]
    titled += [(f"{place.name}, from step {step:,}", place) for step, place in changed]
    titled += [(f"{place.name}, held out", place) for place in design.held_out]
    return [
        {"name": title, "picture": _picture(place), "curves": curves.get(title)}
        for title, place in titled
    ]


def _plot(panel: plots.Panel, width: float, height: float) -> str:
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
