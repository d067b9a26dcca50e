"""What an env's `render` gives."""

from typing import Any, NamedTuple

from gymnasium import logger

from measures.checks import one_of

from ..mazes.cells import Pose
from ..mazes.maze import Maze

METADATA: dict[str, Any] = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 8}


class Scene(NamedTuple):
    maze: Maze
    pose: Pose
    doors_open: bool
    misread: dict[int, int]
    """The sensors that err, and what they read."""


class Display:
    """Renders in any mode, and loads pygame only when a picture is first asked for."""

    def __init__(self, mode: str | None) -> None:
        if mode is not None:
            one_of(mode, "render_mode", METADATA["render_modes"])
        self._mode = mode
        self._renderer: Any = None

    def render(self, scene: Scene, frames_per_second: float) -> Any:
        if self._mode is None:
            logger.warn("There is nothing to render: pass render_mode, such as 'rgb_array'.")
            return None
        if self._mode == "ansi":
            text = scene.maze.text([scene.pose]) + "\n"
            return text.replace("D", "d") if scene.doors_open else text
        if self._renderer is None:
            from .rendering import Renderer

            self._renderer = Renderer(self._mode)
        frame = self._renderer.draw(scene.maze.grid, scene.pose, scene.doors_open, scene.misread)
        if self._mode == "rgb_array":
            return frame
        self._renderer.show(frame, frames_per_second)
        return None

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
