"""The window of `mazeworld cid --watch`: Cid's network, his samples, KL and S0."""

import copy
import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pygame
from pygame import Rect

from ..._base import palette
from ...universes import UniverseSource
from ..cid.result import CidResult
from ..cid.training import CID, COUNTER, OFF, ON, UNIT_KEY, UNIVERSE, CidTraining
from . import HELP
from .toolkit.chart import LiveChart
from .toolkit.loop import App
from .toolkit.pen import Pen, columns, cut, rows
from .toolkit.saving import Saver
from .toolkit.widgets import Button, Choice, Command, Widgets

_DREAMS_A_SECOND = 8
_SLOWEST, _FASTEST = 0.25, 32
_MOST_UNITS, _MOST_PATTERNS = 32, 16
_LOWEST_KL = 1e-18


class CidPlayer(App):
    """Trains Cid until the last day, and keeps showing samples from him afterwards.

    Args:
        new_training: Makes an untrained Cid, at the start and on each restart. It takes the
            keyword `universe` when the user chooses another.
        days: How long to train. By default, the usual number for his universe.
        folder: Where the Save menu writes its files.
    """

    title = "mazeworld: Cid"

    def __init__(
        self,
        new_training: Callable[..., CidTraining],
        days: int | None = None,
        folder: Path = Path(),
    ) -> None:
        self._new_training, self._given_days, self.speed = new_training, days, 2.0
        self.ui = Widgets()
        self.ui.commands |= {
            "live": Command(self._toggle_training, "p return space"),
            "one day": Command(self._train_one_day, "n"),
            "slower": Command(partial(self._change_speed, 0.5), "-", True),
            "faster": Command(partial(self._change_speed, 2), "+ =", True),
            "restart": Command(lambda: self._choose(self.training.universe), "f"),
            "universes": Command(self._offer_universes, "u"),
            "quit": Command(self.ui.ask_to_quit, "escape"),
        }
        note = "his brain, curves and figures. Key: C"
        self.saver = Saver(self.ui, folder, Choice("The results", note, self._save, key="c"))
        self._begin(new_training())
        first = self.training.universe
        self._universes = {first.name: first} | {n: n for n in HELP["universes"] if n != first.name}

    def _begin(self, training: CidTraining) -> None:
        self.training, self.is_training = training, True
        self.days = self._given_days or training.usual_days
        self.dream = training.dream()
        self._day_done = self._dream_done = 0.0

    def running(self) -> AbstractContextManager[None]:
        return self.saver.running()

    def tick(self, seconds: float) -> bool:
        self.ui.tick(seconds)
        shown = self.dream
        self._day_done += self.is_training * self.speed * seconds
        if self._day_done >= 1:
            self.train(1)
        self._dream_done += _DREAMS_A_SECOND * seconds
        if self._dream_done >= 1:
            self._dream_done, self.dream = 0.0, self.training.dream()
        return self.dream is not shown

    def train(self, days: int) -> None:
        """Train for this many days, and draw a new sample."""
        for _ in range(days):
            self.training.advance()
        self._day_done, self.dream = 0.0, self.training.dream()
        self.is_training &= self.training.day != self.days

    def draw(self, surface: pygame.Surface) -> None:
        controls: list[tuple[Button | str, int]] = [
            (Button("live", "❚❚ Pause" if self.is_training else "▶ Live", "P"), 104),
            (Button("one day", "One day", "N"), 92),
            (Button("slower", "−"), 30),
            (f"{self.speed:g} days/s", 100),
            (Button("faster", "+"), 30),
            (Button("restart", "Forget", "F"), 78),
            ("", 0),
            (self.saver.button, 68),
            (Button("help", "Help", "H", self.ui.helps), 68),
        ]
        header, body, line, footer = self.ui.begin(surface)
        _draw_header(self.ui, header, self.training)
        self.ui.bar(footer, controls)
        self.ui.status(line, "Cid is as intelligent as his dreams are like his universe.")
        _draw_panels(self.ui.pen, body, self.training, self.dream, self.days)
        self.ui.finish()
        self.saver.capture(surface)

    def _toggle_training(self) -> None:
        self.is_training = not self.is_training

    def _train_one_day(self) -> None:
        self.is_training = False
        self.train(1)

    def _change_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, _SLOWEST), _FASTEST)

    def _offer_universes(self) -> None:
        choices, now = [], self.training.universe.name
        for name, source in self._universes.items():
            note, choose = HELP["universes"].get(name, "Yours."), partial(self._choose, source)
            choices.append(Choice(Path(name).name, note, choose, name == now))
        self.ui.open_menu("universes", choices)

    def _choose(self, universe: UniverseSource) -> None:
        self.ui.say()
        try:
            self._begin(self._new_training(universe=universe))
        except ValueError as error:  # The user's hidden groups may be too large for it.
            self.ui.say(str(error), is_error=True)

    def _save(self) -> None:
        self.saver.save("cid", CidResult([copy.deepcopy(self.training)]).save)


