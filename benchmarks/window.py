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

from mazeworld.lab.window import loop
from mazeworld.lab.window.controls import Player
from mazeworld.lab.window.session import Session

SECONDS, FRAMES = 4, 500


def under_load(job, player, window):
    run, clock = player.session.run, pygame.Clock()
    loop.frame(player, window, 0.01)
    steps, frames, began = run.steps, 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < SECONDS:
        loop.frame(player, window, clock.tick() / 1000)
        frames += 1
    pace = (run.steps - steps) / seconds
    return Row(f"{job}, at {round(pace, -3):,.0f} steps/s", frames / seconds, "frames/s", target=60)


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
        player = Player(Session([maze], speed=100_000))
        yield under_load(f"window on `{maze}`", player, window)
        player.session.run.advance(1_000_000)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        player.session.run.advance(10_000_000)
        yield under_load("the same after ten million more steps", player, window)
        growth = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
        yield Row("memory that those steps added", growth, "MB")
    player.session.speed = np.inf
    yield under_load("the same at full speed", player, window)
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
        yield Row(job, FRAMES / ours, "frames/s", "Minigrid", FRAMES / theirs, 2)


if __name__ == "__main__":
    report(measure())
