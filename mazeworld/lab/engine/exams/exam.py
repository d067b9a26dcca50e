"""What every kind of exam can tell and do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ....worlds.truth import MAX_PROBABILITIES
from ..places.place import Place
from ..settings import Settings
from .paper import Paper


@dataclass(frozen=True)
class Exam:
    """Sets a paper for each place. It asks an agent, and never moves it."""

    settings: Settings

    name: ClassVar[str]
    explanation: ClassVar[str]
    """What is asked, in a sentence or two for a newcomer."""
    ranks_by: ClassVar[str]
    skill: ClassVar[str]
    """The curve that says how much has been learnt, from 0 at chance."""
    figures: ClassVar[tuple[str, ...]]
    """The keys of the metrics that a run's table shows, most telling first."""
    plots: ClassVar[tuple[str, ...]]
    """The rows of a run's figure."""
    baseline: ClassVar[str | None] = None
    """A built-in agent whose score stands in for the oracle's, where that is not known."""
    knows_truth: ClassVar[bool] = True
    """Whether its right answers are true distributions, so that there is a ceiling."""
    asks_about_contexts: ClassVar[bool] = False
    """Whether it shows no more than a context, and each once. Changed answers can then be
    followed as the agent learns, with no need to ask for the others.
    """

    @staticmethod
    def suits(places: Sequence[Place]) -> bool:
        return True

    def paper(self, place: Place, seed: int) -> Paper:
        raise NotImplementedError

    def every(self, steps: int | None, entries_asked: int) -> int:
        """The default steps between measurements, in a run of `steps` if that is known.

        `entries_asked` is 0 for an agent whose changes can be followed.
        """
        raise NotImplementedError

    def description(self, place: Place) -> bytes | None:
        """The place as Eq. 4 describes it, if it can be described."""
        raise NotImplementedError


def check_probabilities(count: int, what: str, advice: str) -> None:
    if count > MAX_PROBABILITIES:
        raise ValueError(
            f"{what} {count:,} probabilities, and the limit is {MAX_PROBABILITIES:,}; {advice}"
        )
