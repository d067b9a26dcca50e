"""The result of evaluating frozen models: its statistics, its text and its files."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import compress
from typing import Any, NamedTuple, cast

import numpy as np

import measures
from measures import Interval, Score
from measures.bootstrap import LEAST_SAMPLE
from measures.paired import paired_bootstrap
from measures.statistics import iqm_over_runs, t_margin

from ..._base.inputs import inputs_so_far
from ..._base.text import counted
from ..exams import forgetting
from ..exams.adapters import Adapter
from ..exams.evaluation_set import EvaluationSet
from ..exams.forgetting import FEWEST_WALKS, Forgetting
from ..exams.metrics import METRICS, ScoreMetric
from ..exams.scoring import Scorer
from ..exams.walk_sets import WalkSet
from ..exams.walks import WalksExam
from ..report import output
from ..report.result import Drawings, Report
from ..report.tables import RankedRow, Table, number, ranking_table
from ..runs.result import GAIN_SCALE, against_base_rates, gain_in_words

FORMAT = 1
FILES = ("evaluation.json", "ranking.csv", "recall.csv", "curves.csv", "figure.png", "figure.pdf")

_MOST_MODELS_IN_WORDS = 3
_NOT_IN_THE_TABLE = ("pc", "pc_star", "skill")


class Assessment(NamedTuple):
    """All that is kept of one model's predictions."""

    score: Score[float]
    errors: np.ndarray
    """The squared error of each walk, over its set's number of questions."""
    worst: float
    """The largest error of one entry, on the same scale."""
    recall_sums: np.ndarray | None


def assess(
    adapter: Adapter, sets: tuple[EvaluationSet, ...], exam: WalksExam, with_recall: bool = True
) -> Assessment:
    """Ask a model about these sets, and score it. `with_recall` allows the forgetting curve."""
    places = [cast(WalkSet, each.whole).place for each in sets]
    scorer = Scorer(sets, adapter, exam.losses, exam.diversity(places))
    score = scorer.combined(scorer.final_scores())
    errors = [scorer.errors(index).squared for index in range(len(sets))]
    worst = max(own.max() / each.averaged_over for own, each in zip(errors, sets, strict=True))
    sums = exam.recall_sums(scorer) if with_recall else None
    return Assessment(score, sums_by_walk(errors, sets), worst, sums)


def sums_by_walk(errors: Sequence[Any], sets: Sequence[EvaluationSet]) -> np.ndarray:
    """Each walk's weighted sum of its entries' `errors`, over its set's number of questions."""
    return np.concatenate([
        np.bincount(np.unique(each.walk_indices, return_inverse=True)[1], own * each.masses)
        / each.averaged_over
        for own, each in zip(errors, sets, strict=True)
    ])  # fmt: skip


class Entry(NamedTuple):
    """One named model, with all its training seeds and checkpoints."""

    label: str
    steps: list[Any]
    """The steps of the checkpoints, or [None]."""
    assessments: list[list[Assessment]]
    """For each seed, for each checkpoint."""
    has_seeds: bool

    def values(self, metric: ScoreMetric) -> np.ndarray:
        """Shape (seeds, checkpoints)."""
        return np.array([[metric.of_score(each.score) for each in run] for run in self.assessments])

    def estimate(self, metric: ScoreMetric) -> float:
        """The interquartile mean over the seeds, at the last checkpoint."""
        return float(iqm_over_runs(self.values(metric))[-1])

    @property
    def finals(self) -> list[Assessment]:
        """Each seed's last checkpoint."""
        return [run[-1] for run in self.assessments]

    @property
    def lacks_seeds(self) -> bool:
        """Whether it has training seeds, but too few for a verdict."""
        return self.has_seeds and len(self.assessments) < LEAST_SAMPLE


