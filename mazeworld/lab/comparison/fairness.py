"""Finds agents that would win unfairly: by learning in other runs, or from the exam."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import cloudpickle
import numpy as np

from ..engine.agent_sources import AgentError
from ..engine.running import Run

NewRun = Callable[[], Run]

_ROUNDING = 1e-6
_STEPS_IN_A_PROBE, _ASKINGS_IN_A_PROBE = 24, 3


@contextmanager
def checked(run: Run, new_run: NewRun) -> Iterator[None]:
    """Check the agent of a run that is made inside the block. `new_run` begins the same run."""
    untrained, shared = _answers_when_asked_twice(run), _tables_in_its_class(run.agent)
    first_steps = _probe(new_run(), asking=False)
    yield
    _answers_when_asked_twice(run)
    later = new_run()
    if later.agent is run.agent:
        raise AgentError(
            f"agent {run.label} is one and the same object in every run, so it carries knowledge "
            "from run to run; return a new one from each call"
        )
    # Two new agents that differ from each other merely begin at random.
    answers = _answers(later)
    if not _alike(answers, untrained) and _alike(answers, _answers(new_run())):
        raise _carries_knowledge(run)
    unasked = _probe(new_run(), asking=False)
    if _tables_in_its_class(run.agent) != shared and not _alike(unasked, first_steps):
        raise _carries_knowledge(run)
    # Here too, a difference proves something only of an agent that repeats itself.
    if _alike(unasked, first_steps) and not _alike(unasked, _probe(new_run(), asking=True)):
        raise _changed_by_asking(run)


def _tables_in_its_class(agent: Any) -> bytes | None:
    """Changes when they do. That is harmless by itself, as a cache changes too."""
    values = (value for kind in type(agent).__mro__ for value in vars(kind).values())
    try:
        return cloudpickle.dumps(
            [v for v in values if isinstance(v, dict | list | set | np.ndarray)]
        )
    except Exception:  # Pickling runs the objects' own code, which may raise anything.
        return None


def _answers_when_asked_twice(run: Run) -> np.ndarray:
    answers = _answers(run)
    if not _alike(answers, _answers(run)):
        raise _changed_by_asking(run)
    return answers


def _probe(run: Run, *, asking: bool) -> np.ndarray:
    """Its answers after a short life, in which it is asked some more times or not."""
    for _ in range(_ASKINGS_IN_A_PROBE):
        run.advance(_STEPS_IN_A_PROBE // _ASKINGS_IN_A_PROBE)
        if asking:
            _answers(run)
    return _answers(run)


def _carries_knowledge(run: Run) -> AgentError:
    return AgentError(
        f"agent {run.label} carries knowledge from run to run, as a new one knew what an earlier "
        "one had learnt; keep its tables in the instance, not in the class or module"
    )


def _changed_by_asking(run: Run) -> AgentError:
    return AgentError(
        f"agent {run.label} is changed by being asked; its answers must depend only on the "
        "question and on what it has learnt, and giving them must leave it as it was"
    )


def _answers(run: Run) -> np.ndarray:
    return np.concatenate(run.board.answers())


def _alike(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(np.abs(one - other).max() <= _ROUNDING)
