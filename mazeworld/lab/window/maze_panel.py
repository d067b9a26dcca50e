"""The maze, coloured by how well the agent predicts in each cell."""

import numpy as np
import pygame
from pygame import Rect

from ..._base import palette
from ...mazes.drawing import View, draw_agent, draw_cells, draw_starts
from ...mazes.maze import WALL
from . import insight
from .pen import Pen, cut
from .session import Session

_SMALLEST_TILE, _FOLLOWING_TILE, _LARGEST_TILE = 10, 20, 84


def draw_maze(pen: Pen, rect: Rect, session: Session, held: View | None) -> tuple[View, Rect]:
    """Gives the view and where it went. A `held` view stays still under the mouse."""
    maze, sweep = session.maze, session.sweep
    caption = "It senses four cells, S1 to S4, and nothing else."
    if sweep:
        caption = f"The oracle tries each action in pose {sweep.place + 1:,} of {sweep.poses:,}."
    inside = pen.card(rect, "The maze", caption, "{} × {}".format(*maze.grid.shape))
    area = cut(inside, bottom=pen.px(24))
    view = View.fitting(
        maze.grid, area.size, (pen.px(_SMALLEST_TILE), pen.px(_LARGEST_TILE)), session.pose
    )
    if (view.rows - 2, view.columns - 2) != maze.grid.shape:
        view = View.fitting(maze.grid, area.size, (pen.px(_FOLLOWING_TILE),) * 2, session.pose)
    view = held or view
    picture = draw_cells(maze.grid, view, _floor(session, view))
    if session.shows_knowledge and not sweep:
        _draw_visits(picture, session, view)
    draw_starts(picture, view, maze.starts)
    draw_agent(picture, view, session.pose)
    placed = picture.get_rect(center=area.center)
    pen.surface.blit(picture, placed)
    _draw_legend(pen, (inside.left, inside.bottom - pen.px(7)), session)
    return view, placed


def _shades(levels: np.ndarray, color: str = palette.SKY) -> np.ndarray:
    none, full = (np.array(pygame.Color(each)[:3]) for each in (palette.PAPER, color))
    return (none + levels[..., None] * (full - none)).astype(np.uint8)


def _floor(session: Session, view: View) -> np.ndarray | None:
    reachable = view.crop(session.maze.reachable, False)
    if session.sweep:
        down, across = np.ogrid[
            view.top : view.top + view.rows, view.left : view.left + view.columns
        ]
        swept = down * session.maze.grid.shape[1] + across < session.sweep.origin // 4
        floor = _shades(0.45 * swept, palette.ORANGE)
    elif session.shows_knowledge:
        floor = _shades(insight.knowledge(session))[view.crop(session.surroundings, 0)]
    else:
        return None
    floor[~reachable] = pygame.Color(palette.LINE)[:3]
    return floor


def _draw_visits(picture: pygame.Surface, session: Session, view: View) -> None:
    visited = view.crop(session.visited, False) & (view.crop(session.maze.grid, WALL) == 0)
    radius = max(view.tile // 18, 1)
    dot = pygame.Surface((2 * radius + 2,) * 2, pygame.SRCALPHA)
    pygame.draw.aacircle(dot, palette.BLUE, (radius + 1, radius + 1), radius)
    places = np.argwhere(visited.T) * view.tile + view.tile // 2 - radius - 1
    picture.fblits([(dot, place) for place in places.tolist()])


def _draw_legend(pen: Pen, midleft: tuple[int, int], session: Session) -> None:
    x, y = midleft
    pen.dot((x + pen.px(6), y), palette.ORANGE, 6)
    x = pen.text("reward", 12, palette.MUTED, midleft=(x + pen.px(17), y)).right + pen.px(14)
    if session.shows_knowledge and not session.sweep:
        pygame.draw.aacircle(pen.surface, palette.BLUE, (x + pen.px(3), y), pen.px(3))
        x = pen.text("visited", 12, palette.MUTED, midleft=(x + pen.px(11), y)).right + pen.px(14)
        x = pen.text("predicts by chance", 12, palette.MUTED, midleft=(x, y)).right + pen.px(5)
        scale = Rect(0, 0, pen.px(70), pen.px(11)).move_to(midleft=(x, y))
        shades = _shades(np.linspace(0, 1, scale.width))[:, None].repeat(scale.height, axis=1)
        pen.surface.blit(pygame.surfarray.make_surface(shades), scale)
        pygame.draw.rect(pen.surface, palette.LINE, scale, 1)
        pen.text("perfectly", 12, palette.MUTED, midleft=(scale.right + pen.px(5), y))
