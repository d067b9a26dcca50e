"""Writes a comparison's tables, figures and report."""

import base64
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ..._base import palette
from ..._base.atomic import writing
from ..report import output
from . import sheets, wording

if TYPE_CHECKING:
    from . import Comparison

FILES = (
    *("summary.json", "summary.csv", "runs.csv", "curves.csv", "held_out.csv", "report.html"),
    *("curves.png", "curves.pdf", "intervals.png", "intervals.pdf"),
)
_FIGURE_TITLES = {"curves": "Learning curves", "intervals": "Estimates and their intervals"}


def save(comparison: "Comparison", folder: Path) -> None:
    from ..report.plotting import save_figure

    design = comparison.design
    output.write_json(folder / "summary.json", {"format": 1} | comparison.summary())
    pictures = {}
    if comparison._runs.done.any():
        output.write_csv(folder / "runs.csv", comparison.runs)
        output.write_csv(folder / "curves.csv", comparison.curves)
        if design.held_out:
            output.write_csv(
                folder / "held_out.csv", sheets.held_out_sheet(design, comparison._runs)
            )
    if comparison.ranking:
        output.write_csv(folder / "summary.csv", sheets.summary_sheet(comparison))
        for name, figure in comparison.figures().items():
            save_figure(figure, png := folder / f"{name}.png", folder / f"{name}.pdf")
            pictures[_FIGURE_TITLES[name]] = base64.b64encode(png.read_bytes()).decode()
    with writing(folder / "report.html", overwrite=True) as scratch:
        scratch.write_text(_report(comparison, pictures), encoding="utf-8")


def _report(comparison: "Comparison", pictures: dict[str, str]) -> str:
    import jinja2

    design = comparison.design
    details = [wording.ranking_table(*item) for item in comparison.by_maze.items()]
    details = details if len(details) > 1 else []
    for name, standings in comparison.by_held_out_maze.items():
        details.append(wording.ranking_table(f"{name}, held out", standings))
    seeds = design.seeds
    settings = {
        "agents": ", ".join(design.agents),
        "mazes": ", ".join(place.name for place in design.places),
        "held out": ", ".join(place.name for place in design.held_out) or "none",
        "seeds": f"{seeds[0]} to {seeds[-1]}"
        if isinstance(seeds, range) and seeds.step == 1
        else list(seeds),
        "steps": design.steps,
        "carry": design.carry,
        **asdict(design.settings),
        "versions": ", ".join(f"{name} {version}" for name, version in output.versions().items()),
    }
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return page.render(
        palette=palette,
        headline=wording.headline(comparison),
        verdict=wording.verdict(comparison),
        failures=comparison.failures.values(),
        caveats=wording.caveats(comparison),
        tables=wording.tables(comparison, "Ranking", neighbours_only=False),
        pictures=pictures,
        details=details,
        diversity=comparison.diversity,
        command=design.command,
        settings=settings,
    ).lstrip()
