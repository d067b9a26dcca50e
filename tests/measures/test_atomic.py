"""What a killed writer leaves is cleared, and nothing else is."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from agents.archive import write_archive
from measures import atomic


def write(path):
    with atomic.atomic_write(path) as scratch:
        scratch.write_text("whole")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def writer(tmp_path):
    """Another process, in the middle of writing a file."""
    code = (
        "import sys\nfrom measures.atomic import atomic_write\n"
        "with atomic_write(sys.argv[1]) as scratch:\n"
        "    scratch.write_text('theirs'); print(flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", code, tmp_path / "theirs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        yield job


def test_a_live_writer_is_left_alone(tmp_path, writer):
    write(tmp_path / "ours")
    writer.communicate()
    assert names(tmp_path) == ["ours", "theirs"]
    assert (tmp_path / "theirs").read_text() == "theirs"


def test_a_killed_writer_is_cleared_but_not_the_users_files(tmp_path, writer):
    writer.kill()
    writer.wait()
    assert len(names(tmp_path)) == 1
    (tmp_path / ".partial-results").mkdir()
    (tmp_path / ".partial-0123abcd.csv").touch()
    write(tmp_path / "ours")
    assert names(tmp_path) == [".partial-0123abcd.csv", ".partial-results", "ours"]


def test_a_killed_save_of_an_agent_is_cleared_by_the_next(tmp_path, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(Path, "replace", lambda *_: None)
        killed.setattr(atomic.shutil, "rmtree", lambda *_, **__: None)
        write_archive(tmp_path / "cid.npz", "Cid", {}, {"a": np.eye(2)})
    assert names(tmp_path)[0].startswith(".partial-")
    write_archive(tmp_path / "cid.npz", "Cid", {}, {"a": np.eye(2)})
    assert names(tmp_path) == ["cid.npz"]


def test_a_writer_on_another_machine_gets_a_day(tmp_path, writer, monkeypatch):
    writer.kill()
    writer.wait()
    monkeypatch.setattr(atomic, "_HOST", b"elsewhere\n")
    write(tmp_path / "a")
    (lock,) = tmp_path.rglob(".writer")
    os.utime(lock, (0, 0))
    write(tmp_path / "b")
    assert names(tmp_path) == ["a", "b"]


def test_many_writers_share_a_folder(tmp_path):
    wanted = [f"{number:03}" for number in range(200)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [tmp_path / name for name in wanted]))
    assert names(tmp_path) == wanted
