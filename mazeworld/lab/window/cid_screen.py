"""Draws Cid: his brain as he dreams, his dreams beside the universe, and KL and S0."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pygame
from pygame import Rect

from ..._base import palette
from ..cid.colors import CID, COUNTER, OFF, ON, UNIT_KEY, UNIVERSE
from ..cid.training import CidTraining
from .toolkit.chart import Chart
from .toolkit.pen import Pen, columns, cut, rows
from .toolkit.widgets import Button, Widgets

_MOST_UNITS, _MOST_PATTERNS = 32, 16
_LOWEST_KL = 1e-18
_BRAIN, _PATTERNS = "His brain", "The universe beside his dreams"

LESSONS = {
    _BRAIN: [
        "Cid is a Boltzmann machine: units that are on or off, joined by weights. A positive "
        "weight makes two units tend to be on together, and a negative one keeps them apart.",
        "By day the universe sets his visible units. By night all his units run free, which is a "
        "dream. He then changes each weight so that his dreams become more like his days.",
        "The hidden units never see the universe. They let him capture how the visible ones go "
        "together.",
    ],
    _PATTERNS: [
        "A pattern is one way for the visible units to be on and off, as drawn under its bars.",
        "Orange is how often the universe shows that pattern, and blue is how often Cid dreams it. "
        "He understands his universe when the two agree.",
        "The match, at the top, is 1 when they agree and 0 when they have nothing in common.",
    ],
    "KL": [
        "The Kullback-Leibler divergence says how far his dreams are from the universe. It is 0 "
        "when they agree, so lower is better. Each step of the axis is a power of ten.",
        "The grey line simply counts the patterns that Cid has seen. It shows how much his looks "
        "could tell him.",
    ],
    "S0": [
        "S0 is 1 / KL, Rose's measure of intelligence. Higher is better, and a perfect "
        "understanding would make it infinite.",
        "Rose calls that Enlightenment. Here it means crossing the dashed line.",
    ],
}


def draw_cid(
    ui: Widgets,
    surface: pygame.Surface,
    training: CidTraining,
    dream: np.ndarray,
    days: int,
    controls: list[tuple[Button | str, int]],
) -> None:
    pen, history, area = ui.pen, training.history, ui.begin(surface)
    _draw_header(ui, area.move_to(height=pen.px(42)), training)
    ui.bar(cut(area, top=area.height - pen.px(32)), controls)
    area = cut(area, top=pen.px(50), bottom=pen.px(60))
    hint = "Cid is as intelligent as his dreams are like his universe."
    ui.status(Rect(area.left, area.bottom, area.width, pen.px(28)), hint)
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
    for rect, (name, caption, sign, now) in zip(
        columns(lower, [1, 1], pen.px(10)), panels, strict=True
    ):
        inside = pen.card(rect, name, caption, f"{now:.3g}")
        shown = sign * np.concatenate([kl, counter[np.isfinite(counter)], [goal]])
        shown = shown[np.isfinite(shown)]
        decades = math.floor(shown.min() - 0.2), math.ceil(shown.max() + 0.2)
        chart = Chart(pen, inside, span, decades, ("day", name), decades=True)
        chart.dashes(span, sign * goal, palette.INK)
        for curve, color in ((counter, COUNTER), (kl, CID)):
            chart.line(np.arange(len(curve)), sign * curve, color)
        chart.dot(training.day, sign * kl[-1], CID)
    ui.finish()


def _draw_header(ui: Widgets, area: Rect, training: CidTraining) -> None:
    since, match = training.enlightened_on, training.history["match"][-1]
    source = "expectations" if training.exact else "samples"
    facts = [
        (
            "universe",
            Path(training.universe.name).name,
            "What he looks at. Set it with --universe.",
        ),
        ("learns from", source, "Samples are single looks and dreams; --exact uses their means."),
        ("day", f"{training.day:,}", "He looks by day, and dreams by night."),
        (
            "match, 1 − H",
            f"{match:.4f}",
            "1 when his dreams agree with the universe.",
            palette.BLUE,
        ),
        (
            "Enlightenment",
            "not yet" if since is None else f"since day {since:,}",
            f"A KL under {training.threshold:g}.",
            palette.MUTED if since is None else palette.GREEN,
        ),
    ]
    title, *rects = columns(area, [400, 260, 160, 100, 140, 190], 0)
    ui.pen.text("Cid", 22, bold=True, midleft=(title.left + ui.pen.px(4), title.centery))
    for rect, fact in zip(rects, facts, strict=True):
        ui.fact(rect, *fact)


def _draw_key(pen: Pen, inside: Rect, colors: dict[str, str]) -> None:
    x = inside.left
    for label, color in colors.items():
        x = pen.key(label, color, (x, inside.bottom - pen.px(7)))


def _draw_brain(pen: Pen, rect: Rect, training: CidTraining, dream: np.ndarray) -> None:
    layers = training.brain.layers
    caption = "His units as he dreams. Stronger weights are darker."
    if max(layers) > _MOST_UNITS:
        caption = f"The first {_MOST_UNITS} units of each group, as he dreams."
    inside = pen.card(rect, _BRAIN, caption, " + ".join(map(str, layers)))
    _draw_key(pen, inside, UNIT_KEY | {"weight > 0": palette.BLUE, "weight < 0": palette.RED})
    area = cut(inside, top=pen.px(24), bottom=pen.px(26))
    places = []
    for part, size, name in zip(
        columns(area, [1] * 3, 0), layers, ("visible", "hidden", "hidden"), strict=True
    ):
        shown = min(size, _MOST_UNITS)
        places.append(
            [(part.centerx, part.top + (i + 0.5) * part.height / shown) for i in range(shown)]
        )
        pen.text(name * bool(size), 13, bold=True, midtop=(part.centerx, inside.top))

    strongest = max(1.0, *(np.abs(weights).max(initial=0) for weights in training.brain.weights))
    links = [
        (abs(weights[i, j]) / strongest, weights[i, j] > 0, start, stop)
        for weights, (starts, stops) in zip(training.brain.weights, pairwise(places), strict=True)
        for i, start in enumerate(starts)
        for j, stop in enumerate(stops)
    ]
    for strength, positive, start, stop in sorted(links):
        color = pygame.Color(palette.PAPER).lerp(
            palette.BLUE if positive else palette.RED, 0.12 + 0.88 * strength
        )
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
    inside = pen.card(rect, _PATTERNS, caption)
    icons = {f"visible unit {label}": color for label, color in UNIT_KEY.items()}
    _draw_key(pen, inside, {"the universe": UNIVERSE, "his dreams": CID} | icons)
    across = universe.columns if universe.bits > universe.columns or universe.bits <= 4 else 4
    down = math.ceil(universe.bits / across)
    top = 1.15 * max(truth.max(), dreamt[shown].max())
    above = cut(inside, bottom=pen.px(12 + 8 * down))
    chart = Chart(pen, above, (0, len(shown)), (0, top), ("", "probability"))
    width = min(chart.area.width // len(shown) // 3, pen.px(70))
    side = min(pen.px(16 if down == 1 else 9), (chart.area.width // len(shown) - 4) // across)
    for place, pattern in enumerate(shown):
        for table, color, shift in ((truth, UNIVERSE, -width), (dreamt, CID, 1)):
            x, y = chart.at(place + 0.5, table[pattern])[0].round().astype(int).tolist()
            pen.surface.fill(color, (x + shift, y, width, chart.area.bottom - y))
        for bit, is_on in enumerate(universe.patterns[pattern]):
            row, column = divmod(bit, across)
            cell = Rect(
                x + (column - across / 2) * side,
                chart.area.bottom + pen.px(7) + row * side,
                side + 1,
                side + 1,
            )
            pen.surface.fill(ON if is_on else OFF, cell)
            pygame.draw.rect(pen.surface, palette.INK, cell, 1)
