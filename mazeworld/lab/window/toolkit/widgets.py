"""Buttons, menus and help. They are drawn anew in each frame, and record where they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import pygame
from pygame import Rect

from ...._base import palette
from .. import HELP
from .pen import Pen, Point, cut

_HOVERED, _CHOSEN = "#E8F2F9", "#D5E9F6"
_DISABLED, _BORDER = "#AAB4BF", "#C5CDD6"
_CHOICE_HEIGHT = 30
_HELP_FILL = "#FFF9E8"
_HELP_TEXT_SIZE = 14.5
_HELP_FOOTER = "Point at another panel, or press Tab. H closes the help."


class Command(NamedTuple):
    """What a button or a key does. With `repeats`, holding the key does it again and again."""

    do: Callable[[], object]
    keys: str = ""
    """pygame's names for them, or the characters that they type. A capital means with Shift."""
    repeats: bool = False


class Button(NamedTuple):
    """How a button looks. `command` names what it does, and its hint in help.toml."""

    command: str
    label: str
    key: str = ""
    """Shown beside the label."""
    is_on: bool = False
    is_enabled: bool = True


class Choice(NamedTuple):
    """One row of a menu."""

    label: str
    note: str
    do: Callable[[], object]
    is_current: bool = False
    key: str = ""
    """The key that picks it while the menu is open."""


class HitArea(NamedTuple):
    """A rectangle that shows a hint under the mouse, and that may react to a click."""

    rect: Rect
    do: Callable[[], object] | None
    hint: str


@dataclass
class Notice:
    """A message that takes the status line for a few more `seconds`."""

    text: str
    is_error: bool
    seconds: float = 5.0


@dataclass
class _OpenMenu:
    owner: str
    choices: Sequence[Choice]
    first: int = 0


