"""`run`: a whole measurement in one call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

import measures
from measures import Score

from ..._base.checks import flag, whole_number
from ..._base.inputs import protecting_inputs
from ...mazes.catalog import MazeSource
from ..interrupts import plain_interrupts
from ..report.progress import Progress, progress_callback
from .agent_sources import AgentSource
from .places.opening import Mazes
from .places.place import Place
from .results.curves import Curves
from .results.measurements import gain_along_walks
from .results.result import Result
from .running import Run
from .scripts import parse_actions

Changes = Mapping[int, MazeSource]


class ChangeRefused(ValueError):
    """A scripted change could not be made. `result` holds what was measured until then."""

    result: Any
    """A `Result`, or from `compare` a `Comparison`."""


@plain_interrupts
@protecting_inputs()
def run(
    maze: Mazes | None = None,
    agent: AgentSource = "count",
    steps: int | None = None,
    seed: int = 0,
    *,
    actions: str | Sequence[int] | None = None,
    learning: bool = True,
    changes: Changes | None = None,
    progress: Progress | bool | None = None,
    **options: Any,
) -> Result:
    """Measure an agent as it takes `steps` steps in each maze in turn, scored on all throughout.

    `actions` is a script, such as "LRJJ", that overrules the agent's choices; `steps` is then its
    length by default. `changes` swaps the maze at those steps of the run. `options` are those of
    `Run`: `env`, `series`, `column`, `policy`, `legend`, `callback` and the settings.
    """
    script = None if actions is None else parse_actions(actions)
    if script is not None and options.get("policy") is not None:
        raise ValueError("give actions or a policy, not both")
    if steps is None and script is not None:
        steps = len(script)
    steps = None if steps is None else whole_number(steps, "steps", 0)
    running = Run(maze, agent, seed, planned_steps="usual" if steps is None else steps, **options)
    steps = running.place.usual_steps if steps is None else steps
    running.learning = flag(learning, "learning")
    return finish(running, steps, script, changes, progress_callback(progress, "Measuring"))


def checked_changes(changes: Any, places: Sequence[Place], steps: int) -> dict[int, MazeSource]:
    """Scripted changes, once each is known to name a step of the run and a maze."""
    if not isinstance(changes, Mapping | None):
        raise ValueError(f"changes maps steps to mazes, such as {{500: 'u'}}, not {changes!r}")
    for step, maze in (changes or {}).items():
        if whole_number(step, "the step of a change", 0) > steps * len(places):
            raise ValueError(
                f"the change at step {step:,} is past the run's end, {steps * len(places):,}"
            )
        places[0].changed_to(maze)
    return dict(changes or {})


def finish(
    running: Run,
    steps: int,
    script: Sequence[int] | None = None,
    changes: Changes | None = None,
    progress: Progress | None = None,
) -> Result:
    """Take a new run through each of its places, and gather its result."""
    places, record = list(running.board.places), running.journey.record
    total, changes = steps * len(places), checked_changes(changes, places, steps)
    record.expect(total)
    report: Callable[[int], None] | None = (
        (lambda done: progress(done, total)) if progress else None
    )
    entrances = {index * steps: index for index in range(1, len(places)) if steps}
    wanted = [*measures.area_steps(total).tolist(), *entrances]
    probing = {step for step in wanted if step % record.every}
    probes: dict[int, Score[float]] = {}
    for stop in sorted({*probing, *entrances, *changes, total}):
        rest = None if script is None else np.roll(script, -(running.steps % (steps or 1))).tolist()
        running.advance(stop - running.steps, rest, report)
        if stop in probing:
            probes[stop] = running.score
        if stop in entrances:
            running.enter(entrances[stop])
        if stop in changes:
            try:
                running.change(changes[stop])
            except ValueError as error:
                refusal = ChangeRefused(str(error))
                refusal.result = _gathered(running, places, steps, script, probes)
                raise refusal from None
    return _gathered(running, places, steps, script, probes)


def _gathered(
    running: Run,
    places: list[Place],
    steps: int,
    script: Sequence[int] | None,
    probes: dict[int, Score[float]],
) -> Result:
    curves, board, scores = running.curves, running.board, running.scores
    final, baseline, base_rates, along_walks = board.combined(scores), None, None, None
    if board.exam.baseline:
        others = running.score_in(board.places, board.exam.baseline)
        baseline = others.combined(others.scores)
        base_rates = board.combined([paper.base_rates for paper in board.papers])
    if not np.isnan(final.memory_gain):
        errors = [board.losses(index).errors for index in range(len(board.papers))]
        along_walks = gain_along_walks(board.papers, errors)
    return Result(
        **{field.name: getattr(curves, field.name) for field in fields(Curves)},
        final=final,
        oracle=board.ceiling,
        baseline=baseline,
        base_rates=base_rates,
        scores=scores,
        agent=running.agent,
        label=running.label,
        seed=running.seed,
        exam=board.exam,
        settings=running.settings,
        conditions=running.conditions,
        actions=script,
        policy=running.steering.label if running.steering else None,
        steps_in_each=steps,
        places=places,
        papers=board.papers,
        journey=running.journey,
        probes=probes,
        visits=running.footprints.visits,
        gain_along_walks=along_walks,
    )
