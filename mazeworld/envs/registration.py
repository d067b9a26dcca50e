"""The ids that `gymnasium.make` and `gymnasium.make_vec` know."""

from typing import Any

import gymnasium

from ..mazes.catalog import BUILT_IN
from ..mazes.generators import GENERATORS


def register_envs() -> None:
    _register("MazeWorld-v0")
    for name, text in BUILT_IN.items():
        if "R" in text:
            _register(f"MazeWorld-{name.title()}-v0", maze=name)
    for name in GENERATORS:
        _register(f"MazeWorld-{name.title()}-v0", maze=name, new_maze=True)
    gymnasium.register("Universe-v0", entry_point="mazeworld.universes.env:UniverseEnv")


def _register(env_id: str, **arguments: Any) -> None:
    gymnasium.register(
        env_id,
        entry_point="mazeworld.envs.env:MazeEnv",
        vector_entry_point="mazeworld.envs.vector:MazeVectorEnv",
        kwargs=arguments,
        # The env checks its own actions and their order, in less time than the wrappers take.
        order_enforce=False,
        disable_env_checker=True,
    )
