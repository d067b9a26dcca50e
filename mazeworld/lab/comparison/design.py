"""What a comparison is to run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

import measures

from ...mazes.catalog import MazeSource
from ..exams.exam import Exam
from ..places.maze import as_maze
from ..places.place import InteractivePlace, Place
from ..runs.policy import PolicySource
from ..runs.seeded_agent import AgentSource
from ..settings import Conditions, Settings

_EVEN_STRETCHES = 40


@dataclass(frozen=True, eq=False)
class Design:
    agents: dict[str, AgentSource]
    places: list[Place]
    held_out: list[Place]
    seeds: Sequence[int]
    steps: int
    carry: bool
    changes: dict[int, MazeSource]
    """In the order of their steps."""
    settings: Settings
    conditions: Conditions
    exam: Exam
    rank_by: str
    descriptions: dict[str, str]
    """A line about each agent."""
    command: str
    """The command that repeats it, if there is one."""
    policy: PolicySource
    can_travel: bool
    """Whether its places and its policy would be the same in another process."""

    @cached_property
    def groups(self) -> list[list[Place]]:
        """The places of each run: one, or with `carry` all of them."""
        return [self.places] if self.carry else [[place] for place in self.places]

    @cached_property
    def group_names(self) -> list[str]:
        return ["all"] if self.carry else [place.name for place in self.places]

    @cached_property
    def changed_places(self) -> list[Place]:
        return [as_maze(self.places[0]).changed_to(maze) for maze in self.changes.values()]

    @cached_property
    def options(self) -> dict[str, Any]:
        """The settings and conditions, as a run takes them."""
        return asdict(self.settings) | asdict(self.conditions)

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.agents), len(self.groups), len(self.seeds)

    @property
    def is_recorded(self) -> bool:
        """Whether every seed gets the same data, as on a series."""
        return not isinstance(self.places[0], InteractivePlace)

    @property
    def knows_truth(self) -> bool:
        return "oracle" in self.exam.evaluation_set(self.places[0], self.seeds[0]).baselines

    @property
    def last_step(self) -> int:
        return self.steps * len(self.groups[0])

    @property
    def noun(self) -> str:
        """What to call the places."""
        nouns = {place.noun for place in self.places}
        return nouns.pop() if len(nouns) == 1 else Place.noun

    @cached_property
    def curve_keys(self) -> tuple[str, ...]:
        """The curves that are kept of each run."""
        return tuple(
            dict.fromkeys(["pc_star", "skill", self.exam.skill, self.exam.main_metrics[0]])
        )

    @cached_property
    def curve_steps(self) -> np.ndarray:
        """The measured steps that are kept of each curve: some evenly spaced, and more at the start
        and after each change. The step of a change is there twice, for before and after it.
        """
        last, every = self.last_step, self.settings.every or 1
        wanted = [np.linspace(0, last, _EVEN_STRETCHES + 1).round().astype(np.int64)]
        wanted += [step + measures.area_steps(last - step) for step in self.changes]
        measured = np.minimum(-(-np.concatenate(wanted) // every) * every, last)
        steps = {*measured.tolist(), *measures.area_steps(last).tolist(), *self.changes}
        return np.array(sorted([*steps, *self.changes]))

    @cached_property
    def points_after_changes(self) -> np.ndarray:
        """For each change, the index in `curve_steps` of the exam just after it."""
        return np.searchsorted(self.curve_steps, list(self.changes)) + 1

    @cached_property
    def walk_steps(self) -> np.ndarray:
        """The steps into an exam's walk at which the memory gain is kept."""
        longest = max(self.settings.memory + self.conditions.walk_length - 1, 1)
        return np.unique(np.geomspace(1, longest, 24).round())
