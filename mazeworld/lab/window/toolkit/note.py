"""The help's note about one card. It stands beside the card, so that both can be seen."""

import pygame
from pygame import Rect

from ...._base import palette
from .pen import Pen

_FILL = "#FFF9E8"
_WIDTH, _MARGIN, _GAP, _SIZE = 470, 16, 9, 14.5
_FOOT = "Point at another panel, or press Tab. H closes the help."


def draw_note(pen: Pen, card: Rect, title: str, paragraphs: list[str]) -> None:
    whole, margin, gap = pen.surface.get_rect(), pen.px(_MARGIN), pen.px(_GAP)
    width = pen.px(_WIDTH)
    height = sum(pen.height(text, width - 2 * margin, _SIZE) + gap for text in paragraphs)
    note = Rect(card.left, card.top, width, height + 2 * margin + pen.px(44))
    if card.top > note.height + 2 * gap:
        note.midbottom = card.centerx, card.top - gap
    elif card.left > width + 2 * gap and card.centerx > whole.centerx:
        note.right = card.left - gap
    else:
        note.left = card.right + gap
    note.clamp_ip(whole.inflate(-2 * gap, 0))
    pygame.draw.rect(pen.surface, palette.ORANGE, card.inflate(4, 4), pen.px(3), pen.px(10))
    pen.cover(note)
    pen.box(note, _FILL, palette.ORANGE, 8)
    inside = note.inflate(-2 * margin, -2 * margin)
    pen.text(title, 15, bold=True, topleft=inside.topleft)
    pen.text(_FOOT, 12.5, palette.MUTED, bottomleft=inside.bottomleft)
    top = inside.top + pen.px(27)
    for text in paragraphs:
        top = pen.paragraph(text, inside.move_to(top=top), _SIZE) + gap
