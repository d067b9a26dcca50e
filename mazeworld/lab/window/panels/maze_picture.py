"""Pictures of the maze, with an overlay of skill or belief; of the agent's map; and of icons."""

from functools import lru_cache

import numpy as np
import pygame
from pygame import Rect

from ...._base import palette
from ....mazes.cells import FORWARD
from ....mazes.drawing import View, draw_agent, draw_cells, draw_starts, load_font, sensor_mark
from ....mazes.maze import DOOR, EMPTY, REWARD, WALL, Maze, Pose
from ..live.scene import DrawnMap, PoseBelief
from ..live.session import Cell
from .display import Display

CLOUD, GUESS, UNMET = "#8E6FE0", "#46288F", palette.RED
UNKNOWN = "#DDE2E8"
CONTENTS = {"wall": WALL, "reward": REWARD, "door": DOOR}

_OUTSIDE, _HATCHING = "#28323C", "#3A4652"
_SMALLEST_WITH_MARKS = 8
_MOST_TO_RING, _MOST_TO_ENLARGE = 60, 1500
_PALEST = 0.2
_LIKELY = 0.1
"""A cell or pose is marked if its probability is at least this share of the largest."""


def maze_picture(display: Display, view: View) -> pygame.Surface:
    """The cells in `view`, with the overlay, the agent and any unfinished edit."""
    scene, shows_overlay = display.scene, display.has_overlay
    grid = display.stroke.painted(scene.pose) if display.stroke else scene.maze.grid
    picture = draw_cells(grid, view, _floor(display, view), doors_open=scene.doors_open)
    _draw_outside(picture, view, grid.shape)
    has_room = view.tile >= _SMALLEST_WITH_MARKS
    if shows_overlay and has_room and not scene.belief:
        visited = view.crop(scene.visited, False) & (view.crop(grid, WALL) == EMPTY)
        _stamp(picture, view, np.argwhere(visited), _visit_mark(view.tile))
        _stamp(picture, view, _in_view(view, scene.unmet)[0], _unmet_mark(view.tile))
    if has_room:
        draw_starts(picture, view, scene.maze.starts)
        draw_agent(picture, view, scene.pose, misread=scene.misread)
    else:
        _point_out(picture, display, (view.top, view.left), view.tile)
    if shows_overlay and has_room and scene.belief:
        _draw_guesses(picture, view, scene.belief)
    return picture


