"""The picture of the maze, with an overlay of the agent's skill or a belief."""

from functools import lru_cache

import numpy as np
import pygame
from pygame import Rect

from ...._base import palette
from ....mazes.cells import FORWARD
from ....mazes.drawing import View, draw_agent, draw_cells, draw_starts, load_font
from ....mazes.maze import EMPTY, REWARD, WALL, Maze
from ..live.scene import PoseBelief, Scene
from ..live.session import Cell
from .display import Display

CLOUD, GUESS, UNMET = "#8E6FE0", "#46288F", palette.RED

_OUTSIDE, _HATCHING = "#28323C", "#3A4652"
_SMALLEST_WITH_MARKS = 8
_MOST_TO_RING, _MOST_TO_ENLARGE = 60, 1500
_PALEST = 0.2
_LIKELY = 0.1
"""A cell or pose is marked if its probability is at least this share of the largest."""


def maze_picture(scene: Scene, display: Display, view: View) -> pygame.Surface:
    """The cells in `view`, with the overlay, the agent and any unfinished edit."""
    grid = display.stroke.painted(scene.pose) if display.stroke else scene.maze.grid
    shows_overlay = display.shows_overlay and not scene.trial
    floor = _floor(scene, view, shows_overlay)
    picture = draw_cells(grid, view, floor, doors_open=scene.doors_open)
    _draw_outside(picture, view, grid.shape)
    has_room = view.tile >= _SMALLEST_WITH_MARKS
    if shows_overlay and has_room and not scene.belief:
        visited = view.crop(scene.visited, False) & (view.crop(grid, WALL) == EMPTY)
        _stamp(picture, view, np.argwhere(visited), visit_mark(view.tile))
        _stamp(picture, view, _in_view(view, scene.unmet)[0], unmet_mark(view.tile))
    if has_room:
        draw_starts(picture, view, scene.maze.starts)
        draw_agent(picture, view, scene.pose, misread=scene.misread)
    else:
        _point_out(picture, scene, shows_overlay, (view.top, view.left), view.tile)
    if shows_overlay and has_room and scene.belief:
        draw_guesses(picture, view, scene.belief)
    return picture


