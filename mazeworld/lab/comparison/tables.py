"""A comparison's tables."""

import math
from collections.abc import Sequence

from measures import Interval

from ..._base.text import capital, counted
from ..exams.combining import BY_DIVERSITY
from ..exams.metrics import METRICS, TARGET_SKILL
from ..report.tables import Table, number
from ..runs.result import recovery_in_words, shown_metrics
from .analysis import SPEED, Analysis
from .narrowing import fits
from .run_scope import NO_DROP
from .scope import Standing, score_keys
from .transfer import TUNING_STEPS

PLACEHOLDERS = (
    "ECI's human constants are its questions's placeholders, not measurements: compare ECI* only "
    "between agents, at equal steps."
)
_INTERVAL = "95% interval"


def main_tables(analysis: Analysis) -> list[Table]:
    if not analysis.ranking:
        return []
    design = analysis.design
    found = [knowledge_table(analysis), speed_table(analysis)]
    if design.rank_by not in (design.exam.ranks_by, SPEED):
        title = f"Ranked by {METRICS[design.rank_by].title}"
        found.insert(0, ranking_table(title, analysis.ranking, [design.rank_by]))
    if len(design.places) > 1:
        found.append(places_table(analysis))
    found += [change_table(analysis, index) for index in range(len(design.changes))]
    if design.held_out:
        found.append(transfer_table(analysis))
    return found


def knowledge_keys(analysis: Analysis) -> list[str]:
    """The metrics that say what an agent knows at the end, most telling first."""
    exam = analysis.design.exam
    unknown = () if analysis.lead == exam.main_metrics[0] else exam.main_metrics[:1]
    return [key for key in exam.main_metrics if key in score_keys() and key not in unknown]


def learning_keys(analysis: Analysis) -> list[str]:
    """All the other metrics, which are about the course of a run."""
    return [
        m.key
        for m in shown_metrics(analysis.design.exam, analysis.design.places)
        if m.key not in score_keys()
    ]


def baseline_figures(analysis: Analysis, name: str = "baseline") -> dict[str, float]:
    if name not in analysis.whole_runs:
        return {}
    return {key: analysis.overall.baseline(key, name) for key in score_keys()}


def ranking_table(
    title: str,
    standings: Sequence[Standing],
    keys: Sequence[str],
    others: dict[str, dict[str, float]] | None = None,
    note: str = "",
) -> Table:
    """The first metric has its interval. `others` are shown below the agents, with no rank."""
    first, *rest = (METRICS[key] for key in keys if key in standings[0].figures)
    rows = [
        [f"{standing.rank or '-':<4}  {standing.agent}"]
        + _with_bounds(standing.figures[first.key], first.digits)
        + [_cell(standing.figures[metric.key].value, metric.digits) for metric in rest]
        for standing in standings
    ]
    for name, figures in (others or {}).items():
        head, *cells = (number(figures[m.key], m.digits) for m in (first, *rest))
        rows.append([f"{'':6}{name}", head, "", *cells])
    headers = ["rank  agent", first.title, _INTERVAL, *(metric.title for metric in rest)]
    return Table(title, headers, rows, note)


def knowledge_table(analysis: Analysis) -> Table:
    design, scope, keys = analysis.design, analysis.overall, knowledge_keys(analysis)
    others = {}
    if design.knows_truth:
        others["(the oracle)"] = {key: float(scope.ceiling(key)[-1]) for key in keys}
    else:
        others["(base rates)"] = baseline_figures(analysis, "base_rates")
        if "persistence" not in design.agents:
            others["(persistence)"] = baseline_figures(analysis)
    ranks_by = design.exam.ranks_by
    note = f"Ranked by {METRICS[ranks_by].title}. A gap that could be chance does not count."
    if obstacle := scope.evidence.obstacle(ranks_by):
        note = f"In order of {METRICS[ranks_by].title}. There are no ranks, as {obstacle}."
    title = f"What each agent knows after {counted(design.last_step, 'step')}"
    return ranking_table(title, scope.ranked_by(ranks_by), keys, others, note)


def speed_table(analysis: Analysis) -> Table:
    design, standings = analysis.design, analysis.overall.ranked_by(SPEED)
    skill = METRICS[design.exam.skill].title
    note = (
        f"The learning area is the mean {skill} over the run, with time on a log scale, so that "
        f"early learning counts most. The steps to {TARGET_SKILL} are those that the plotted "
        f"{skill} needs to get that high."
    )
    return ranking_table(
        "How fast each agent learns", standings, learning_keys(analysis), note=note
    )


