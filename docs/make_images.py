"""Draws the pictures in the README and the docs: python docs/make_images.py

The two ECI figures come from `mazeworld eci --data DIR --out results` instead.
"""

from functools import partial
from pathlib import Path

import pygame

from mazeworld import lab, load_maze
from mazeworld.lab.cid import CidTraining
from mazeworld.lab.report.plotting import save_figure
from mazeworld.lab.window.cid_player import CidPlayer
from mazeworld.lab.window.controls import Player
from mazeworld.lab.window.film import film
from mazeworld.lab.window.pen import SMALLEST_SIZE
from mazeworld.lab.window.session import Session

IMAGES = Path(__file__).parent / "images"
MAZE = load_maze("......R/.##.##./...D.../.##.##./^......")


def story(player):
    """The mapper draws a maze with a door. Then it is dropped, twice, and has to find itself."""
    session, worker = player.session, player.worker
    for steps in [1] * 14 + [3] * 42:
        yield
        worker.send(partial(session.advance, steps))
    for _ in range(2):
        worker.send(session.drop)
        for steps in [0, 0, 0] + [1, 0] * 7 + [1] * 12:
            yield
            worker.send(partial(session.advance, steps))


player = Player(Session([MAZE], "mapper", seed=0, every=10), speed=10)
film(player, story(player)).save(IMAGES / "play.gif", overwrite=True)

save_figure(lab.run().figure(), IMAGES / "run.png")
save_figure(lab.compare(exam="walks").figure(), IMAGES / "walks.png")
save_figure(lab.compare(seeds=30).figures()["curves"], IMAGES / "compare.png")

cid, surface = CidPlayer(lambda: CidTraining("bars")), pygame.Surface(SMALLEST_SIZE, depth=32)
cid.live(50)
cid.draw(surface)
pygame.image.save(surface, IMAGES / "cid.png")
