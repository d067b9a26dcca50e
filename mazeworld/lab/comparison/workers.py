"""Runs trials here, in worker processes, or on a Dask cluster. The numbers are the same."""

import math
import sys
import time
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from typing import Any

import joblib

from ..interrupts import deaf_children
from .copies import can_travel
from .design import Design
from .trial import Key, Outcome, Trial, attempt

# Starting workers takes about a second, so they pay only for work well beyond that.
_SECONDS_WORTH_WORKERS = 4.0
_SECONDS_IN_A_BATCH = 0.25
_STEPS_IN_A_CLUSTER_BATCH = 100_000
_BATCHES_PER_THREAD = 4

Outcomes = Generator[tuple[Key, Outcome], None, None]


def outcomes(
    design: Design, keys: list[Key], workers: int | None, scheduler: str | None
) -> Outcomes:
    """The outcome of each of these runs, in the order in which they finish."""
    travels = [can_travel(source) for source in design.agents.values()]
    yield from _on_this_machine(design, [key for key in keys if not travels[key[0]]], workers=1)
    keys = [key for key in keys if travels[key[0]]]
    with ExitStack() as stack:
        client = stack.enter_context(_connect(scheduler)) if scheduler else _active_client()
        if client:
            yield from _on_cluster(client, design, keys)
        else:
            yield from _on_this_machine(design, keys, workers or joblib.cpu_count())


def _on_this_machine(design: Design, keys: list[Key], workers: int) -> Outcomes:
    """Begin in this process, and start workers once the pace shows that they would help."""
    left = Counter(agent for agent, _, _ in keys)
    quickest: dict[int, float] = {}
    pace: dict[int, float] = {}
    for done, key in enumerate(keys, start=1):
        began = time.perf_counter()
        finished = attempt([Trial.of(design, key)])
        agent, seconds = key[0], time.perf_counter() - began
        yield from finished
        # An agent's first run may load kernels, so its pace is known only from the second on.
        if agent in quickest:
            pace[agent] = min(quickest[agent], seconds)
        quickest[agent] = pace.get(agent, seconds)
        left[agent] -= 1
        ahead = sum(left[each] * pace[each] for each in pace)
        if workers > 1 and left.total() > 1 and ahead > _SECONDS_WORTH_WORKERS:
            size = math.ceil(_SECONDS_IN_A_BATCH * left.total() / ahead)
            pool = joblib.Parallel(
                min(workers, left.total()),
                return_as="generator_unordered",
                batch_size=1,
                max_nbytes=None,
            )
            with deaf_children():
                batches = pool(map(joblib.delayed(attempt), _batches(design, keys[done:], size)))
            for batch in batches:
                yield from batch
            return


def _on_cluster(client: Any, design: Design, keys: list[Key]) -> Outcomes:
    from distributed import as_completed

    in_flight = _BATCHES_PER_THREAD * max(sum(client.nthreads().values()), 1)
    size = max(min(_STEPS_IN_A_CLUSTER_BATCH // design.steps, len(keys) // in_flight), 1)
    batches, pending = _batches(design, keys, size), as_completed(loop=client.loop)
    try:
        while True:
            # A partial keeps Dask from looking into the trials for tasks of its own.
            for batch in islice(batches, max(in_flight - pending.count(), 0)):
                pending.add(client.submit(partial(attempt, batch), pure=False))
            if pending.is_empty():
                return
            yield from next(pending).result()
    finally:
        pending.clear()


def _batches(design: Design, keys: list[Key], size: int) -> Iterator[list[Trial]]:
    for start in range(0, len(keys), size):
        yield [Trial.of(design, key) for key in keys[start : start + size]]


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError(
            'a scheduler needs Dask: run pip install ".[cluster]" in mazeworld\'s folder'
        ) from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except OSError:
        raise OSError(f"no Dask scheduler answers at {address}") from None


def _active_client() -> Any:
    if "distributed" in sys.modules:
        with suppress(ValueError):
            return sys.modules["distributed"].default_client()
    return None
