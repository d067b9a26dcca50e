"""Turns a stream of steps into examples: which plan, from which context, led to what."""

import numpy as np

from measures.jit import kernel

from .interface import Ints, Spec

# The columns of a trail, which has a line for each step. A walk adds the state that it reached.
OBSERVATION, ACTION, NEXT_OBSERVATION, ENDING, STATE = range(5)
GOES_ON, TERMINATED, TRUNCATED = range(3)

# The columns of the examples. DEPTH is how many past steps the context holds, at most `memory`.
TIME, CONTEXT, DEPTH, PLAN, OUTCOME = range(5)

NOTHING = -1


def ending_of(terminated: bool, truncated: bool) -> int:
    return TERMINATED if terminated else TRUNCATED if truncated else GOES_ON


class History:
    """The recent past. It gives the same examples however a trail is cut into blocks."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        # A line for each plan under way, newest first, then one for the present context.
        self._lines = np.full((spec.horizon + 1, 5), NOTHING, dtype=np.int64)

    def clear(self) -> None:
        self._lines[:] = NOTHING

    def examples(self, trail: Ints) -> Ints:
        """The plans that these steps complete. TIME counts from 1 at the trail's first step."""
        return _examples(trail, self._lines, self._spec.spans, self._spec.actions)


@kernel(inline="always")
def extend(
    context: int, depth: int, action: int, observation: int, spans: Ints, actions: int
) -> tuple[int, int]:
    """The context and its depth one step later. It drops the oldest step once it is full."""
    memory = len(spans) - 1
    if memory == 0 or depth == NOTHING:
        return observation, 0
    if depth == memory:
        context, depth = context % spans[memory - 1], memory - 1
    return (context * actions + action) * spans[0] + observation, depth + 1


@kernel
def _examples(trail: Ints, lines: Ints, spans: Ints, actions: int) -> Ints:
    horizon = len(lines) - 1
    examples = np.empty((len(trail) * horizon, 5), dtype=np.int64)
    count = 0
    context, depth = lines[horizon, CONTEXT], lines[horizon, DEPTH]
    for t in range(len(trail)):
        action, seen, ending = trail[t, ACTION], trail[t, NEXT_OBSERVATION], trail[t, ENDING]
        if depth == NOTHING:
            context, depth = trail[t, OBSERVATION], 0
        for age in range(horizon - 1, 0, -1):
            for column in range(5):
                lines[age, column] = lines[age - 1, column]
        lines[0, CONTEXT], lines[0, DEPTH] = context, depth
        lines[0, PLAN], lines[0, OUTCOME] = NOTHING, NOTHING
        for age in range(horizon):
            if lines[age, DEPTH] == NOTHING:
                continue
            # A plan that runs past a termination holds its last observation, and goes on with the
            # next episode's actions. Counting all its continuations would overweight endings.
            held = lines[age, OUTCOME] != NOTHING
            lines[age, PLAN] = (lines[age, PLAN] + 1) * actions + action
            for column in range(CONTEXT, OUTCOME):
                examples[count, column] = lines[age, column]
            examples[count, TIME] = t + 1
            examples[count, OUTCOME] = lines[age, OUTCOME] if held else seen
            count += 1
            if ending == TERMINATED and not held:
                lines[age, OUTCOME] = seen
            elif ending == TRUNCATED and not held:
                lines[age, DEPTH] = NOTHING
        context, depth = extend(context, depth, action, seen, spans, actions)
        if ending != GOES_ON:
            depth = NOTHING
    lines[horizon, CONTEXT], lines[horizon, DEPTH] = context, depth
    return examples[:count]
