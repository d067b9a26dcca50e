"""Draws a maze and its agent with pygame. The env's pictures and the window both come from here."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import numpy as np
import pygame
from numpy.typing import NDArray

from .._base import palette
from .cells import CELL_SYMBOLS, DOOR, FORWARD, REWARD, WALL, Grid, Pose

Colors = NDArray[np.uint8]

_CELL_COLORS = np.full((len(CELL_SYMBOLS), 3), pygame.Color(palette.PAPER)[:3], np.uint8)
_CELL_COLORS[WALL] = pygame.Color(palette.WALL)[:3]
_OPEN_DOOR = pygame.Color(palette.GREEN).lerp(palette.PAPER, 0.65)
_SMALLEST_WITH_DETAIL = 8
_SMALLEST_WITH_NUMBERS = 16
_SMALLEST_WITH_LABELS = 30
_OVERSAMPLING = 4


class View(NamedTuple):
    """The rectangle of cells that is visible. Row and column -1 are the outer wall.

    Attributes:
        top: The first visible row.
        left: The first visible column.
        rows: The number of visible rows.
        columns: The number of visible columns.
        tile: The side of one cell, in pixels.
    """

    top: int
    left: int
    rows: int
    columns: int
    tile: int

    @classmethod
    def fitting(
        cls, grid: Grid, size: tuple[int, int], tiles: tuple[int, int], focus: Pose
    ) -> "View":
        """Return the view with the largest cells that fits in a picture.

        Args:
            grid: The maze's cells, with shape (rows, columns).
            size: The picture's greatest (width, height), in pixels.
            tiles: The smallest and the largest side of a cell, in pixels.
            focus: The pose to centre on if the maze does not fit even with the smallest cells.
        """
        rows, columns = (length + 2 for length in grid.shape)
        tile = max(tiles[0], min(tiles[1], size[0] // columns, size[1] // rows))
        shown_rows, shown_columns = min(rows, size[1] // tile), min(columns, size[0] // tile)
        top = min(max(focus.row - shown_rows // 2, -1), rows - shown_rows - 1)
        left = min(max(focus.column - shown_columns // 2, -1), columns - shown_columns - 1)
        return cls(top, left, shown_rows, shown_columns, tile)

    @property
    def size(self) -> tuple[int, int]:
        """The picture's (width, height), in pixels."""
        return self.columns * self.tile, self.rows * self.tile

    def corner(self, row: int, column: int) -> tuple[int, int]:
        """The pixel at the top left of a cell."""
        return (column - self.left) * self.tile, (row - self.top) * self.tile

    def cell_at(self, x: int, y: int) -> tuple[int, int]:
        """The (row, column) of the cell under a pixel."""
        return self.top + y // self.tile, self.left + x // self.tile

    def crop(self, cells: np.ndarray, outside: int) -> np.ndarray:
        """The visible part of `cells`, of shape (rows, columns, ...), padded with `outside`."""
        top, left = max(self.top, 0), max(self.left, 0)
        inside = cells[top : self.top + self.rows, left : self.left + self.columns]
        shown = np.full((self.rows, self.columns, *cells.shape[2:]), outside, dtype=cells.dtype)
        shown[top - self.top :, left - self.left :][: len(inside), : inside.shape[1]] = inside
        return shown


def picture(grid: Grid, poses: Sequence[Pose], side: int = 2052) -> Colors:
    """Draw a whole maze with its doors shut, as an RGB array of shape (height, width, 3).

    Args:
        grid: The maze's cells, with shape (rows, columns).
        poses: Where to draw an agent.
        side: The greatest width and height in pixels, unless the maze has more cells than that.
    """
    side = max(side, max(grid.shape) + 2)
    view = View.fitting(grid, (side, side), (1, 48), poses[0])
    surface = draw_cells(grid, view)
    for pose in poses:
        draw_agent(surface, view, pose, sensors=False)
    return pixels(surface)


