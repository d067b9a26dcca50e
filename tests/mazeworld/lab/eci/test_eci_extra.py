"""What works, and what is said, where the `eci` extra is not installed."""

import subprocess
import sys

import pytest

HIDE = """
import sys

class Hide:
    def find_spec(self, name, path, target=None):
        if name in {names}:
            raise ModuleNotFoundError(f"No module named {{name!r}}", name=name)

sys.meta_path.insert(0, Hide())
"""


def python_without(names, code):
    command = [sys.executable, "-c", HIDE.format(names=names) + code]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.slow
def test_the_score_works_and_the_command_says_what_to_install():
    done = python_without(
        ["torch", "sklearn", "pooch"],
        "import measures; print(round(measures.eci(.9551, .0457, 5000, .9556, chance=.1).eci, 3))\n"
        "from mazeworld.lab.cli import main; main(['eci'])",
    )
    assert (done.returncode, done.stdout) == (2, "0.034\n")
    assert len(done.stderr.splitlines()) == 1
    assert 'pip install ".[eci]"' in done.stderr


@pytest.mark.slow
def test_detectors_on_arrays_need_no_torch():
    pytest.importorskip("sklearn")
    done = python_without(
        ["torch"],
        "from measures import ood; print(ood.auroc([2, 3], [0, 1]).value)\n"
        "ood.activations(None, None, [])",
    )
    assert done.stdout == "1.0\n"
    assert "ImportError: this needs torch" in done.stderr
