"""What the experiment found, and the files that it is saved in."""

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..report import load_matplotlib, notebook
from ..report.output import FolderPath, drawing, saving, versions, write_csv, write_json
from ..report.symbols import printable
from .conclusion import conclusion
from .estimates import describe, separation
from .findings import Findings
from .tables import tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDTH = 80
SAVED_FILES = (
    "eci.json",
    "scores.csv",
    "learning.csv",
    "eci.png",
    "eci.pdf",
    "learning.png",
    "learning.pdf",
)


class EciResult(Findings):
    """The outcome of `run_eci`. It prints as a conclusion and tables; a notebook adds figures."""

    @property
    def conclusion(self) -> list[str]:
        """What the figures come to, in a few plain paragraphs."""
        return conclusion(self)

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        notes = [
            "The human constants in CR and EEI are placeholders, not measurements.",
            "Intervals (95%) cover the choice of test examples. Another seed varies more.",
        ]
        if not self.paper:
            notes.append(
                "This is not the paper's data. To measure on MNIST, beside the paper's figures, "
                "pass --data DIR or --download."
            )
        return notes

    def __repr__(self) -> str:
        score, star = (self.estimates[key].value for key in ("eci", "eci_star"))
        return f"<EciResult on {self.data}, seed {self.seed}: ECI {score:.4f}, ECI* {star:.4f}>"

    def __str__(self) -> str:
        opening = [
            textwrap.fill(text, _WIDTH, break_on_hyphens=False) + "\n" for text in self.conclusion
        ]
        notes = [textwrap.fill(text, _WIDTH) for text in self.notes]
        return printable("\n".join([*opening, *map(str, tables(self)), *notes]))

    def _repr_html_(self) -> str:
        return notebook.output_html(
            *map(notebook.text_html, self.conclusion),
            notebook.figure_html(self.figure(), "SPD's confidence and ROC curves, and ECI's parts"),
            notebook.folded_html(
                "The tables, and learning over time",
                *map(notebook.table_html, tables(self)),
                notebook.figure_html(self.learning_figure(), "Þc and Þf during training"),
            ),
            notebook.text_html("\n".join(self.notes)),
        )

    def summary(self) -> dict[str, Any]:
        """What `mazeworld eci --json` prints."""
        confidence = {name: scores["spd"] for name, scores in self.scores.items()}
        return {
            "format": 2,
            "data": self.data,
            "papers_data": self.data == "mnist",
            "seed": self.seed,
            "examples": self.examples,
            "epochs": self.epochs,
            **{key: estimate.value for key, estimate in self.estimates.items()},
            **{key: self.final[key] for key in ("pm", "skill", "pc", "pc_star")},
            "intervals": {key: [low, high] for key, (_, low, high) in self.estimates.items()},
            "auroc": {
                detector: {name: area.value for name, area in areas.items()}
                for detector, areas in self.auroc.items()
            },
            "auroc_intervals": {
                detector: {name: [area.low, area.high] for name, area in areas.items()}
                for detector, areas in self.auroc.items()
            },
            "confidence": {name: describe(values) for name, values in confidence.items()},
            "separation": {
                new: separation(confidence[old], confidence[new]) for new, old in self.pairs.items()
            },
            "learning": {key: column.tolist() for key, column in self.learning.items()},
            "constants": asdict(self.constants),
            "paper": self.paper,
            "conclusion": self.conclusion,
            "notes": self.notes,
            "versions": versions("scikit-learn", "torch"),
        }

    def figure(self) -> "Figure":
        """The paper's Figure 1, as measured."""
        load_matplotlib()
        from .figures import overview

        return overview(self)

    def learning_figure(self) -> "Figure":
        """Þc and Þf over training."""
        load_matplotlib()
        from .figures import learning

        return learning(self)

    def save(self, folder: FolderPath, *, overwrite: bool = False) -> Path:
        """Write `SAVED_FILES` into a folder."""
        with saving(folder, SAVED_FILES, overwrite=overwrite) as scratch:
            write_json(scratch / "eci.json", self.summary())
            sets = self.scores.values()
            write_csv(
                scratch / "scores.csv",
                {"set": np.repeat(list(self.scores), [len(scores["spd"]) for scores in sets])}
                | {name: np.concatenate([scores[name] for scores in sets]) for name in self.auroc},
            )
            write_csv(scratch / "learning.csv", self.learning)
            with drawing("the figures"):
                from ..report.plotting import save_figure

                save_figure(self.figure(), scratch / "eci.png", scratch / "eci.pdf")
                save_figure(
                    self.learning_figure(), scratch / "learning.png", scratch / "learning.pdf"
                )
        return Path(folder)
