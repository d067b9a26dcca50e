"""Progress bars: one line, redrawn in place and then cleared."""

import re

import pytest

from mazeworld import lab
from mazeworld.lab.report import progress

JOBS = {
    "Measuring": "lab.run(['t', 'u'], progress={})",
    "Comparing": "lab.compare('t', ['count', 'noise'], 9, 2, progress={})",
    "Looking and dreaming": "lab.train_cid(days=3, exact=True, progress={})",
}


def is_one_cleared_line(text):
    return "% |" in text and re.fullmatch(r"[^\n\x1b]*\r +\r", text) is not None


@pytest.mark.parametrize("title", JOBS)
def test_a_bar_shows_only_when_asked_for(title, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_A_BAR", -1)
    eval(JOBS[title].format(False))
    assert capsys.readouterr().out == ""
    eval(JOBS[title].format(True))
    out, err = capsys.readouterr()
    assert (out, err.count(f"\r{title}") > 0) == ("", True)
    assert is_one_cleared_line(err[err.index("\r") :])


def test_a_command_draws_no_bar_into_a_file(cli, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_A_BAR", -1)
    assert "\r" not in cli("run", "--maze=t", "--maze=u").err


def test_progress_of_another_kind_is_refused():
    with pytest.raises(ValueError, match="progress is True, or a function"):
        lab.run("t", progress="bar")


@pytest.mark.slow
def test_in_a_real_kernel():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    hurry = "from mazeworld.lab.report import progress; progress._SECONDS_BEFORE_A_BAR = -1"
    cells = [
        f"import sys; from mazeworld import lab; {hurry}",
        *(f"result = {job.format(True)}" for job in JOBS.values()),
        f'!{{sys.executable}} -c "{hurry}; from mazeworld.lab.cli import main; main()" run'
        " --maze=t --maze=u",
    ]
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbclient.NotebookClient(book, timeout=300).execute()
    assert {output.get("name") for cell in book.cells for output in cell.outputs} == {"stdout"}
    _, *calls, command = ("".join(output.text for output in cell.outputs) for cell in book.cells)
    assert all(map(is_one_cleared_line, calls))
    assert "% |" in command
    assert "\x1b" not in command
