"""Draws the tutorial's pictures: python docs/make_tutorial_images.py"""

from pathlib import Path

import numpy as np
from matplotlib.patches import Patch, Rectangle

import mazeworld
from mazeworld import lab
from mazeworld._base import palette
from mazeworld.lab.report.plotting import save_figure, styled_figure
from mazeworld.mazes.drawing import View, draw_agent, draw_cells, pixels

IMAGES = Path(__file__).parent / "images"
MAZE = mazeworld.load_maze(">.")
VALUES = {"empty": palette.SKY, "wall": palette.WALL, "reward": palette.ORANGE}

# Where the other cell lies: the agent's heading, and what S1 to S4 read.
OBSERVATIONS = {
    "ahead": (1, [1, 0, 1, 0]),
    "on the left": (2, [0, 1, 1, 0]),
    "behind": (3, [1, 1, 1, 0]),
    "on the right": (0, [1, 1, 0, 0]),
}


def draw_pose(axes, title, maze, pose, readings):
    view = View(-1, -1, 3, maze.grid.shape[1] + 2, 88)
    surface = draw_cells(maze.grid, view)
    draw_agent(surface, view, pose)
    axes.imshow(pixels(surface))
    read = ", ".join(list(VALUES)[reading] for reading in readings)
    axes.set(title=title, xlabel=read, xticks=[], yticks=[], frame_on=False)


def draw_observations(figure):
    for axes, (name, (heading, readings)) in zip(
        figure.subplots(1, 4), OBSERVATIONS.items(), strict=True
    ):
        draw_pose(axes, f"Other cell {name}", MAZE, mazeworld.Pose(0, 0, heading), readings)


def draw_walk(figure):
    maze = mazeworld.load_maze(">..")
    walks = lab.walks(maze, count=1, seed=11, walk_length=4, walk_policy=[1, 0, 0])
    for step, axes in enumerate(figure.subplots(1, 4)):
        pose = walks.state_names[walks.states[0, step]]
        draw_pose(axes, f"Step {step}", maze, pose, walks.observations[0, step])


def draw_tables(figure):
    run, truth = lab.Run(MAZE), mazeworld.sweep(MAZE)
    run.advance(3, "LRJ")
    order = [truth.contexts.tolist().index(readings) for _, readings in OBSERVATIONS.values()]
    tables = {"The agent, after three steps": run.predictions()[0], "The oracle": truth.table}
    for axes, (title, table) in zip(
        figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.1}), tables.items(), strict=True
    ):
        rows = table.reshape(4, 3, 4, 3)[order]
        for observation, action, sensor in np.ndindex(4, 3, 4):
            x = 4.5 * action + sensor
            for chance, color in zip(
                rows[observation, action, sensor], VALUES.values(), strict=True
            ):
                corner = x - 0.43, observation - 0.3
                axes.add_patch(Rectangle(corner, 0.86 * chance, 0.6, color=color, linewidth=0))
                x += 0.86 * chance
        axes.set(title=title, xlim=(-0.6, 12.6), ylim=(3.5, -0.5), frame_on=False)
        places = [4.5 * action + sensor for action in range(3) for sensor in range(4)]
        axes.set_xticks(places, [f"S{n}" for n in (1, 2, 3, 4)] * 3)
        for action, name in enumerate(("turn left", "turn right", "jump")):
            axes.text(4.5 * action + 1.5, 4.25, name, ha="center")
        axes.set_yticks(range(4), OBSERVATIONS)
        axes.tick_params(length=0, labelcolor=palette.INK)
        axes.grid(visible=False)
    key = [Patch(color=color, label=name) for name, color in VALUES.items()]
    title = "Each box is a row. A colour's share of it is that reading's probability."
    figure.legend(handles=key, loc="outside lower center", ncols=3, title=title)


def draw_curves(figure):
    walk = [0, 1, 2, *np.random.default_rng(0).integers(3, size=57).tolist()]
    result = lab.run(MAZE, actions=walk, half_window=10)
    left, right = figure.subplots(1, 2, sharex=True)
    left.plot(result.step, result.pc, label="Þc")
    left.plot(result.step, result.pc_star, label="Þc*")
    left.plot(3, result.pc[3], "o", color=palette.RED, label=f"{result.pc[3]:.2f}, as above")
    left.legend(loc="lower right", ncols=3)
    left.set(title="Crystallized intelligence", xlabel="step", ylim=(0, None))
    right.plot(result.step, result.pf, color=palette.GREEN)
    right.set(title="Þf: the slope of Þc, over 10 steps each side", xlabel="step")


for name, draw, height in (
    ("observations", draw_observations, 2.3),
    ("tables", draw_tables, 3.2),
    ("curves", draw_curves, 2.8),
    ("walk", draw_walk, 2.0),
):
    with styled_figure(10, height) as figure:
        draw(figure)
    save_figure(figure, IMAGES / f"tutorial-{name}.png")