def _draw_panels(pen: Pen, area: Rect, training: CidTraining, dream: np.ndarray, days: int) -> None:
    history = training.history
    left, right = columns(area, [0.4, 0.6], pen.px(10))
    upper, lower = rows(right, [1, 1], pen.px(10))
    _draw_brain(pen, left, training, dream)
    _draw_patterns(pen, upper, training)
    span = 0, max(days, training.day)
    kl, counter = (np.log10(np.maximum(history[name], _LOWEST_KL)) for name in ("kl", "counter_kl"))
    goal = math.log10(training.threshold)
    panels = [
        ("KL", "Nats from the truth. Grey: a frequency counter.", 1, history["kl"][-1]),
        ("S0", "1 / KL, his intelligence. Dashes: Enlightenment.", -1, history["s0"][-1]),
    ]
    rects = columns(lower, [1, 1], pen.px(10))
    for rect, (name, caption, sign, now) in zip(rects, panels, strict=True):
        inside = pen.card(rect, name, caption, f"{now:.3g}")
        shown = sign * np.concatenate([kl, counter[np.isfinite(counter)], [goal]])
        shown = shown[np.isfinite(shown)]
        decades = math.floor(shown.min() - 0.2), math.ceil(shown.max() + 0.2)
        chart = LiveChart(pen, inside, span, decades, ("day", name), decades=True)
        chart.dashes(span, sign * goal, palette.INK)
        for curve, color in ((counter, COUNTER), (kl, CID)):
            chart.line(np.arange(len(curve)), sign * curve, color)
        chart.dot(training.day, sign * kl[-1], CID)


def _draw_header(ui: Widgets, area: Rect, training: CidTraining) -> None:
    since, match = training.enlightened_on, training.history["match"][-1]
    values = {
        "learns from": "expectations" if training.exact else "samples",
        "day": f"{training.day:,}",
        "match, 1 − H": f"{match:.4f}",
        "Enlightenment": "not yet" if since is None else f"since day {since:,}",
    }
    state_color = palette.MUTED if since is None else palette.GREEN
    colors = {"match, 1 − H": palette.BLUE, "Enlightenment": state_color}
    universe, _, *rects = columns(area, [260, 400, 160, 100, 140, 190], 0)
    ui.chooser(universe, "universes", "Cid's universe", Path(training.universe.name).name)
    ui.facts(rects, values, colors, threshold=training.threshold)


