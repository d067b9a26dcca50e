"""The header and the list of keys, which every view has."""

from collections.abc import Sequence

import pygame
from pygame import Rect

from ..._base import palette
from .pen import Pen, cut


def draw_header(
    pen: Pen, area: Rect, title: str, facts: Sequence[tuple[str, str, str, int]]
) -> Rect:
    """The title, and each (name, value, colour, width) to its right. Gives the area below."""
    right = area.right
    for name, value, color, width in reversed(facts):
        right -= pen.px(width)
        pen.text(name, 11.5, palette.MUTED, topleft=(right, area.top))
        pen.text(
            value,
            16,
            color,
            bold=True,
            room=pen.px(width - 6),
            topleft=(right, area.top + pen.px(16)),
        )
    pen.text(
        title,
        22,
        bold=True,
        room=right - area.left,
        midleft=(area.left + pen.px(4), area.top + pen.px(19)),
    )
    return cut(area, top=pen.px(44))


def draw_keys(pen: Pen, area: Rect, keys: Sequence[tuple[str, str]]) -> Rect:
    """Each (key, what it does), flowing along the bottom. Gives the area above."""
    lines: list[list[tuple[int, str, str]]] = [[]]
    x, height = area.left, pen.px(23)
    for key, meaning in keys:
        width = pen.width(key, 12, bold=True) + pen.width(meaning, 12.5) + pen.px(15)
        if x + width > area.right:
            x = area.left
            lines.append([])
        lines[-1].append((x, key, meaning))
        x += width + pen.px(15)
    for number, line in enumerate(lines):
        middle = area.bottom - (len(lines) - number) * height + height // 2 + pen.px(2)
        for x, key, meaning in line:
            cap = Rect(0, 0, pen.width(key, 12, bold=True) + pen.px(10), pen.px(19))
            cap.midleft = x, middle
            pygame.draw.rect(pen.surface, palette.LINE, cap, border_radius=pen.px(4))
            pen.text(key, 12, bold=True, center=cap.center)
            pen.text(meaning, 12.5, palette.MUTED, midleft=(cap.right + pen.px(5), middle))
    return cut(area, bottom=len(lines) * height + pen.px(4))
