"""The student's lab runs in a real kernel, and results show there with no magic command."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest

LAB = Path(__file__).parents[1] / "examples" / "student_lab.ipynb"


def outputs_of(notebook, folder):
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


def test_the_lab_is_stored_without_outputs():
    assert not any(cell.get("outputs") for cell in nbformat.read(LAB, 4).cells)


@pytest.mark.slow
def test_the_lab_runs_and_ends_ahead_of_counting(tmp_path):
    shown = outputs_of(nbformat.read(LAB, 4), tmp_path)
    assert all(output.get("name") != "stderr" for outputs in shown for output in outputs)
    (maze,), (run,), _, (comparison,), _, (count,), (historian,), (mine,) = shown
    assert "image/png" in maze.data
    for result in (run, comparison, historian):
        assert "<table" in result.data["text/html"]
        assert "data:image/png" in result.data["text/html"]
    texts = count.text, historian.data["text/plain"], mine.text
    gains = [float(re.search(r"memory gain (\S+),", text)[1]) for text in texts]
    assert gains[0] < 0 < 0.2 < gains[1] < gains[2]


@pytest.mark.slow
def test_cid_eci_and_a_recording_show(tmp_path):
    pytest.importorskip("torch")
    cells = [
        "from mazeworld import lab\nlab.train_cid()",
        "lab.run_eci()",
        "lab.record('t', steps=5)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    cid, eci, film = (outputs[-1].data for outputs in outputs_of(notebook, tmp_path))
    assert "<table" in cid["text/html"]
    assert "<table" in eci["text/html"]
    assert "image/gif" in "".join([*film, film.get("text/html", "")])
