"""Runs trials here, in worker processes, or on a Dask cluster. The numbers are the same."""

import math
import multiprocessing
import sys
import time
import warnings
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from typing import Any

import joblib
from joblib.parallel import LokyBackend, get_active_backend

from ..interrupts import ctrl_c_hidden_from_new_processes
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
    """The outcome of each of these runs, in the order in which they finish.

    A `scheduler` comes first, then a number of `workers`, then an active Dask client.
    """
    travels = [design.can_travel and can_travel(source) for source in design.agents.values()]
    yield from _on_this_machine(design, [key for key in keys if not travels[key[0]]], workers=1)
    keys = [key for key in keys if travels[key[0]]]
    if _in_dask_task():  # It holds a thread that the tasks it sent out might wait for.
        yield from _on_this_machine(design, keys, workers=1)
    elif scheduler:
        with _connect(scheduler) as client:
            yield from _on_cluster(client, design, keys)
    elif workers is None and (client := _active_client()):
        yield from _on_cluster(client, design, keys)
    else:
        yield from _on_this_machine(design, keys, _local_workers(workers))


def _local_workers(asked: int | None) -> int:
    """A daemon may start no processes, and the cores are already shared out among workers."""
    if multiprocessing.current_process().daemon:
        return 1
    is_worker = multiprocessing.parent_process() or get_active_backend()[0].nesting_level
    return asked or (1 if is_worker else joblib.cpu_count())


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
            batches = _batches(design, keys[done:], size)
            yield from _in_processes(batches, min(workers, left.total()))
            return


def _in_processes(batches: Iterator[list[Trial]], workers: int) -> Outcomes:
    """Always in joblib's own processes, whatever backend the caller has set for other work."""
    backend = LokyBackend(nesting_level=0)
    options = {"return_as": "generator_unordered", "batch_size": 1, "max_nbytes": None}
    with joblib.Parallel(workers, backend, **options) as pool, ExitStack() as stack:
        with ctrl_c_hidden_from_new_processes():
            finished = pool(map(joblib.delayed(attempt), batches))
            stack.callback(_abandon, finished)
        for batch in finished:
            yield from batch


def _abandon(finished: Generator[Any, None, None]) -> None:
    """Stop the workers now, and without joblib's advice on unused results."""
    with warnings.catch_warnings(action="ignore"):
        finished.close()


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


def _in_dask_task() -> bool:
    worker = sys.modules.get("distributed.worker")
    return worker is not None and hasattr(worker.thread_state, "execution_state")


def _active_client() -> Any:
    if "distributed" in sys.modules:
        with suppress(ValueError):
            return sys.modules["distributed"].default_client()
    return None
