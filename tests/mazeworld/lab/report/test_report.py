import json

import numpy as np
import pytest

from mazeworld._base import palette
from mazeworld.lab.exams.metrics import METRICS
from mazeworld.lab.report import plotting
from mazeworld.lab.report.result import Report
from mazeworld.lab.report.tables import RankedRow, Table, narrowed, ranking_table

BANDS = np.array([[[-9, 0.5], [-8, -7]], [[-10, 0.4], [-9, -8]], [[-8, 3], [-7, -6]]])


def curves(**options):
    styles = plotting.styles_for(["good", "_bad"])
    with plotting.styled_figure(4, 3) as figure:
        axes = figure.subplots()
        plotting.draw_curves(axes, [0, 100], BANDS, styles, [(1, plotting.REFERENCE)], **options)
        plotting.step_axis(axes, 100, log=True)
        plotting.legend_below(figure, styles)
    return figure


class Tiny(Report):
    draw = staticmethod(curves)

    def _opening(self):
        return ["First <b>.", ""]

    def _tables(self):
        return [Table("Scores", ["", "x"], [["a", "1"]])]

    def _notes(self):
        return ["word " * 30]

    def _drawings(self):
        return {"plot": self.draw}

    def _data_files(self):
        return {"a.json": {"x": np.nan}, "a.csv": {"x": [1]}, "a.txt": lambda path: path.touch()}

    def _file_names(self):
        return ["a.json", "a.csv", "a.txt", "plot.png", "old.csv"]


def test_a_report_prints_and_shows_its_parts_in_order():
    text, page = str(Tiny()), Tiny()._repr_html_()
    assert text.startswith("First <b>.\n\nScores\n")
    assert max(map(len, text.splitlines())) <= 80
    assert page.index("First &lt;b&gt;") < page.index("<img") < page.index("<table")


def test_a_report_saves_its_files_and_removes_stale_ones(tmp_path):
    (tmp_path / "old.csv").touch()
    with pytest.raises(FileExistsError):
        Tiny().save(tmp_path)
    Tiny().save(tmp_path, overwrite=True)
    assert {path.name for path in tmp_path.iterdir()} == {"a.json", "a.csv", "a.txt", "plot.png"}
    assert json.loads((tmp_path / "a.json").read_text()) == {"x": None}


def test_a_failed_figure_loses_no_data(tmp_path):
    report = Tiny()
    report.draw = lambda: 1 / 0
    with pytest.warns(UserWarning, match="the data is saved"):
        report.save(tmp_path)
    assert (tmp_path / "a.csv").read_text() == "x\n1\n"


def test_the_y_range_leaves_out_very_low_scores_and_names_a_hidden_curve():
    (axes,) = curves().axes
    assert axes.get_ylim() == pytest.approx((-0.5, 1.06))
    assert [text.get_text() for text in axes.texts] == ["↓ _bad is below"]
    assert curves(has_oracle=False).axes[0].get_ylim()[1] > 3


def test_a_ranking_with_long_names_is_narrowed_and_loses_no_cell():
    metrics = list(METRICS.values())
    row = RankedRow("a,b" * 40, 1, {m.key: (0.25, 0.125, 0.5) for m in metrics})
    table = ranking_table("Best", [row], metrics, {"(the oracle)": {"pc": 7}})
    parts = list(narrowed(table))
    assert max(len(line) for part in parts for line in str(part).splitlines()) <= 80
    assert [cell for part in parts for cell in part.rows[0][1:]] == table.rows[0][1:]
    assert table.rows[0][1:3] == ["0.25", "0.12 to 0.50"]


def test_an_agent_has_one_colour_whoever_stands_beside_it():
    suite = ["mlp", "gru", "lstm", "transformer", "hmm", "count", "reckoner", "clones", "mine"]
    together = palette.colors_for(suite)
    assert together == palette.colors_for(suite[::-1])
    assert together == {name: palette.colors_for([name])[name] for name in suite}
    assert len(set(together.values())) == len(suite)


def test_no_two_of_many_agents_have_the_same_line():
    styles = plotting.styles_for(["count", *(f"count:prior={n}" for n in range(30))])
    assert styles["count"]["color"] == palette.BLUE
    assert len({(style["color"], style["linestyle"]) for style in styles.values()}) == 31
