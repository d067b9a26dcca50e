"""What every kind of exam can tell and do."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import ClassVar

from ....worlds.truth import MAX_PROBABILITIES
from ..places.place import Place
from ..settings import Conditions, Settings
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
    named_settings: ClassVar[tuple[str, ...]] = ("memory", "horizon", "samples")
    """The settings that a heading names, unless they have their defaults."""
    knows_truth: ClassVar[bool] = True
    """Whether its right answers are true distributions, so that there is a ceiling."""
    asks_about_contexts: ClassVar[bool] = False
    """Whether it shows no more than a context, and each once. Changed answers can then be
    followed as the agent learns, with no need to ask for the others.
    """

    @staticmethod
    def suits(places: Sequence[Place]) -> bool:
        return True

    def heading(self, conditions: Conditions) -> str:
        """The exam's name, with each setting and condition that changes the scores."""
        changed = [
            f"{field.name.replace('_', ' ')} {value}".removesuffix(" True")
            for group in (conditions, self.settings)
            for field in fields(group)
            if (value := getattr(group, field.name)) != field.default
            and (group is conditions or field.name in self.named_settings)
        ]
        return ", ".join([f"the {self.name} exam", *changed])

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
