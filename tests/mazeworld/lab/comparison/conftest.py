import pytest

from mazeworld import lab
from mazeworld.lab.comparison import page


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes longer than everything else in a small comparison."""
    monkeypatch.setattr(lab.Comparison, "_drawings", lambda _: {})
    monkeypatch.setattr(page, "_plot", lambda *_: "")
