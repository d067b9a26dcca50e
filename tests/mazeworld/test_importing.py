"""The packages survive the places in which users put them."""

import pytest

from tests.processes import python


def test_nothing_heavy_is_loaded_until_it_is_needed():
    loaded = python(
        "import sys, gymnasium, mazeworld.lab.cli\n"
        "env = gymnasium.make('mazeworld:MazeWorld-v0'); env.reset(); env.step(0)\n"
        "print(*sys.modules)"
    )
    assert {"numba", "pygame", "matplotlib", "agents"}.isdisjoint(loaded)


@pytest.mark.slow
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


def test_importing_leaves_ctrl_c_to_the_program():
    code = (
        "from signal import *; signal(SIGINT, default_int_handler); import mazeworld\n"
        "print(getsignal(SIGINT) is default_int_handler)"
    )
    assert python(code) == ["True"]
