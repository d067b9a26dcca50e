"""Shrinks the figures of three examples for the docs. Run those first, in the same folder."""

from pathlib import Path

from PIL import Image

IMAGES = Path(__file__).parent / "images"
WIDTH = 1100
FIGURES = {
    "train-and-evaluate": "results/train_and_evaluate/figure.png",
    "belief-probe": "belief_probe.png",
    "language-model": "results/language_model/figure.png",
}

for name, path in FIGURES.items():
    image = Image.open(path).convert("RGB")
    image.thumbnail((WIDTH, WIDTH), Image.Resampling.LANCZOS)
    image.save(IMAGES / f"example-{name}.png", optimize=True)
