"""Exams: building evaluation sets, asking a model, and scoring its predictions."""

from .exam import Exam, TableExam
from .walks import OutcomesExam, WalksExam

EXAMS: list[type[Exam]] = [TableExam, WalksExam, OutcomesExam]
"""Of those with the same name, the first that suits the places is taken."""