def _draw_brain(pen: Pen, rect: Rect, training: CidTraining, dream: np.ndarray) -> None:
    layers = training.brain.layers
    caption = "His units as he dreams. Stronger weights are darker."
    if max(layers) > _MOST_UNITS:
        caption = f"The first {_MOST_UNITS} units of each group, as he dreams."
    inside = pen.card(rect, "His brain", caption, " + ".join(map(str, layers)))
    colors = UNIT_KEY | {"weight > 0": palette.BLUE, "weight < 0": palette.RED}
    pen.legend(colors, inside.left, inside.bottom - pen.px(7))
    area = cut(inside, top=pen.px(24), bottom=pen.px(26))
    places = []
    names = "visible", "hidden", "hidden"
    for part, size, name in zip(columns(area, [1] * 3, 0), layers, names, strict=True):
        shown = min(size, _MOST_UNITS)
        heights = [part.top + (i + 0.5) * part.height / shown for i in range(shown)]
        places.append([(part.centerx, y) for y in heights])
        pen.text(name * bool(size), 13, bold=True, midtop=(part.centerx, inside.top))

    strongest = max(1.0, *(np.abs(weights).max(initial=0) for weights in training.brain.weights))
    links = [
        (abs(weights[i, j]) / strongest, weights[i, j] > 0, start, stop)
        for weights, (starts, stops) in zip(training.brain.weights, pairwise(places), strict=True)
        for i, start in enumerate(starts)
        for j, stop in enumerate(stops)
    ]
    for strength, positive, start, stop in sorted(links):
        full = palette.BLUE if positive else palette.RED
        color = pygame.Color(palette.PAPER).lerp(full, 0.12 + 0.88 * strength)
        if len(links) <= 100:
            pen.line(np.array([start, stop]), color, 1 + 1.5 * strength)
        else:
            pygame.draw.aaline(pen.surface, color, start, stop)
    radius = min(pen.px(18), 0.4 * area.height / min(max(layers), _MOST_UNITS))
    for group, units in zip(places, np.split(dream, np.cumsum(layers)[:-1]), strict=True):
        for centre, is_on in zip(group, units, strict=False):
            pygame.draw.aacircle(pen.surface, palette.INK, centre, radius)
            pygame.draw.aacircle(pen.surface, ON if is_on else OFF, centre, radius - 1.5)


def _draw_patterns(pen: Pen, rect: Rect, training: CidTraining) -> None:
    universe, dreamt = training.universe, training.p_brain
    truth = universe.probabilities
    likeliest = np.sort(np.argsort(-truth, kind="stable")[:_MOST_PATTERNS])
    shown = likeliest if len(truth) <= _MOST_PATTERNS else likeliest[truth[likeliest] > 0]
    caption = "How likely each pattern of the visible units is."
    if len(shown) < len(truth):
        rests = (max(1 - p[shown].sum(), 0) for p in (truth, dreamt))
        caption += " All others: {:.3f} in the universe, {:.3f} in dreams.".format(*rests)
    inside = pen.card(rect, "The universe beside his dreams", caption)
    icons = {f"visible unit {label}": color for label, color in UNIT_KEY.items()}
    colors = {"the universe": UNIVERSE, "his dreams": CID} | icons
    pen.legend(colors, inside.left, inside.bottom - pen.px(7))
    across = universe.columns if universe.bits > universe.columns or universe.bits <= 4 else 4
    down = math.ceil(universe.bits / across)
    top = 1.15 * max(truth.max(), dreamt[shown].max())
    above = cut(inside, bottom=pen.px(12 + 8 * down))
    chart = LiveChart(pen, above, (0, len(shown)), (0, top), ("", "probability"))
    width = min(chart.area.width // len(shown) // 3, pen.px(70))
    side = min(pen.px(16 if down == 1 else 9), (chart.area.width // len(shown) - 4) // across)
    for place, pattern in enumerate(shown):
        for table, color, shift in ((truth, UNIVERSE, -width), (dreamt, CID, 1)):
            x, y = chart.at(place + 0.5, table[pattern])[0].round().astype(int).tolist()
            pen.surface.fill(color, (x + shift, y, width, chart.area.bottom - y))
        for bit, is_on in enumerate(universe.patterns[pattern]):
            row, column = divmod(bit, across)
            corner = x + (column - across / 2) * side, chart.area.bottom + pen.px(7) + row * side
            cell = Rect(corner, (side + 1, side + 1))
            pen.surface.fill(ON if is_on else OFF, cell)
            pygame.draw.rect(pen.surface, palette.INK, cell, 1)
