"""What an agent's answers cost in each block of a recorded series' rows, as it learns."""

import math

import numpy as np

from ..runs.run import Run

LOSSES = ("brier_skill", "skill")
"""The skills that are 1 minus a ratio of summed losses, in the order in which those are kept."""

_DIGITS = 6


class BlockLog:
    """Is called as the run's `progress`, and takes notes at these steps."""

    def __init__(self, run: Run, steps: np.ndarray) -> None:
        (questions,) = run.scorer.sets
        rows = len(questions.histories.asked)
        blocks = rows // max(
            min(2 * math.isqrt(rows), rows // 10), 1
        )  # At least ten, given the rows.
        self._blocks = questions.entries // len(run.spec.plans) * blocks // rows
        self._run, self._notes = run, dict.fromkeys(steps.tolist(), np.empty(0))
        score = run.score
        error = score.chance_error * questions.averaged_over / len(questions.entries)
        self._chance = error, 1 - score.pm_chance / score.pm_max
        self(0, 0)

    def __call__(self, step: int, total: int) -> None:
        if step in self._notes:
            pairs = zip(self._run.scorer.errors(0), self._chance, strict=True)
            sums = [np.bincount(self._blocks, losses / chance) for losses, chance in pairs]
            self._notes[step] = np.round(sums, _DIGITS)

    def figures(self) -> dict[str, np.ndarray]:
        """The losses, with shape (steps, LOSSES, blocks). One answer by chance costs 1."""
        sizes = np.bincount(self._blocks).astype(np.float64)
        return {"block_losses": np.array(list(self._notes.values())), "block_sizes": sizes}
