"""The packages keep apart, and survive the places in which users put them."""

import ast
import errno
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from mazeworld.lab.report import output

ROOT = Path(__file__).parents[1]


def python(code, folder=ROOT, **environment):
    job = subprocess.run(
        [sys.executable, "-c", code],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert job.returncode == 0, job.stderr
    return job.stdout.split()


def imports(path):
    package = path.relative_to(ROOT).parent.parts
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            yield from (
                ".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names
            )


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("measures", ("mazeworld", "agents")),
        ("agents", ("mazeworld",)),
        ("mazeworld", ("agents", "measures", "mazeworld.lab")),
    ],
)
def test_only_lab_joins_the_packages(package, forbidden):
    paths = [
        p
        for p in (ROOT / package).rglob("*.py")
        if "lab" not in p.relative_to(ROOT).parts and p.stem != "__main__"
    ]
    assert len(paths) > 10
    assert [(p, name) for p in paths for name in imports(p) if name.startswith(forbidden)] == []


@pytest.mark.parametrize("package", ["mazeworld", "mazeworld.lab", "agents", "measures"])
def test_every_public_name_exists(package):
    module = import_module(package)
    assert all(getattr(module, name) is not None for name in module.__all__)


def test_nothing_heavy_is_loaded_until_it_is_needed():
    loaded = python(
        "import sys, gymnasium, mazeworld.lab.cli\n"
        "env = gymnasium.make('mazeworld:MazeWorld-v0'); env.reset(); env.step(0)\n"
        "print(*sys.modules)"
    )
    assert {"numba", "pygame", "matplotlib", "agents", "measures"}.isdisjoint(loaded)


@pytest.mark.parametrize("has_init", [True, False])
def test_in_a_project_with_its_own_agents_folder(tmp_path, has_init):
    (tmp_path / "agents").mkdir()
    if has_init:
        (tmp_path / "agents" / "__init__.py").touch()
    (tmp_path / "agents" / "mine.py").write_text(
        "class Mine:\n"
        "    def act(self, observation): return 0\n"
        "    def learn(self, step): pass\n"
        "    def predict(self, context, plan): return [[1 / 3] * 3] * 4\n"
    )
    printed = python(
        "from agents.mine import Mine\n"
        "from mazeworld import lab\n"
        "print(lab.run('t', Mine).final.skill, lab.compare('t', [Mine, 'count'], 99, 6).winner)",
        tmp_path,
    )
    assert printed == ["0.0", "count"]


def test_a_cached_kernel_follows_a_change_in_another_file(tmp_path):
    head = "from measures.jit import kernel\n"
    (tmp_path / "caller.py").write_text(
        f"{head}from callee import two\n@kernel\ndef four(): return 2 * two()"
    )
    for value in (2, 21):
        (tmp_path / "callee.py").write_text(f"{head}@kernel\ndef two(): return {value}")
        assert python("import caller; print(caller.four())", tmp_path) == [str(2 * value)]


def test_kernels_run_where_no_cache_can_be_written():
    no_cache = "import numba.core.caching as c; c.CacheImpl._locator_classes = []\n"
    code = (
        "import measures, mazeworld\n"
        "print(measures.hellinger([1, 0], [0, 1]), mazeworld.load_maze('perfect:1x2').grid.size)"
    )
    assert python(no_cache + code) == ["1.0", "2"]


def test_a_full_disk_is_named_and_leaves_the_old_results(cli, tmp_path, monkeypatch):
    assert cli("run", "--steps=9", "--out", tmp_path).status == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(output, "_cells", full)
    assert cli("run", "--out", tmp_path, "--overwrite").refused("curves.csv: No space left")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_quiet_and_loses_nothing(tmp_path, unbuffered):
    command = [sys.executable, "-m", "mazeworld", "run", "--steps=9", "--out", tmp_path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        command, env=os.environ | {"PYTHONUNBUFFERED": unbuffered}, **pipes
    ) as job:
        job.stdout.close()
        assert b"Error" not in job.stderr.read()
    assert (tmp_path / "curves.csv").exists()


def test_csv_keeps_numbers_exact_and_text_as_text(tmp_path):
    columns = {
        "text": ["=1+1", 'a,"b"\n', "Þ"],
        "x": [0.1 + 0.2, float("nan"), -float("inf")],
        "n": [1, 2, 3],
    }
    output.write_csv(tmp_path / "a.csv", columns)
    wanted = 'text,x,n\n\'=1+1,0.30000000000000004,1\n"a,""b""\n",,2\nÞ,-inf,3\n'
    assert (tmp_path / "a.csv").read_text(encoding="utf-8") == wanted
