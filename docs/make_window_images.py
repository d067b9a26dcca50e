"""Draws the pictures of the windows: python docs/make_window_images.py"""

from functools import partial
from pathlib import Path

import pygame

from mazeworld.lab.cid import CidTraining
from mazeworld.lab.window.cid import CidPlayer
from mazeworld.lab.window.controls import Player
from mazeworld.lab.window.live.session import Session, Stroke
from mazeworld.lab.window.recording import animate
from mazeworld.lab.window.toolkit.pen import DESIGN_SIZE, SMALLEST_SIZE
from mazeworld.mazes.maze import EMPTY, REWARD, WALL

IMAGES = Path(__file__).parent / "images"


def save(app, name, size=DESIGN_SIZE):
    app.draw(surface := pygame.Surface(size, depth=32))
    app.draw(surface)  # The zoom buttons go by the view of the frame before.
    pygame.image.save(surface, IMAGES / name)


def story(player):
    """The mapper draws a maze with doors. Then it is dropped, and has to find itself."""
    worker = player.worker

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
    player.ui.say()
    yield from walk(20, 10)
    yield from walk(150, 100)


player = Player(Session(["perfect:7x9:doors=0.15"], "mapper", every=20), speed=2)
animate(player, story(player)).save(IMAGES / "play.gif", overwrite=True)

session = Session(["t"])
session.advance(800)
session.paint(Stroke(session.maze, REWARD, (2, 2), {(2, 2)}))
session.advance(480)
while session.run.observation != (WALL, EMPTY, WALL, EMPTY):  # Here the oracle is unsure.
    session.advance(1)
save(Player(session), "window.png")

player = Player(Session(["perfect:7x9:doors=0.15"], "mapper"), details=True)
advance = player.session.advance
for job in (partial(advance, 400), player.session.drop, partial(advance, 2)):
    player.worker.send(job)
save(player, "window-details.png")

cid = CidPlayer(partial(CidTraining, "bars"))
cid.train(50)
save(cid, "cid.png", SMALLEST_SIZE)