class Widgets:
    """Draws an app's widgets, and turns clicks and keys into commands.

    Attributes:
        commands: What each button and key does, by name. The app adds its own.
    """

    def __init__(self) -> None:
        self.pen = Pen()
        self.commands = {"help": Command(self._toggle_help, "h ? f1")}
        self.commands["next help"] = Command(self._explain_next, "tab")
        self._explained = 0
        self.spots: dict[str, HitArea] = {}
        self.mouse: Point = (-1, -1)
        self.helps, self._held_key = False, 0
        self.menu: _OpenMenu | None = None
        self.takes_repeats = True
        self.notice: Notice | None = None

    @property
    def hovered(self) -> HitArea | None:
        """The topmost area under the mouse."""
        spots = reversed(self.spots.values())
        return next((spot for spot in spots if spot.rect.collidepoint(self.mouse)), None)

    def open_menu(self, owner: str, choices: Sequence[Choice]) -> None:
        """Open a menu of choices beside the button of the command `owner`, or in the middle."""
        self.menu = _OpenMenu(owner, choices)

    def ask_to_quit(self) -> None:
        """Open a menu that asks whether to close the window. Escape closes only the menu."""
        leave = partial(pygame.event.post, pygame.Event(pygame.QUIT))
        yes = Choice("Quit", "Close the window? What is not saved is lost. Key: Y", leave, key="y")
        self.open_menu("quit", [yes, Choice("Stay", "Key: Esc", lambda: None)])

    def say(self, text: str = "", is_error: bool = False) -> None:
        """Show a notice, or with no text remove the last one. Any thread may call this."""
        self.notice = Notice(text, is_error) if text else None

    def tick(self, seconds: float) -> None:
        """Let the notice grow older."""
        if notice := self.notice:
            notice.seconds -= seconds

    def handle(self, event: pygame.Event) -> bool:
        """React to an event, and return whether a widget or a key used it."""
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

    def begin(self, surface: pygame.Surface) -> tuple[Rect, Rect, Rect, Rect]:
        """Start a frame. Returns the areas for the header, panels, status line and buttons."""
        self.spots = {}
        area, px = self.pen.begin(surface), self.pen.px
        body = cut(area, top=px(50), bottom=px(32) + px(28))
        status = Rect(area.left, body.bottom, area.width, px(28))
        return area.move_to(height=px(42)), body, status, cut(area, top=area.height - px(32))

    def finish(self) -> None:
        """End a frame by drawing the help and the menu, if they are open."""
        if self.helps:
            cards = self.pen.cards
            _draw_help(self.pen, *cards[self._explained % len(cards)])
        if self.menu:
            self._draw_menu(self.menu)

    def button(self, rect: Rect, button: Button, icon: pygame.Surface | None = None) -> None:
        """Draw a button in `rect`, with an optional icon before its label."""
        pen, color = self.pen, palette.INK if button.is_enabled else _DISABLED
        self._frame(rect, button.command, button.is_on, button.is_enabled)
        left = rect.left + pen.px(9)
        if icon:
            placed = pen.picture(icon, midleft=(rect.left + pen.px(6), rect.centery))
            left = placed.right + pen.px(6)
        if button.key:
            key_color = palette.MUTED if button.is_enabled else _DISABLED
            pen.text(button.key, 11.5, key_color, midright=(rect.right - pen.px(8), rect.centery))
        if button.key or icon:
            pen.text(button.label, 13.5, color, midleft=(left, rect.centery))
        else:
            pen.text(button.label, 13.5, color, center=rect.center)

    def bar(self, area: Rect, parts: Sequence[tuple[Button | str, int]]) -> None:
        """Draw a row of (button or text, width). Empty texts share the room that is left."""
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
        """Draw a button that opens a menu, with its name and the chosen value."""
        pen = self.pen
        self._frame(rect, command, bool(self.menu and self.menu.owner == command), True)
        pen.text("▾", 15, palette.MUTED, midright=(rect.right - pen.px(9), rect.centery))
        self._labelled(cut(rect, pen.px(10), right=pen.px(24)), name, value, palette.INK)

    def facts(
        self, rects: list[Rect], values: dict[str, str], colors: dict[str, str], **details: object
    ) -> None:
        """Draw labelled values, which show their hints from help.toml under the mouse.

        Args:
            rects: A rectangle for each value.
            values: The values as text, by label.
            colors: The colours of any that are not black, by label.
            **details: What the hints' {fields} stand for.
        """
        for rect, (name, value) in zip(rects, values.items(), strict=True):
            self.spots[name] = HitArea(rect, None, HELP["facts"][name].format(**details))
            color = colors.get(name, palette.INK)
            self._labelled(cut(rect, right=self.pen.px(6)), name, value, color)

    def status(self, area: Rect, text: str, color: str = palette.MUTED) -> None:
        """Draw the status line. In the default colour, a notice or a hint replaces it."""
        if color == palette.MUTED and (notice := self.notice) and notice.seconds > 0:
            text, color = notice.text, palette.RED if notice.is_error else palette.BLUE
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
        self.spots[name] = HitArea(rect, self.commands[name].do, HELP["buttons"].get(name, ""))
        is_hovered = is_enabled and not self.menu and rect.collidepoint(self.mouse)
        fill = _CHOSEN if is_on else _HOVERED if is_hovered else palette.PAPER
        border = palette.BLUE if is_on or is_hovered else _BORDER if is_enabled else palette.LINE
        self.pen.box(rect, fill, border)

    def _draw_menu(self, menu: _OpenMenu) -> None:
        pen, owner = self.pen, self.spots.get(menu.owner)
        whole, height, margin = pen.surface.get_rect(), pen.px(_CHOICE_HEIGHT), pen.px(6)
        fitting = (whole.height - pen.px(110)) // height
        menu.first = max(min(menu.first, len(menu.choices) - fitting), 0)
        shown = menu.choices[menu.first :][:fitting]
        labels = min(max(pen.width(c.label, 13.5, bold=True) for c in shown), pen.px(320))
        notes = min(max(pen.width(choice.note) for choice in shown), pen.px(640))
        rect = Rect(0, 0, labels + notes + pen.px(54), len(shown) * height + 2 * margin)
        if owner is None:
            pen.surface.fill(_DISABLED, special_flags=pygame.BLEND_MULT)
            rect.center = whole.center
        elif owner.rect.centery < whole.centery:
            rect.topleft = owner.rect.left, owner.rect.bottom + pen.px(3)
        else:
            rect.bottomleft = owner.rect.left, owner.rect.top - pen.px(3)
        rect.clamp_ip(whole.inflate(-2 * margin, 0))
        pen.cover(rect)
        pen.box(rect, palette.PAPER, palette.MUTED, 8)
        self.spots = {}
        for number, choice in enumerate(shown):
            line = cut(rect, margin, margin + number * height, margin).move_to(height=height)
            self.spots[choice.label] = HitArea(line, choice.do, "")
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
        if spot and spot.do:
            spot.do()
        return had_menu or spot is not None

    def _press(self, event: pygame.Event) -> bool:
        is_repeat, self._held_key = event.key == self._held_key, event.key
        if event.key == pygame.K_ESCAPE and (self.menu or self.helps or is_repeat):
            if not is_repeat:
                self.menu, self.helps = None, False
            return True
        name = pygame.key.name(event.key)
        choices = [Command(c.do, c.key) for c in self.menu.choices] if self.menu else []
        shifted = name.upper() if event.mod & pygame.KMOD_SHIFT else name
        typed = event.unicode if not event.unicode.isalpha() else ""
        for candidate in (typed, shifted, name):
            for command in (*choices, *self.commands.values()):
                if candidate in command.keys.split():
                    if not is_repeat or (command.repeats and self.takes_repeats):
                        self.menu = None
                        command.do()
                    return True
        return False


def help_paragraphs(title: str) -> list[str]:
    """What the help says about the panel with this title."""
    return [text.format_map(HELP["shared"]) for text in HELP["panels"][title]]


def _draw_help(pen: Pen, title: str, card: Rect) -> None:
    """Outline a panel, and draw its help beside it so that both can be seen."""
    paragraphs = help_paragraphs(title)
    whole, width, margin, gap = pen.surface.get_rect(), pen.px(470), pen.px(16), pen.px(9)
    height = sum(pen.height(text, width - 2 * margin, _HELP_TEXT_SIZE) + gap for text in paragraphs)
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
    pen.box(note, _HELP_FILL, palette.ORANGE, 8)
    inside = note.inflate(-2 * margin, -2 * margin)
    pen.text(title, 15, bold=True, topleft=inside.topleft)
    pen.text(_HELP_FOOTER, 12.5, palette.MUTED, bottomleft=inside.bottomleft)
    pen.paragraphs(paragraphs, cut(inside, top=pen.px(27)), _HELP_TEXT_SIZE, gap=9)
