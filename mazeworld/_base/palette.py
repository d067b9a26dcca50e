"""The colours of every picture, plot and report.

The hues are from the colour-blind-safe sets of Okabe and Ito, and of Paul Tol.
"""

import zlib
from collections.abc import Iterable

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#CC3311"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
YELLOW = "#F0E442"
WINE = "#882255"
INDIGO = "#332288"
OLIVE = "#999933"

INK = "#1F2933"
MUTED = "#616E7C"
WALL = "#3E4C59"
LINE = "#D9DEE4"
BACKGROUND = "#F2F4F7"
PAPER = "#FFFFFF"

SERIES = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK, MUTED)
"""In order, for things other than agents."""

# Agents that share a colour here are seldom compared.
_OF_BUILT_IN_AGENTS = {
    "count": BLUE, "curious": ORANGE, "backoff": GREEN, "qlearning": OLIVE, "clones": PURPLE,
    "mapper": SKY, "reckoner": OLIVE, "hmm": INDIGO, "mlp": WINE, "gru": GREEN,
    "lstm": ORANGE, "transformer": SKY, "noise": WINE, "persistence": "#994F00",
    "uniform": "#9AA5B1", "oracle": INK,
}  # fmt: skip
_OF_OTHER_AGENTS = ("#EE3377", "#117733", "#AA4499", "#44AA99", "#994F00", "#DDAA33")


def colors_for(labels: Iterable[str]) -> dict[str, str]:
    """The colour of each agent. Its name fixes it, unless another of these agents has that one.

    Args:
        labels: The names of the agents that are shown together.
    """
    colors = dict.fromkeys(labels, "")
    for label in sorted(colors, key=lambda label: (label not in _OF_BUILT_IN_AGENTS, label)):
        first = zlib.crc32(label.encode(errors="replace")) % len(_OF_OTHER_AGENTS)
        choices = [*_OF_OTHER_AGENTS[first:], *_OF_OTHER_AGENTS[:first], *SERIES]
        if usual := _OF_BUILT_IN_AGENTS.get(label.partition(":")[0]):
            choices.insert(0, usual)
        colors[label] = min(choices, key=list(colors.values()).count)
    return colors
