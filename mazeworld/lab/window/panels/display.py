"""How the user has chosen to look at a run. None of it touches the run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from pygame import Rect

from ..live.editing import Stroke
from ..live.scene import Scene
from ..live.timeline import Timeline
from ..toolkit.chart import Chart
from .camera import Camera

SPEEDS = (1, 2, 5, 10, 30, 100, 300, 1000, 10_000, 100_000, math.inf)
HALF_WINDOWS = (5, 10, 20, 50, 100, 200, 500)


@dataclass
class Display:
    scene: Scene
    """The one on show, to which a click refers."""
    half_window: int
    tool: str = "wall"
    shows_overlay: bool = True
    dot: int | None = None
    """The step of the red dot. None lets it follow the run."""
    stroke: Stroke | None = None
    """The edit that is under the mouse, and not yet made."""
    camera: Camera = field(default_factory=Camera)
    charts: list[Chart] = field(default_factory=list)
    overview: Rect = field(default_factory=Rect)
    """Where the small picture of the whole maze is, if there is one."""

    def change_window(self, direction: int) -> None:
        self.half_window = int(next_of(HALF_WINDOWS, self.half_window, direction))

    def toggle_overlay(self) -> None:
        self.shows_overlay = not self.shows_overlay

    def move_dot(self, timeline: Timeline, step: float | None) -> None:
        """Put the dot on a step. Past the last that has a whole window, it follows the run."""
        follows = step is None or step >= timeline.now - self.half_window
        self.dot = None if step is None or follows else max(int(step), timeline.began)

    def nudge_dot(self, timeline: Timeline, direction: int) -> None:
        now = timeline.now - self.half_window if self.dot is None else self.dot
        stride = max(self.half_window // 10, timeline.record.spacing(now))
        self.move_dot(timeline, now + direction * stride)


def next_of(choices: Sequence[float], current: float, direction: int) -> float:
    beyond = [choice for choice in choices[::direction] if (choice - current) * direction > 0]
    return beyond[0] if beyond else current
