"""Ctrl-C is a KeyboardInterrupt wherever it lands, and a kill cleans up first."""

import gc
import itertools
import multiprocessing
import signal
import subprocess
import sys
import time

import numba
import pytest

from mazeworld import lab
from mazeworld.lab.interrupts import stopping_cleanly
from tests.plain import Counter

pytestmark = [
    pytest.mark.usefixtures("ctrl_c"),
    pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals"),
]


def press():
    signal.raise_signal(signal.SIGINT)


def wait():
    for _ in range(2000):
        time.sleep(0.005)
    pytest.fail("Ctrl-C was lost")


@pytest.mark.slow
@pytest.mark.parametrize(
    "job",
    [
        lambda: lab.run("t", "mapper", 99, questions=64),
        lambda: lab.Run("t", "mapper", questions=64).advance(99),
        lambda: lab.compare("t", ["mapper", "count"], 99, 2, workers=1, questions=64),
    ],
)
def test_ctrl_c_as_a_kernel_returns(job, request):
    """numba unpickles the type of the array that it returns, which is where a signal is noticed."""

    def press_there(frame, event, _):
        if event == "call" and frame.f_code is unpickle and next(calls) == chosen:
            sys.setprofile(None)
            press()

    unpickle = numba.core.serialize._numba_unpickle.__code__
    lab.run("t", "mapper", 99, questions=9)
    gc.freeze()  # Or the collection after each interrupt would go through every loaded library.
    request.addfinalizer(gc.unfreeze)
    for chosen in range(10):  # noqa: B007
        calls = itertools.count()
        sys.setprofile(press_there)
        try:
            with pytest.raises(KeyboardInterrupt):
                job()
        finally:
            sys.setprofile(None)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


@pytest.mark.parametrize("own_handler", [False, True])
def test_ctrl_c_in_disguise_is_not_the_agents_fault(own_handler):
    class Wrapping(Counter):
        def act(self, observation):
            try:
                press()
            except KeyboardInterrupt as error:
                raise SystemError("returned a result with an exception set") from error

    if own_handler:
        signal.signal(signal.SIGINT, lambda *heard: signal.default_int_handler(*heard))
    with pytest.raises(KeyboardInterrupt):
        lab.compare("t", [Wrapping, "count"], 9, 2, workers=1)


def test_ctrl_c_in_a_finalizer_is_neither_lost_nor_printed(capsys):
    class Doomed:
        def __del__(self):
            press()

    with pytest.raises(KeyboardInterrupt), stopping_cleanly():
        Doomed()
        wait()
    assert capsys.readouterr().err == ""


def test_a_second_ctrl_c_does_not_break_the_cleaning_up():
    with pytest.raises(KeyboardInterrupt), stopping_cleanly():
        try:
            press()
        finally:
            press()
            cleaned = True
    assert cleaned


def started(*arguments):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_command_that_is_stopped_while_saving_leaves_nothing(name, cli, tmp_path, monkeypatch):
    number = getattr(signal, name)
    before = signal.signal(number, signal.SIG_DFL)
    monkeypatch.setattr(lab.Result, "figure", lambda *_: signal.raise_signal(number))
    try:
        outcome = cli("run", "--steps=9", "--out", tmp_path)
    finally:
        signal.signal(number, before)
    assert outcome.status == 128 + number
    assert list(tmp_path.iterdir()) == []


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_dies_of_sigterm_as_usual():
    with stopping_cleanly():
        for seconds in (0, 0, 0.1):
            child = multiprocessing.get_context("fork").Process(target=time.sleep, args=(9,))
            child.start()
            time.sleep(seconds)
            child.terminate()
            child.join()
            assert child.exitcode == -signal.SIGTERM
        assert signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL
        assert signal.SIGTERM not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_advancing_a_run_installs_no_handler():
    handlers = set()

    class Looking(Counter):
        def act(self, observation):
            handlers.update(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)))
            return 0

    lab.Run("t", Looking).advance(3)
    assert handlers == {signal.default_int_handler, signal.SIG_DFL}


@pytest.mark.slow
def test_ctrl_c_while_llvm_loads_a_cached_kernel():
    lab.run("t", steps=9)
    code = (
        "import signal, sys\nfrom mazeworld.lab.cli import main\n"
        "def press(frame, *_):\n"
        "    if frame.f_code.co_name == '_object_getbuffer_hook':\n"
        "        sys.setprofile(None); signal.raise_signal(signal.SIGINT)\n"
        "sys.setprofile(press); main(['run', '--steps=9'])"
    )
    with started("-c", code) as job:
        assert (job.stderr.read(), job.wait()) == ("", 130)


def test_ctrl_c_while_the_command_loads_is_quiet(tmp_path, monkeypatch):
    (tmp_path / "gymnasium.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    monkeypatch.chdir(tmp_path)
    with started("-m", "mazeworld", "run", "--steps=9") as job:
        assert (job.stderr.read(), job.wait()) == ("", -signal.SIGINT)
