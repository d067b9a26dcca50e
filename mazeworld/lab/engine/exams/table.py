"""The table exam: every plan in every context."""

import numpy as np

import measures

from ...our_agents import agents
from ..places.place import Place, Table
from ..settings import round_up
from .exam import Exam
from .paper import Paper, Shown

_ENTRIES_ASKED_PER_STEP = 20
_LEAST_STEPS_BETWEEN_ASKING = 10


class TableExam(Exam):
    name = "table"
    explanation = (
        "The table exam asks what each action leads to in each situation that the sensors can tell "
        "apart."
    )
    ranks_by, skill = "pc_star", "skill"
    figures = ("pc_star", "pc", "skill", "brier_skill", "learning_area")
    plots = ("pc", "pc_star")
    asks_about_contexts = True

    def paper(self, place: Place, seed: int = 0) -> Paper:
        settings = self.settings
        key = "table", settings.memory, settings.horizon, settings.samples
        return place.kept(key, lambda: table_paper(place.spec(settings), place.table(settings)))

    def every(self, steps: int | None, entries_asked: int) -> int:
        if not entries_asked:
            return 1
        return round_up(max(_LEAST_STEPS_BETWEEN_ASKING, entries_asked / _ENTRIES_ASKED_PER_STEP))

    def description(self, place: Place) -> bytes:
        paper = self.paper(place)
        by_context = paper.truth.reshape(len(paper.shown.asked), -1, paper.truth.shape[1])
        return place.kept(
            ("description", paper), lambda: measures.describe(paper.contexts, by_context)
        )


def table_paper(spec: "agents.Spec", table: Table) -> Paper:
    """Each context is shown as a short walk."""
    observations, actions = agents.questions.as_steps(table.contexts, spec)
    asked = np.arange(spec.memory, len(actions), spec.memory + 1)
    shown = Shown(observations, actions, asked, np.full(len(asked), spec.memory))
    truth = table.probabilities.reshape(-1, sum(spec.sensors))
    return Paper(spec, shown, np.arange(len(truth)), truth, facts=table.facts, note=table.note)
