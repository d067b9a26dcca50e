"""What the experiment found, and the files that it is saved in."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from measures import EciConstants, Interval

from ..report.output import FolderPath, saving, versions, write_csv, write_json
from .detection import Scores
from .estimates import describe, separation
from .paper import PAPER

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SAVED_FILES = (
    "eci.json",
    "scores.csv",
    "learning.csv",
    "eci.png",
    "eci.pdf",
    "learning.png",
    "learning.pdf",
)

SET_TITLES = {
    "test": "test digits",
    "noise": "noise",
    "fashion": "Fashion-MNIST",
    "transposed": "transposed digits",
    "known": "digits 0-5",
    "held_out": "held-out 6-9",
}


@dataclass(frozen=True, eq=False)
class EciResult:
    """The outcome of `run_eci`."""

    data: str
    """Either "mnist" or "digits"."""
    seed: int
    examples: int
    epochs: int
    constants: EciConstants
    estimates: dict[str, Interval]
    """The three accuracies, and each field of `measures.Eci`."""
    scores: dict[str, Scores] = field(repr=False)
    """By set, then detector. `known` and `held_out` are scored by the networks of the hard test."""
    pairs: dict[str, str] = field(repr=False)
    """For each unfamiliar set, the familiar one that it is told from."""
    auroc: dict[str, dict[str, Interval]] = field(repr=False)
    """By detector, then unfamiliar set."""
    learning: dict[str, NDArray[np.float64]] = field(repr=False)
    """Columns over training: step, accuracy, pm, skill, pc, pc_star, pf, pf_star."""
    final: dict[str, float] = field(repr=False)
    """The same after the last update, without the slopes."""

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        notes = [
            "The human constants in CR and EEI are placeholders, not measurements.",
            "Intervals (95%) cover the choice of test examples. Another seed varies more.",
        ]
        if self.data == "digits":
            notes.append(
                "This is not the paper's data: it is scikit-learn's 8 x 8 digits, with their "
                "transposes in place of Fashion-MNIST.\nThe paper's figures are for MNIST; "
                "to measure on that, pass --data DIR or --download."
            )
        return notes

    def summary(self) -> dict[str, Any]:
        """What `mazeworld eci --json` prints."""
        confidence = {name: scores["spd"] for name, scores in self.scores.items()}
        return {
            "format": 1,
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
            "paper": PAPER,
            "notes": self.notes,
            "versions": versions("scikit-learn", "torch"),
        }

    def figure(self) -> "Figure":
        """The paper's Figure 1, as measured."""
        from .figures import overview

        return overview(self)

    def learning_figure(self) -> "Figure":
        """Þc and Þf over training."""
        from .figures import learning

        return learning(self)

    def save(self, folder: FolderPath, *, overwrite: bool = False) -> Path:
        """Write `SAVED_FILES` into a folder."""
        from ..report.plotting import save_figure

        with saving(folder, SAVED_FILES, overwrite=overwrite) as scratch:
            write_json(scratch / "eci.json", self.summary())
            sets = self.scores.values()
            write_csv(
                scratch / "scores.csv",
                {"set": np.repeat(list(self.scores), [len(scores["spd"]) for scores in sets])}
                | {name: np.concatenate([scores[name] for scores in sets]) for name in self.auroc},
            )
            write_csv(scratch / "learning.csv", self.learning)
            save_figure(self.figure(), scratch / "eci.png", scratch / "eci.pdf")
            save_figure(self.learning_figure(), scratch / "learning.png", scratch / "learning.pdf")
        return Path(folder)
