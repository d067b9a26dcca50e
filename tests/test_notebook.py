"""The student's lab runs in a real kernel, and results show there with no magic command."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest

LAB = Path(__file__).parents[1] / "examples" / "student_lab.ipynb"
SOLUTIONS = LAB.with_name("student_lab_solutions.md")


def outputs_of(notebook, folder):
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


def verdicts_of(cell):
    return re.findall(r"^(Correct|Not yet)", "".join(each.text for each in cell.outputs), re.M)


def test_the_lab_is_stored_without_outputs():
    assert not any(cell.get("outputs") for cell in nbformat.read(LAB, 4).cells)


@pytest.mark.slow
def test_every_check_of_the_lab_fails_at_first_and_passes_with_the_solutions(tmp_path):
    notebook = nbformat.read(LAB, 4)
    checks = [cell for cell in notebook.cells if cell.id.startswith("check")]
    solutions = re.findall(r"^```python\n(.*?)^```", SOLUTIONS.read_text("utf-8"), re.M | re.S)
    solved = [
        nbformat.v4.new_code_cell(solution + check.source)
        for solution, check in zip(solutions, checks, strict=True)
    ]
    notebook.cells += solved
    shown = [output for outputs in outputs_of(notebook, tmp_path) for output in outputs]

    assert all(output.get("name") != "stderr" for output in shown)
    assert [verdicts_of(cell) for cell in checks] == [["Not yet"] * 2] * 3
    assert [verdicts_of(cell) for cell in solved] == [["Correct"] * 2] * 3
    displays = [output.data for output in shown if "data" in output]
    maze, run, comparison, historian, curves = displays
    assert "image/png" in maze
    assert "image/png" in curves
    for result in (run, comparison, historian):
        assert "<table" in result["text/html"]
        assert "data:image/png" in result["text/html"]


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