def pixels(surface: pygame.Surface) -> Colors:
    """A fresh copy of a surface, with shape (height, width, 3)."""
    data = np.frombuffer(pygame.image.tobytes(surface, "RGB"), dtype=np.uint8)
    return data.reshape(surface.get_height(), surface.get_width(), 3).copy()


def draw_cells(
    grid: Grid, view: View, floor: Colors | None = None, *, doors_open: bool = False
) -> pygame.Surface:
    """Draw walls, floor, rewards and doors on a new surface.

    Args:
        grid: The maze's cells, with shape (rows, columns).
        view: The part to draw.
        floor: A floor colour for each visible cell, with shape (view.rows, view.columns, 3).
        doors_open: Whether to draw the doors open.
    """
    cells = view.crop(grid, WALL)
    colors = _CELL_COLORS[cells]
    if floor is not None:
        colors = np.where((cells == WALL)[..., None], colors, floor)
    detailed = view.tile >= _SMALLEST_WITH_DETAIL
    if not detailed:
        colors[cells == REWARD] = pygame.Color(palette.ORANGE)[:3]
        colors[cells == DOOR] = pygame.Color(_OPEN_DOOR if doors_open else palette.GREEN)[:3]
    small = pygame.Surface((view.columns, view.rows), depth=32)
    pygame.surfarray.blit_array(small, colors.swapaxes(0, 1))
    surface = pygame.transform.scale(small, view.size)
    if detailed:
        width, height = view.size
        for x in range(view.tile, width, view.tile):
            surface.fill((235, 237, 240), (x, 0, 1, height), pygame.BLEND_RGB_MULT)
        for y in range(view.tile, height, view.tile):
            surface.fill((235, 237, 240), (0, y, width, 1), pygame.BLEND_RGB_MULT)
        for kind, image in ((REWARD, _coin(view.tile)), (DOOR, _door(view.tile, doors_open))):
            corners = np.argwhere((cells == kind).T) * view.tile
            surface.fblits([(image, corner) for corner in corners.tolist()])
    return surface


def draw_agent(
    surface: pygame.Surface,
    view: View,
    pose: Pose,
    *,
    sensors: bool = True,
    misread: Mapping[int, int] | None = None,
) -> None:
    """Draw the agent as an arrowhead.

    Args:
        surface: What to draw on.
        view: The part of the maze that the surface shows.
        pose: Where the agent is.
        sensors: Whether to mark the cells that the sensors S1 to S4 read.
        misread: Maps each wrong sensor, counted from 0, to its reading. Its mark is then red, and
            shows that kind of cell in a corner.
    """
    if view.tile < _SMALLEST_WITH_DETAIL:
        x, y = view.corner(pose.row, pose.column)
        pygame.draw.circle(surface, palette.RED, (x + view.tile / 2, y + view.tile / 2), 4)
        return
    surface.blit(_arrowhead(pose.heading, view.tile), view.corner(pose.row, pose.column))
    if sensors:
        read = [FORWARD[(pose.heading + turn) % 4] for turn in (-1, 0, 1)] + [(0, 0)]
        for sensor, (row, column) in enumerate(read):
            mark = sensor_mark(sensor + 1, view.tile, (misread or {}).get(sensor))
            surface.blit(mark, view.corner(pose.row + row, pose.column + column))


def draw_starts(surface: pygame.Surface, view: View, starts: Iterable[Pose]) -> None:
    """A hollow arrowhead on each start."""
    for row, column, heading in starts:
        surface.blit(_arrowhead(heading, view.tile, hollow=True), view.corner(row, column))


def load_font(size: int, *, bold: bool = False) -> pygame.Font:
    """DejaVu Sans, the font of the plots, from matplotlib's files."""
    pygame.font.init()
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return pygame.Font(Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / name, size)


def _canvas(tile: int, color: str) -> tuple[pygame.Surface, int]:
    """A clear surface to draw on at several times the size, so that edges come out smooth."""
    side = tile * _OVERSAMPLING
    canvas = pygame.Surface((side, side), pygame.SRCALPHA)
    canvas.fill((*pygame.Color(color)[:3], 0))
    return canvas, side


