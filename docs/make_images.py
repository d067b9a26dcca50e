"""Draws the pictures in the README and the docs: python docs/make_images.py

The two ECI figures come from `mazeworld eci --data DIR --out results` instead.
"""

from functools import partial
from pathlib import Path

import pygame

from mazeworld import lab
from mazeworld.lab.cid import CidTraining
from mazeworld.lab.report.plotting import save_figure
from mazeworld.lab.window.cid import CidPlayer
from mazeworld.lab.window.controls import Player
from mazeworld.lab.window.live.session import Session
from mazeworld.lab.window.recording import animate
from mazeworld.lab.window.toolkit.pen import SMALLEST_SIZE

IMAGES = Path(__file__).parent / "images"


def story(worker):
    """The mapper draws a maze with doors. Then it is dropped, and has to find itself."""

    def walk(steps, speed):
        worker.speed = speed
        frames = steps * 10 // speed
        for frame in range(frames):
            yield
            if due := steps * (frame + 1) // frames - steps * frame // frames:
                worker.send(partial(worker.session.advance, due))

    yield from walk(8, 2)
    yield from walk(45, 10)
    yield from walk(300, 100)
    worker.send(worker.session.drop)
    yield from walk(8, 2)
    worker.notice = None
    yield from walk(20, 10)
    yield from walk(150, 100)


player = Player(Session(["perfect:7x9:doors=0.15"], "mapper", every=20))
animate(player, story(player.worker)).save(IMAGES / "play.gif", overwrite=True)

save_figure(lab.run().figure(), IMAGES / "run.png")
save_figure(lab.run("x", "clones", 20_000).figure(), IMAGES / "run-walks.png")
save_figure(lab.compare(exam="walks").figure(), IMAGES / "walks.png")
save_figure(lab.compare(seeds=30).figures()["curves"], IMAGES / "compare.png")

cid, surface = CidPlayer(lambda: CidTraining("bars")), pygame.Surface(SMALLEST_SIZE, depth=32)
cid.train(50)
cid.draw(surface)
pygame.image.save(surface, IMAGES / "cid.png")
