"""The window's frame rate under load, and `rgb_array` beside Minigrid's.

With no display, frames are drawn but not shown. `xvfb-run` gives it a real window.
"""

import os
import resource
import time
from functools import partial

import gymnasium
import numpy as np
import pygame
from harness import Row, best_seconds, report

from mazeworld.lab.window.controls import Player
from mazeworld.lab.window.live.session import Session
from mazeworld.lab.window.toolkit import loop
from mazeworld.lab.window.toolkit.saving import Film

SECONDS, FRAMES = 3, 500


class Slow:
    """Spends half a second of plain Python on each step."""

    def act(self, observation):
        return 0

    def learn(self, step):
        until = time.perf_counter() + 0.5
        while time.perf_counter() < until:
            pass

    def predict(self, context, plan):
        return np.full((4, 3), 1 / 3)


def under_load(job, player, window):
    """Every frame is drawn, as while the mouse moves, at the pace of the window's own loop."""
    run, clock = player.session.run, pygame.Clock()
    loop.paint(player, window)
    player.worker.exploring = True
    with player.worker.running():
        steps, frames, began = run.steps, 0, time.perf_counter()
        while (seconds := time.perf_counter() - began) < SECONDS:
            loop.dispatch(pygame.event.get(), player, window)
            loop.paint(player, window)
            clock.tick(loop.FRAMES_PER_SECOND)
            frames += 1
        pace = float(f"{(run.steps - steps) / seconds:.2g}")
    return Row(f"{job}, at {pace:,.10g} steps/s", frames / seconds, "frames/s")


def film(env):
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(3, size=FRAMES):
        if any(env.step(action)[2:4]):
            env.reset()
        env.render()


def measure():
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()
    window = pygame.Window("benchmark", (1280, 800))
    for maze in ("x", "rooms:512x512"):
        player = Player(Session([maze]), speed=100_000, details=True)
        player.session.advance(1_000_000)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        player.session.advance(10_000_000)
        growth = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
        yield under_load(f"window on `{maze}` after 11 million steps", player, window)
        yield Row("memory that the last ten million added", growth, "MB")
    player.worker.speed = np.inf
    yield under_load("the same at full speed", player, window)
    player = Player(Session(["perfect:7x9:doors=0.15"], "mapper", sensor_noise=0.05))
    player.session.advance(20)
    player.display.shows_details = True
    yield under_load("`mapper` in the walks exam, with doors and noise", player, window)
    player.session.drop()
    player.saver.film = Film()
    yield under_load("the same after a drop, while a GIF is recorded", player, window)
    yield under_load("an agent that takes 0.5 s a step", Player(Session(agent=Slow)), window)
    window.destroy()

    for peer, side in (("MiniGrid-Empty-8x8-v0", 6), ("MiniGrid-FourRooms-v0", 17)):
        maze = f"rooms:{side}x{side}"
        envs = [
            gymnasium.make("mazeworld:MazeWorld-v0", maze=maze, render_mode="rgb_array"),
            gymnasium.make(f"minigrid:{peer}", render_mode="rgb_array"),
        ]
        ours, theirs = best_seconds(*(partial(film, env) for env in envs), repeats=3)
        (shape,) = {env.render().shape for env in envs}
        job = f"step and `rgb_array` at {shape[0]} px"
        yield Row(job, FRAMES / ours, "frames/s", "Minigrid", FRAMES / theirs)


if __name__ == "__main__":
    report(measure())