def overview(display: Display, side: int) -> pygame.Surface:
    """The whole maze in at most `side` pixels, with the visible part outlined."""
    picture, view = _small_maze(display.scene.maze, side).copy(), display.camera.view
    scale = picture.width / display.scene.maze.grid.shape[1]
    shown = Rect(np.multiply([view.left, view.top, view.columns, view.rows], scale).tolist())
    pygame.draw.rect(picture, palette.BLUE, shown.inflate(2, 2), max(side // 60, 1))
    _point_out(picture, display, (0, 0), scale)
    pygame.draw.rect(picture, palette.INK, picture.get_rect(), 1)
    return picture


def map_picture(drawn: DrawnMap, room: Rect, largest_tile: int) -> pygame.Surface:
    """An agent's own map, with cells that fit in `room`. Unknown ground around it may not fit."""
    cells, pose, belief = drawn
    tile = max(min(room.height // len(cells), room.width // cells.shape[1], largest_tile), 2)
    focus = Pose(*belief.cells[belief.probabilities.argmax()]) if belief else pose or Pose(0, 0)
    view = View.fitting(cells, room.inflate(2 * tile, 2 * tile).size, (tile, tile), focus)
    floor = shades(_cloud_levels(view, belief), CLOUD) if belief else None
    picture = draw_cells(cells.clip(EMPTY, DOOR), view, floor)
    fog = pygame.Surface((view.columns, view.rows), pygame.SRCALPHA)
    fog.fill(UNKNOWN)
    pygame.surfarray.pixels_alpha(fog)[view.crop(cells, -1).T >= 0] = 0
    picture.blit(pygame.transform.scale(fog, view.size))
    if belief:
        _draw_guesses(picture, view, belief)
    if pose:
        draw_agent(picture, view, pose, sensors=False)
    return picture


@lru_cache(maxsize=64)
def icon(name: str, side: int) -> pygame.Surface:
    """A picture of one kind of cell or mark, `side` pixels wide."""
    view, pose = View(0, 0, 1, 1, side), Pose(0, 0)
    grid = np.array([[CONTENTS.get(name.removeprefix("open "), EMPTY)]], np.int8)
    picture = draw_cells(grid, view, doors_open=name == "open door")
    if name == "agent":
        draw_agent(picture, view, pose, sensors=False)
    elif name == "start":
        large = draw_cells(grid, view._replace(tile=side * 3 // 2))
        draw_starts(large, view._replace(tile=side * 3 // 2), [pose])
        picture.blit(large, large.get_rect(center=picture.get_rect().center))
    elif name == "unmet":
        picture.blit(_unmet_mark(side))
    elif name == "visited":
        pygame.draw.aacircle(picture, palette.BLUE, (side / 2, side / 2), side / 6)
    elif name in ("sensor", "misread"):
        picture.blit(sensor_mark(4, side, WALL if name == "misread" else None))
    if name in ("empty", "reward", "unmet", "visited"):
        pygame.draw.rect(picture, "#AAB4BF", picture.get_rect(), 1)
    return picture


def _cloud_levels(view: View, belief: PoseBelief) -> np.ndarray:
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
def _visit_mark(tile: int) -> pygame.Surface:
    """The dot on a visited cell."""
    mark = pygame.Surface((tile, tile), pygame.SRCALPHA)
    pygame.draw.aacircle(mark, palette.BLUE, (tile / 2, tile / 2), max(tile / 16, 1.5))
    return mark


@lru_cache(maxsize=8)
def _unmet_mark(tile: int) -> pygame.Surface:
    """The red corner on a cell with a situation that the agent has not met."""
    side, fold = 4 * tile, 6 * tile**0.5
    return _smooth_polygon(tile, UNMET, [(side - fold, 0), (side, 0), (side, fold)])


@lru_cache(maxsize=16)
def _guess_mark(tile: int, heading: int) -> pygame.Surface:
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


def _floor(display: Display, view: View) -> np.ndarray:
    scene, levels, color = display.scene, np.zeros((view.rows, view.columns)), palette.SKY
    if scene.swept_to:
        down, across = np.indices(levels.shape)
        down, across = down + view.top, across + view.left
        row, column, _ = scene.swept_to
        levels, color = 0.45 * ((down < row) | ((down == row) & (across < column))), palette.ORANGE
    elif display.has_overlay and scene.belief:
        levels, color = _cloud_levels(view, scene.belief), CLOUD
    elif display.has_overlay and scene.outputs.skills is not None:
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


def _draw_guesses(picture: pygame.Surface, view: View, belief: PoseBelief) -> None:
    """Draw a pointer for each likely pose."""
    cells, inside = _in_view(view, belief.poses[:, :2])
    is_likely = belief.pose_probabilities[inside] > _LIKELY * belief.pose_probabilities.max()
    for heading in range(len(FORWARD)):
        facing = cells[is_likely & (belief.poses[inside, 2] == heading)]
        _stamp(picture, view, facing, _guess_mark(view.tile, heading))


def _in_view(view: View, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The visible cells, relative to the view's corner, and the mask that selects them."""
    rows, columns = cells[:, 0] - view.top, cells[:, 1] - view.left
    inside = (rows >= 0) & (rows < view.rows) & (columns >= 0) & (columns < view.columns)
    return np.column_stack([rows[inside], columns[inside]]), inside


def _stamp(picture: pygame.Surface, view: View, cells: np.ndarray, mark: pygame.Surface) -> None:
    picture.fblits([(mark, corner) for corner in (cells[:, ::-1] * view.tile).tolist()])


def _point_out(picture: pygame.Surface, display: Display, corner: Cell, scale: float) -> None:
    """Mark the agent and the overlay's cells, when cells are too small to see."""

    def pixels_of(cells: np.ndarray) -> np.ndarray:
        return ((cells - corner + 0.5) * scale)[:, ::-1].astype(int)

    scene, size = display.scene, max(picture.size) ** 0.5 / 4
    if display.has_overlay:
        cells = scene.unmet
        if belief := scene.belief:
            cells = belief.cells[belief.probabilities > _LIKELY * belief.probabilities.max()]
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