def places_table(analysis: Analysis) -> Table:
    """A row for each place, or for each agent if their labels are too long for headers."""
    design, metric = analysis.design, METRICS[analysis.lead]
    rows: dict[str, list[str]] = {standing.agent: [] for standing in analysis.ranking}
    for standings in analysis.by_maze.values():
        for each in standings:
            rows[each.agent].append(number(each.figures[metric.key].value, metric.digits))
    if design.knows_truth:
        rows["(the oracle)"] = [number(o[metric.key], metric.digits) for o in analysis.oracles()]
    title = f"{capital(metric.title)} in each {design.noun}"
    names, note = list(analysis.by_maze), total_in_words(analysis)
    by_place = Table(title, ["", *rows], list(zip(names, *rows.values(), strict=True)), note)
    by_agent = Table(title, ["", *names], [[name, *cells] for name, cells in rows.items()], note)
    return by_place if fits(by_place) else by_agent


def total_in_words(analysis: Analysis) -> str:
    """How the places' figures become that of the whole set."""
    design, metric = analysis.design, METRICS[analysis.lead]
    text = f"From the {design.noun}s to the whole set: {metric.over_places.in_words}."
    if metric.over_places is not BY_DIVERSITY:
        return text
    best = analysis.ranking[0]
    its = (s for standings in analysis.by_maze.values() for s in standings if s.agent == best.agent)
    total = sum(standing.figures[metric.key].value for standing in its)
    sums = f"{number(total)} × {analysis.diversity:.3f}"
    result = number(total * analysis.diversity)
    if result != (shown := number(best.figures[metric.key].value)):
        result += f", and {shown} if each seed is summed first"
    return (
        f"{text} The diversity is 1 if they have nothing in common, and less the more they are "
        f"alike. For {best.agent} that is {sums} = {result}."
    )


def change_table(analysis: Analysis, index: int) -> Table:
    design, rows = analysis.design, []
    for standing in analysis.ranking:
        change = standing.changes[index]
        drop = Interval(change["drop"], change["low"], change["high"])
        recovery = recovery_in_words(change["recovery"], fell=drop.value > NO_DROP)
        rows.append([standing.agent, *_with_bounds(drop, 3), recovery])
    headers = ["", f"drop in {METRICS[design.exam.skill].title}", _INTERVAL, "half made up"]
    title = f"The change at step {list(design.changes)[index]:,}"
    note = "Neither figure ranks the agents, because one that knew nothing loses nothing."
    return Table(title, headers, rows, note)


def improvement_table(analysis: Analysis) -> Table:
    rows = [
        [f"{one} over {other}", *_with_bounds(probability, 2)]
        for (one, other), probability in analysis.improvements.items()
    ]
    note = (
        f"The chance that one agent's {METRICS[analysis.design.rank_by].title} over the whole set "
        "is better than another's, if each is given a seed at random. At 0.5 they are even."
    )
    return Table("Probability of improvement", ["", "probability", _INTERVAL], rows, note)


def transfer_table(analysis: Analysis) -> Table:
    names = ", ".join(place.name for place in analysis.design.held_out)
    first, skill = METRICS[analysis.lead], METRICS[analysis.design.exam.skill]
    plain = {
        f"held_out_{skill.key}": skill.title,
        "held_out_accuracy": "accuracy",
        "accuracy": "in training",
        "eci": "ECI",
        "eci_star": "ECI*",
    }
    plain.pop(f"held_out_{first.key}", None)
    rows = [
        [standing.agent, *_with_bounds(standing.figures[f"held_out_{first.key}"], first.digits)]
        + [number(standing.figures[name].value, 3) for name in plain]
        for standing in analysis.ranking
    ]
    note = (
        "Accuracy is how often the likeliest reading is the oracle's, here and where it trained. "
        "ECI is Ghazouani's score for learning much from little and using it elsewhere, and ECI* "
        f"is the same above chance. They use {TUNING_STEPS} further steps. {PLACEHOLDERS}"
    )
    headers = ["", first.title, _INTERVAL, *plain.values()]
    return Table(f"Held out, with learning off: {names}", headers, rows, note)


def _cell(value: float, digits: int) -> str:
    return "not yet" if math.isinf(value) else number(value, digits)


def _with_bounds(interval: Interval, digits: int) -> list[str]:
    value, low, high = (_cell(bound, digits) for bound in interval)
    return [value, f"{low} to {high}" if math.isfinite(interval.low) else "-"]
