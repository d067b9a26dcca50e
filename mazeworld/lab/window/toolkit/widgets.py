"""Buttons, lists and help, for every view. They are drawn anew in each frame, and note where."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pygame
from pygame import Rect

from ...._base import palette
from .note import draw_note
from .pen import Pen, Point, cut

_HOVERED, _CHOSEN = "#E8F2F9", "#D5E9F6"
_DISABLED, _BORDER = "#AAB4BF", "#C5CDD6"
_CHOICE_HEIGHT = 30


class Command(NamedTuple):
    """Something that a button and its keys do."""

    do: Callable[[], object]
    hint: str = ""
    keys: str = ""
    """pygame's names for them, or the characters that they type. A capital means with Shift."""
    repeats: bool = False


class Button(NamedTuple):
    command: str
    label: str
    key: str = ""
    """Histories beside the label."""
    is_on: bool = False
    is_enabled: bool = True


class Choice(NamedTuple):
    label: str
    note: str
    do: Callable[[], object]
    is_current: bool = False


class Spot(NamedTuple):
    """A place where the mouse gets a hint, and perhaps can click."""

    rect: Rect
    command: Command | None
    hint: str


@dataclass
class _Menu:
    owner: str
    choices: Sequence[Choice]
    first: int = 0


class Widgets:
    def __init__(self, commands: Mapping[str, Command], lessons: Mapping[str, list[str]]) -> None:
        """`lessons` has paragraphs that explain each card, by its title."""
        self.pen, self._lessons = Pen(), lessons
        helping = Command(self._toggle_help, "Explain each panel, or stop. Keys: H, ?", "h ? f1")
        onwards = Command(self._explain_next, keys="tab")
        self.commands = {**commands, "help": helping, "next help": onwards}
        self._explained = 0
        self.spots: dict[str, Spot] = {}
        self.mouse: Point = (-1, -1)
        self.helps, self._held_key = False, 0
        self.menu: _Menu | None = None
        self.takes_repeats = True

    @property
    def hovered(self) -> Spot | None:
        spots = reversed(self.spots.values())
        return next((spot for spot in spots if spot.rect.collidepoint(self.mouse)), None)

    def open_menu(self, owner: str, choices: Sequence[Choice]) -> None:
        """A list beside the button of the command `owner`."""
        self.menu = _Menu(owner, choices)

    def handle(self, event: pygame.Event) -> bool:
        """Whether the event was for a widget or a key."""
        if hasattr(event, "pos"):
            self.mouse = event.pos
            for number, (_, rect) in enumerate(self.pen.cards):
                if rect.collidepoint(self.mouse):
                    self._explained = number
        if event.type == pygame.KEYDOWN:
            return self._press(event)
        if event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            return self._click()
        if event.type == pygame.MOUSEWHEEL and self.menu:
            self.menu.first -= event.y
            return True
        if event.type == pygame.KEYUP:
            self._held_key = 0
        elif event.type == pygame.WINDOWLEAVE:
            self.mouse = (-1, -1)
        return False

    def begin(self, surface: pygame.Surface) -> Rect:
        self.spots = {}
        return self.pen.begin(surface)

    def finish(self) -> None:
        """Draw what lies on top."""
        if self.helps:
            cards = self.pen.cards
            title, rect = cards[self._explained % len(cards)]
            draw_note(self.pen, rect, title, self._lessons[title])
        if self.menu:
            self._draw_menu(self.menu)

    def button(self, rect: Rect, button: Button, icon: pygame.Surface | None = None) -> None:
        pen, color = self.pen, palette.INK if button.is_enabled else _DISABLED
        self._frame(rect, button.command, button.is_on, button.is_enabled)
        left = rect.left + pen.px(9)
        if icon:
            placed = icon.get_rect(midleft=(rect.left + pen.px(6), rect.centery))
            left = pen.surface.blit(icon, placed).right + pen.px(6)
        if button.key:
            pen.text(button.key, 11.5, _DISABLED if color == _DISABLED else palette.MUTED,
                     midright=(rect.right - pen.px(8), rect.centery))  # fmt: skip
        if button.key or icon:
            pen.text(button.label, 13.5, color, midleft=(left, rect.centery))
        else:
            pen.text(button.label, 13.5, color, center=rect.center)

    def bar(self, area: Rect, parts: Sequence[tuple[Button | str, int]]) -> None:
        """Each (button or text, width) in a row. Empty texts share out the room that is left."""
        pen, x = self.pen, float(area.left)
        spare = area.width + pen.px(4) - sum(pen.px(width + 4) for _, width in parts)
        for part, width in parts:
            rect = Rect(round(x), area.top, pen.px(width), area.height)
            x += pen.px(width + 4)
            if isinstance(part, Button):
                self.button(rect, part)
            elif part:
                pen.text(part, 13, room=rect.width, center=rect.center)
            else:
                x += spare / sum(other == "" for other, _ in parts)

    def chooser(self, rect: Rect, command: str, name: str, value: str) -> None:
        """A button that shows what was chosen from its list."""
        pen = self.pen
        self._frame(rect, command, bool(self.menu and self.menu.owner == command), True)
        pen.text("▾", 15, palette.MUTED, midright=(rect.right - pen.px(9), rect.centery))
        self._labelled(cut(rect, pen.px(10), right=pen.px(24)), name, value, palette.INK)

    def fact(self, rect: Rect, name: str, value: str, hint: str, color: str = palette.INK) -> None:
        self.spots[name] = Spot(rect, None, hint)
        self._labelled(cut(rect, right=self.pen.px(6)), name, value, color)

    def status(self, area: Rect, text: str, color: str = palette.MUTED) -> None:
        """One line. Unless it has a colour, the hint for what is under the mouse goes first."""
        if color == palette.MUTED and (spot := self.hovered) and spot.hint and not self.menu:
            text, color = spot.hint, palette.INK
        at = area.left + self.pen.px(2), area.centery
        self.pen.text(text, 13.5, color, room=area.width - self.pen.px(2), midleft=at)

    def _labelled(self, rect: Rect, name: str, value: str, color: str) -> None:
        pen = self.pen
        pen.text(name, 12, palette.MUTED, topleft=(rect.left, rect.top + pen.px(4)))
        at = rect.left, rect.top + pen.px(19)
        pen.text(value, 15, color, bold=True, room=rect.width, topleft=at)

    def _frame(self, rect: Rect, name: str, is_on: bool, is_enabled: bool) -> None:
        command = self.commands[name]
        self.spots[name] = Spot(rect, command, command.hint)
        is_hovered = is_enabled and not self.menu and rect.collidepoint(self.mouse)
        fill = _CHOSEN if is_on else _HOVERED if is_hovered else palette.PAPER
        border = palette.BLUE if is_on or is_hovered else _BORDER if is_enabled else palette.LINE
        self.pen.box(rect, fill, border)

    def _draw_menu(self, menu: _Menu) -> None:
        pen, owner = self.pen, self.spots[menu.owner].rect
        whole, height, margin = pen.surface.get_rect(), pen.px(_CHOICE_HEIGHT), pen.px(6)
        fitting = (whole.height - pen.px(110)) // height
        menu.first = max(min(menu.first, len(menu.choices) - fitting), 0)
        shown = menu.choices[menu.first :][:fitting]
        labels = min(max(pen.width(c.label, 13.5, bold=True) for c in shown), pen.px(320))
        notes = min(max(pen.width(choice.note) for choice in shown), pen.px(640))
        rect = Rect(0, 0, labels + notes + pen.px(54), len(shown) * height + 2 * margin)
        if owner.centery < whole.centery:
            rect.topleft = owner.left, owner.bottom + pen.px(3)
        else:
            rect.bottomleft = owner.left, owner.top - pen.px(3)
        rect.clamp_ip(whole.inflate(-2 * margin, 0))
        pen.cover(rect)
        pen.box(rect, palette.PAPER, palette.MUTED, 8)
        self.spots = {}
        for number, choice in enumerate(shown):
            line = cut(rect, margin, margin + number * height, margin).move_to(height=height)
            self.spots[choice.label] = Spot(line, Command(choice.do), "")
            if choice.is_current or line.collidepoint(self.mouse):
                pen.box(line, _CHOSEN if choice.is_current else _HOVERED)
            x, y = line.left + pen.px(10), line.centery
            pen.text(choice.label, 13.5, bold=True, room=labels, midleft=(x, y))
            at = x + labels + pen.px(20), y
            pen.text(choice.note, 13, palette.MUTED, room=notes, midleft=at)

    def _toggle_help(self) -> None:
        self.helps = not self.helps
        if not any(rect.collidepoint(self.mouse) for _, rect in self.pen.cards):
            self._explained = 0

    def _explain_next(self) -> None:
        self._explained += 1

    def _click(self) -> bool:
        spot, had_menu, self.menu = self.hovered, self.menu is not None, None
        if spot and spot.command:
            spot.command.do()
        return had_menu or spot is not None

    def _press(self, event: pygame.Event) -> bool:
        is_repeat, self._held_key = event.key == self._held_key, event.key
        if event.key == pygame.K_ESCAPE:
            closes = bool(self.menu or self.helps or is_repeat)
            self.menu, self.helps = None, False
            return closes
        name = pygame.key.name(event.key)
        shifted = name.upper() if event.mod & pygame.KMOD_SHIFT else name
        typed = event.unicode if not event.unicode.isalpha() else ""
        for candidate in (typed, shifted, name):
            for command in self.commands.values():
                if candidate in command.keys.split():
                    if not is_repeat or (command.repeats and self.takes_repeats):
                        self.menu = None
                        command.do()
                    return True
        return False
