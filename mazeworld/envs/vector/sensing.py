"""The observations of many envs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...mazes.cells import FORWARD
from ...mazes.rules import SENSORS
from ..noise import error_bounds, first_noise_state, leaps
from ..observations import Observer
from . import kernels
from .batch import Batch
from .kernels import OFFSET, STATE
from .shelf import runs

Chosen = NDArray[np.int64] | slice

_FORWARD = np.array(FORWARD, dtype=np.int64)


class Senses:
    def __init__(self, batch: Batch, observer: Observer, sensor_noise: float) -> None:
        self._batch, self._observer, self._count = batch, observer, batch.envs.shape[1]
        self._is_noisy, self._bounds = sensor_noise > 0, error_bounds(sensor_noise)
        # Each env's noise stream, as it was before its latest observation and as it is now.
        self._latest, self._upcoming = (np.zeros(self._count, np.uint64) for _ in range(2))

    def seed(self, chosen: Any, stream_states: NDArray[np.int64]) -> None:
        self._upcoming[chosen] = first_noise_state(stream_states.astype(np.uint64))

    def observe(self, moved: Chosen) -> NDArray[Any]:
        """All observations. Envs that have not `moved` keep the errors that they had."""
        batch, observer = self._batch, self._observer
        if observer.kind == "pose":
            return observer.poses(batch.envs[STATE])
        if observer.kind == "grid":
            mazes = runs(batch.shelf.cells, batch.shelf.area(observer.shape))[batch.envs[OFFSET]]
            return observer.grids(mazes, batch.envs[STATE])
        readings = self._views() if observer.kind == "view" else self._readings()
        if self._is_noisy:
            flat = readings.reshape(self._count, -1)
            ahead = leaps(flat.shape[1])
            self._latest[moved] = self._upcoming[moved]
            self._upcoming[moved] = self._latest[moved] * ahead[0, -1] + ahead[1, -1]
            kernels.misread(flat, self._latest, ahead, self._bounds)
        return readings

    def misread(self, count: int) -> list[dict[int, int]]:
        """For each of the first envs, the sensors that err now, and what they read."""
        if not self._is_noisy:
            return [{}] * count
        return list(map(self._observer.misread, self.observe(slice(0))[:count], self._readings()))

    def _readings(self) -> NDArray[np.int64]:
        readings = np.empty((self._count, len(SENSORS)), np.int64)
        kernels.sense(self._batch.arrays, readings)
        return readings

    def _views(self) -> NDArray[np.uint8]:
        size = self._observer.view_size
        views = np.empty((self._count, size * size), np.uint8)
        kernels.look(self._batch.arrays, self._batch.shelf.cells, _FORWARD, (0,) * size, views)
        return views.reshape(-1, size, size)
