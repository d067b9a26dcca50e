"""Draws the pictures in the README and the docs: python docs/make_images.py

The two ECI figures come from `mazeworld eci --data DIR --out results` instead.
"""

from pathlib import Path

import pygame

from mazeworld import lab
from mazeworld.lab.cid import CidTraining
from mazeworld.lab.report.plotting import save_figure
from mazeworld.lab.window import loop
from mazeworld.lab.window.cid_player import CidPlayer
from mazeworld.lab.window.controls import Player
from mazeworld.lab.window.pen import SMALLEST_SIZE
from mazeworld.lab.window.session import Session
from mazeworld.mazes.maze import EMPTY, REWARD

IMAGES = Path(__file__).parent / "images"


def story(session):
    """The agent learns a maze, the maze is edited, and the agent learns again."""
    for frame in range(96):
        if frame == 50:
            session.set_cells([(1, 0), (2, 0), (2, 1), (2, 3), (2, 4), (3, 4)], EMPTY)
            session.set_cells([(4, 4)], REWARD)
            session.say("The maze has been edited, so there is more to learn.")
        yield
        session.run.advance(2 if frame < 12 else 6)


session = Session(["t"], "curious", seed=0, speed=60)
loop.record(Player(session), story(session), IMAGES / "play.gif", overwrite=True)

save_figure(lab.run().figure(), IMAGES / "run.png")
save_figure(lab.compare(seeds=30).figures()["curves"], IMAGES / "compare.png")

cid, surface = CidPlayer(lambda: CidTraining("bars")), pygame.Surface(SMALLEST_SIZE, depth=32)
cid.live(50)
cid.draw(surface)
pygame.image.save(surface, IMAGES / "cid.png")
