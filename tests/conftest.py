import gc
import json
import os
import signal
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from mazeworld.lab.cli import main

os.environ["SDL_VIDEODRIVER"] = "dummy"

settings.register_profile(
    "quick",
    max_examples=25,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_collection_finish():
    """The imported modules hold a million objects, which every full collection would visit."""
    gc.freeze()
    gc.set_threshold(50_000)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, *words):
        """Whether this was a short message with all of these words, and exit status 2."""
        lines = [line for line in self.err.splitlines() if not line.startswith("Compiling")]
        return self.status == 2 and 0 < len(lines) <= 2 and all(w in self.err for w in words)


@pytest.fixture
def ctrl_c():
    """Ctrl-C as a terminal has it, even where the tests were started in the background."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def no_run_figure(monkeypatch):
    """Saving a run writes only its data. The figure would take a second."""
    monkeypatch.setattr("mazeworld.lab.runs.result.Result._drawings", lambda self: {})


@pytest.fixture
def cli(capsys):
    """Runs the `mazeworld` command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
