import pytest

from mazeworld import lab
from mazeworld.lab.comparison import report


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes longer than everything else in a small comparison."""
    monkeypatch.setattr(lab.Comparison, "figures", lambda _: {})
    monkeypatch.setattr(report, "_plot", lambda *_: "")
