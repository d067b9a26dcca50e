"""Exams: building evaluation sets, asking a model, and scoring its predictions."""

from .evaluation_set import merged_questions
from .exam import Exam, TableExam
from .sequence_adapter import batches_of
from .walks import OutcomesExam, WalksExam, recent_walks

EXAMS: list[type[Exam]] = [TableExam, WalksExam, OutcomesExam]
"""Of those with the same name, the first that suits the places is taken."""


def forget_recent_sets() -> None:
    """Free the evaluation sets that are kept for the next run, which can be large."""
    for cache in (recent_walks, merged_questions, batches_of):
        cache.cache_clear()