def overview(scene: Scene, display: Display, side: int) -> pygame.Surface:
    """The whole maze in at most `side` pixels, with the visible part outlined."""
    picture, view = _small_maze(scene.maze, side).copy(), display.camera.view
    scale = picture.width / scene.maze.grid.shape[1]
    shown = Rect(np.multiply([view.left, view.top, view.columns, view.rows], scale).tolist())
    pygame.draw.rect(picture, palette.BLUE, shown.inflate(2, 2), max(side // 60, 1))
    _point_out(picture, scene, display.shows_overlay and not scene.trial, (0, 0), scale)
    pygame.draw.rect(picture, palette.INK, picture.get_rect(), 1)
    return picture


def cloud_levels(view: View, belief: PoseBelief) -> np.ndarray:
    """How dark each cell in view is, from 0 to 1. Only a probability of 1 gets the full colour."""
    levels, chances = np.zeros((view.rows, view.columns)), belief.probabilities
    cells, inside = _in_view(view, belief.cells)
    # The likeliest cells of a wide cloud are pale, but never too pale to see.
    shown = (1 - _PALEST) * chances + _PALEST * np.sqrt(chances / chances.max() * chances.sum())
    levels[tuple(cells.T)] = shown[inside].clip(max=1)
    return levels


def shades(levels: np.ndarray, color: str) -> np.ndarray:
    """RGB colours of shape (*levels.shape, 3), from white at 0 to `color` at 1."""
    return _ramp(color).take((levels * 255).astype(np.uint8), axis=0)


@lru_cache(maxsize=8)
def visit_mark(tile: int) -> pygame.Surface:
    """The dot on a visited cell."""
    mark = pygame.Surface((tile, tile), pygame.SRCALPHA)
    pygame.draw.aacircle(mark, palette.BLUE, (tile / 2, tile / 2), max(tile / 16, 1.5))
    return mark


@lru_cache(maxsize=8)
def unmet_mark(tile: int) -> pygame.Surface:
    """The red corner on a cell with a situation that the agent has not met."""
    side, fold = 4 * tile, 6 * tile**0.5
    return _smooth_polygon(tile, UNMET, [(side - fold, 0), (side, 0), (side, fold)])


@lru_cache(maxsize=16)
def guess_mark(tile: int, heading: int) -> pygame.Surface:
    """The pointer that shows a likely heading in a cell."""
    down, across = FORWARD[heading]
    ahead, aside = np.array([across, down]), np.array([down, across])
    corners = np.array([0.48 * ahead, 0.33 * ahead + 0.13 * aside, 0.33 * ahead - 0.13 * aside])
    return _smooth_polygon(tile, GUESS, ((corners + 0.5) * 4 * tile).tolist())


def _smooth_polygon(tile: int, color: str, corners: list) -> pygame.Surface:
    """The corners are in a picture four times as large, which is then scaled down."""
    large = pygame.Surface((4 * tile, 4 * tile), pygame.SRCALPHA)
    large.fill((*pygame.Color(color)[:3], 0))
    pygame.draw.polygon(large, color, corners)
    return pygame.transform.smoothscale(large, (tile, tile))


def _floor(scene: Scene, view: View, shows_overlay: bool) -> np.ndarray:
    levels, color = np.zeros((view.rows, view.columns)), palette.SKY
    if scene.swept_to:
        down, across = np.indices(levels.shape)
        down, across = down + view.top, across + view.left
        row, column, _ = scene.swept_to
        levels, color = 0.45 * ((down < row) | ((down == row) & (across < column))), palette.ORANGE
    elif shows_overlay and scene.belief:
        levels, color = cloud_levels(view, scene.belief), CLOUD
    elif shows_overlay and scene.outputs.skills is not None:
        skills = scene.outputs.skills.take(view.crop(scene.surroundings, 0))
        levels = (skills[..., 0] + skills[..., 1]) / 2
    floor = shades(levels, color)
    out_of_reach = ~view.crop(scene.maze.reachable, True) & (view.crop(scene.maze.grid, 0) != WALL)
    floor[out_of_reach] = pygame.Color(palette.LINE)[:3]
    return floor


def _draw_outside(picture: pygame.Surface, view: View, shape: tuple[int, ...]) -> None:
    """The outer wall is one hatched band, unlike the cells that can be edited."""
    inner = Rect(view.corner(0, 0), (shape[1] * view.tile, shape[0] * view.tile))
    inner, (width, height) = inner.clip(picture.get_rect()), picture.size
    bands = [(0, 0, width, inner.top), (0, inner.bottom, width, height - inner.bottom)]
    bands += [(0, 0, inner.left, height), (inner.right, 0, width - inner.right, height)]
    for band in bands:
        picture.blit(_hatched(picture.size, max(view.tile // 5, 6)), band, band)


def draw_guesses(picture: pygame.Surface, view: View, belief: PoseBelief) -> None:
    """Draw a pointer for each likely pose."""
    cells, inside = _in_view(view, belief.poses[:, :2])
    is_likely = belief.pose_probabilities[inside] > _LIKELY * belief.pose_probabilities.max()
    for heading in range(len(FORWARD)):
        facing = cells[is_likely & (belief.poses[inside, 2] == heading)]
        _stamp(picture, view, facing, guess_mark(view.tile, heading))


def _in_view(view: View, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The visible cells, relative to the view's corner, and the mask that selects them."""
    rows, columns = cells[:, 0] - view.top, cells[:, 1] - view.left
    inside = (rows >= 0) & (rows < view.rows) & (columns >= 0) & (columns < view.columns)
    return np.column_stack([rows[inside], columns[inside]]), inside


def _stamp(picture: pygame.Surface, view: View, cells: np.ndarray, mark: pygame.Surface) -> None:
    picture.fblits([(mark, corner) for corner in (cells[:, ::-1] * view.tile).tolist()])


def _point_out(
    picture: pygame.Surface, scene: Scene, shows_overlay: bool, corner: Cell, scale: float
) -> None:
    """Mark the agent and the overlay's cells, when cells are too small to see."""

    def pixels_of(cells: np.ndarray) -> np.ndarray:
        return ((cells - corner + 0.5) * scale)[:, ::-1].astype(int)

    size = max(picture.size) ** 0.5 / 4
    if shows_overlay:
        belief = scene.belief
        cells = (
            belief.cells[belief.probabilities > _LIKELY * belief.probabilities.max()]
            if belief
            else scene.unmet
        )
        points, color = pixels_of(cells), CLOUD if belief else UNMET
        points = points[((points >= 0) & (points < picture.size)).all(axis=1)]
        if len(points) > _MOST_TO_ENLARGE and scale <= 1:
            pygame.surfarray.pixels3d(picture)[tuple(points.T)] = pygame.Color(color)[:3]
        for point in points.tolist() if len(points) <= _MOST_TO_ENLARGE else ():
            pygame.draw.circle(picture, color, point, max(size / 2, 1.5))
            if len(points) <= _MOST_TO_RING:
                pygame.draw.aacircle(picture, color, point, 2 * size, max(round(size / 2), 1))
        if not belief and 0 < len(points) <= _MOST_TO_RING:
            label, (x, y) = _unmet_label(round(2 * size) + 5), points[0].tolist()
            tag = label.get_rect(midtop=(x, y + 2.5 * size))
            if tag.bottom > picture.height:
                tag.bottom = y - 2.5 * size
            picture.blit(label, tag.clamp(picture.get_rect()))
    (agent,) = pixels_of(np.array([scene.pose[:2]])).tolist()
    pygame.draw.aacircle(picture, palette.PAPER, agent, size + 1.5)
    pygame.draw.aacircle(picture, palette.RED, agent, size)


@lru_cache(maxsize=4)
def _unmet_label(size: int) -> pygame.Surface:
    return load_font(size).render(" not met ", True, UNMET, palette.PAPER)


@lru_cache(maxsize=4)
def _ramp(color: str) -> np.ndarray:
    none, full = (pygame.Color(each)[:3] for each in (palette.PAPER, color))
    return np.linspace(none, full, 256).round().astype(np.uint8)


@lru_cache(maxsize=2)
def _hatched(size: tuple[int, int], gap: int) -> pygame.Surface:
    surface = pygame.Surface(size, depth=32)
    surface.fill(_OUTSIDE)
    for x in range(0, sum(size), gap):
        pygame.draw.line(surface, _HATCHING, (x, 0), (x - size[1], size[1]), max(gap // 4, 1))
    return surface


@lru_cache(maxsize=2)
def _small_maze(maze: Maze, side: int) -> pygame.Surface:
    colors = shades(0.6 * (maze.grid.T == WALL), palette.WALL)
    colors[maze.grid.T == REWARD] = pygame.Color(palette.ORANGE)[:3]
    whole = pygame.Surface(colors.shape[:2], depth=32)
    pygame.surfarray.blit_array(whole, colors)
    size = np.maximum(np.multiply(whole.size, side / max(whole.size)).round(), 1)
    scale = pygame.transform.smoothscale if side < max(whole.size) else pygame.transform.scale
    return scale(whole, size.tolist())
