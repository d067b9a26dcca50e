"""Nothing in a comparison's folder is lost or mixed."""

import json
import random
import shlex
import signal
import subprocess
import sys

import pytest

from mazeworld import lab
from tests import plain

SMALL = ["compare", "--maze=t", "--steps=20", "--seeds=2"]

pytestmark = pytest.mark.usefixtures("no_figures")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_line_that_was_edited_or_is_another_comparisons_is_run_again(cli, tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    command = [*SMALL, "--agent=uniform", "--seeds=4", "--json", "--out", ours]
    wanted = cli(*command).json
    cli(*SMALL, "--agent=oracle", "--out", theirs)
    lines = (ours / "runs.jsonl").read_text().splitlines()
    lines[1] = lines[1].replace('"pc_star":0.0', '"pc_star":9.0')
    lines[2] = lines[2].replace('"reward"', '"prize"')
    lines += [(theirs / "runs.jsonl").read_text(), "[]", ""]
    (ours / "runs.jsonl").write_bytes("\r\n".join(lines).encode())
    done = []
    found = lab.compare("t", "uniform", 20, 4, out=ours, progress=lambda n, _: done.append(n))
    assert (done, found.ranking[0].figures["pc_star"].high) == ([3, 4], 0)
    assert cli(*command).json == wanted


def test_a_second_comparison_cannot_run_or_save_in_the_folder_meanwhile(cli, tmp_path):
    other = lab.compare("t", "oracle", 5, 1)

    def intrude(done, total):
        refused = cli(*SMALL, "--agent=oracle", "--overwrite", "--out", tmp_path).refused
        assert refused("another comparison is running")
        with pytest.raises(ValueError, match="another comparison is running"):
            other.save(tmp_path, overwrite=True)

    lab.compare("t", "uniform", 5, 1, out=tmp_path, progress=intrude)
    assert not [name for name in contents(tmp_path) if name.startswith(".")]
    with pytest.raises(FileExistsError):
        other.save(tmp_path)
    other.save(tmp_path, overwrite=True)
    assert {"comparison.json", "runs.jsonl"}.isdisjoint(contents(tmp_path))


def test_files_of_the_users_own_are_left_alone(cli, tmp_path):
    command = [*SMALL, "--agent=count", "--out", tmp_path]
    (tmp_path / "held_out.csv").write_text("mine")
    for more in ([], [], ["--overwrite"]):
        assert cli(*command, *more).status == 0
    (tmp_path / "summary.csv").write_text("my notes")
    before = contents(tmp_path)
    assert cli(*command).refused("summary.csv", "move or rename")
    assert contents(tmp_path) == before
    assert before["held_out.csv"] == b"mine"


def test_overwriting_clears_what_the_old_comparison_wrote(cli, tmp_path):
    cli(*SMALL, "--agent=count", "--held-out=u", "--out", tmp_path)
    assert "held_out.csv" in contents(tmp_path)
    cli(*SMALL, "--agent=noise", "--agent=uniform", "--overwrite", "--out", tmp_path)
    assert "held_out.csv" not in contents(tmp_path)
    assert len(contents(tmp_path)["runs.jsonl"].splitlines()) == 4


@pytest.mark.parametrize("mistyped", ["count:prio=1", "{}:Counter:prio=1"])
def test_overwriting_with_a_mistyped_option_loses_nothing(cli, tmp_path, mistyped):
    command = [*SMALL, "--agent=noise", "--out", tmp_path]
    cli(*command)
    before = contents(tmp_path)
    assert cli(*command, "--overwrite", "--agent", mistyped.format(plain.__file__)).refused("prio")
    assert contents(tmp_path) == before


def test_a_setting_that_was_not_stored_had_its_default(cli, tmp_path):
    command = [*SMALL, "--agent=count", "--out", tmp_path]
    cli(*command)
    record = json.loads((tmp_path / "comparison.json").read_text())
    del record["design"]["sensor_noise"], record["design"]["changes"]
    (tmp_path / "comparison.json").write_text(json.dumps(record))
    runs = contents(tmp_path)["runs.jsonl"]
    assert cli(*command, "--sensor-noise=0.1").refused("sensor_noise was 0.0, not 0.1")
    assert cli(*command, "--change=5:t").refused("changes differ")
    assert cli(*command, "--rank-by=reward").status == 0
    assert contents(tmp_path)["runs.jsonl"] == runs


def test_an_agent_on_a_global_generator_resumes_only_while_it_is_the_same(tmp_path):
    actions = [0, 1, 2]

    class Global(plain.Counter):
        def act(self, observation):
            return random.choice(actions)

    for _ in range(2):
        lab.compare("t", [Global], 50, 2, out=tmp_path)
    actions.pop()
    with pytest.raises(ValueError, match="Global no longer gives the numbers"):
        lab.compare("t", [Global], 50, 2, out=tmp_path)


def test_each_maze_option_is_one_maze_and_the_command_names_it(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "R").write_text("^.\n.R")
    mazes = ["--maze", "...R", "--maze", "R...", "--held-out", "R", "--held-out", ".^."]
    found = cli("compare", "--agent=count", *mazes, "--steps=9", "--out=out", "--json").json
    assert (len(found["mazes"]), len(found["held_out"])) == (2, 2)
    command = json.loads((tmp_path / "out" / "comparison.json").read_text())["command"]
    assert shlex.join(mazes) in command


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no polite kill")
def test_a_kill_while_saving_leaves_no_lock(tmp_path):
    script = (
        "import signal, sys\n"
        "from mazeworld import lab\n"
        "comparison = lab.compare('t', 'uniform', 5, 1)\n"
        "comparison._write_files = lambda _: signal.raise_signal(signal.SIGTERM)\n"
        "comparison.save(sys.argv[1])\n"
    )
    status = subprocess.run([sys.executable, "-c", script, tmp_path], check=False).returncode
    assert (status, contents(tmp_path)) == (-signal.SIGTERM, {})
