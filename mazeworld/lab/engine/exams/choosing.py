"""Which exam is sat."""

from collections.abc import Sequence
from typing import Any

from ...._base.checks import one_of
from ..abilities import can, follows_walks
from ..places.place import Place
from ..settings import Settings
from .exam import Exam
from .table import TableExam
from .walks import OutcomesExam, WalksExam

EXAMS: list[type[Exam]] = [TableExam, WalksExam, OutcomesExam]
"""Of those with the same name, the first that suits the places is sat."""


def choose_exam(settings: Settings, places: Sequence[Place], candidates: Sequence[Any]) -> Exam:
    """The exam that the settings name. Without one, the table, unless that would mark down an
    agent that has only its own memory to go by, or would have to be estimated.
    """
    needs_walks = any(follows_walks(agent) and not can(agent, "predict") for agent in candidates)
    has_tables = all(place.has_exact_table for place in places)
    by_default = "table" if settings.samples or (has_tables and not needs_walks) else "walks"
    asked = by_default if settings.exam is None else settings.exam
    name = one_of(asked, "exam", dict.fromkeys(kind.name for kind in EXAMS))
    return next(kind for kind in EXAMS if kind.name == name and kind.suits(places))(settings)