@lru_cache(maxsize=16)
def _coin(tile: int) -> pygame.Surface:
    canvas, side = _canvas(tile, palette.ORANGE)
    pygame.draw.circle(canvas, palette.ORANGE, (side / 2, side / 2), side * 0.33)
    pygame.draw.circle(canvas, palette.YELLOW, (side / 2, side / 2), side * 0.23)
    return pygame.transform.smoothscale(canvas, (tile, tile))


@lru_cache(maxsize=16)
def _door(tile: int, is_open: bool) -> pygame.Surface:
    """Bars across a shut door, and only the four posts of an open one."""
    canvas, side = _canvas(tile, palette.GREEN)
    whole = canvas.get_rect()
    if is_open:
        canvas.fill((*pygame.Color(palette.GREEN)[:3], 45))
        for corner in ("topleft", "topright", "bottomleft", "bottomright"):
            post = pygame.Rect(0, 0, side // 5, side // 5)
            canvas.fill(palette.GREEN, post.move_to(**{corner: getattr(whole, corner)}))
    else:
        canvas.fill(palette.GREEN)
        for third in (-1, 0, 1):
            bar = pygame.Rect(0, 0, side // 12, side * 2 // 3).move_to(center=whole.center)
            pygame.draw.rect(canvas, _OPEN_DOOR, bar.move(third * side // 4, 0), 0, side // 24)
    return pygame.transform.smoothscale(canvas, (tile, tile))


@lru_cache(maxsize=64)
def _arrowhead(heading: int, tile: int, hollow: bool = False) -> pygame.Surface:
    canvas, side = _canvas(tile, palette.PAPER)
    outline = np.array([(0, -0.34), (0.29, 0.3), (0, 0.15), (-0.29, 0.3)]) * side
    layers = (palette.MUTED, palette.PAPER) if hollow else (palette.PAPER, palette.RED)
    for color, scale in zip(layers, (0.62, 0.42) if hollow else (1.14, 0.92), strict=True):
        pygame.draw.polygon(canvas, color, (outline * scale + side / 2).tolist())
    turned = pygame.transform.rotate(canvas, -90 * heading)
    return pygame.transform.smoothscale(turned, (tile, tile))


@lru_cache(maxsize=64)
def sensor_mark(number: int, tile: int, misreading: int | None) -> pygame.Surface:
    """The frame on a sensed cell. That of a `misreading` is filled, and shows what was read."""
    is_right = misreading is None
    color, ink = (palette.PURPLE, palette.INK) if is_right else (palette.RED, palette.PAPER)
    canvas, side = _canvas(tile, color)
    frame = canvas.get_rect().inflate(-side // 16, -side // 16)
    canvas.fill((*pygame.Color(color)[:3], 0 if is_right else 130), frame)
    pygame.draw.rect(canvas, color, frame, max(side // 24, 6), side // 10)
    if not is_right:
        inset = frame.scale_by(0.45).move_to(bottomright=frame.bottomright)
        fill = palette.WALL if misreading == WALL else palette.PAPER
        pygame.draw.rect(canvas, fill, inset, 0, side // 10)
        pygame.draw.rect(canvas, color, inset, max(side // 24, 4), side // 10)
        if misreading == REWARD:
            canvas.blit(_coin(inset.width), inset)
    mark = pygame.transform.smoothscale(canvas, (tile, tile))
    fits_label = tile >= _SMALLEST_WITH_LABELS
    if fits_label or (tile >= _SMALLEST_WITH_NUMBERS and number < 4):  # The agent covers S4's.
        font = load_font(max(9, tile // 5), bold=True)
        label = font.render(f"S{number}" if fits_label else f"{number}", True, ink)
        tag = label.get_rect().inflate(4 if fits_label else 2, 0)
        tag.topleft = (tile // 32, tile // 32)
        pygame.draw.rect(mark, color, tag, border_radius=tile // 14)
        mark.blit(label, label.get_rect(center=tag.center))
    return mark
