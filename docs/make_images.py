"""Draws the pictures in the README and the docs: python docs/make_images.py

Those of the windows come from make_window_images.py. The two ECI figures come from
`mazeworld eci --data DIR --out results` instead.
"""

from pathlib import Path

from mazeworld import lab
from mazeworld.lab.report.plotting import save_figure

IMAGES = Path(__file__).parent / "images"


save_figure(lab.run().figure(), IMAGES / "run.png")
save_figure(lab.run("x", "clones", 20_000).figure(), IMAGES / "run-walks.png")
save_figure(lab.compare(exam="walks").figure(), IMAGES / "walks.png")
save_figure(lab.compare(seeds=30).figures()["curves"], IMAGES / "compare.png")
