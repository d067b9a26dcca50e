"""`compare` gives the same numbers inside other people's pools and clusters."""

import multiprocessing
import warnings

import joblib
import pytest

from mazeworld import lab
from mazeworld.lab.comparison import workers


def ranking(**options):
    return str(lab.compare("t", ["count", "noise"], 20, 3, **options).summary()["ranking"])


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(workers, "_SECONDS_WORTH_WORKERS", 0)


@pytest.fixture
def no_processes(eager, monkeypatch):
    monkeypatch.setattr(workers, "_in_processes", lambda *_: pytest.fail("started workers"))


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
def test_under_another_joblib_backend(backend, eager):
    with joblib.parallel_config(backend), warnings.catch_warnings(action="error"):
        assert ranking(workers=2) == ranking(workers=1)


def test_a_joblib_task_starts_no_workers_unasked(no_processes):
    inside = joblib.Parallel(2, backend="threading")([joblib.delayed(ranking)()])
    assert inside == [ranking(workers=1)]


def test_a_daemon_starts_no_workers(no_processes, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert ranking(workers=2) == ranking(workers=1)


@pytest.mark.slow
def test_beside_and_inside_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    wanted = ranking(workers=1)
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with distributed.Client(n_workers=1, threads_per_worker=1, processes=False, **local) as client:
        worker = client.cluster.workers[0].state
        assert (ranking(workers=1), worker.executed_count) == (wanted, 0)
        assert client.submit(lambda: ranking()).result(timeout=60) == wanted
        assert worker.executed_count == 1
        assert ranking() == wanted
        assert worker.executed_count > 1
