"""A run in sentences and tables, for the terminal and for notebooks."""

import math

from ..._base.text import counted
from ..exams.exam import Exam
from ..exams.metrics import METRICS, Metric, ScoreMetric
from ..places.place import InteractivePlace, Place
from ..report.tables import Table, number
from .log import Measurements

OF_THE_PAST = " of what its past can tell about its future"
GAIN_SCALE = (
    "On this scale 0 is the best that the present readings alone allow, and 1 is the best that any "
    "memory allows."
)

_MOST_PLACES_WITH_A_NOTE = 3


def lead(run: Measurements) -> str:
    """What a newcomer should read first: the memory gain, where the exam has one."""
    gain = run.final.memory_gain
    if run.base_rates:
        ours, theirs = (score.brier_skill for score in (run.final, run.base_rates))
        return f"Brier skill {number(ours, 3)}: {run.label} {against_base_rates(ours, theirs)}."
    if "memory_gain" not in run.exam.main_metrics:
        return ""
    if math.isnan(run.final.reflex_error):
        return "There is no memory gain, as that needs at least 4,096 questions."
    if math.isnan(gain):
        return "There is no memory gain, as here the past tells nothing that the sensors do not."
    return f"Memory gain {number(gain)}: {run.label} {gain_in_words(gain)}. {GAIN_SCALE}"


def gain_in_words(gain: float) -> str:
    """What an agent with this memory gain does."""
    if gain >= 0.005:
        return f"makes use of {gain:.0%}{OF_THE_PAST}"
    if gain > -0.1:
        return "predicts about as well as one can with no memory"
    return "predicts worse than one can with no memory at all"


def against_base_rates(skill: float, base_rates: float) -> str:
    """What an agent with this Brier skill does, beside that of the base rates."""
    removed = (skill - base_rates) / max(1 - base_rates, 1e-9)
    rival = f"the base rates, which score {number(base_rates, 3)}"
    if removed >= 0.005:
        return f"has {removed:.0%} less squared error than {rival}"
    return f"predicts {'no better' if removed > -0.05 else 'worse'} than {rival}"


def recovery_in_words(steps: int | None, *, fell: bool) -> str:
    if steps is not None:
        return f"within {counted(steps, 'step')}"
    return "never" if fell else "nothing fell"


def shown_metrics(exam: Exam, places: list[Place]) -> list[Metric]:
    """The metrics of an exam that mean something in these places."""
    has_rewards = any(isinstance(place, InteractivePlace) for place in places)
    return [metric for metric in exam.metrics if has_rewards or metric.key != "reward"]


def tables(run: Measurements) -> list[Table]:
    found = [_main_table(run)]
    if len(run.places) > 1:
        metrics = [metric for metric in run.exam.metrics if isinstance(metric, ScoreMetric)]
        rows = [
            [place.name, *(number(m.of_score(score), m.digits) for m in metrics)]
            for place, score in zip(run.places, run.scores, strict=True)
        ]
        title = f"In each {run.places[0].noun}, at the end"
        found.append(Table(title, ["", *(metric.title for metric in metrics)], rows))
    if run.changes:
        headers = ["", "step", f"drop in {METRICS[run.exam.skill].title}", "half made up"]
        rows = [
            [
                c.maze,
                f"{c.step:,}",
                number(c.drop, 3),
                recovery_in_words(c.recovery, fell=c.drop > 0),
            ]
            for c in run.changes
        ]
        found.append(Table("Changes of the maze", headers, rows))
    return found


def notes(run: Measurements) -> list[str]:
    found = [run.exam.explanation]
    if run.settings.every != 1:
        found[0] += f" It was sat every {run.settings.every:,} steps."
    if run.policy:
        found.append(f"The policy {run.policy} chose the actions that the agent learnt from.")
    partly_met = [(n, c) for n, c in run.coverage.items() if c.met < c.situations and run.step[-1]]
    for name, coverage in partly_met[:_MOST_PLACES_WITH_A_NOTE]:
        subject = "other is" if coverage.situations - coverage.met == 1 else "others are"
        others = f" The {subject} {coverage.whereabouts}." if coverage.whereabouts else ""
        found.append(
            f"In {name} the agent has met {coverage.met:,} of the {coverage.situations:,} "
            f"situations that its sensors tell apart.{others}"
        )
    found += [place.note for place in run.places] + [each.note for each in run.evaluation_sets]
    return [note for note in found if note]


def _main_table(run: Measurements) -> Table:
    others, final, lines = run.baselines, run.final, []
    is_logged = ("pc", "pc_star") if run.settings.log else ()
    for metric in shown_metrics(run.exam, run.places):
        title = f"log2 {metric.title}" if metric.key in is_logged else metric.title
        # The oracle is a ceiling for scores, but has no curve and earns no reward.
        theirs = [*map(metric.of_score, others.values())] if isinstance(metric, ScoreMetric) else []
        ours = metric.of(run)
        digits = _digits(
            metric.digits, theirs[-1] if theirs and math.isfinite(theirs[-1]) else ours
        )
        lines.append((title, metric.meaning, [number(value, digits) for value in (ours, *theirs)]))
    parts = [("match", f"{final.pm_chance:,.2f} is a uniform guess", "pm", 2)]
    if len(run.places) > 1:
        parts.append(("diversity", f"of the {run.places[0].noun}s", "diversity", 3))
    else:
        parts.append(("K/L", "complexity of the answers", "complexity", 3))
    for title, meaning, key, digits in parts:
        scores = final, *others.values()
        lines.append((title, meaning, [number(getattr(s, key), digits) for s in scores]))
    rows = [[f"{title:15}{meaning}", *figures] for title, meaning, figures in lines]
    return Table(run.title, ["", "agent", *others], rows)


def _digits(usual: int, scale: float) -> int:
    """Up to three more than usual, where figures on this scale would show as nearly 0."""
    is_small = 0 < abs(scale) < 10.0 ** (1 - usual) and usual > 1
    return min(1 - math.floor(math.log10(abs(scale))), usual + 3) if is_small else usual