class Evaluation(Report):
    """The scores of frozen models. Print it for the verdict and the table.

    Attributes:
        walks: The walks that the models were scored on, or a list with those of each place.
        ranking: A dict for each model, best first, as `summary()` has them.
        winner: The name of the model that is clearly better than every other, or None.
        forgetting: Each model's forgetting curve, by name, if those were computed.
        curves: For each model with checkpoints, by name, its learning curves as columns.
    """

    def __init__(
        self,
        entries: list[Entry],
        sets: tuple[EvaluationSet, ...],
        exam: WalksExam,
        walks: Any,
        answers_taken: bool,
    ) -> None:
        self.walks, self.inputs, self._answers_taken = walks, inputs_so_far(), answers_taken
        self._sets, self._exam = sets, exam
        self._places = [cast(WalkSet, each.whole).place for each in sets]
        self._has_gain = not math.isnan(entries[0].finals[0].score.memory_gain)
        keys = [m.key for m in exam.metrics if isinstance(m, ScoreMetric)]
        self.metrics: list[Any] = [METRICS[k] for k in keys if self._has_gain or k != "memory_gain"]
        self._entries = sorted(entries, key=lambda e: -e.estimate(self.metrics[0]))
        self._walk_count = len(entries[0].finals[0].errors)
        diversity = exam.diversity(self._places)
        scores = {name: [each.baselines[name] for each in sets] for name in sets[0].baselines}
        self.baselines = {name: measures.across_worlds(s, diversity) for name, s in scores.items()}
        self._intervals, self._better = self._compare()
        is_clear = len(entries) > 1 and self._better[0, 1:].all()
        self.winner = self._entries[0].label if is_clear else None

    @cached_property
    def forgetting(self) -> dict[str, Forgetting]:
        found = {}
        for entry in self._entries:
            sums = [each.recall_sums for each in entry.finals]
            if sums[0] is not None:
                error = entry.finals[0].score.reflex_error
                found[entry.label] = self._exam.forgetting_curve(np.array(sums), self._sets, error)
        return {label: curve for label, curve in found.items() if curve}

    @cached_property
    def curves(self) -> dict[str, dict[str, np.ndarray]]:
        found = {}
        for entry in (each for each in self._entries if each.steps != [None]):
            steps, first = np.array(entry.steps), self.metrics[0]
            curves = {metric.key: iqm_over_runs(entry.values(metric)) for metric in self.metrics}
            margins = t_margin(entry.values(first)) if len(entry.finals) > 1 else np.nan
            curves |= {"low": curves[first.key] - margins, "high": curves[first.key] + margins}
            for key in ("pc", "pc_star"):  # The slope of the parabola through each three points.
                slopes = np.gradient(curves[key], steps) if len(steps) > 1 else np.array([np.nan])
                curves[key.replace("pc", "pf")] = slopes
            found[entry.label] = {"step": steps} | curves
        return found

    @cached_property
    def ranking(self) -> list[dict[str, Any]]:
        rows = []
        for index, entry in enumerate(self._entries):
            rank = None if self._obstacle else int(self._better[:, index].sum()) + 1
            row: dict[str, Any] = {"model": entry.label, "rank": rank, "memory_gain": math.nan}
            row |= {"interval": list(self._intervals[index][1:]), "excess_log_loss": math.nan}
            row |= {m.key: entry.estimate(m) for m in self.metrics}
            row |= {"seeds": len(entry.assessments) if entry.has_seeds else None}
            row |= forgetting.summary_of(self.forgetting.get(entry.label))
            if curves := self.curves.get(entry.label):
                points = zip(*(column.tolist() for column in curves.values()), strict=True)
                row["curve"] = [dict(zip(curves, point, strict=True)) for point in points]
            rows.append(row)
        return rows

    def summary(self) -> dict[str, Any]:
        """The winner, the ranking and the settings, as plain data.

        In a row of the ranking, `interval` is that of the memory gain; where there is none, it is
        that of the Brier skill.
        """
        return {
            "winner": self.winner,
            "verdict": self._verdict(),
            "ranking": self.ranking,
            "baselines": {name: score.as_dict() for name, score in self.baselines.items()},
            "places": [{"name": place.name} | place.facts for place in self._places],
            "walks": self._walk_count,
            "questions": sum(each.averaged_over for each in self._sets),
            "taken_actions_only": self._answers_taken,
            "settings": vars(self._exam.settings) | vars(self._places[0].conditions),
        }

    @property
    def title(self) -> str:
        """The places and all settings that change the scores, in one line."""
        names = ", ".join(place.name for place in self._places)
        heading = self._exam.heading(self._places[0].conditions)
        return f"{counted(self._walk_count, 'walk')} in {names}: {heading}"

    def _compare(self) -> tuple[list[Interval], np.ndarray]:
        """Each model's interval, and [i, j]: whether model i is clearly better than model j."""
        entries, count = self._entries, len(self._entries)
        finals = [entry.values(self.metrics[0])[:, -1:] for entry in entries]
        values = np.array([entry.estimate(self.metrics[0]) for entry in entries])
        if self._walk_count < FEWEST_WALKS or np.isnan(values).any():
            return [Interval(v, math.nan, math.nan) for v in values], np.zeros((count,) * 2, bool)
        floors = [s.memoryless_errors if self._has_gain else s.chance_errors for s in self._sets]
        errors = [np.mean([each.errors for each in entry.finals], axis=0) for entry in entries]
        worst = max(each.worst for entry in entries for each in entry.finals)
        paired = paired_bootstrap(errors, sums_by_walk(floors, self._sets), worst=worst + 1e-15)
        centre, low, high = np.transpose(paired.skills)
        below, above = np.hypot([centre - low, high - centre], [t_margin(x)[0] for x in finals])
        intervals = np.transpose([values, values - below, np.minimum(values + above, 1)]).tolist()
        level = 0.05 / max(math.comb(count, 2), 1)
        of_seeds = np.array([t_margin(x, level)[0] for x in finals])
        of_seeds[[entry.lacks_seeds for entry in entries]] = math.inf
        margins = np.hypot(paired.margins, np.hypot.outer(of_seeds, of_seeds))
        return [Interval(*each) for each in intervals], values[:, None] - values > margins

    @cached_property
    def _obstacle(self) -> str:
        """Why no gap, however wide, could give a verdict."""
        if self._walk_count < FEWEST_WALKS:
            return f"intervals and verdicts need at least {FEWEST_WALKS} walks"
        if any(entry.lacks_seeds for entry in self._entries):
            return f"a verdict over training seeds needs at least {LEAST_SAMPLE} of them"
        return ""

    def _verdict(self) -> str:
        best, *others = (entry.label for entry in self._entries)
        if self._obstacle or not others:
            return f"There is no verdict, as {self._obstacle}." if others else ""
        if all(entry.has_seeds for entry in self._entries):
            scope = "allows for the luck of the training seeds and of the walks"
        else:
            scope = "is about these models only: to compare methods, give a list of training seeds"
        if close := list(compress(others, ~self._better[0, 1:])):
            return f"{best} cannot be told apart from {' or '.join(close)}. This {scope}."
        return f"{best} is clearly the best. This {scope}."

    def _opening(self) -> list[str]:
        sentences, rows = [], self.ranking[:_MOST_MODELS_IN_WORDS]
        if rates := self.baselines.get("base rates"):
            skill = rows[0]["brier_skill"]
            words = against_base_rates(skill, rates.brier_skill)
            sentences = [f"Brier skill {number(skill, 3)}: {rows[0]['model']} {words}."]
        for row in rows if self._has_gain else []:
            curve, gain = self.forgetting.get(row["model"]), row["memory_gain"]
            span = f", and {curve.span_in_words()}" if curve else ""
            words = f"{row['model']} {gain_in_words(gain)}{span}"
            sentences.append(f"Memory gain {number(gain)}: {words}.")
        if self._has_gain:
            sentences.append(GAIN_SCALE)
            sentences += [curve.gains_in_words() for curve in self.forgetting.values()][:1]
        return [" ".join(sentences), self._verdict()]

    def _tables(self) -> list[Table]:
        shown, rows = [m for m in self.metrics if m.key not in _NOT_IN_THE_TABLE], []
        for row, interval in zip(self.ranking, self._intervals, strict=True):
            figures = {m.key: Interval(row[m.key], math.nan, math.nan) for m in shown}
            rows.append(RankedRow(row["model"], row["rank"], figures | {shown[0].key: interval}))
        baselines = {
            f"({name})": {m.key: m.of_score(score) for m in shown}
            for name, score in self.baselines.items()
        }
        table = ranking_table(self.title, rows, shown, baselines, noun="model")
        return [forgetting.with_spans(table, [self.forgetting.get(row.agent) for row in rows])]

    def _notes(self) -> list[str]:
        notes = [place.note for place in self._places]
        if self._answers_taken:
            notes.append("Only the actions that were taken are scored, for every model.")
        if self._walk_count < FEWEST_WALKS:
            notes.append(f"An interval needs at least {FEWEST_WALKS} walks; ask more questions.")
        if self.curves:
            notes.append("A model with checkpoints is ranked by its last one.")
        return notes

    def _drawings(self) -> Drawings:
        from .plots import draw_evaluation

        return {"figure": partial(draw_evaluation, self)}

    def _file_names(self) -> tuple[str, ...]:
        return FILES

    def _data_files(self) -> dict[str, Any]:
        keys = ["model", *(metric.key for metric in self.metrics)]
        ranking: dict[str, Any] = {key: [row[key] for row in self.ranking] for key in keys}
        ranking["low"], ranking["high"] = np.transpose(self._intervals)[1:]
        ranking["span"] = np.array([row["span"] for row in self.ranking], np.float64)
        return {
            "evaluation.json": {"format": FORMAT, **self.summary(), "versions": output.versions()},
            "ranking.csv": ranking,
            "recall.csv": forgetting.columns_of("model", self.forgetting),
            "curves.csv": output.stacked("model", self.curves),
        }
